"""Hopfield recall in NumPy, in place where that is faster."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from dynamics import Hopfield, Memory
from peers import Setup, Timed
from problems import Floats
from timing import seconds_per_pass


def hopfield(problem: Hopfield, setup: Setup) -> Timed:
    """BLAS is faster in one layout or the other, so it tries both."""

    def run(weights: Floats) -> Floats:
        state, fields = problem.cue.copy(), np.empty_like(problem.cue)
        for _ in range(problem.steps - 1):
            np.dot(weights, state, out=fields)
            np.sign(fields, out=state)
        return np.stack([state, np.sign(weights @ state)])

    by_source, by_target = problem.weights.T, problem.weights.T.copy()
    with threadpool_limits(setup.threads):
        seconds = min(
            seconds_per_pass(lambda: run(by_source)), seconds_per_pass(lambda: run(by_target))
        )
    return Timed(seconds, run(by_target))


def settle(problem: Memory, setup: Setup, fields_of: Callable[[Floats], Floats]) -> Timed:
    """Cues that have settled drop out."""

    def run() -> Floats:
        final = np.empty_like(problem.cues)
        states, moving = problem.cues, np.arange(problem.count)
        while moving.size:
            fields = fields_of(states)
            fresh = np.sign(fields, out=fields)
            moved = (fresh != states).any(axis=1)
            final[moving[~moved]] = fresh[~moved]
            states, moving = fresh if moved.all() else fresh[moved], moving[moved]
        return final

    with threadpool_limits(setup.threads):
        return Timed(seconds_per_pass(run), run())


def low_rank(problem: Memory, setup: Setup) -> Timed:
    """Fields are whole numbers, so half the state added to them keeps it at a tie."""
    patterns, own = problem.patterns, np.float32(len(problem.patterns) - 0.5)

    def fields_of(states: Floats) -> Floats:
        fields: Floats = (states @ patterns.T) @ patterns
        fields -= own * states
        return fields

    return settle(problem, setup, fields_of)


def dense(problem: Memory, setup: Setup) -> Timed:
    weights = problem.patterns.T @ problem.patterns
    np.fill_diagonal(weights, 0.5)
    return settle(problem, setup, lambda states: states @ weights)
