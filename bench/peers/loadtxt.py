"""numpy.loadtxt, told the separator, the header and the type."""

import numpy as np

from peers import Setup, Timed
from problems import Floats, Table
from timing import seconds_per_pass


def csv(problem: Table, setup: Setup) -> Timed:
    path = problem.file.name

    def read() -> Floats:
        return np.loadtxt(path, np.float32, delimiter=",", skiprows=1, comments=None)

    return Timed(seconds_per_pass(read), read())
