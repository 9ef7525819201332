"""From arrays, data frames and lists to what the library can read: a matrix, or Arrow's columns."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrow as arrow

BORROWED = (np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.uint8))


@dataclass
class Cells:
    """Rows of numbers, which the library borrows."""

    values: NDArray[Any]
    names: list[str] | None = None
    classes: list[str] | None = None  # of a lone column, whose cells are places among them

    @staticmethod
    def coded(codes: NDArray[Any], words: list[str]) -> "Cells":
        """Labels, which count as classes even where no row has them."""
        return Cells(np.array(codes, np.float64).reshape(-1, 1), None, words)

    @property
    def shape(self) -> tuple[int | None, int]:
        return len(self.values), self.values.shape[1]

    @property
    def sources(self) -> list[arrow.Source]:
        if self.classes:
            return [arrow.coded("y", self.values[:, 0].astype(np.int64), self.classes)]
        return [arrow.column("y", column) for column in self.values.T]


@dataclass
class Frame:
    """Columns side by side, which the library copies. A stream does not tell its rows."""

    sources: list[arrow.Source]
    names: list[str] | None
    shape: tuple[int | None, int]


def _names(title: str, labels: Any) -> list[str]:
    names = [str(label) for label in labels]
    if len(set(names)) < len(names):
        raise ValueError(f"{title} has two columns of one name")
    return names


def _from_columns(title: str, labels: list[Any] | None, columns: list[Any]) -> Frame:
    sources = [
        arrow.column(f"column {label!r} of {title}", column)
        for label, column in zip(labels or range(len(columns)), columns, strict=True)
    ]
    lengths = sorted(
        {
            source.array.contents.length if source.array else len(column)
            for source, column in zip(sources, columns, strict=True)
        }
    )
    if len(lengths) != 1:
        raise ValueError(f"{title} must have columns of one length, but has the lengths {lengths}")
    names = None if labels is None else _names(title, labels)
    return Frame(sources, names, (lengths[0], len(sources)))


def _are_plain(array: NDArray[Any]) -> bool:
    """Whether all columns are numbers that a double holds."""
    if array.dtype.kind in "iu" and array.itemsize == 8:
        return int(array.max(initial=0)) < arrow.EXACT
    return array.dtype.kind in "fiu" or (array.dtype.kind == "b" and array.shape[1] > 1)


def _numbers(array: NDArray[Any]) -> NDArray[Any]:
    return np.require(array, array.dtype if array.dtype in BORROWED else np.float64, ["C", "A"])


def _from_pandas(title: str, frame: Any) -> Cells | Frame:
    """Its own Arrow export would need PyArrow, and add the index as a column."""
    dtypes = set(frame.dtypes)
    if len(dtypes) == 1 and isinstance(dtype := dtypes.pop(), np.dtype) and dtype in BORROWED:
        is_by_rows = not frame.iloc[:, 0].to_numpy().flags.c_contiguous
        if is_by_rows or dtype != np.float64:  # as an array it takes less memory
            return Cells(_numbers(frame.to_numpy()), _names(title, frame.columns))
    return _from_columns(title, list(frame.columns), [column for _, column in frame.items()])


def _from_arrow(title: str, given: Any, source: arrow.Source) -> Frame:
    n_rows = len(given) if isinstance(given, Sized) else None
    if hasattr(given, "null_count") and not hasattr(given, "schema"):  # one column
        return Frame(
            [source], [name] if (name := getattr(given, "name", "")) else None, (n_rows, 1)
        )
    schema = getattr(given, "schema", None)
    labels = getattr(schema, "names", None)
    labels = labels() if callable(labels) else labels
    names = None if labels is None else _names(title, labels)
    return Frame([source], names, (n_rows, len(names or ())))


def cells_of(title: str, given: Any, flat_is_row: bool = False) -> Cells | Frame:
    """A flat sequence is one column, or else one row."""
    if isinstance(given, Cells | Frame):
        return given
    if hasattr(given, "toarray"):
        raise ValueError(
            f"{title} is sparse; pass its toarray(), or use MLPClassifier, MLPRegressor or Network"
        )
    if hasattr(given, "collect_schema") and not isinstance(given, Sized):
        raise ValueError(f"{title} is a lazy frame; pass its collect()")
    if isinstance(given, Mapping):
        return _from_columns(title, list(given), list(given.values()))
    if hasattr(given, "iloc") and given.ndim == 2:
        return _from_pandas(title, given)
    if hasattr(given, "iloc"):
        if flat_is_row:
            return _from_columns(title, list(given.index), [[cell] for cell in given])
        return _from_columns(title, [given.name] if isinstance(given.name, str) else None, [given])
    if not flat_is_row and (source := arrow.exported(given)):
        return _from_arrow(title, given, source)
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


def is_table(given: Any) -> bool:
    """Whether it is a data frame, or a stream of record batches."""
    kind = type(given)
    return hasattr(kind, "columns") or hasattr(kind, "schema")
