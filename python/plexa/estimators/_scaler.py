"""The scaling of a model that sees its rows batch by batch."""

import numpy as np

from .._arguments import Doubles


class RunningScaler:
    """Each column's moments and range over all batches so far (Chan, Golub and LeVeque, 1979)."""

    def __init__(self, width: int) -> None:
        self.count = 0
        self.mean, self.squares = np.zeros(width), np.zeros(width)
        self.min, self.max = np.full(width, np.inf), np.full(width, -np.inf)

    def add(self, rows: Doubles) -> None:
        mean, total = rows.mean(0), self.count + len(rows)
        step = mean - self.mean
        self.squares += ((rows - mean) ** 2).sum(0) + step**2 * (self.count * len(rows) / total)
        self.mean += step * (len(rows) / total)
        self.count = total
        self.min, self.max = np.minimum(self.min, rows.min(0)), np.maximum(self.max, rows.max(0))

    def scaling(self, name: str, n_inputs: int) -> tuple[Doubles, Doubles]:
        """Centers and scales, as src/data/scaling.c finds them. Targets are always standardised."""
        center, spread = self.mean.copy(), np.sqrt(self.squares / self.count)
        inputs = slice(n_inputs)
        low, high = self.min[inputs], self.max[inputs]
        if name == "pooled":
            spread[inputs] = np.sqrt(np.mean(spread[inputs] ** 2))
        elif name == "range":
            center[inputs], spread[inputs] = low, high - low
        elif name == "pooled-range":
            center[inputs], spread[inputs] = low.min(), high.max() - low.min()
        varies = spread > np.maximum(2.0**-50 * np.abs(center), 1e-300)
        scale = np.where(np.arange(len(center)) < n_inputs, 0.0, 1.0)
        return center, np.divide(1, spread, out=scale, where=varies)
