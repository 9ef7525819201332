"""Timestamps with a zone. Arrow holds them in UTC, but weekdays and hours are local matters, so
they go to the library as a file would have them: as text with their offsets."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray


def _is_local(zone: str | None) -> bool:
    return zone not in (None, "UTC")


def spell_pandas(cells: Any) -> NDArray[Any] | None:
    """None if all are in UTC. A missing one is an empty word."""
    local = np.asarray(cells.tz_localize(None))
    minutes = np.nan_to_num((local - np.asarray(cells.tz_convert(None))) / np.timedelta64(1, "m"))
    if not minutes.any():
        return None
    offsets, codes = np.unique(minutes.astype(int), return_inverse=True)
    ends = np.array([f"{'+-'[int(m < 0)]}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in offsets])
    is_missing, whole = np.isnat(local), local.astype("datetime64[s]")
    words = np.datetime_as_string(whole if (is_missing | (whole == local)).all() else local)
    return np.where(is_missing, "", np.char.add(words, ends[codes]))


def _spell_polars(given: Any) -> Any:
    if not hasattr(given, "schema"):
        is_local = _is_local(getattr(given.dtype, "time_zone", None))
        return given.dt.to_string("%Y-%m-%d %H:%M:%S%.f%:z") if is_local else given
    local = [n for n, kind in given.schema.items() if _is_local(getattr(kind, "time_zone", None))]
    return given.with_columns(_spell_polars(given[name]) for name in local) if local else given


def _spell_pyarrow(given: Any) -> Any:
    arrow = sys.modules["pyarrow"]
    kind = given.type if hasattr(given, "type") else given.schema
    if not isinstance(kind, arrow.Schema | arrow.StructType):
        return given.cast(arrow.string()) if _is_local(getattr(kind, "tz", None)) else given
    fields = [
        field.with_type(arrow.string()) if _is_local(getattr(field.type, "tz", None)) else field
        for field in kind
    ]
    if fields == list(kind):
        return given
    return given.cast((arrow.schema if isinstance(kind, arrow.Schema) else arrow.struct)(fields))


def with_offsets(given: Any) -> Any:
    """A table or a column of Polars or PyArrow. Any other passes as it is."""
    library = type(given).__module__.partition(".")[0]
    if library == "polars":
        return _spell_polars(given)
    return _spell_pyarrow(given) if library == "pyarrow" else given
