"""One module a peer. Each entry point takes a problem and a Setup, and returns a Timed.

A peer that is not installed raises ModuleNotFoundError or FileNotFoundError.
"""

from pathlib import Path
from typing import NamedTuple

from problems import Floats


class Setup(NamedTuple):
    threads: int
    build: Path  # CMake's build folder


class Timed(NamedTuple):
    seconds: float  # for one pass over the data
    answer: Floats
