"""Seeded models with large and small numbers predict the same after a way through another format.

tests/fann/ and test_rsnns.py have the other programs read such files.
"""

from pathlib import Path

import numpy as np
import pytest


def predictions(plexa, model):
    return np.array(plexa("predict", model, "x.csv").stdout.split()[1:], float)


def train(plexa, x, y, options):
    np.savetxt("x.csv", x, "%.17g", ",", header="a,b,c", comments="")
    np.savetxt("xy.csv", np.c_[x, y], "%.17g", ",", header="a,b,c,y", comments="")
    plexa(f"train xy.csv --target y --task regression --epochs 3 -o a.plx {options}")


@pytest.mark.parametrize("copy", ["b.net", "b.fann"])
@pytest.mark.parametrize("seed", range(8))
def test_scaled_columns_of_any_size(plexa, seed, copy):
    random = np.random.default_rng(seed)
    z = random.normal(size=(60, 3))
    x = (z + random.uniform(-100, 100, 3)) * 10.0 ** random.integers(-9, 10, 3)
    y = (z[:, 0] - z[:, 1] + 3) * 10.0 ** random.integers(-9, 10)
    activation = ["tanh", "logistic", "elliott", "identity"][seed % 4]
    train(plexa, x, y, f"--hidden 5,4 --activation {activation} --seed {seed}")
    plexa("convert a.plx", copy)
    np.testing.assert_allclose(
        predictions(plexa, copy), predictions(plexa, "a.plx"), 0, 1e-4 * y.std(), equal_nan=False
    )


@pytest.mark.parametrize("options", ["", "--pca 2"])
@pytest.mark.parametrize("copy", ["b.net", "b.fann"])
def test_a_column_that_single_precision_would_blur_is_refused(plexa, copy, options):
    z = np.random.default_rng(0).normal(size=(60, 3))
    train(plexa, z * 100 + [0, 1.7e9, 0], z[:, 1], f"--activation tanh {options}")
    assert '"b", all near 1' in plexa("convert a.plx", copy, status=1).stderr
    train(plexa, z, 1.7e9 + 100 * z[:, 1], f"--activation tanh {options}")
    assert '"y", all near 1' in plexa("convert a.plx", copy, status=1).stderr
    assert not Path(copy).exists()


@pytest.mark.parametrize("verb", ["convert a.pat b.csv", "train a.pat", "info a.pat"])
@pytest.mark.parametrize("text", ["# in\n0 0.5\n# out\n0.9 0.2\n", "0 1 1\n1 0 1\n", "0 1\n1\n"])
def test_patterns_without_a_header_need_a_model(plexa, text, verb):
    Path("a.pat").write_text(text * 3)
    assert "only a model can tell inputs from outputs" in plexa(verb, status=1).stderr


def test_a_table_that_is_named_like_patterns_can_be_read(plexa):
    Path("a.pat").write_text("x,y\n1,2\n3,4\n")
    plexa("convert a.pat b.csv --separator ,")
    assert Path("b.csv").read_text().split() == ["x,y", "1,2", "3,4"]
