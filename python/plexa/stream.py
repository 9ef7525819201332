"""A model for sequences, fed one sample at a time."""

import ctypes
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from . import _structs as c
from ._answers import Meaning
from ._api import lib
from ._arguments import Doubles, text, whole
from ._calls import Guard, Handle, Messages, call, exclusive


class Stream:
    """It remembers the samples that it has seen. `Model.stream` makes one."""

    def __init__(self, model: Handle) -> None:
        if not isinstance(model, Handle) or hasattr(self, "_handle"):
            raise ValueError("a stream is made by Model.stream()")
        self._guard, self._messages, self._meaning = Guard(), Messages(), Meaning(model)
        self._n_targets = lib.plx_model_describe(model).contents.n_targets
        places = range(len(self._meaning.inputs))
        self._dates = {at for at in places if lib.plx_model_input(model, at).contents.is_date}
        options = c.PredictorOptions(listener=self._messages.listener)
        self._handle = Handle("stream", model, self._messages).create(
            lib.plx_stream_create, model, ctypes.byref(options)
        )

    @exclusive
    def step(self, row: Any) -> Any:
        """The prediction after one more row: its cells in order or by name, or a lone number."""
        return self._meaning.of_row(self._answer(row))

    def _answer(self, row: Any) -> Doubles:
        columns = self._meaning.inputs
        if isinstance(row, Mapping):
            if absent := [column.name for column in columns if column.name not in row]:
                raise ValueError(f"the row lacks columns that the model needs: {absent}")
            row = [row[column.name] for column in columns]
        cells = np.atleast_1d(np.array(row, object))
        if cells.shape != (len(columns),):
            raise ValueError(f"the row has the shape {cells.shape}, expected ({len(columns)},)")
        numbers, words = np.full(len(columns), math.nan), (ctypes.c_char_p * len(columns))()
        for place, (column, cell) in enumerate(zip(columns, cells, strict=True)):
            if cell is None or (isinstance(cell, float) and math.isnan(cell)):
                continue
            if column.labels is not None or (place in self._dates and not isinstance(cell, Real)):
                words[place] = text(column.name, str(cell))
            elif isinstance(cell, Real | np.bool_):
                numbers[place] = cell
            else:
                raise ValueError(f"{column.name} is {cell!r}, but must be a number")
        answers = np.empty(self._meaning.n_answers)
        with self._messages:
            call(lib.plx_stream_step, self._handle, numbers.ctypes.data, words, answers.ctypes.data)
        return answers

    @exclusive
    def forecast(self, steps: int) -> Any:
        """The targets of the next rows. The stream stays where it is."""
        targets: Doubles = np.empty((whole("steps", steps, 1), self._n_targets))
        call(lib.plx_stream_forecast, self._handle, len(targets), targets.ctypes.data)
        if self._meaning.classes is not None:
            return self._meaning.of_rows(targets)
        return targets[:, 0] if self._n_targets == 1 else targets

    @exclusive
    def reset(self) -> None:
        """The next sample starts a new sequence."""
        lib.plx_stream_reset(self._handle)
