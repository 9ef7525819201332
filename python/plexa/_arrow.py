"""Columns as Arrow's C data interface has them. NumPy's and pandas' need no Arrow library."""

import ctypes
import datetime
import enum
import math
import sys
import uuid
from ctypes import POINTER, c_void_p, pointer
from numbers import Integral, Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _structs as c
from ._zones import spell_pandas, with_offsets

EXACT = 2**53  # from here on, a double does not hold every whole number
SPELLED = str | Number | datetime.date | datetime.time | np.bool_ | uuid.UUID | enum.Enum

_TYPES = map(np.dtype, ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"))
_NUMBERS = dict(zip(_TYPES, "CcSsIiLlefg", strict=True))
_UNITS = {"s": "s", "ms": "m", "us": "u", "ns": "n"}
_open_capsule = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

Source = c.ArrowSource
"""Each keeps alive whatever it points to."""


def _inside(capsule: Any, name: bytes, struct: Any) -> Any:
    found = ctypes.cast(_open_capsule(capsule, name), POINTER(struct)).contents
    found.capsule = capsule
    return pointer(found)


def exported(given: Any) -> Source | None:
    """Whatever has the interface itself, as the columns and tables of Polars and PyArrow do."""
    if hasattr(given, "__arrow_c_stream__"):
        stream = with_offsets(given).__arrow_c_stream__()
        return Source(stream=_inside(stream, b"arrow_array_stream", c.ArrowArrayStream))
    if not hasattr(given, "__arrow_c_array__"):
        return None
    schema, array = with_offsets(given).__arrow_c_array__()
    return Source(
        schema=_inside(schema, b"arrow_schema", c.ArrowSchema),
        array=_inside(array, b"arrow_array", c.ArrowArray),
    )


def _source(format: str, length: int, gaps: Any, *buffers: NDArray[Any]) -> Source:
    n_gaps = 0 if gaps is None else int(np.count_nonzero(gaps))
    valid = np.packbits(~gaps, bitorder="little") if n_gaps else None
    array = c.ArrowArray(length=length, null_count=n_gaps, n_buffers=1 + len(buffers))
    array.kept = kept = [valid, *map(np.ascontiguousarray, buffers)]
    array.buffers = (c_void_p * len(kept))(*(None if b is None else b.ctypes.data for b in kept))
    return Source(schema=pointer(c.ArrowSchema(format=format.encode())), array=pointer(array))


def _of_array(array: NDArray[Any], gaps: Any = None, zone: str = "") -> Source:
    """Of numbers, booleans or times."""
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    kind = array.dtype.kind
    if kind == "b":
        return _source("b", len(array), gaps, np.packbits(array, bitorder="little"))
    if kind in "mM":
        unit = np.datetime_data(array.dtype)[0]
        unit = unit if unit in _UNITS else "ns" if unit.endswith("s") else "s"
        array = array.astype(f"{kind}8[{unit}]", copy=False)
        format = f"ts{_UNITS[unit]}:{zone}" if kind == "M" else f"tD{_UNITS[unit]}"
        return _source(format, len(array), np.isnat(array), array)
    if array.dtype not in _NUMBERS:
        array = array.astype(np.float64)
    return _source(_NUMBERS[array.dtype], len(array), gaps, array)


def _of_words(title: str, words: list[str]) -> Source:
    """An empty word is a missing value."""
    joined = np.frombuffer("\0".join([*words, ""]).encode(), np.uint8)
    ends = np.flatnonzero(joined == 0)
    if len(ends) != len(words):
        raise ValueError(f"{title} holds text with a NUL")
    offsets = np.concatenate([[0], ends - np.arange(len(ends))], dtype=np.int64)
    return _source("U", len(words), None, offsets, joined[joined != 0])


def is_missing(cell: object) -> bool:
    if isinstance(cell, float | np.floating):
        return math.isnan(cell)
    is_pandas_gap = type(cell).__name__ in ("NAType", "NaTType")
    return cell is None or is_pandas_gap or (isinstance(cell, str) and not cell)


def _word(title: str, cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode()
    if isinstance(cell, SPELLED | np.datetime64) or type(cell).__name__ in ("Interval", "Period"):
        return str(cell)
    raise ValueError(f"{title} holds a {type(cell).__name__}; cells must be numbers or text")


def _is_number(cell: object) -> bool:
    """Booleans and long codes go as words, so as to keep their spelling."""
    if isinstance(cell, Integral):
        return not isinstance(cell, bool) and int(cell) < EXACT
    return cell is None or isinstance(cell, Number)


def _of_objects(title: str, cells: list[Any]) -> Source:
    if set(map(type, cells)) == {str}:
        return _of_words(title, cells)
    cells = [None if is_missing(cell) else cell for cell in cells]
    cells = [one.total_seconds() if isinstance(one, datetime.timedelta) else one for one in cells]
    if not all(map(_is_number, cells)):
        return _of_words(title, ["" if cell is None else _word(title, cell) for cell in cells])
    try:
        return _of_array(np.array(cells, np.float64))
    except (TypeError, OverflowError) as error:
        raise ValueError(f"{title} holds a complex or too large number") from error


def _coded(title: str, codes: NDArray[Any], values: Any, is_plain: bool) -> Source:
    source, dictionary = _of_array(codes, codes < 0), column(title, np.asarray(values))
    source.kept, source.is_plain = dictionary, is_plain
    source.schema.contents.dictionary = ctypes.addressof(dictionary.schema.contents)
    source.array.contents.dictionary = ctypes.addressof(dictionary.array.contents)
    return source


def _of_pandas(title: str, series: Any) -> Source:
    pandas, dtype, cells = sys.modules["pandas"], series.dtype, series.array
    if isinstance(dtype, pandas.CategoricalDtype):
        return _coded(title, cells.codes, cells.categories, False)
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return column(title, series.to_numpy())
    if isinstance(dtype, pandas.DatetimeTZDtype):
        if (words := spell_pandas(cells)) is not None:
            return _of_words(title, words.tolist())
        return _of_array(np.asarray(cells.tz_convert(None)), zone="UTC")
    if getattr(dtype, "storage", "").startswith("pyarrow"):
        return column(title, cells.__arrow_array__())
    if hasattr(dtype, "numpy_dtype") and dtype.kind in "biuf":
        return _of_array(cells.to_numpy(dtype.numpy_dtype, na_value=0), np.asarray(cells.isna()))
    if pandas.api.types.infer_dtype(series) == "floating":
        return _of_array(series.to_numpy(np.float64, na_value=np.nan))
    try:
        codes, distinct = pandas.factorize(series)
    except TypeError:  # a cell is a list or the like, which gets its own message
        return _of_objects(title, series.tolist())
    return _coded(title, codes, distinct, True)


def column(title: str, given: Any) -> Source:
    """A Series, an array or a list."""
    if hasattr(given, "isna") and hasattr(given, "array"):
        return _of_pandas(title, given)
    if source := exported(given):
        return source
    array = np.array(given, object) if isinstance(given, list | tuple) else np.asarray(given)
    array = np.atleast_1d(array)
    if array.ndim != 1 or array.dtype.kind in "cV":
        raise ValueError(
            f"{title} must be one column of real numbers or text, not {array.dtype} of the shape "
            f"{array.shape}"
        )
    if array.dtype.kind in "biufmM":
        return _of_array(array, np.ma.getmaskarray(given) if np.ma.isMA(given) else None)
    return _of_objects(title, array.tolist())


def coded(title: str, codes: NDArray[Any], words: list[str]) -> Source:
    """Categories, each of which is the place of its word."""
    return _coded(title, codes, np.array(words, object), False)
