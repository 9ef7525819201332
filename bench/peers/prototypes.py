"""MiniSom, somoclu, artlib, R's kohonen and RSNNS's RBF. All but somoclu work on one thread."""

import importlib
import os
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

SCORED_ROWS = 2000


def minisom(problem: Images, setup: Setup) -> Timed:
    from minisom import MiniSom

    rows = problem.rows
    som = MiniSom(20, 20, rows.shape[1], sigma=3, learning_rate=0.5, random_seed=0)
    som.random_weights_init(rows)
    som._weights = som._weights.astype(np.float32)  # it is faster so
    start = perf_counter()
    if problem.is_batch:
        som.train_batch_offline(rows, 1)
    else:
        som.train(rows, len(rows))
    seconds = perf_counter() - start
    return Timed(seconds, np.array([som.quantization_error(rows[:SCORED_ROWS])], np.float32))


def somoclu(problem: Images, setup: Setup) -> Timed:
    """The batch map in C++. The time is that of one more epoch, so that its set-up is left out."""
    os.environ["OMP_NUM_THREADS"] = str(setup.threads)  # it counts at the import
    from somoclu import Somoclu

    importlib.import_module("_somoclu_wrap")  # it installs even if its C++ does not build

    rows, seconds = problem.rows, []
    for epochs in (2, 3):
        som = Somoclu(20, 20, initialcodebook=rows[:400].copy())
        start = perf_counter()
        som.train(rows, epochs, radius0=3)
        seconds.append(perf_counter() - start)
    winners = som.codebook[som.bmus[:, 1], som.bmus[:, 0]]
    error = np.linalg.norm(rows - winners, axis=1).mean()
    return Timed(seconds[1] - seconds[0], np.array([error], np.float32))


def artlib(problem: Images, setup: Setup) -> Timed:
    """Its C++ form, which is its fastest."""
    from artlib.optimized.backends.cpp.FuzzyART import FuzzyART

    coded = np.hstack([problem.rows, 1 - problem.rows.astype(np.float64)])
    model = FuzzyART(rho=problem.vigilance, alpha=0.001, beta=1.0)
    seconds = seconds_per_pass(lambda: model.fit(coded))
    return Timed(seconds, np.array([len(model.W)], np.float32))


def run_r(rscript: Path, rows: Floats, *words: object) -> list[float]:
    script = Path(__file__).with_name("prototypes.R")
    with tempfile.NamedTemporaryFile() as file:
        rows.tofile(file.name)
        command = [rscript, script, file.name, *rows.shape, *words]
        done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, check=True)
    return [float(word) for word in done.stdout.splitlines()[-1].split()]


def kohonen(problem: Images, setup: Setup) -> Timed:
    mode = "batch" if problem.is_batch else "online"
    seconds, *answer = run_r(Path("Rscript"), problem.rows, "som", mode)
    return Timed(seconds, np.array(answer, np.float32))


def rsnns_rbf(problem: Radial, setup: Setup) -> Timed:
    rscript, shape = Path(sys.executable).with_name("Rscript"), (problem.centres, problem.bias)
    seconds, *answer = run_r(rscript, problem.rows, "rbf", *shape, LEAST_SECONDS)
    return Timed(seconds, np.array(answer, np.float32))
