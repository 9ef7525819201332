"""An int8 model's program as integer nodes, which give the bits of `predict`.

docs/developers/model-file.md defines the program. The layers are MatMulInteger; the rest is int64.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .onnx_categories import Reader, category_codes
from .onnx_graph import DOUBLE, FLOAT, INT64, STRING, UINT8, Graph, Value
from .onnx_numbers import Field, floor, missing_numbers

LINEAR, FLAG, CATEGORY, CURVE, CYCLE = range(5)
MISSING, LIMIT, CERTAIN, ON = -(2**31), 2**24, 2**20, 64


def _whole(numbers: Any) -> NDArray[np.int64]:
    return np.array(numbers, np.int64)


def _power(exponents: Any) -> NDArray[np.int64]:
    return _whole(2 ** _whole(exponents))


def _clamp(x: Value, low: Any, high: Any) -> Value:
    return x.then("Max", _whole(low)).then("Min", _whole(high))


def _look_up(table: Any, places: Value) -> Value:
    return places.graph.node("Gather", _whole(table), places)


class _Program:
    def __init__(self, content: bytes) -> None:
        self.content, self.place = content, 0

    def take(self, kind: Any, count: int) -> NDArray[Any]:
        items = np.frombuffer(self.content, kind, count, self.place)
        self.place += items.nbytes
        return items

    def one(self, kind: str) -> int:
        return int(self.take(kind, 1)[0])


def number_cells(graph: Graph, fields: list[Field], pipeline: dict[str, Any]) -> Value:
    """As plx_encode_integer."""
    centers, scales = (np.array([f[key] for f in fields], float) for key in ("center", "scale"))
    is_date = np.array(["cycles" in field for field in fields])
    cells = graph.add_input(
        "numbers", DOUBLE if centers.any() or is_date.any() else FLOAT, len(fields)
    )
    missing = missing_numbers(cells, pipeline, bool(centers.any() or is_date.any()))
    x = missing.then("Where", np.array(0.0), cells.cast(DOUBLE)) - centers
    is_small = (scales > 1e-37) & (scales < 1e38)
    in_float = (x.cast(FLOAT) * np.where(is_small, scales, 0).astype(np.float32)).cast(DOUBLE)
    scaled = in_float if is_small.all() else graph.node("Where", is_small, in_float, x * scales)
    if is_date.any():
        units = np.where(is_date, np.rint(1 / scales), 1)
        steps = (x / units).then("Max", np.array(-1e18)).then("Min", np.array(1e18))
        scaled = graph.node("Where", is_date, floor(steps), scaled)
    bounded = scaled.then("Max", np.array(-float(LIMIT))).then("Min", np.array(float(LIMIT)))
    return missing.then("Where", _whole(MISSING), bounded.then("Round").cast(INT64))


def _cells(graph: Graph, pipeline: dict[str, Any], read: Callable[[int, str], float]) -> Value:
    fields = pipeline["features"]
    numbers = [i for i, field in enumerate(fields) if "categories" not in field]
    words = [i for i, field in enumerate(fields) if "categories" in field]
    parts = [number_cells(graph, [fields[i] for i in numbers], pipeline)] if numbers else []
    if words:
        texts = graph.add_input("texts", STRING, len(words))
    for place, i in enumerate(words):
        reader: Reader = partial(read, i)
        codes = category_codes(
            texts.columns([place]), fields[i], pipeline.get("missing", []), reader
        )
        parts.append(codes.then("Less", _whole(-1)).then("Where", _whole(MISSING), codes))
    return graph.join(parts).columns(np.argsort(numbers + words), len(fields))


def _linear(x: Value, steps: list[tuple[int, int, int]]) -> Value:
    lows, shifts, fills = _whole(steps).T
    levels = _clamp(x - lows, 0, 2**23 - 1) * _whole(256) / _power(shifts)
    return x.then("Equal", _whole(MISSING)).then("Where", fills, levels.then("Min", _whole(255)))


def _curve(program: _Program, x: Value, missing: Value, n: int) -> Value:
    low, count = program.one("<i4"), program.one("u1")
    fills, first = program.take("u1", n), program.take("u1", n)
    segments = program.take("u1", count * (n + 1)).reshape(count, n + 1)
    lengths, levels = _power([*segments[:, 0], 0]), _whole([first, *segments[:, 1:]])
    starts = np.cumsum(lengths) - lengths
    rest = _clamp(x - _whole(low), 0, starts[-1])
    place = rest.then("GreaterOrEqual", starts).cast(INT64).reduce("Sum", 1) - _whole(1)
    share = (
        (rest - _look_up(starts[:, None], place)) * _whole(256) / _look_up(lengths[:, None], place)
    )
    rises = np.diff(levels, axis=0, append=levels[-1:])
    y = (_look_up(256 * levels + 128, place) + _look_up(rises, place) * share) / _whole(256)
    return missing.then("Where", _whole(fills), y)


def _phase(program: _Program, x: Value) -> Value:
    step, factor, addend = program.one("<u2"), program.one("<u4"), program.one("<u4")
    steps = _clamp(x, -LIMIT, LIMIT)
    if step > 1:
        steps = (steps + _whole(step << 20)) / _whole(step)
    return (steps * _whole(factor) + _whole(addend)).then("Mod", _whole(2**32)) / _whole(2**16)


def _step(program: _Program, head: int, x: Value) -> tuple[Value, int]:
    """The values of any step but a linear one, and their number."""
    kind, missing = head & 7, x.then("Equal", _whole(MISSING))
    if kind == FLAG:
        return missing.cast(INT64) * _whole(ON), 1
    if kind == CATEGORY:
        count, fill = program.one("<u2"), program.one("<u2")
        codes = missing.then("Where", _whole(fill), x)
        return codes.then("Equal", np.arange(count, dtype=np.int64)).cast(INT64) * _whole(ON), count
    n = head >> 3 & 3
    return _curve(program, _phase(program, x) if kind == CYCLE else x, missing, n), n


def _encode(program: _Program, cells: Value) -> Value:
    """The linear steps share their nodes."""
    places: list[int] = []
    parts, linear, linear_cells, linear_places = [], [], [], []
    n_columns, column, count = program.one("<u2"), 0, 0
    while column < n_columns:
        head, n = program.one("u1"), 1
        if head & 7 == LINEAR:
            linear.append((program.one("<i4"), program.one("u1"), program.one("u1")))
            linear_cells.append(column)
            linear_places.append(count)
        else:
            part, n = _step(program, head, cells.columns([column]))
            parts.append(part)
            places += range(count, count + n)
        column, count = column + (head >> 7), count + n
    if linear:
        parts.append(_linear(cells.columns(linear_cells, n_columns), linear))
    values = cells.graph.join(parts).columns(np.argsort(places + linear_places), count)
    tables = program.take([("source", "<u2"), ("levels", "u1", 256)], program.one("<u2"))
    if not len(tables):
        return values.cast(UINT8)
    entries = values.columns(tables["source"]) + 256 * np.arange(len(tables), dtype=np.int64)
    looked_up = cells.graph.node("Gather", tables["levels"].ravel(), entries)
    return cells.graph.join([values.cast(UINT8), looked_up])


def _layer(program: _Program, parts: list[tuple[int, int, Value]], is_last: bool) -> Value:
    """`parts` has each run of values so far: its start, its end and its tensor."""
    n_shared, first, n_own, _, count = program.take("<u2", 5).tolist()
    table = _whole(program.take("<u2", 33)) if program.one("u1") else None
    record = [("bias", "<i4"), ("shift", "u1"), *[("top", "<i4"), ("offset", "<i4")] * is_last]
    blocks, records = [], []
    for start in range(0, count, 4):
        blocks.append(program.take("i1", 4 * (n_shared + n_own)).reshape(-1, 4))
        records.append(program.take(record, min(4, count - start)))
    units, weights = np.concatenate(records), np.hstack(blocks)[:, :count]
    graph, sources = parts[0][2].graph, []
    for low, high in (0, n_shared), (first, first + n_own):
        for start, end, part in parts:
            if places := range(max(low, start) - start, min(high, end) - start):
                sources.append(part.columns(places, end - start))
    if not sources:
        sources, weights = [parts[0][2].columns([0])], np.zeros((1, count), np.int8)
    # Unsigned weights, since with signed ones a runtime on AVX2 may let other pairs saturate.
    unsigned = (weights.astype(np.int16) + 128).astype(np.uint8)
    zeros = np.array(0, np.uint8), np.array(128, np.uint8)
    sums = graph.join(sources).then("MatMulInteger", unsigned, *zeros) + units["bias"].copy()
    tops = units["top"] if is_last else 255 if table is None else 2047
    y = _clamp(sums.cast(INT64) / _power(units["shift"]), 0, tops)
    if table is not None:
        place = y / _whole(64)
        mixed = _look_up(64 * table, place) + _look_up(np.diff(table), place) * (
            y - place * _whole(64)
        )
        y = mixed / _whole(64 if is_last else 8192)
    return y + _whole(units["offset"]) if is_last else y.cast(UINT8)


def _softmax(logits: Value, count: int, bits: int) -> Value:
    best = logits.then("ArgMax", axis=1, keepdims=1)
    t = logits.then("GatherElements", best, axis=1) - logits
    divisor = _look_up(_power(range(22)), (t / _whole(2**bits)).then("Min", _whole(21)))
    f = np.arange(2**bits) << (12 - bits)
    powers = 32768 - (f * (22661 - (f * (7573 - (f * 1295 >> 12)) >> 12)) >> 12)
    power = _look_up(powers, t.then("Mod", _whole(2**bits)))
    total = (power * _whole(32) / divisor).reduce("Sum", 1, keep=True)
    halvings = total.then("GreaterOrEqual", _power(range(21, 32))).cast(INT64)
    half = _look_up(_power(range(12)), halvings.reduce("Sum", 1, keep=True))
    factor = logits.graph.node("Div", _whole(2**36), total / half)
    p = (power * factor / (half * _whole(2048)) / divisor).then("Max", _whole(1))
    left = p.reduce("Sum", 1, keep=True) - _whole(CERTAIN)
    return p - best.then("Equal", np.arange(count, dtype=np.int64)).cast(INT64) * left


def integer_outputs(
    graph: Graph, content: bytes, pipeline: dict[str, Any], read: Callable[[int, str], float]
) -> Value:
    program = _Program(content)
    n_layers, n_classes, bits = program.one("<u2"), program.one("<u2"), program.one("u1")
    y = _encode(program, _cells(graph, pipeline, read))
    parts: list[tuple[int, int, Value]] = []
    for left in range(n_layers, 0, -1):
        end = int(np.frombuffer(content, "<u2", 1, program.place + 6)[0])
        parts.append((parts[-1][1] if parts else 0, end, y))
        y = _layer(program, parts, left == 1)
    return _softmax(y, n_classes, bits) if n_classes else y
