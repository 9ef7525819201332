"""One row of named cells, which goes to the predictor without a table being made for it."""

import datetime
import math
from collections.abc import Mapping, Sequence
from ctypes import c_char_p
from typing import Any

import numpy as np

from ._arguments import Doubles
from ._arrow import is_missing

_NUMBERS = frozenset({float, int, *(np.dtype(code).type for code in "bhilqBHILQefd")})


def _pandas_row(frame: Any) -> list[Any] | None:
    """pandas' public ways take up to 400 µs, so its blocks are read where it has them."""
    blocks = getattr(getattr(frame, "_mgr", None), "blocks", None)
    if blocks is None:
        return None
    cells = [None] * frame.shape[1]
    for block in blocks:
        values = block.values
        if type(values) is np.ndarray:
            found = values[:, 0].tolist()
        else:
            found = [values[0]] if values.ndim == 1 else [values[i, 0] for i in range(len(values))]
        for place, cell in zip(block.mgr_locs.as_array.tolist(), found, strict=True):
            cells[place] = cell
    return cells


def row_of(x: Any) -> tuple[Sequence[Any], Sequence[Any] | None] | None:
    """The names and cells of a dict, or of a frame that has one row."""
    if isinstance(x, Mapping):
        return list(x), list(x.values())
    shape: Sequence[int] = getattr(x, "shape", ())
    if len(shape) != 2 or shape[0] != 1:
        return None
    if hasattr(type(x), "iloc"):
        return x.columns.tolist(), _pandas_row(x)
    if hasattr(type(x), "row"):
        return x.columns, x.row(0)
    if hasattr(type(x), "column_names"):
        return x.column_names, [column[0].as_py() for column in x.columns]
    return None


def _text(cell: Any, is_date: bool) -> bytes | None:
    kind = type(cell)
    if is_missing(cell):
        return None
    if kind is str and "\0" not in cell:
        return cell.encode()
    if isinstance(cell, datetime.date if is_date else int | np.integer | np.bool_):
        return str(cell).encode()
    raise LookupError


class Row:
    """The arrays that plx_predictor_run reads."""

    def __init__(self, names: list[str], texts: dict[int, bool]) -> None:
        """`texts` has the places of the categories and dates, and whether each is a date."""
        self.names, self.text_places = names, texts
        self.numbers: Doubles = np.empty(len(names))
        self.texts = (c_char_p * len(names))()
        self._seen: Sequence[Any] | None = None
        self._places: list[int] | None = None

    def _find(self, names: Sequence[Any]) -> list[int] | None:
        if names != self._seen:
            places = {str(name): place for place, name in enumerate(names)}
            has_all = len(places) == len(names) and places.keys() >= set(self.names)
            self._seen, self._places = names, [places[n] for n in self.names] if has_all else None
        return self._places

    def fill(self, names: Sequence[Any], cells: Sequence[Any] | None) -> bool:
        """False if a name or a cell needs the full rules of a table."""
        if cells is None or (places := self._find(names)) is None:
            return False
        numbers = [cells[place] for place in places]
        try:
            for place, is_date in self.text_places.items():
                self.texts[place] = _text(numbers[place], is_date)
                numbers[place] = math.nan
            if not _NUMBERS.issuperset(map(type, numbers)):
                numbers = [math.nan if is_missing(cell) else cell for cell in numbers]
                if not _NUMBERS.issuperset(map(type, numbers)):
                    return False
            self.numbers[:] = numbers
        except (LookupError, OverflowError):
            return False
        return True
