import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def examples():
    return ROOT / "examples"


@pytest.fixture
def command():
    def run(*arguments):
        line = [os.environ["PLEXA"], *map(str, arguments)]
        return subprocess.run(line, check=True, capture_output=True, text=True).stdout

    return run


@pytest.fixture
def penguins(examples):
    import pandas

    return pandas.read_csv(examples / "penguins.csv")


@pytest.fixture
def blobs():
    """Three classes that lie well apart."""
    random = np.random.default_rng(1)
    y = np.arange(90) % 3
    return (4 * np.eye(3, 4)[y] + random.normal(0, 0.5, (90, 4))).astype(np.float32), y
