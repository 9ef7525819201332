"""From arrays, data frames and lists to cells that the library can borrow."""

import datetime
import enum
import math
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

BORROWED = (np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.uint8))
EXACT = 2**53  # from here on, a double does not hold every whole number
SPELLED = str | Number | datetime.date | datetime.time | np.bool_ | uuid.UUID | enum.Enum


@dataclass
class Cells:
    """Rows of numbers. In a column that has `words`, a cell is the number of a word."""

    values: NDArray[Any]
    names: list[str] | None = None
    words: dict[int, list[str]] = field(default_factory=dict)
    categorical: list[int] = field(default_factory=list)

    @staticmethod
    def coded(codes: NDArray[Any], words: list[str]) -> "Cells":
        return Cells(np.array(codes, np.float64).reshape(-1, 1), None, {0: words}, [0])

    def beside(self, other: "Cells", names: list[str]) -> "Cells":
        shift = self.values.shape[1]
        return Cells(
            np.hstack([self.values, other.values], dtype=np.float64),
            names,
            self.words | {shift + c: words for c, words in other.words.items()},
            self.categorical + [shift + c for c in other.categorical],
        )


def _is_missing(cell: object) -> bool:
    if isinstance(cell, float | np.floating):
        return math.isnan(cell)
    return cell is None or (isinstance(cell, str) and not cell)


def _word(title: str, cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode()
    if isinstance(cell, SPELLED) or type(cell).__name__ in ("Interval", "Period"):
        return str(cell)
    raise ValueError(f"{title} holds a {type(cell).__name__}; cells must be numbers or text")


def _is_number(cell: object) -> bool:
    """Booleans and long codes go as words, so as to keep their spelling."""
    if isinstance(cell, Integral):
        return not isinstance(cell, bool) and int(cell) < EXACT
    return cell is None or isinstance(cell, Number)


def _exact_cells(given: Any) -> list[Any] | None:
    """The cells of a pandas, Arrow or Polars column, whose array would round whole numbers."""
    convert = getattr(given, "to_pylist", None) or getattr(given, "to_list", None)
    return convert() if convert else None


def _column(title: str, given: Any) -> tuple[NDArray[Any], list[str] | None]:
    array = np.array(given, object) if isinstance(given, list | tuple) else np.asarray(given)
    array = np.atleast_1d(array)
    if array.ndim != 1 or array.dtype.kind in "cV":
        raise ValueError(
            f"{title} must be one column of real numbers or text, not {array.dtype} of the shape "
            f"{array.shape}"
        )
    if array.dtype.kind == "b":
        return array, ["False", "True"]
    if array.dtype.kind == "m":
        return array / np.timedelta64(1, "s"), None
    if array.dtype.kind in "fiu" and not (array.itemsize == 8 and (array >= EXACT).any()):
        return array, None
    if array.dtype.kind == "M":
        array = np.where(np.isnat(array), "", array.astype(str))
    cells = (array.dtype.kind == "f" and _exact_cells(given)) or array.tolist()
    gaps = np.asarray(given.isna()) if hasattr(given, "isna") else np.zeros(len(cells), bool)
    cells = [None if gap or _is_missing(c) else c for c, gap in zip(cells, gaps, strict=True)]
    cells = [c.total_seconds() if isinstance(c, datetime.timedelta) else c for c in cells]
    if all(map(_is_number, cells)):
        try:
            return np.array(cells, np.float64), None
        except (TypeError, OverflowError) as error:
            raise ValueError(f"{title} holds a complex or too large number") from error
    known: dict[str, int] = {}
    codes = [
        math.nan if c is None else known.setdefault(_word(title, c), len(known)) for c in cells
    ]
    return np.array(codes, np.float64), list(known)


def _is_categorical(column: Any) -> bool:
    kind = str(getattr(column, "dtype", None) or getattr(column, "type", ""))
    return kind.startswith(("category", "dictionary<", "Categorical", "Enum"))


def _from_columns(title: str, labels: list[Any] | None, columns: list[Any]) -> Cells:
    parts = [
        _column(f"column {label!r} of {title}", column)
        for label, column in zip(labels or range(len(columns)), columns, strict=True)
    ]
    lengths = sorted({len(values) for values, _ in parts})
    if len(lengths) != 1:
        raise ValueError(f"{title} must have columns of one length, but has the lengths {lengths}")
    return Cells(
        np.stack([values for values, _ in parts], axis=1, dtype=np.float64),
        None if labels is None else [str(label) for label in labels],
        {c: words for c, (_, words) in enumerate(parts) if words is not None},
        [c for c, column in enumerate(columns) if _is_categorical(column)],
    )


def _are_plain(array: NDArray[Any]) -> bool:
    """Whether all columns are numbers that a double holds."""
    if array.dtype.kind in "iu" and array.itemsize == 8:
        return int(array.max(initial=0)) < EXACT
    return array.dtype.kind in "fiu" or (array.dtype.kind == "b" and array.shape[1] > 1)


def _from_frame(title: str, frame: Any) -> Cells:
    is_arrow = hasattr(type(frame), "column_names")
    labels = list(frame.column_names if is_arrow else frame.columns)
    if len(set(map(str, labels))) < len(labels):
        raise ValueError(f"{title} has two columns of one name")
    dtypes = set([None] if is_arrow else getattr(frame, "dtypes", [None]))
    if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in dtypes):
        array = np.asarray(frame)
        if all(np.dtype(dtype).kind == "f" for dtype in dtypes) or not (array >= EXACT).any():
            return Cells(_numbers(array), [str(label) for label in labels])
    return _from_columns(title, labels, [frame[label] for label in labels])


def _numbers(array: NDArray[Any]) -> NDArray[Any]:
    return np.require(array, array.dtype if array.dtype in BORROWED else np.float64, ["C", "A"])


def cells_of(title: str, given: Any, flat_is_row: bool = False) -> Cells:
    """A flat sequence is one column, or else one row."""
    if isinstance(given, Cells):
        return given
    if hasattr(given, "toarray"):
        raise ValueError(f"{title} is sparse; pass {title}.toarray()")
    if isinstance(given, Mapping):
        return _from_columns(title, list(given), list(given.values()))
    if hasattr(given, "columns"):
        return _from_frame(title, given)
    if hasattr(given, "isna") and np.ndim(given) == 1:  # a pandas Series
        if flat_is_row:
            row = given.astype(object).where(given.notna(), None)
            return _from_columns(title, list(given.index), [[cell] for cell in row])
        return _from_columns(title, [given.name] if isinstance(given.name, str) else None, [given])
    if not flat_is_row and not isinstance(given, np.ndarray) and hasattr(given, "null_count"):
        name = getattr(given, "name", None)  # a column of Arrow or Polars
        return _from_columns(title, [name] if name else None, [given])
    if isinstance(given, np.ma.MaskedArray):
        given = np.ma.filled(given.astype(np.float64), np.nan)
    array = np.asarray(given)
    if array.dtype.names:
        return _from_columns(title, list(array.dtype.names), [array[n] for n in array.dtype.names])
    if array.dtype.kind in "US" and not isinstance(given, np.ndarray):
        array = np.array(given, object)  # a list's numbers stay numbers
    if array.ndim == 1:
        array = array[None, :] if flat_is_row else array[:, None]
    if array.ndim != 2:
        found = f"the shape {array.shape}" if array.ndim else f"a {type(given).__name__}"
        raise ValueError(f"{title} must be a table of rows and columns, not {found}")
    if _are_plain(array):
        return Cells(_numbers(array))
    return _from_columns(title, None, list(array.T))
