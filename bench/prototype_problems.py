"""The problems of maps, resonance and radial basis functions, as in apps/bench."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from problems import STREAM_INPUTS, Fashion, Floats, draw


@dataclass
class Images:
    """Fashion-MNIST's first images. An answer is a map's two errors, or a count of categories."""

    kind: str
    count: int
    vigilance: float = 0.0
    is_batch: bool = False

    @cached_property
    def rows(self) -> Floats:
        pixels = Fashion.read("train-images-idx3", 16).reshape(-1, 784)[: self.count]
        if self.kind == "art1":
            return (pixels > 127).astype(np.float32)
        return pixels.astype(np.float32) / np.float32(255)

    @property
    def checksum(self) -> float:
        return float(self.rows.sum(dtype=np.float64))

    def rate(self, seconds: float) -> float:
        return self.count / seconds

    def giga_multiply_adds(self, rate: float) -> float | None:
        """For the batch map, those of the winner search alone, against the whole epoch's time."""
        return 1e-9 * rate * 400 * 784 if self.is_batch else None

    def accepts(self, answer: Floats) -> bool:
        return bool(answer[0] < 9 if self.kind == "som" else 1 < answer[0] < 300)


class Radial:
    """Gaussian centres at the first patterns. An answer is the first and the last SSE."""

    count, width, centres, bias = 5000, 32, 200, 0.1

    @cached_property
    def rows(self) -> Floats:
        return draw(STREAM_INPUTS, self.count * self.width).reshape(self.count, -1)

    @property
    def checksum(self) -> float:
        return float(self.rows.sum(dtype=np.float64))

    def rate(self, seconds: float) -> float:
        return self.count / seconds

    def giga_multiply_adds(self, rate: float) -> None:
        return None

    def accepts(self, answer: Floats) -> bool:
        return bool(0 < answer[1] < answer[0])
