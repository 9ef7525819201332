"""The peers' data, which is the same as in apps/bench, and the checks of their answers."""

import gzip
import os
import tempfile
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import IO, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
FASHION_DIR = Path("/usr/share/datasets/fashion-mnist")
NETTALK_DIR = Path(os.environ.get("SNNS_SUITE", "$SNNS_SUITE"), "examples").absolute()
STREAM_INPUTS, STREAM_WEIGHTS, STREAM_CELLS = 1, 2, 3


def draw(stream: int, count: int) -> Floats:
    """Numbers from -1 to 1, by the top 24 bits of SplitMix64."""
    z = (np.uint64(stream << 32) + np.arange(count, dtype=np.uint64)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z >> np.uint64(40)) / 2**23 - 1).astype(np.float32)


def multiply_adds_per_link(sizes: tuple[int, ...]) -> float:
    """In learning: one forward, one for the gradient, and one backward above the first layer."""
    return 3 - sizes[0] * sizes[1] / sum(a * b for a, b in pairwise(sizes))


class Problem(Protocol):
    @property
    def checksum(self) -> float | None:
        """What `plexa bench` must report, if it drew the same data."""

    def rate(self, seconds: float) -> float:
        """The rate, in the workload's unit, of a pass that takes so long."""

    def giga_multiply_adds(self, rate: float) -> float | None:
        """How many a second that rate stands for."""

    def accepts(self, answer: Floats) -> bool:
        """Whether a peer's answer shows that it did the work."""


@dataclass
class Layered:
    """Logistic layers and random patterns. An answer is the final net's outputs."""

    sizes: tuple[int, ...]
    count: int
    batch: int
    rule: Literal["sgd", "rprop", "adam"] | None = None
    step: float = 0.0  # the learning rate, or Rprop's first step

    @property
    def links(self) -> int:
        return sum(a * b for a, b in pairwise(self.sizes))

    @property
    def is_latency(self) -> bool:
        return self.rule is None and self.batch == 1

    @cached_property
    def inputs(self) -> Floats:
        return draw(STREAM_INPUTS, self.count * self.sizes[0]).reshape(self.count, -1)

    @cached_property
    def targets(self) -> Floats:
        return np.square(self.inputs.take(range(self.sizes[-1]), axis=1, mode="wrap"))

    @cached_property
    def weights(self) -> list[Floats]:
        """Each layer's, by source and then by target. The biases start at 0."""
        shapes = list(pairwise(self.sizes))
        ends = np.cumsum([a * b for a, b in shapes])
        layers = np.split(draw(STREAM_WEIGHTS, self.links) / np.float32(8), ends[:-1])
        return [layer.reshape(shape) for layer, shape in zip(layers, shapes, strict=True)]

    @cached_property
    def first_outputs(self) -> NDArray[np.float64]:
        values = self.inputs.astype(np.float64)
        for layer in self.weights:
            values = 1 / (1 + np.exp(-values @ layer))
        return values

    @cached_property
    def checksum(self) -> float:
        parts = [self.inputs, self.targets, *self.weights]
        return sum(float(part.sum(dtype=np.float64)) for part in parts)

    def rate(self, seconds: float) -> float:
        per_pattern = seconds / self.count
        return 1e6 * per_pattern if self.is_latency else 1e-9 * self.links / per_pattern

    def giga_multiply_adds(self, rate: float) -> float:
        if self.is_latency:
            return 1e-3 * self.links / rate
        return rate * multiply_adds_per_link(self.sizes) if self.rule else rate

    def accepts(self, answer: Floats) -> bool:
        answer = answer.reshape(self.targets.shape)
        if self.rule is None:
            return bool(np.abs(answer - self.first_outputs).max() < 1e-5)
        before = np.square(self.first_outputs - self.targets).sum()
        return bool(np.square(answer - self.targets).sum() < 0.99 * before)


class Members(Layered):
    """ReLU nets that learn by Adam. An answer is the squared error of each step."""

    @cached_property
    def checksum(self) -> float:
        return float(self.inputs.sum(dtype=np.float64))

    def accepts(self, answer: Floats) -> bool:
        return bool(answer.mean() < 0.2)


class Fashion:
    """Fashion-MNIST. An answer is a score for each test image and class."""

    sizes = (784, 128, 10)
    count = 60_000
    batch = 64
    checksum = None

    @staticmethod
    def read(name: str, header_size: int) -> NDArray[np.uint8]:
        content = gzip.decompress((FASHION_DIR / f"{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_size)

    def read_images(self, part: str) -> Floats:
        pixels = self.read(f"{part}-images-idx3", 16).reshape(-1, self.sizes[0])
        return pixels.astype(np.float32) / np.float32(255)

    @cached_property
    def images(self) -> Floats:
        return self.read_images("train")

    @cached_property
    def labels(self) -> NDArray[np.int64]:
        return self.read("train-labels-idx1", 8).astype(np.int64)

    @cached_property
    def test_images(self) -> Floats:
        return self.read_images("t10k")

    def rate(self, seconds: float) -> float:
        return seconds

    def giga_multiply_adds(self, rate: float) -> float:
        links = self.sizes[1] * (self.sizes[0] + self.sizes[2])
        return 1e-9 * links * multiply_adds_per_link(self.sizes) * self.count / rate

    def accepts(self, answer: Floats) -> bool:
        return bool(np.mean(answer.argmax(axis=1) == self.read("t10k-labels-idx1", 8)) > 0.8)


class Table:
    """A CSV file with a header and 100,000 rows of 50 decimals. An answer is its cells."""

    @cached_property
    def cells(self) -> NDArray[np.float64]:
        values = draw(STREAM_CELLS, 100_000 * 50).astype(np.float64).reshape(-1, 50)
        return np.rint(1e6 * values) / 1e6

    @cached_property
    def file(self) -> IO[bytes]:
        file = tempfile.NamedTemporaryFile(suffix=".csv")  # noqa: SIM115  (it lives as long as self)
        header = ",".join(f"x{column}" for column in range(self.cells.shape[1]))
        np.savetxt(file, self.cells, fmt="%.6f", delimiter=",", header=header, comments="")
        file.flush()
        return file

    @cached_property
    def checksum(self) -> float:
        return float(self.cells.astype(np.float32).sum(dtype=np.float64))

    def rate(self, seconds: float) -> float:
        return 1e-6 * self.file.tell() / seconds

    def giga_multiply_adds(self, rate: float) -> None:
        return None

    def accepts(self, answer: Floats) -> bool:
        return np.array_equal(answer, self.cells.astype(np.float32))


@dataclass
class Nettalk:
    """SNNS's NETtalk example, from its file's weights. An answer is the first and last SSE."""

    rule: str
    parameters: tuple[float, ...]
    epochs: int = 1000
    checksum: None = None

    def rate(self, seconds: float) -> float:
        return 1e-9 * 120 * (203 + 26) * 200 * self.epochs / seconds

    def giga_multiply_adds(self, rate: float) -> None:
        """Most inputs are 0, so the count depends on how many a contestant skips."""
        return None

    def accepts(self, answer: Floats) -> bool:
        return bool(0 < answer[1] < answer[0])
