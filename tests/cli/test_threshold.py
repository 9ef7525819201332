"""--threshold moves the decision, and leaves the probabilities alone."""

import csv
import ctypes
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

TRAIN = "train a.csv --target side --ignore height,colour --epochs 8 --hidden 8 -o a.plx"


def predicted(plexa, line):
    rows = list(csv.reader(plexa(f"predict {line}").stdout.splitlines()))[1:]
    return np.array([row[0] for row in rows]), np.array([row[1:3] for row in rows], float)


@pytest.mark.parametrize("more", ["", "--ensemble 2"])
def test_the_label_follows_the_threshold(plexa, write_table, more):
    table = write_table("a.csv")
    plexa(f"{TRAIN} {more}")
    usual, chances = predicted(plexa, "a.plx a.csv")
    high = round(np.quantile(chances[:, 1], 0.85), 4)
    wanted = np.where(chances[:, 1] > high, "same", "opposite")
    assert (wanted != usual).sum() > 10
    for given in (high, f"SAME={high}", f"opposite={1 - high}"):
        labels, same_chances = predicted(plexa, f"a.plx a.csv --threshold {given}")
        assert (labels == wanted).all() and (same_chances == chances).all()
    scores = json.loads(plexa(f"eval a.plx a.csv --json --threshold {high}").stdout)
    assert scores["accuracy"] == pytest.approx((wanted == table["side"]).mean())
    plexa(f"{TRAIN} {more} --threshold {high}")
    assert (predicted(plexa, "a.plx a.csv")[0] == wanted).all()
    assert (predicted(plexa, "a.plx a.csv --threshold 0.5")[0] == usual).all()
    assert f"threshold: {high} for same" in plexa("info a.plx").stdout


def test_exports_keep_the_threshold_or_warn(plexa, write_table):
    table = write_table("a.csv")
    plexa(f"{TRAIN} --threshold 0.65")
    plexa("convert a.plx m.c")
    subprocess.run(
        ["cc", "-Wall", "-Werror", "-shared", "-fPIC", "m.c", "-om.so", "-lm"], check=True
    )
    predict, pair = ctypes.CDLL(str(Path("m.so").resolve())).m_predict, ctypes.c_double * 2
    found = [predict(pair(x, y), None, pair()) for x, y in zip(table["x"], table["y"], strict=True)]
    chances = predicted(plexa, "a.plx a.csv")[1][:, 1]
    assert found == list(chances > 0.65) != list(chances > 0.5)
    plexa(f"{TRAIN} --threshold 0.65 --activation logistic")
    assert "threshold" in plexa("convert a.plx m.net").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("side --threshold 1", "between 0 and 1"),
        ("side --threshold nan", "between 0 and 1"),
        ("side --threshold left=0.3", '"opposite" and "same"'),
        ("colour --threshold 0.3", "has 3"),
        ("height --threshold 0.3", "needs a classifier"),
    ],
)
def test_a_wrong_threshold_is_refused_before_training(plexa, write_table, options, message):
    write_table("a.csv")
    assert message in plexa(f"train a.csv --target {options}", status=2).stderr
    assert not Path("a.plx").exists()
