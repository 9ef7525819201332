"""Each test runs the command, named by PLEXA, in an empty folder of its own."""

import csv
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

PLEXA = os.path.abspath(os.environ.get("PLEXA", "build/plexa"))


class Command:
    path = PLEXA

    def __call__(self, line, *more, status=0, **options):
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(
            [PLEXA, *line.split(), *map(str, more)],
            stderr=subprocess.PIPE,
            text=True,
            timeout=300,
            **options,
        )
        assert done.returncode == status, done.stderr
        assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr
        return done


@pytest.fixture
def plexa(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command()


@pytest.fixture
def write_table(plexa):
    """Writes seeded rows, in which `side` and `height` follow from x, y and the colour."""

    def write(name, count=300, seed=0):
        random = np.random.default_rng(seed)
        x, y = random.uniform(-1, 1, (2, count)).round(5)
        colour = random.choice(["red", "green", "blue"], count)
        side = np.where(x * y > 0, "same", "opposite")
        height = (1000 + 50 * x + 30 * y * y + 20 * (colour == "red")).round(3)
        with Path(name).open("w", newline="") as file:
            rows = zip(x, y, colour, side, height, strict=True)
            csv.writer(file).writerows([("x", "y", "colour", "side", "height"), *rows])
        return {"x": x, "y": y, "colour": colour, "side": side, "height": height}

    return write


@pytest.fixture
def batch(plexa):
    """Runs a batch program. It gives the printed lines, or after a failure the message."""

    def run(program, flags="", status=0):
        Path("run.bat").write_bytes(program.encode())
        done = plexa(f"batch run.bat {flags}", status=status)
        return done.stderr if status else [x for x in done.stdout.splitlines() if x[:1] != "#"]

    return run
