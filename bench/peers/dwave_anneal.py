"""dwave-samplers' simulated annealing, with its own schedule worked out beforehand."""

import sys

import numpy as np
from dimod import BinaryQuadraticModel
from dwave.samplers import SimulatedAnnealingSampler

from dynamics import MaxCut
from peers import Setup, Timed
from problems import Floats
from timing import seconds_per_pass


def anneal(problem: MaxCut, setup: Setup) -> Timed:
    couplings = (*problem.edges.T, np.ones(len(problem.edges)))
    model = BinaryQuadraticModel.from_numpy_vectors(np.zeros(problem.nodes), couplings, 0, "SPIN")
    sampler = SimulatedAnnealingSampler()
    betas = sampler.sample(model, num_sweeps=1).info["beta_range"]
    answers: list[Floats] = []

    def run() -> None:
        found = sampler.sample(model, betas, problem.restarts, problem.sweeps, seed=1)
        answers.append(found.record.sample[:, np.argsort(found.variables)].astype(np.float32))

    seconds = seconds_per_pass(run)
    print(f"  dwave-samplers' mean cut: {problem.mean_cut(answers[-1]):.1f}", file=sys.stderr)
    return Timed(seconds, answers[-1])
