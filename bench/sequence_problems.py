"""Recurrent, time-delay and growing nets, as apps/bench/sequences.c has them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from problems import STREAM_INPUTS, STREAM_WEIGHTS, Floats, draw


class Links(NamedTuple):
    """All of some units to all of some others, numbered from 0."""

    sources: range
    targets: range
    uses: int  # of each weight for one pattern


@dataclass
class Sequential:
    """Logistic units that learn after each pattern. An answer is the first and the last SSE."""

    count: int
    n_inputs: int
    n_outputs: int
    layers: tuple[Links, ...]
    step: float = 0.1

    @cached_property
    def inputs(self) -> Floats:
        return draw(STREAM_INPUTS, self.count * self.n_inputs).reshape(self.count, -1)

    @cached_property
    def targets(self) -> Floats:
        return np.square(self.inputs[:, : self.n_outputs])

    @cached_property
    def weights(self) -> list[Floats]:
        """Each layer's, by source and then by target. The biases start at 0."""
        ends = np.cumsum([len(links.sources) * len(links.targets) for links in self.layers])
        parts = np.split(draw(STREAM_WEIGHTS, ends[-1]) / np.float32(8), ends[:-1])
        return [
            part.reshape(len(links.sources), -1)
            for part, links in zip(parts, self.layers, strict=True)
        ]

    @property
    def checksum(self) -> float:
        parts = [self.inputs, self.targets, *self.weights]
        return sum(float(part.sum(dtype=np.float64)) for part in parts)

    def rate(self, seconds: float) -> float:
        links = sum(len(each.sources) * len(each.targets) * each.uses for each in self.layers)
        return 1e-9 * links * self.count / seconds

    def giga_multiply_adds(self, rate: float) -> None:
        return None

    def accepts(self, answer: Floats) -> bool:
        return bool(0 < answer[1] < answer[0])


ELMAN = Sequential(
    5000,
    32,
    32,
    (
        Links(range(32), range(32, 96), 1),
        Links(range(128, 192), range(32, 96), 1),
        Links(range(32, 96), range(96, 128), 1),
    ),
)
ELMAN_MEMORY = 0.25

TDNN = Sequential(
    1000,
    512,
    8,
    (
        Links(range(64), range(512, 544), 29),
        Links(range(512, 768), range(1440, 1448), 22),
        Links(range(1440, 1616), range(1616, 1624), 1),
    ),
)
TDNN_FEATURES, TDNN_STEPS = (16, 32, 8, 8), (32, 29, 22, 1)


class Spirals:
    """An answer is the largest error that each of five seeds ended with."""

    @cached_property
    def inputs(self) -> Floats:
        along, side = np.divmod(np.arange(194), 2)
        radius = 6.5 * (104 - along) / 104 * (1 - 2 * side)
        angle = along * np.pi / 16
        return np.column_stack([radius * np.sin(angle), radius * np.cos(angle)]).astype(np.float32)

    @property
    def targets(self) -> Floats:
        return np.tile(np.eye(2, dtype=np.float32), (97, 1))

    @property
    def checksum(self) -> float:
        return float(np.abs(self.inputs).sum(axis=1).sum(dtype=np.float64))

    def rate(self, seconds: float) -> float:
        return seconds

    def giga_multiply_adds(self, rate: float) -> None:
        return None

    def accepts(self, answer: Floats) -> bool:
        return len(answer) == 5 and bool(np.all(answer <= 0.2001))
