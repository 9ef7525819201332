"""A sparse step in SciPy: CSR with sorted 32-bit indices."""

import numpy as np
from scipy.sparse import csr_array

from dynamics import Graph
from peers import Setup, Timed
from problems import Floats
from timing import seconds_per_pass


def graph(problem: Graph, setup: Setup) -> Timed:
    starts = np.arange(problem.units + 1, dtype=np.int32) * problem.fan_in
    parts = (problem.weights.flatten(), problem.sources.flatten(), starts)
    links = csr_array(parts, shape=(problem.units, problem.units))
    links.sort_indices()

    def step() -> Floats:
        sums: Floats = links @ problem.outputs
        return np.tanh(sums, out=sums)

    return Timed(seconds_per_pass(step), step())
