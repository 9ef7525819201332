"""predict --copy passes cells through as they are spelled."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest

IDS = [
    "007",
    "1e3",
    "1.50",
    "12345678901234567890",
    "NA",
    "",
    'a, "b"',
    "two\nlines",
    "größe",
    "-5",
]


def read(done):
    return list(csv.reader(io.StringIO(done.stdout)))


@pytest.fixture
def model(plexa, write_table):
    write_table("a.csv")
    plexa("train a.csv --target side --ignore height,colour --hidden 4 --epochs 2 -o a.plx")


@pytest.mark.parametrize("count", [30, 150_000])
def test_cells_keep_their_spelling_and_their_row(plexa, model, count):
    """The longer file comes in batches."""
    rows = [
        [IDS[i % 10] if i % 3 else f"{i:09d}", f"{i / count:.7f}0", "+.5", "Same"]
        for i in range(count)
    ]
    with Path("b.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["id", "x", "y", "side"], *rows])
    header, *found = read(plexa("predict a.plx b.csv --copy id,X,3,side"))
    assert header == ["side", "p_opposite", "p_same", "id", "x", "y", "actual_side"]
    assert [row[3:] for row in found] == rows
    assert [row[:3] for row in found] == read(plexa("predict a.plx b.csv"))[1:]


def test_a_formula_stays_text(plexa, model):
    Path("b.csv").write_text("=id,x,y\n=1+1,0,0\n@a,0,1\n")
    assert [r[3] for r in read(plexa("predict a.plx b.csv --copy 1"))] == ["'=id", "'=1+1", "'@a"]


def test_an_array_and_a_missing_column(plexa, model):
    np.save("b.npy", [[0.25, 1], [3, np.nan]])
    found = read(plexa("predict a.plx b.npy --copy 2,1"))
    assert [row[3:] for row in found[1:]] == [["1", "0.25"], ["", "3"]]
    done = plexa("predict a.plx a.csv --copy id", status=2)
    assert 'no column "id"' in done.stderr and not done.stdout
