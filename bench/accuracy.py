"""Compares `plexa train --model mlp` with scikit-learn's scaled MLP, both at their defaults.

    python bench/accuracy.py [--plexa build/plexa] [--seeds 10] [TABLE ...]

Each seed draws a split (and a synthetic table) and seeds both nets. A score is the accuracy or
the R^2 on the test rows. The exit status is 1 if Plexa is clearly behind on some table.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

Rows = tuple[NDArray[Any], NDArray[Any]]

# Clearly behind: by more than this much, and by more than two standard errors.
TOLERANCE = 0.005
TEST_ROWS = 2000


@dataclass(frozen=True)
class Table:
    name: str
    classes: bool
    training_rows: int
    load: Callable[[int, int], Rows]  # from a count of rows and a seed

    def split(self, seed: int) -> tuple[Rows, Rows]:
        x, y = self.load(self.training_rows + TEST_ROWS, seed)
        x_train, x_test, y_train, y_test = train_test_split(
            x,
            y,
            train_size=self.training_rows,
            random_state=seed,
            stratify=y if self.classes else None,
        )
        return (x_train, y_train), (x_test, y_test)


def bundled(load: Callable[..., Rows]) -> Callable[[int, int], Rows]:
    return lambda _count, _seed: load(return_X_y=True)


def made(make: Callable[..., Rows], **options: Any) -> Callable[[int, int], Rows]:
    return lambda count, seed: make(count, random_state=seed, **options)


def sine(count: int, seed: int) -> Rows:
    x = np.random.default_rng(seed).uniform(-np.pi, np.pi, (count, 1))
    return x, np.sin(x[:, 0])


def checkers(count: int, seed: int) -> Rows:
    x = np.random.default_rng(seed).uniform(0, 3, (count, 2))
    return x, np.floor(x).sum(axis=1) % 2


def noise(count: int, seed: int) -> Rows:
    rows = np.random.default_rng(seed).normal(size=(count, 11))
    return rows[:, 1:], rows[:, 0]


clusters = made(
    datasets.make_classification, n_features=20, n_informative=8, n_classes=3, flip_y=0.05
)
wide = made(datasets.make_classification, n_features=200, n_informative=10, n_redundant=20)
skewed = made(datasets.make_classification, n_informative=5, weights=[0.9])
linear = made(datasets.make_regression, n_features=30, n_informative=10, noise=60)
friedman = made(datasets.make_friedman1, noise=1)

TABLES = [
    Table("iris-tiny", True, 15, bundled(datasets.load_iris)),
    Table("iris", True, 105, bundled(datasets.load_iris)),
    Table("wine-tiny", True, 24, bundled(datasets.load_wine)),
    Table("wine", True, 125, bundled(datasets.load_wine)),
    Table("cancer", True, 400, bundled(datasets.load_breast_cancer)),
    Table("digits-small", True, 200, bundled(datasets.load_digits)),
    Table("digits", True, 1300, bundled(datasets.load_digits)),
    Table("moons", True, 200, made(datasets.make_moons, noise=0.2)),
    Table("circles", True, 60, made(datasets.make_circles, noise=0.1, factor=0.5)),
    Table("checkers", True, 400, checkers),
    Table("clusters-small", True, 500, clusters),
    Table("clusters", True, 10000, clusters),
    Table("wide", True, 300, wide),
    Table("skewed", True, 2500, skewed),
    Table("diabetes-tiny", False, 40, bundled(datasets.load_diabetes)),
    Table("diabetes", False, 310, bundled(datasets.load_diabetes)),
    Table("linear", False, 300, linear),
    Table("exact-line", False, 20, made(datasets.make_regression, n_features=2)),
    Table("exact-plane", False, 500, made(datasets.make_regression, n_features=5)),
    Table("sine", False, 60, sine),
    Table("friedman-tiny", False, 50, friedman),
    Table("friedman-small", False, 500, friedman),
    Table("friedman", False, 5000, friedman),
    Table("noiseless", False, 1000, made(datasets.make_friedman3)),
    Table("noise-tiny", False, 20, noise),
    Table("noise", False, 1000, noise),
]


def score_peer(table: Table, seed: int) -> float:
    training, test = table.split(seed)
    if table.classes:
        net = MLPClassifier(random_state=seed)
    else:
        net = TransformedTargetRegressor(
            MLPRegressor(random_state=seed), transformer=StandardScaler()
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return float(make_pipeline(StandardScaler(), net).fit(*training).score(*test))


def write_csv(path: Path, rows: Rows) -> None:
    names = [f"x{i}" for i in range(rows[0].shape[1])] + ["y"]
    np.savetxt(path, np.column_stack(rows), "%.9g", ",", header=",".join(names), comments="")


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def score_plexa(table: Table, seed: int, plexa: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        training, test, model = (Path(folder, n) for n in ("training.csv", "test.csv", "model.plx"))
        for path, rows in zip((training, test), table.split(seed), strict=True):
            write_csv(path, rows)
        options = ["--target", "y", "--model", "mlp", "--seed", str(seed)]
        run(plexa, "train", training, *options, "-o", model)
        scores = json.loads(run(plexa, "eval", model, test, "--json"))
    return float(scores["accuracy" if table.classes else "r2"])


def compare(table: Table, seeds: range, plexa: Path) -> bool:
    """Prints the table's line, and tells whether Plexa keeps up."""
    ours = [score_plexa(table, seed, plexa) for seed in seeds]
    theirs = [score_peer(table, seed) for seed in seeds]
    gains = [a - b for a, b in zip(ours, theirs, strict=True)]
    gain, error = statistics.mean(gains), statistics.stdev(gains) / math.sqrt(len(gains))
    keeps_up = gain >= -max(TOLERANCE, 2 * error)
    print(
        f"| {table.name} | {table.training_rows} | {'accuracy' if table.classes else 'R²'} "
        f"| {statistics.mean(ours):.3f} | {statistics.mean(theirs):.3f} "
        f"| {gain:+.3f} ± {error:.3f}{'' if keeps_up else ' behind'} |",
        flush=True,
    )
    return keeps_up


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="*", metavar="TABLE")
    parser.add_argument("--plexa", type=Path, default=Path("build/plexa"))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=100)
    options = parser.parse_args()
    by_name = {table.name: table for table in TABLES}
    if options.seeds < 2 or not set(options.tables) <= set(by_name):
        parser.error(f"it takes at least 2 seeds, and the tables are {', '.join(by_name)}")
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    print("| table | training rows | score | Plexa | scikit-learn | difference |")
    print("|---|---|---|---|---|---|")
    results = [compare(by_name[name], seeds, options.plexa) for name in options.tables or by_name]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
