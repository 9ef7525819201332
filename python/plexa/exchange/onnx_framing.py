"""A forecast's local scale as ONNX nodes, as src/models/series/framing.c has it. All is in double,
but for the net's inputs and outputs."""

from typing import Any

import numpy as np

from .._stored import Stored
from .onnx_graph import DOUBLE, FLOAT, INT64, Graph, Value


def _real(given: Any) -> Any:
    return np.array(given, np.float64)


def _whole(given: Any) -> Any:
    return np.array(given, np.int64)


def _squash(z: Value) -> Value:
    return z / (z * z / _real(9) + _real(1)).then("Sqrt")


def _asinh(x: Value) -> Value:
    """ONNX Runtime has this and sinh only for floats."""
    return x.then("Sign") * (x.then("Abs") + (x * x + _real(1)).then("Sqrt")).then("Log")


class Framing:
    """`remember`, `inputs` and `answers` are called in this order."""

    def __init__(self, stored: Stored) -> None:
        def array(name: str) -> Any:
            return stored[f"array.{name}"].ravel() if f"array.{name}" in stored else np.zeros(0)

        settings, pipeline = stored.description["settings"], stored.description["pipeline"]
        self.horizon, self.season = int(settings["horizon"]), int(settings["season"])
        self.lookback, _, self.lags, self.n_future = array("frame").tolist()
        self.units, self.periods = array("units").reshape(-1, 2), _real(array("periods"))
        self.knees, self.floors = _real(array("knees")), array("floors") != 0
        self.centers = _real([pipeline["features"][f]["center"] for f in array("features")])
        self.n_targets = len(self.knees)
        self.effects = _real(array("effects")).reshape(self.n_targets, self.n_future)
        self.baseline = _real(array("baseline")).reshape(self.n_targets, self.lookback, -1)
        self.trust = _real(array("trust")[0] if len(array("trust")) else 1)
        self.row_size = len(self.units) + self.n_targets
        self.columns = range(2 * self.n_targets, self.row_size - bool(len(self.periods)))
        self.decoding: list[tuple[Value, Value]] = []

    def _push(self, units: Value, history: Value, count: Value) -> Value:
        graph, targets = units.graph, np.arange(self.n_targets)
        before, year_ago = (history.then("Gather", _whole([-back])) for back in (1, self.season))
        has_started = count.then("Greater", _real(0))
        values = units.columns(self.units[:, 0]).cast(DOUBLE)
        repeats = units.columns(self.units[:, 1]).then("Greater", 0).then("And", has_started)
        x, knees = values.columns(targets) + self.centers, np.where(self.knees > 0, self.knees, 1)
        adjusted = graph.node("Where", self.knees > 0, _asinh(x / knees), x)
        others = []
        if len(places := np.arange(self.n_targets, len(self.units))):
            kept = before.columns(places + self.n_targets)
            others = [repeats.columns(places).then("Where", kept, values.columns(places))]
        if self.n_future:
            adjusted -= others[0].columns(range(self.n_future)).then("MatMul", self.effects.T)
        filler = count.then("Less", _real(self.season)).then("Where", before, year_ago)
        is_missing, least = repeats.columns(targets), before.columns(targets + self.n_targets)
        lower = is_missing.then("Where", least, least.then("Min", x))
        adjusted = is_missing.then("Where", filler.columns(targets), adjusted)
        return graph.join([adjusted, has_started.then("Where", lower, x), *others])

    def _step(self, graph: Graph, state: list[Value], row: list[Value]) -> list[Value]:
        (history, count), units, length = state, row[0], self.lookback
        older = history.then("Slice", _whole([1]), _whole([length]))
        history = graph.node("Concat", older, self._push(units, history, count), axis=0)
        gaps = units.columns(self.units[: self.n_targets, 1]).reduce("Sum", 1, keep=True)
        counts = count.then("Greater", _real(0)).then("Or", gaps.then("Equal", 0))
        count = (count + counts.cast(DOUBLE)).then("Min", _real(length))
        # Before the series' start, its first season repeats.
        places, season = np.arange(length), _whole(self.season)
        early = (-count.cast(INT64).then("Squeeze") + (length - places)).then("Max", _whole(0))
        later = (early + _whole(self.season - 1)) / season * season + places
        window = history.then("Gather", later.then("Min", _whole(length - 1)))
        return [history, count, window.then("Transpose"), count.then("Squeeze", _whole([0]))]

    def remember(self, units: Value, history: Value, count: Value) -> tuple[Value, Value]:
        """The next history and count. `self.counts` has each row's count, which is 0 until some row
        has all targets."""
        history = history.then("Reshape", _whole([self.lookback, self.row_size]))
        history, count, self.windows, self.counts = units.graph.scan(
            self._step, [history, count], [units], DOUBLE, 2
        )
        return history.then("Reshape", _whole([1, -1])), count

    def _last(self, cell: int) -> Value:
        return self.windows.columns(cell).columns([self.lookback - 1])

    def _standardise(self, cell: int, n_level: int) -> tuple[Value, Value, Value]:
        x = self.windows.columns(cell)
        level = x.columns(range(self.lookback - n_level, self.lookback)).reduce("Mean", 1, True)
        deviation = (x - level).then("Abs").reduce("Mean", 1, keep=True)
        scale = deviation + level.then("Abs") * _real(1e-6) + _real(1e-30)
        return (x - level) / scale, level, scale

    def _ahead(self, cell: int) -> Value:
        """The cell in the rows that follow each row; NaN past the last."""
        cells = self._last(cell).then("Reshape", _whole([-1]))
        n_rows = cells.then("Shape").then("Squeeze")
        rows = cells.graph.node("Range", _whole(0), n_rows, _whole(1))
        padded = cells.then("Concat", np.full(self.horizon, np.nan), axis=0)
        return padded.then(
            "Gather", rows.then("Unsqueeze", _whole([1])) + np.arange(1, self.horizon + 1)
        )

    def _spread(self, z: Value, lag: int) -> Value:
        length = self.lookback
        places = np.arange(lag + 1, length)
        changes = z.columns(places) - z.columns(places - 1)
        if lag:
            changes -= z.columns(places - lag) - z.columns(places - lag - 1)
        counted = self.counts.then("GreaterOrEqual", _real(length + lag + 1 - places)).cast(DOUBLE)
        total = (changes.then("Abs") * counted).reduce("Sum", 1, keep=True)
        spread = total / counted.reduce("Sum", 1, keep=True) + _real(0.1)
        return total.then("Greater", _real(1e-3)).then("Where", spread, _real(0))

    def _window_inputs(self, z: Value) -> list[Value]:
        length, spread = self.lookback, self._spread(z, 0)
        if 1 < self.season <= length - 4:
            is_short = self.counts.then("Less", _real(self.season + 4))
            spread = is_short.then("Where", spread, self._spread(z, self.season))
        youth = (-self.counts / _real(length) + _real(1)) * _real(4)
        return [z * (np.arange(1, length + 1) / length), (spread - _real(0.6)) * _real(3), youth]

    def _step_inputs(self, z: Value) -> list[Value]:
        last, before, year_ago, next_ago = (
            z.columns([self.lookback - 1 - back]) for back in (0, 1, self.season, self.season - 1)
        )
        mean = z.reduce("Mean", 1, keep=True)
        return [last - before, last - mean, last - year_ago, next_ago - year_ago]

    def _column_inputs(self) -> list[Value]:
        parts = []
        for place, cell in enumerate(self.columns):
            z, level, _ = self._standardise(cell, self.lookback)
            parts += [_squash(z.columns(range(self.lookback - self.lags, self.lookback)))]
            parts += [_squash(level)]
            if place < self.n_future:
                ahead = _squash(self._ahead(cell) - level)
                parts.append(ahead.then("IsNaN").then("Where", _real(0), ahead))
        for period in self.periods:
            turns = self._last(self.row_size - 1) / _real(period)
            angle = (turns - turns.cast(INT64).cast(DOUBLE)).cast(FLOAT) * (2 * np.pi)
            parts += [angle.then(wave).cast(DOUBLE) for wave in ("Sin", "Cos")]
        return parts

    def inputs(self) -> Value:
        parts = []
        for t in range(self.n_targets):
            z, level, scale = self._standardise(t, self.season)
            bases = level + scale * z.then("MatMul", self.baseline[t])
            for cell, effect in zip(self.columns, self.effects[t], strict=False):
                bases += self._ahead(cell) * _real(effect)
            self.decoding.append((bases, scale))
            parts += self._window_inputs(z) if self.lags else self._step_inputs(z)
            size = _real(0.25) if self.knees[t] > 0 else level.then("Abs")
            parts.append(scale / (scale + size) * _real(6))
        parts += self._column_inputs() if self.lags else map(self._last, self.columns)
        return self.windows.graph.join(parts).cast(FLOAT)

    def answers(self, outputs: Value) -> Value:
        """By step, and within that by target."""
        parts, places = [], np.arange(self.horizon * self.n_targets).reshape(self.horizon, -1)
        for t, (bases, scale) in enumerate(self.decoding):
            y = bases + scale * self.trust * outputs.columns(places[:, t]).cast(DOUBLE)
            if self.knees[t] > 0:
                y = (y.then("Exp") - (-y).then("Exp")) * _real(self.knees[t] / 2)
            if self.floors[t]:
                has_floor = self._last(self.n_targets + t).then("GreaterOrEqual", _real(0))
                y = has_floor.then("And", y.then("Less", _real(0))).then("Where", _real(0), y)
            parts.append(y)
        answers = outputs.graph.join(parts).columns(np.argsort(places.T.ravel()), places.size)
        return self.counts.then("Greater", _real(0)).then("Where", answers, _real(np.nan))
