"""The problem of apps/bench/rbm.c. Run as a script, it compares the quality of Plexa's
restricted Boltzmann machine with scikit-learn's on binarised Fashion-MNIST, at equal settings."""

import json
import subprocess
import sys
import tempfile
from functools import cached_property
from pathlib import Path

import numpy as np

from problems import STREAM_CELLS, STREAM_INPUTS, Fashion, Floats, draw


class Boltzmann:
    """An answer is the first rows, rebuilt from their hidden probabilities."""

    units, count, batch, step, checked = 512, 4096, 64, 0.1, 256

    @cached_property
    def rows(self) -> Floats:
        size = self.count * self.units
        kinds = np.resize(draw(STREAM_INPUTS, 16 * self.units) > 0, size)
        flips = draw(STREAM_CELLS, size) > np.float32(0.8)
        rows: Floats = (kinds != flips).reshape(self.count, -1).astype(np.float32)
        return rows

    @cached_property
    def checksum(self) -> float:
        return float(self.rows.sum(dtype=np.float64))

    def rate(self, seconds: float) -> float:
        return 1e-9 * self.units**2 * self.count / seconds

    def giga_multiply_adds(self, rate: float) -> float:
        """Those of the five dense products, most of which Plexa does without."""
        return 5 * rate

    def accepts(self, answer: Floats) -> bool:
        return bool(np.mean((answer - self.rows[: self.checked]) ** 2) < 0.24)


def pseudo_likelihood(rows: Floats, weights: Floats, visible: Floats, hidden: Floats) -> float:
    """Exactly, over every flip. The weights are visible units by hidden ones."""
    total = 0.0
    for row in rows:
        fields, signs = hidden + row @ weights, 1 - 2 * row
        flipped = np.logaddexp(0, fields + signs[:, None] * weights) - np.logaddexp(0, fields)
        total -= np.logaddexp(0, signs * visible + flipped.sum(axis=1)).sum()
    return float(total / len(rows))


def compare(plexa: str) -> None:
    from sklearn.neural_network import BernoulliRBM

    fashion = Fashion()
    train, test = (
        (images > images.min() / 2 + images.max() / 2).astype("f")
        for images in (fashion.images[:20_000], fashion.test_images[:500])
    )
    settings = "--hidden 256 --batch 32 --epochs 10 --set rate=0.05 --set momentum=0 --set decay=0"
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "train.npy"), train)
        np.save(Path(folder, "test.npy"), test)

        def run(line: str) -> bytes:
            return subprocess.check_output([Path(plexa).resolve(), *line.split()], cwd=folder)

        for seed in (1, 2, 3):
            run(f"train train.npy -q --model rbm {settings} --seed {seed} -o m.plx")
            ours = json.loads(run("eval m.plx test.npy -q --json --set runs=0"))[
                "pseudo_likelihood"
            ]
            peer = BernoulliRBM(256, learning_rate=0.05, batch_size=32, random_state=seed).fit(
                train
            )
            parts = peer.components_.T, peer.intercept_visible_, peer.intercept_hidden_
            print(
                f"seed {seed}: Plexa {ours:.1f}, scikit-learn {pseudo_likelihood(test, *parts):.1f}"
            )


if __name__ == "__main__":
    compare(sys.argv[1])
