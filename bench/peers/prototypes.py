"""MiniSom, artlib and RSNNS's ART1 and RBF. All work on one thread."""

import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np

from peers import Setup, Timed
from problems import Floats
from prototype_problems import Images, Radial
from timing import LEAST_SECONDS, seconds_per_pass

# Where a whole pass would take minutes, a peer is timed on its first rows. A map's steps all take
# as long. ART1's get slower with more categories, so RSNNS is flattered by the 90 that it gets:
# near 100 and above, it reads past the end of a block of its sites, and may crash.
MAP_STEPS, ART1_ROWS, ART1_CATEGORIES = 2000, 30, 90


def minisom(problem: Images, setup: Setup) -> Timed:
    from minisom import MiniSom

    rows = problem.rows[:MAP_STEPS]
    som = MiniSom(20, 20, rows.shape[1], sigma=3, learning_rate=0.5, random_seed=0)
    som.random_weights_init(rows)
    som._weights = som._weights.astype(np.float32)  # it is faster so
    start = perf_counter()
    if problem.is_batch:
        som.train_batch_offline(rows, 1)
    else:
        som.train(rows, MAP_STEPS)
    seconds = (perf_counter() - start) * problem.count / MAP_STEPS
    return Timed(seconds, np.array([som.quantization_error(rows)], np.float32))


def artlib(problem: Images, setup: Setup) -> Timed:
    """Its C++ form, which is its fastest."""
    from artlib.optimized.backends.cpp.FuzzyART import FuzzyART

    coded = np.hstack([problem.rows, 1 - problem.rows.astype(np.float64)])
    model = FuzzyART(rho=problem.vigilance, alpha=0.001, beta=1.0)
    seconds = seconds_per_pass(lambda: model.fit(coded))
    return Timed(seconds, np.array([len(model.W)], np.float32))


def run_r(rows: Floats, *words: object) -> list[float]:
    script = Path(__file__).with_name("prototypes.R")
    with tempfile.NamedTemporaryFile() as file:
        rows.tofile(file.name)
        command = [
            Path(sys.executable).with_name("Rscript"),
            script,
            file.name,
            *rows.shape,
            *words,
        ]
        done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, check=True)
    return [float(word) for word in done.stdout.splitlines()[-1].split()]


def rsnns_art1(problem: Images, setup: Setup) -> Timed:
    seconds, *answer = run_r(problem.rows[:ART1_ROWS], "art1", ART1_CATEGORIES, problem.vigilance)
    return Timed(seconds * problem.count / ART1_ROWS, np.array(answer, np.float32))


def rsnns_rbf(problem: Radial, setup: Setup) -> Timed:
    seconds, *answer = run_r(problem.rows, "rbf", problem.centres, problem.bias, LEAST_SECONDS)
    return Timed(seconds, np.array(answer, np.float32))
