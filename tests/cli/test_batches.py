"""predict and eval read a long table in batches, with the results of reading it whole."""

import gzip
import json
import os
import resource
from pathlib import Path

import numpy as np
import pytest

HEADER = "x,note,kind,y\r\n"
N_ROWS = 997
# Each block of rows has a quoted line end, an empty row, an unseen category and a wild number.
ODD_ROWS = {5: '0.5,"two\nlines, ""quoted""",größe,1', 9: ",,,", 11: "1,,new,2", 13: "500,7,b,3"}


@pytest.fixture
def block(plexa):
    random = np.random.default_rng(0)
    rows = [
        f"{x:.6f},{random.integers(10**12)},{random.choice(['größe', 'b'])},{2 * x:.5f}"
        for x in random.normal(size=N_ROWS)
    ]
    Path("train.csv").write_text(HEADER + "\n".join(rows), "utf-8")
    plexa("train train.csv --target y --ignore note --hidden 2 --epochs 2 -o m.plx")
    text = "".join(ODD_ROWS.get(place, row) + "\r\n" for place, row in enumerate(rows))
    Path("block.csv").write_bytes((HEADER + text).encode())
    return text


@pytest.mark.parametrize("way", ["plain", "gzip", "pipe", "UTF-16", "joined"])
def test_batches_give_the_predictions_scores_and_counts_of_the_whole(plexa, block, way):
    times = 200
    text = (HEADER + block) * times if way == "joined" else HEADER + block * times
    content = text.encode("utf-16" if way == "UTF-16" else "utf-8")
    Path("long").write_bytes(gzip.compress(content, 1) if way == "gzip" else content)
    data = {"pipe": "-", "UTF-16": "long --encoding UTF-16"}.get(way, "long")

    with Path("long").open() as file:
        done = plexa(f"predict m.plx {data}", stdin=file)
    name, *want = plexa("predict m.plx block.csv").stdout.splitlines()
    assert len(want) == N_ROWS and done.stdout.splitlines() == [name, *want * times]
    assert f'"new" was not seen in training; {times} cells' in done.stderr
    assert done.stderr.count("far outside") == 1 and f"; {times} rows have" in done.stderr

    with Path("long").open() as file:
        scores = json.loads(plexa(f"eval m.plx {data} --json", stdin=file).stdout)
    once = json.loads(plexa("eval m.plx block.csv --json").stdout)
    assert scores == pytest.approx(once | {"rows": (N_ROWS - 1) * times}, rel=1e-9)


def test_a_late_fault_has_its_line_and_late_totals_are_left_out(plexa, block):
    rows = Path("train.csv").read_text("utf-8").splitlines()[1:] * 200
    sums = [sum(float(row.split(",")[c]) for row in rows) for c in (0, 3)]
    text = HEADER + "\n".join(rows) + "\n"
    Path("long").write_text(text + f"{sums[0]:.6f},Total,,{sums[1]:.5f}\n", "utf-8")
    done = plexa("predict m.plx long")
    assert len(done.stdout.split()) == 1 + len(rows) and "left out a row of totals" in done.stderr
    Path("long").write_text(text + "oops,1,b,2\n", "utf-8")
    said = plexa("eval m.plx long", status=1).stderr
    assert f'long:{len(rows) + 2}: column 1 ("x"): found "oops"' in said


def test_many_empty_rows_keep_their_places(plexa, block):
    Path("long").write_text(HEADER + "1,1,b,2\n" * 300 + ",,,\n" * 1_500_000 + "1,1,b,2\n")
    rows = plexa("predict m.plx long").stdout.split()[1:]
    assert len(rows) == 1_500_301 and rows[0] == rows[-1] != rows[-2]


@pytest.mark.skipif(bool(os.environ.get("PLEXA_SANITIZE")), reason="sanitizers need much memory")
@pytest.mark.parametrize("verb", ["predict", "eval"])
def test_memory_does_not_grow_with_the_file(plexa, block, verb):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (60 << 20, 60 << 20))

    Path("long").write_bytes((HEADER + block * 2500).encode())
    assert Path("long").stat().st_size > 85 << 20
    with Path("long").open() as file:
        done = plexa(f"{verb} m.plx - --threads 1", stdin=file, preexec_fn=limit)
    assert "2500 cells" in done.stderr


@pytest.mark.skipif(bool(os.environ.get("PLEXA_SANITIZE")), reason="sanitizers need much memory")
def test_ranking_takes_bounded_memory(plexa, write_table):
    """Keeping all five million rows' probabilities would take 120 MB."""

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (90 << 20, 90 << 20))

    write_table("a.csv", 500)
    plexa("train a.csv --target side --ignore height,colour --hidden 4 --epochs 5 -o m.plx")
    rows = [row.split(",") for row in Path("a.csv").read_text().split()]
    header, *lines = (f"{x},{y},{side}\n" for x, y, _, side, _ in rows)
    Path("long").write_text(header + "".join(lines) * 10_000)
    with Path("long").open() as file:
        done = plexa("eval m.plx - --json --threads 1", stdin=file, preexec_fn=limit)
    once = json.loads(plexa("eval m.plx a.csv --json").stdout)
    assert json.loads(done.stdout)["auc"] == pytest.approx(once["auc"], abs=1e-3)
