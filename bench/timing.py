"""The rule by which Plexa and its peers are timed, as in apps/bench/timing.h."""

from collections.abc import Callable
from time import perf_counter

LEAST_SECONDS = 0.5


def seconds_per_pass(one_pass: Callable[[], object]) -> float:
    """One pass to warm up, then the mean of whole passes over half a second or more."""
    one_pass()
    start, passes = perf_counter(), 0
    while (elapsed := perf_counter() - start) < LEAST_SECONDS:
        one_pass()
        passes += 1
    return elapsed / passes
