"""plexa explain. tests/python/test_explain.py checks its numbers against their definitions."""

import csv
from pathlib import Path

import numpy as np
import pytest

TRAIN = "train a.csv --target height --ignore side --hidden 8 --epochs 40 -o a.plx"


def test_importances_come_greatest_first(plexa, write_table):
    write_table("a.csv")
    plexa(TRAIN)
    header, *rows = csv.reader(plexa("explain a.plx a.csv").stdout.splitlines())
    assert header == ["column", "importance"] and [r[0] for r in rows] == ["x", "colour", "y"]
    assert float(rows[0][1]) == pytest.approx(50 * np.sqrt(2 / 3), rel=0.25)


@pytest.mark.parametrize("what", ["", "--contributions --samples 8", "--gradients"])
def test_the_threads_change_nothing(plexa, write_table, what):
    write_table("a.csv", 700)
    plexa(TRAIN)
    one, three = (plexa(f"explain a.plx a.csv {what} --threads {n}").stdout for n in (1, 3))
    reseeded = plexa(f"explain a.plx a.csv {what} --seed 1").stdout
    assert one == three and (one == reseeded) == (what == "--gradients")


def test_contributions_add_up_to_what_predict_gives(plexa, write_table):
    write_table("a.csv")
    write_table("b.csv", 1, 1)
    plexa(TRAIN)
    assert "background" in plexa("explain a.plx b.csv --contributions", status=2).stderr
    plexa("explain a.plx b.csv --contributions --background a.csv -o c.csv")
    header, row = csv.reader(Path("c.csv").read_text().splitlines())
    assert header == ["subject", "prediction", "base", "x", "y", "colour"] and row[0] == "height"
    wanted = pytest.approx(float(plexa("predict a.plx b.csv").stdout.split()[1]), abs=1e-3)
    assert float(row[1]) == wanted and sum(map(float, row[2:])) == wanted


@pytest.mark.parametrize(
    ("model", "message"),
    [("--model som", "with a target"), ("--model elman --target height", "earlier rows")],
)
def test_some_models_cannot_be_explained(plexa, write_table, model, message):
    write_table("a.csv")
    plexa(f"train a.csv {model} --epochs 1 -o a.plx")
    assert message in plexa("explain a.plx a.csv", status=1).stderr
