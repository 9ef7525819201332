"""Readers of CSV, told the separator, the header and the type."""

import os

import numpy as np

from peers import Setup, Timed
from problems import Floats, Table
from timing import seconds_per_pass


def loadtxt(problem: Table, setup: Setup) -> Timed:
    path = problem.file.name

    def read() -> Floats:
        return np.loadtxt(path, np.float32, delimiter=",", skiprows=1, comments=None)

    return Timed(seconds_per_pass(read), read())


def polars(problem: Table, setup: Setup) -> Timed:
    os.environ["POLARS_MAX_THREADS"] = str(setup.threads)  # it counts at the import
    import polars as pl

    path, types = problem.file.name, [pl.Float32] * problem.cells.shape[1]

    def read() -> pl.DataFrame:
        return pl.read_csv(path, schema_overrides=types)

    return Timed(seconds_per_pass(read), read().to_numpy())
