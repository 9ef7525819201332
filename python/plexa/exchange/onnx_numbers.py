"""The columns of numbers as ONNX nodes. As in C, they are scaled in double."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._calls import warn_user
from .onnx_graph import DOUBLE, FLOAT, INT64, Graph, Value

Field = dict[str, Any]
# A tensor, and for each of its columns the place of the field that it belongs to, or None.
Part = tuple[Value, Sequence[int | None]]
DAY = 86400.0
# Period, step and offset, as docs/developers/model-file.md defines them.
CYCLES = {
    "season": (365.2425 * DAY, DAY, 0.5 * DAY),
    "weekday": (7 * DAY, DAY, 3.5 * DAY),
    "hour": (DAY, 1.0, 0.0),
}


def needs_doubles(fields: list[Field], tensor: str) -> bool:
    """Whether float32 would round some column by over a thousandth of its spread."""
    names = [f["name"] for f in fields if "cycles" in f or abs(f["center"] * f["scale"]) > 2**14]
    if names:
        warn_user(f'"{tensor}" is float64, as float32 would blur the values of {", ".join(names)}')
    return bool(names)


def _listed(fields: list[Field], key: str) -> Any:
    return np.array([field[key] for field in fields], float)


def _clip(value: Value, low: float, high: float) -> Value:
    return value.then("Max", np.array(low, float)).then("Min", np.array(high, float))


def _scaled(cells: Value, missing: Value, fields: list[Field]) -> Value:
    fill, center, scale = (_listed(fields, key) for key in ("fill", "center", "scale"))
    if center.any() or (scale != 1).any():
        cells = ((cells.cast(DOUBLE) - center) * scale).cast(FLOAT)
    return missing.then("Where", ((fill - center) * scale).astype(np.float32), cells)


def _squashed(filled: Value, fields: list[Field]) -> Value:
    finite = _clip(filled - _listed(fields, "center"), -1e300, 1e300)
    z = _clip(finite * _listed(fields, "scale"), -1e9, 1e9)
    return (z / (z * z / np.array(9.0) + np.array(1.0)).then("Sqrt")).cast(FLOAT)


def _ranks(filled: Value, fields: list[Field]) -> Value:
    """The first knot's rank, and of each step to the next knot the share that the cell has made."""
    shape = len(fields), max(len(field.get("knots", [])) for field in fields) or 1
    starts, lengths, rises = np.zeros(shape), np.ones(shape), np.zeros(shape)
    firsts = np.zeros(len(fields))
    for i, field in enumerate(fields):
        if field.get("knots"):
            values, ranks = np.array(field["knots"], float).T
            steps = np.s_[i, : len(values) - 1]
            starts[steps], lengths[steps] = values[:-1], np.diff(values)
            rises[steps], firsts[i] = np.diff(ranks), ranks[0]
    shares = _clip((filled.then("Unsqueeze", np.array([2])) - starts) / lengths, 0, 1)
    return ((shares * rises).reduce("Sum", 2) + firsts).cast(FLOAT)


def floor(value: Value) -> Value:
    """ONNX Runtime has no Floor for doubles in some releases."""
    whole = value.cast(INT64).cast(DOUBLE)
    return whole - whole.then("Greater", value).cast(DOUBLE)


def _cycles(seconds: Value, missing: Value, names: list[str]) -> Value:
    """The sine, the cosine and the phase of each."""
    units = []
    for period, step, offset in (map(np.array, CYCLES[name]) for name in names):
        turns = (floor(_clip(seconds, -1e18, 1e18) / step) * step + offset) / period
        phase = (turns - floor(turns)).cast(FLOAT)
        units += [(phase * (2 * np.pi)).then(wave) * 2**0.5 for wave in ("Sin", "Cos")]
        units.append((phase - 0.5) * 12**0.5)
    return missing.then("Where", 0, seconds.graph.join(units))


def missing_numbers(cells: Value, pipeline: dict[str, Any], is_double: bool) -> Value:
    missing = cells.then("IsNaN")
    for mark in pipeline.get("missing", []):
        with contextlib.suppress(ValueError):
            value = np.array(float(mark), np.float64 if is_double else np.float32)
            missing = missing.then("Or", cells.then("Equal", value))
    return missing


def number_units(graph: Graph, fields: list[Field], pipeline: dict[str, Any]) -> list[Part]:
    """Each field's units come in the order of the parts."""
    is_double = needs_doubles(fields, "numbers")
    cells = graph.add_input("numbers", DOUBLE if is_double else FLOAT, len(fields))
    missing = missing_numbers(cells, pipeline, is_double)
    parts: list[Part] = []
    if pipeline["scaling"] == "ranked":
        filled = missing.then("Where", _listed(fields, "fill"), cells.cast(DOUBLE))
        parts.append((_squashed(filled, fields), list(range(len(fields)))))
        if any("knots" in field for field in fields):
            owners = [i if "knots" in field else None for i, field in enumerate(fields)]
            parts.append((_ranks(filled, fields), owners))
        for i, field in enumerate(fields):
            if names := field.get("cycles"):
                units = _cycles(filled.columns([i]), missing.columns([i]), names)
                parts.append((units, [i] * 3 * len(names)))
    else:
        parts.append((_scaled(cells, missing, fields), list(range(len(fields)))))
    if any(field["flags_missing"] for field in fields):
        owners = [i if field["flags_missing"] else None for i, field in enumerate(fields)]
        parts.append((missing.cast(FLOAT), owners))
    return parts
