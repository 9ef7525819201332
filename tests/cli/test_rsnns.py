"""Our .net files in RSNNS, which has SNNS's own kernel, and its files here."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from test_fann import LINE
from test_snns import EVERY_SECTION, answers, assert_close

# Loads a net and patterns, and writes the answers and the net again.
RECALL_IN_R = """
suppressPackageStartupMessages(library(RSNNS))
snns <- SnnsRObjectFactory()
stopifnot(snns$loadNet("ours.net")$err == 0, snns$loadNewPatterns("ours.pat")$err == 0)
snns$DefTrainSubPat()
answers <- snns$predictCurrPatSet("output", 0)
write.table(answers, "answers.txt", row.names = FALSE, col.names = FALSE)
stopifnot(snns$saveNet("theirs.net", "theirs") == 0)
"""


@pytest.fixture
def rsnns(plexa):
    probe = ["Rscript", "-e", "library(RSNNS)"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("Rscript with the package RSNNS is not on the PATH")

    def recall():
        Path("recall.R").write_text(RECALL_IN_R)
        subprocess.run(["Rscript", "recall.R"], check=True, timeout=120)
        return np.loadtxt("answers.txt", ndmin=2)

    return recall


def test_a_model_with_categories(plexa, rsnns, write_table):
    write_table("rows.csv")
    plexa("train rows.csv --target height --ignore side --activation tanh --hidden 20,5 -o m.plx")
    plexa("convert m.plx ours.net")
    plexa("convert rows.csv ours.pat --target height --ignore side")
    ours = answers(plexa("predict m.plx rows.csv"))
    assert_close(rsnns(), ours, rtol=1e-6)
    assert_close(answers(plexa("predict theirs.net ours.pat")), ours, rtol=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_large_and_small_columns_and_rows_far_outside_them(plexa, rsnns, seed):
    random = np.random.default_rng(seed)
    z = random.normal(size=(80, 3))
    z[60:] *= 10.0 ** random.uniform(0, 4, (20, 1))
    x = (z + random.uniform(-30, 30, 3)) * 10.0 ** random.integers(-6, 7, 3)
    table = np.c_[x, (z[:, 0] - z[:, 1] + 3) * 10.0 ** random.integers(-6, 7)]
    for name, rows in ("some.csv", table[:60]), ("all.csv", table):
        np.savetxt(name, rows, "%.17g", ",", header="a,b,c,y", comments="")
    activation = ["tanh", "logistic", "elliott", "gaussian"][seed % 4]
    plexa(f"train some.csv --target y --task regression --hidden 5,4 --activation {activation}")
    plexa("convert some.plx ours.net")
    plexa("convert all.csv ours.pat --target y")
    ours = answers(plexa("predict some.plx all.csv"))
    assert_close(rsnns(), ours, rtol=0, atol=1e-3 * table[:60, 3].std())


@pytest.mark.parametrize("neuron", ["(2, 0, 0.5)", "(2, 5, 100)", "(2, 11, 50)"])
def test_a_fann_net_keeps_its_clip(plexa, rsnns, neuron):
    Path("a.net").write_text(LINE.format(neuron))
    Path("a.data").write_text("4 1 1\n0.00001\n0\n2.5\n0\n4\n0\n-1000\n0\n")
    plexa("convert a.net ours.net")
    plexa("convert a.data ours.pat")
    assert_close(rsnns(), answers(plexa("predict a.net a.data")), rtol=1e-5)


def test_rsnns_reads_every_section(plexa, rsnns):
    # SNNS itself refuses a negative subnet.
    Path("in.net").write_text(EVERY_SECTION.read_text().replace("-2 | 7", " 2 | 7"))
    np.savetxt("rows.csv", np.random.default_rng(1).uniform(-2, 2, (20, 4)), delimiter=",")
    plexa("convert in.net ours.net")
    plexa("convert rows.csv ours.pat --target 4")
    ours = answers(plexa("predict in.net ours.pat"))
    assert_close(rsnns(), ours, atol=1e-5)
