"""PCA and linear maps, against scikit-learn and NumPy, and through each export."""

import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from sklearn.decomposition import PCA


@pytest.fixture
def rows(plexa):
    random = np.random.default_rng(1)
    x = (random.normal(size=(203, 21)) * 0.7 ** np.arange(21)) @ random.normal(size=(21, 21)) + 5
    x = x.astype(np.float32)
    np.save("x.npy", x)
    np.save("y.npy", x[:, 0] - x[:, 3] ** 2 / 10)
    return x.astype(np.float64)


def train(plexa, options, **more):
    return plexa(f"train x.npy --labels y.npy --epochs 3 -o m.plx {options}", **more)


def answers(plexa, model):
    return np.loadtxt(io.StringIO(plexa(f"predict {model} x.npy").stdout), skiprows=1)


@pytest.mark.parametrize(("amount", "whiten"), [(5, False), (8, True), (0.9, False), (0.999, True)])
@pytest.mark.parametrize("scaling", ["none", "standard"])
def test_the_components_are_scikit_learns(plexa, rows, amount, whiten, scaling):
    train(plexa, f"--pca {amount} --scaling {scaling}" + " --whiten" * whiten)
    x = rows if scaling == "none" else (rows - rows.mean(0)) / rows.std(0)
    peer, tensors = PCA(amount, whiten=whiten, svd_solver="full").fit(x), load_file("m.plx")
    ours = (x - tensors["projection.mean"]) @ tensors["projection.matrix"].T
    np.testing.assert_allclose(ours, peer.transform(x), atol=2e-5)
    share = json.loads(tensors["model"].tobytes())["projection"]["variance"]
    assert share == pytest.approx(peer.explained_variance_ratio_.sum(), abs=1e-6)


def test_a_given_map_is_as_good_as_mapping_the_table(plexa, rows):
    matrix = np.random.default_rng(2).integers(-4, 5, (3, 21)) / 8
    np.savetxt("map.csv", matrix, delimiter=",")
    train(plexa, "--matrix map.csv")
    ours = answers(plexa, "m.plx")
    np.save("x.npy", rows @ matrix.T)
    train(plexa, "--scaling none")
    np.testing.assert_allclose(ours, answers(plexa, "m.plx"), atol=1e-4)


def test_a_resumed_run_keeps_its_components(plexa, rows):
    train(plexa, "--pca 4 --epochs 6")
    whole = Path("m.plx").read_bytes()
    train(plexa, "--pca 4")
    train(plexa, "--from m.plx")
    assert Path("m.plx").read_bytes() == whole


@pytest.mark.parametrize("name", ["m.net", "m.fann"])
def test_other_formats_get_the_pca_as_a_layer(plexa, rows, name):
    train(plexa, "--pca 6 --whiten --activation tanh --hidden 5")
    assert "first layer of 6 linear units" in plexa(f"convert m.plx {name}").stderr
    np.testing.assert_allclose(answers(plexa, name), answers(plexa, "m.plx"), atol=1e-4)
    plexa("convert m.plx m.dot")
    assert "component 6" in Path("m.dot").read_text()
    train(plexa, "--normalisation length --activation tanh")
    assert "cannot normalise" in plexa(f"convert m.plx {name}", status=1).stderr


@pytest.mark.parametrize(
    "stage", ["--pca 5", "--normalisation length", "--normalisation deviation --pca 4"]
)
def test_exported_c_gives_the_same_answers(plexa, rows, stage):
    rows[0] = 3
    np.save("x.npy", rows)
    train(plexa, f"--hidden 4 {stage}")
    plexa("convert m.plx net.c")
    Path("main.c").write_text(
        '#include <stdio.h>\n#include "net.h"\nint main(void) { double x[21], y;\n'
        'while (fread(x, sizeof x, 1, stdin)) net_predict(x, 0, &y), printf("%.9g\\n", y); }\n'
    )
    flags = "-std=c99 -Wall -Wextra -Wconversion -Werror"
    subprocess.run(f"cc {flags} main.c net.c -lm -o main".split(), check=True)
    output = subprocess.check_output("./main", input=rows.tobytes())
    np.testing.assert_allclose(np.loadtxt(io.BytesIO(output)), answers(plexa, "m.plx"), atol=1e-4)


@pytest.mark.parametrize(
    "kind",
    [
        *("som", "lvq", "rbf", "fuzzy-artmap", "cascade"),
        "elman --set horizon=0 --epochs 99",
        "tdnn --set horizon=0 --set window=2 --epochs 99",
    ],
)
def test_other_kinds_learn_from_components(plexa, rows, kind):
    np.save("y.npy", (PCA(1).fit_transform(rows)[:, 0] > 0).astype(int))
    train(plexa, f"--epochs 10 --pca 2 --model {kind}")
    assert json.loads(plexa("eval m.plx x.npy --labels y.npy --json").stdout)["accuracy"] > 0.85


def test_a_forecast_goes_through_the_components(plexa):
    wave = np.sin(np.arange(420) / 3)
    np.savetxt("w.csv", np.c_[wave, 2 * wave][:400], delimiter=",", header="a,b", comments="")
    plexa("train w.csv --target a,b --model tdnn --pca 1 -o m.plx")
    ahead = plexa("predict m.plx w.csv --steps 4").stdout
    last = np.loadtxt(io.StringIO(ahead), skiprows=1, delimiter=",")[:, -1]
    np.testing.assert_allclose(last, 2 * wave[400:404], atol=0.3)


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--pca 22", 2, "the columns give 21 values"),
        ("--pca 1.5", 2, "share such as 0.95"),
        ("--whiten", 2, "whitening needs PCA"),
        ("--matrix y.npy", 1, "rows of 1 numbers"),
        ("--patch 5", 2, "no patch of 5 x 5"),
        ("--model hopfield --pca 2", 2, "can have no PCA"),
    ],
)
def test_a_stage_that_cannot_work_names_the_cause(plexa, rows, options, status, words):
    assert words in train(plexa, options, status=status).stderr


def test_equally_frequent_categories_have_components(plexa):
    rows = [f"c{i % 22},{i % 22}.5" for i in range(220)]
    Path("a.csv").write_text("\n".join(["kind,y", *rows]))
    done = plexa("train a.csv --target y --pca 2 --epochs 1 -o a.plx")
    assert f"with {100 * 2 / 21:.4g}% of the variance" in done.stderr
    assert len(set(plexa("predict a.plx a.csv").stdout.split())) > 2


@pytest.mark.parametrize("options", ["--pca 100 --epochs 1", "--model rbf --set centres=400"])
def test_the_file_does_not_depend_on_openblas_threads(plexa, options):
    if "openblas" not in subprocess.run(["ldd", plexa.path], capture_output=True, text=True).stdout:
        pytest.skip("LAPACK is not OpenBLAS's")
    random = np.random.default_rng(0)
    np.save("x.npy", random.normal(size=(600, 20)) @ random.normal(size=(20, 400)))
    np.save("y.npy", random.normal(size=600))
    for count in "12":
        environment = os.environ | {"OPENBLAS_NUM_THREADS": count}
        plexa(f"train x.npy --labels y.npy {options} -o {count}.plx", env=environment)
    assert Path("1.plx").read_bytes() == Path("2.plx").read_bytes()
