"""Why a model predicts what it does: the calls of `plexa explain`."""

from ctypes import byref, c_size_t
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _structs as c
from ._api import lib
from ._arguments import Doubles, positive, seed_of, text, threads_of, whole
from ._calls import Handle, Messages, call
from .data import as_data
from .model import Model

ROWS_BETWEEN_SIGNALS = 64


class Explanation(NamedTuple):
    """`values` has a row for each row of the data, and a column for each of `columns`.

    `subject` is the label or target that each row is about, and `prediction` its probability or
    value. Contributions sum to `prediction - base`; for gradients, `base` is NaN.
    """

    values: Doubles
    columns: list[str]
    subject: NDArray[Any]
    prediction: Doubles
    base: Doubles


class Explainer:
    """Explains a copy of a supervised model on the rows of `x`. Importances need the targets.

    `subject` is the label or target for contributions and gradients. `background` has the rows
    that contributions compare with, by default those of `x`. `samples` is how many rows are drawn.
    """

    def __init__(
        self,
        model: Model,
        x: Any,
        y: Any = None,
        *,
        subject: Any = None,
        background: Any = None,
        samples: int | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self._model = model = model.copy()
        self._columns = [column.name for column in model.inputs]
        classes = model.classes
        numbers = [answer.name for answer in model.answers if not answer.labels]
        self._subjects = np.array(numbers) if classes is None else classes
        data = as_data(x, y, model=model._handle)
        others = None if background is None else as_data(background, model=model._handle)
        self._n_rows, self._messages = len(data), Messages()
        with self._messages as listener:
            options = c.ExplainerOptions(
                subject=None if subject is None else text("subject", str(subject)),
                background=None if others is None else others._handle.pointer,
                samples=positive("samples", samples),
                seed=seed_of(seed),
                threads=threads_of(threads),
                listener=listener,
            )
            self._handle = Handle("explainer", model._handle, data, others, self._messages).create(
                lib.plx_explainer_create, model._handle, data._handle, byref(options)
            )

    def importances(self) -> dict[str, float]:
        """Permutation importances, the greatest first: the rise in log loss or RMSE."""
        found = (c.Importance * len(self._columns))()
        self._call(lib.plx_explainer_importances, found)
        return {self._columns[one.input]: one.importance for one in found}

    def contributions(self) -> Explanation:
        """Each row's Shapley values."""
        return self._explain_rows(lib.plx_explainer_contributions)

    def gradients(self) -> Explanation:
        """Each row's gradient, in the user's units. It is NaN for a category or a missing value."""
        return self._explain_rows(lib.plx_explainer_gradients)

    def dependence(self, column: str | int, points: int = 30) -> tuple[NDArray[Any], Doubles]:
        """Partial dependence: a column's values, and each label's or target's mean prediction."""
        if isinstance(column, str) and column not in self._columns:
            raise ValueError(f"the model has no input {column!r}")
        place = (
            self._columns.index(column) if isinstance(column, str) else whole("column", column, 0)
        )
        count = c_size_t(whole("points", points, 1))
        grid, means = np.empty(count.value), np.empty((count.value, len(self._subjects)))
        self._call(
            lib.plx_explainer_dependence, place, byref(count), grid.ctypes.data, means.ctypes.data
        )
        labels, found = self._model.inputs[place].labels, grid[: count.value]
        return np.array(labels)[found.astype(np.intp)] if labels else found, means[: count.value]

    def _call(self, function: Any, *arguments: Any) -> None:
        with self._model._guard.lock, self._messages:
            call(function, self._handle, *arguments)

    def _explain_rows(self, function: Any) -> Explanation:
        rows = np.empty(self._n_rows, np.dtype(c.Explained))
        values = np.empty((self._n_rows, len(self._columns)))
        for first in range(0, self._n_rows, ROWS_BETWEEN_SIGNALS):
            part = rows[first : first + ROWS_BETWEEN_SIGNALS]
            self._call(function, first, len(part), part.ctypes.data, values[first:].ctypes.data)
        subjects = self._subjects[rows["subject"]]
        return Explanation(
            values, self._columns, subjects, rows["prediction"].copy(), rows["base"].copy()
        )
