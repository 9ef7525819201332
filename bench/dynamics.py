"""The problems of apps/bench/memories.c and graphs.c, and the checks of the peers' answers."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from problems import STREAM_CELLS, STREAM_INPUTS, STREAM_WEIGHTS, Floats, draw


def draw_signs(count: int) -> Floats:
    return np.where(draw(STREAM_INPUTS, count) > 0, 1, -1).astype(np.float32)


def total(*parts: Floats) -> float:
    return sum(float(part.sum(dtype=np.float64)) for part in parts)


class Uncounted:
    def giga_multiply_adds(self, rate: float) -> None:
        """Contestants may do without many of them, or wait for memory."""
        return None


class Hopfield(Uncounted):
    """Random weights, by source and then by target. An answer is the last two states."""

    units, steps = 300, 1000
    weights = draw(STREAM_WEIGHTS, units * units).reshape(units, units)
    cue = draw_signs(units)
    checksum = total(weights, cue)

    def rate(self, seconds: float) -> float:
        return 1e-9 * self.units**2 * self.steps / seconds

    def accepts(self, answer: Floats) -> bool:
        fields = answer[0].astype(np.float64) @ self.weights
        return bool(np.all(fields * answer[1] > -1e-3) and np.all(np.abs(answer) == 1))


class Memory(Uncounted):
    """Hebbian recall of cues with a tenth flipped. An answer is their final states."""

    units, count = 4096, 256

    @cached_property
    def patterns(self) -> Floats:
        return draw_signs(200 * self.units).reshape(200, -1)

    @cached_property
    def wanted(self) -> Floats:
        return np.resize(self.patterns, (self.count, self.units))

    @cached_property
    def cues(self) -> Floats:
        flips = draw(STREAM_CELLS, self.wanted.size).reshape(self.wanted.shape) > np.float32(0.8)
        return np.where(flips, -self.wanted, self.wanted)

    @cached_property
    def checksum(self) -> float:
        return total(self.patterns, self.cues)

    def rate(self, seconds: float) -> float:
        return self.count / seconds

    def accepts(self, answer: Floats) -> bool:
        return bool(np.count_nonzero(answer != self.wanted) < self.count / 4)


class Graph(Uncounted):
    """Random links, a row of them for each target. An answer is the outputs after one step."""

    units, fan_in = 100_000, 100
    outputs = draw(STREAM_INPUTS, units)

    @cached_property
    def sources(self) -> NDArray[np.int32]:
        shares = (draw(STREAM_CELLS, self.units * self.fan_in).astype(np.float64) + 1) / 2
        return (shares * self.units).astype(np.int32).reshape(self.units, -1)

    @cached_property
    def weights(self) -> Floats:
        return draw(STREAM_WEIGHTS, self.sources.size).reshape(self.units, -1) / np.float32(4)

    @cached_property
    def checksum(self) -> float:
        return int(self.sources.sum(dtype=np.int64)) / self.units + total(self.weights)

    def rate(self, seconds: float) -> float:
        return 1e-9 * self.sources.size / seconds

    def accepts(self, answer: Floats) -> bool:
        sums = (self.weights * self.outputs[self.sources]).sum(axis=1, dtype=np.float64)
        return bool(np.abs(answer - np.tanh(sums)).max() < 1e-5)


class MaxCut(Uncounted):
    """A random graph. An answer is the sides of the nodes, a row for each restart."""

    nodes, restarts, sweeps = 800, 64, 1000
    least_mean_cut = 11600  # Plexa must reach it too

    @cached_property
    def edges(self) -> NDArray[np.int64]:
        linked = draw(STREAM_CELLS, self.nodes**2).reshape(self.nodes, -1) > np.float32(0.88)
        return np.argwhere(np.triu(linked, 1))

    @cached_property
    def checksum(self) -> float:
        return float(self.edges.sum())

    def rate(self, seconds: float) -> float:
        return seconds

    def mean_cut(self, answer: Floats) -> float:
        cut = answer[:, self.edges[:, 0]] != answer[:, self.edges[:, 1]]
        return float(cut.sum() / self.restarts)

    def accepts(self, answer: Floats) -> bool:
        return self.mean_cut(answer) >= self.least_mean_cut
