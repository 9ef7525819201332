"""Counterpropagation, LVQ, RBF and ART as kinds of model, and what all prototype kinds share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from prototype_files import answers, blobs, links, write

CLASSIFIERS = ["som", "cpn", "lvq", "rbf", "rbf-dda", "artmap", "fuzzy-artmap"]
KINDS = [*CLASSIFIERS, "art1", "art2", "fuzzy-art"]


def table_for(kind, name, count=150, seed=0, width=12):
    x, y = blobs(count, width, seed)
    x = x.round() if kind in ("art1", "artmap") else x
    write(name, x, y if kind in CLASSIFIERS else None)
    return x, y, f"--model {kind}" + " --target y" * (kind in CLASSIFIERS)


@pytest.mark.parametrize("kind", KINDS)
def test_the_defaults_find_three_blobs(plexa, kind):
    *_, flags = table_for(kind, "x.csv")
    _, y, _ = table_for(kind, "new.csv", seed=1)
    plexa(f"train x.csv {flags} -o m.plx")
    got = answers(plexa, "m.plx new.csv")
    if kind in CLASSIFIERS:
        assert np.mean(got["y"] == y) > 0.9
        return
    found = set(got["category"]) - {-1}
    assert sum(np.bincount(y[got["category"] == c]).max() for c in found) > 0.8 * len(y)
    assert json.loads(plexa("eval m.plx new.csv --json").stdout)["categories"] == len(found)


@pytest.mark.parametrize("kind", KINDS)
def test_two_fits_give_the_bytes_of_one(plexa, kind):
    flags = table_for(kind, "x.csv", 600, width=3)[2] + " --set span=4" * (kind == "som")
    plexa(f"train x.csv {flags} --epochs 4 --threads 1 -o whole.plx")
    plexa(f"train x.csv {flags} --epochs 1 --threads 3 -o half.plx")
    plexa("train x.csv --from half.plx --epochs 3 --threads 2 -o rest.plx")
    assert Path("whole.plx").read_bytes() == Path("rest.plx").read_bytes()


@pytest.mark.parametrize("rate", [1.0, 0.5])
def test_fuzzy_art_and_artmap_agree_with_artlib(plexa, rate):
    from artlib.optimized.backends.cpp.FuzzyART import FuzzyART
    from artlib.optimized.backends.cpp.FuzzyARTMAP import FuzzyARTMAP

    x, y = blobs(300, 7)
    y[::9] = 0  # so that matches are tracked
    write("x.csv", x, y)
    coded = np.c_[x, 1 - x.astype(float)]
    line = f"train x.csv --scaling none --epochs 1 --set vigilance=0.85 --set rate={rate} -o m.plx"
    plexa(f"{line} --model fuzzy-art --ignore y")
    peer = FuzzyART(0.85, 0.001, rate).fit(coded)
    assert len(peer.W) > 10
    assert np.array_equal(answers(plexa, "m.plx x.csv")["category"], peer.predict(coded))
    plexa(f"{line} --model fuzzy-artmap --target y")
    peer = FuzzyARTMAP(0.85, 0.001, rate).fit(coded, y)
    assert np.array_equal(answers(plexa, "m.plx x.csv")["y"], peer.predict(coded))


def test_art1_follows_its_definition(plexa):
    x = np.random.default_rng(2).random((120, 70)) < 0.4
    write("x.csv", x)
    plexa("train x.csv --model art1 --set vigilance=0.4375 --set beta=1.37 --epochs 1 -o m.plx")
    sets = []

    def search(row):
        passing = [j for j, t in enumerate(sets) if sum(t & row) >= 0.4375 * sum(row)]
        return max(passing, key=lambda j: sum(sets[j] & row) / (1.37 + sum(sets[j])), default=-1)

    for row in x:
        if (j := search(row)) < 0:
            sets.append(row.copy())
        else:
            sets[j] &= row
    assert list(answers(plexa, "m.plx x.csv")["category"]) == [search(row) for row in x]


@pytest.mark.parametrize("basis", ["gaussian", "multiquadratic", "thin-plate"])
def test_rbf_weights_are_the_ridge_solution_and_tuning_helps(plexa, basis):
    x = np.random.default_rng(3).uniform(-1, 1, (300, 2))
    y = np.sin(3 * x[:, 0]) * x[:, 1]
    write("x.csv", x, y)
    line = f"train x.csv --model rbf --target y --scaling none --set centres=12 --set basis={basis}"
    plexa(f"{line} --epochs 15 -o m.plx")
    plexa("convert m.plx m.net")
    w, b = links("m.net")
    s, b = ((x[:, None] - w[2:14, :2]) ** 2).sum(axis=2), b[2:14]
    forms = {"gaussian": np.exp(-b * s), "multiquadratic": np.sqrt(s + b)}
    g = forms.get(basis, b * b * s * np.log(b * np.sqrt(s)))
    g -= g.mean(axis=0)
    v = np.linalg.solve(g.T @ g + 0.03 * g.var(axis=0).mean() * np.eye(12), g.T @ y)
    got = answers(plexa, "m.plx x.csv")["y"]
    np.testing.assert_allclose(got, g @ v + y.mean(), atol=1e-3)
    np.testing.assert_allclose(got, answers(plexa, "m.net x.csv")["output1"], atol=1e-3)
    plexa(f"{line} --set rate=0 -o fixed.plx")
    assert np.std(got - y) < 0.9 * np.std(answers(plexa, "fixed.plx x.csv")["y"] - y)


@pytest.mark.parametrize(
    ("kind", "more", "ours", "theirs"),
    [
        ("som", "--set method=snns", "unit", "unit"),
        ("cpn", "--set metric=product --task regression", "y", "output1"),
        ("lvq", "--set metric=product", "y", "output1"),
        ("art1", "--set vigilance=0", "category", "category"),
        ("art2", "--set vigilance=0", "category", "category"),
    ],
)
def test_a_model_goes_through_an_snns_file(plexa, kind, more, ours, theirs):
    x, _, flags = table_for(kind, "x.csv")
    write("bare.csv", x)
    plexa(f"train x.csv {flags} {more} --scaling none -o m.plx")
    plexa("convert m.plx m.net")
    assert f"kind: {kind}\n" in plexa("info m.net").stdout
    got = answers(plexa, "m.net bare.csv")[theirs]
    np.testing.assert_allclose(got, answers(plexa, "m.plx x.csv")[ours], atol=1e-6)


def test_an_artmap_predicts_its_classes_in_a_batch_program(plexa, batch):
    x, _, flags = table_for("artmap", "x.csv")
    plexa(f"train x.csv {flags} -o m.plx")
    plexa("convert m.plx m.net")
    write("coded.csv", np.c_[x, 1 - x, np.zeros((len(x), 3))])
    got = answers(plexa, "m.net coded.csv")["category"]
    assert np.array_equal(got, answers(plexa, "m.plx x.csv")["y"])
    write("half.csv", np.full((2, 27), 0.5))
    plexa("convert half.csv half.pat")
    program = (
        'loadNet("m.net"); loadPattern("half.pat"); setLearnFunc("ARTMAP", 0, 1, 1); trainNet()'
    )
    assert "input 1 of pattern 1 is 0.5, but ARTMAP takes only 0 and 1" in batch(program, status=1)


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--model art1", 1, 'x.csv:2: column 1 ("x0"): found 0.'),
        ("--model art1", 1, "takes only 0 and 1"),
        ("--model fuzzy-art --scaling standard", 1, "takes only 0 to 1"),
        ("--model fuzzy-art --set vigilance=1.5", 2, "vigilance of fuzzy-art must be from 0 to 1"),
        ("--model art2 --set c=1", 2, "c d / (1 - d) <= 1"),
        ("--model rbf --target y --set centres=21", 1, "21 centres need as many rows"),
        ("--model lvq --target x0", 1, "learns classes"),
        ("--model som --rule adam", 2, "takes no optimizer"),
        ("--model som --hidden 3", 2, "no layers"),
        ("--model som --set width=2.5", 2, "whole number"),
        ("--model som --set grid=hexagonal --set wrap=yes --set height=3", 2, "even height"),
    ],
)
def test_a_message_names_the_cause(plexa, flags, status, words):
    table_for("rbf", "x.csv", 20)
    assert words in plexa(f"train x.csv {flags} -o m.plx", status=status).stderr
    assert not Path("m.plx").exists()


def test_what_a_model_cannot_become_is_refused(plexa):
    flags = table_for("cpn", "x.csv")[2]
    plexa(f"train x.csv {flags} -o m.plx")
    assert "search for a winner" in plexa("convert m.plx m.fann", status=1).stderr
    assert "metric=product" in plexa("convert m.plx m.net", status=1).stderr
    assert "settled" in plexa("train x.csv --from m.plx --set units=3 -o n.plx", status=2).stderr


@pytest.mark.parametrize("group", ["som", "cpn", "rbf", "dda", "dlvq", "art1", "art2", "artmap"])
@pytest.mark.optional
def test_the_cases_that_snns_itself_ran(plexa, group):
    if "SNNS_SUITE" not in os.environ:
        pytest.skip("SNNS_SUITE does not name a folder with SNNS's reference cases")
    check = Path(os.environ["SNNS_SUITE"], "check")
    command = [sys.executable, check, "--run", f"'{plexa.path}' batch {{}}", f"{group}-*"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("kind", ["fuzzy-art --ignore y", "fuzzy-artmap --target y"])
def test_fuzzy_art_counts_the_values_that_it_clips(plexa, kind):
    Path("a.csv").write_text("x,y\n10.5,a\n20.5,b\n12,a\n19,b\n")
    Path("b.csv").write_text("x,y\n10.25,a\n15,a\n21,b\n20.5,b\n")
    assert "clipped" not in plexa(f"train a.csv --model {kind} -o m.plx").stderr
    assert "clipped" not in plexa("predict m.plx a.csv").stderr
    for call in ("predict m.plx b.csv", "train b.csv --from m.plx -o n.plx"):
        assert '"x", 10.5 to 20.5; clipped 2 such values' in plexa(call).stderr
