"""The problem of apps/bench/scan.c: experts that score the patches of one frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from problems import STREAM_CELLS, STREAM_INPUTS, STREAM_WEIGHTS, Floats, draw

WIDTH, HEIGHT, SIDE, COMPONENTS, BIAS = 640, 480, 11, 48, 0.25
N = SIDE * SIDE


@dataclass
class Frame:
    """An answer is each expert's map. Without a map's side, one expert scans the whole frame."""

    n_experts: int
    n_hidden: int
    map_side: int = 0

    @cached_property
    def pixels(self) -> NDArray[np.uint8]:
        y, x = np.mgrid[:HEIGHT, :WIDTH]
        blocks = draw(STREAM_CELLS, x.size).astype(np.float64)[y // 16 * WIDTH + x // 16]
        noise = draw(STREAM_INPUTS, x.size).astype(np.float64).reshape(x.shape)
        pixels: NDArray[np.uint8] = (128 + 96 * blocks + 31 * noise).astype(np.uint8)
        return pixels

    @cached_property
    def places(self) -> NDArray[np.intp]:
        """Of each region's pixels in the flattened frame."""
        whole = np.arange(WIDTH * HEIGHT).reshape(1, HEIGHT, WIDTH)
        if not self.map_side:
            return whole
        side, i = self.map_side + SIDE - 1, np.arange(self.n_experts)
        return (
            whole[:, :side, :side] + ((20 + i // 10 * 63) * WIDTH + 20 + i % 10 * 61)[:, None, None]
        )

    @property
    def map_shape(self) -> tuple[int, int, int]:
        return self.n_experts, self.places.shape[1] - SIDE + 1, self.places.shape[2] - SIDE + 1

    @cached_property
    def weights(self) -> tuple[Floats, Floats, Floats]:
        """For each expert its linear map, its hidden layer by source, and its output unit."""
        ends = np.cumsum([COMPONENTS * N, COMPONENTS * self.n_hidden, self.n_hidden])
        drawn = draw(STREAM_WEIGHTS, self.n_experts * ends[-1]).reshape(self.n_experts, -1)
        linear, first, second = np.split(drawn, ends[:2], axis=1)
        shape = self.n_experts, COMPONENTS, -1
        return linear.reshape(shape), first.reshape(shape) / np.float32(2), second.copy()

    @cached_property
    def filters(self) -> Floats:
        """The map and the patch's mean, folded into the hidden layer: experts x units x pixels."""
        linear, first, _ = self.weights
        folded = first.transpose(0, 2, 1).astype(np.float64) @ linear
        filters: Floats = (folded - folded.mean(axis=2, keepdims=True)).astype(np.float32)
        return filters

    @cached_property
    def checksum(self) -> float:
        return sum(float(part.sum(dtype=np.float64)) for part in (self.pixels, *self.weights))

    def rate(self, seconds: float) -> float:
        return 1 / seconds if self.map_side else 1e3 * seconds

    def giga_multiply_adds(self, rate: float) -> float:
        frames = rate if self.map_side else 1e3 / rate
        return 1e-9 * frames * float(np.prod(self.map_shape)) * self.n_hidden * (N + 1)

    def accepts(self, answer: Floats) -> bool:
        """The peers take the variance from raw moments, so they get a wide tolerance."""
        linear, first, second = self.weights
        regions = self.pixels.take(self.places)
        windows = sliding_window_view(regions, (SIDE, SIDE), axis=(1, 2))[:, ::8, ::8]
        patches = windows.reshape(self.n_experts, -1, N).astype(np.float64)
        patches -= patches.mean(axis=2, keepdims=True)
        patches /= np.linalg.norm(patches, axis=2, keepdims=True)
        hidden = 1 / (1 + np.exp(-(patches @ linear.transpose(0, 2, 1) @ first) - BIAS))
        want = 1 / (1 + np.exp(-(hidden @ second[:, :, None]) - BIAS))
        got = answer.reshape(self.map_shape)[:, ::8, ::8].reshape(want.shape)
        return bool(np.abs(got - want).max() < 1e-3)
