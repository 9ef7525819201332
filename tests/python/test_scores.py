"""Scores of probabilities, against scikit-learn's."""

import json
import os
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import plexa

pytestmark = pytest.mark.filterwarnings("ignore::plexa.PlexaWarning")


def table(count, n_classes, seed=0, decimals=0):
    """Rounded inputs make many rows tie."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, 2)).round(decimals)
    noisy = x[:, 0] + x[:, 1] / 2 + random.normal(size=count)
    y = np.digitize(noisy, np.linspace(1, -1, n_classes - 1)[::-1])
    return pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": y, "w": random.integers(0, 9, count) / 4})


def expected(y, chances, weights=None):
    """Outputs are float32, so odds that differ only past that precision are ties."""
    truth, scored = np.eye(chances.shape[1])[y], (chances / (1 - chances)).astype(np.float32)
    if chances.shape[1] == 2:
        truth, scored = y, scored[:, 1]
    how = {"sample_weight": weights}
    return {
        "auc": metrics.roc_auc_score(truth, scored, **how),
        "average_precision": metrics.average_precision_score(truth, scored, **how),
        "brier": metrics.brier_score_loss(y, chances, **how),
        "log_loss": metrics.log_loss(y, chances, **how),
        "accuracy": metrics.accuracy_score(y, chances.argmax(1), **how),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, chances.argmax(1), **how),
    }


def assert_has(scores, wanted, tolerance=1e-7):
    assert {name: scores[name] for name in wanted} == pytest.approx(wanted, abs=tolerance)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("decimals", [0, 4])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_classifier(n_classes, decimals, weighted):
    rows = table(600, n_classes, decimals=decimals)
    model = plexa.train(rows, target="y", weight="w", hidden=4, epochs=10)
    chances, weights = model.predict_proba(rows), rows.w if weighted else None
    scores = model.evaluate(rows, weighted=weighted)
    assert_has(scores, expected(rows.y, chances, weights))
    first = metrics.average_precision_score(rows.y == 0, chances[:, 0], sample_weight=weights)
    assert scores["each"]["0"]["average_precision"] == pytest.approx(first, abs=1e-7)


def test_a_weighted_regression():
    rows = table(300, 2, decimals=3)
    model = plexa.train(rows, target="a", weight="w", hidden=4, epochs=10)
    pair, how = (rows.a, model.predict(rows)), {"sample_weight": rows.w}
    wanted = {
        "rmse": metrics.root_mean_squared_error(*pair, **how),
        "mae": metrics.mean_absolute_error(*pair, **how),
        "r2": metrics.r2_score(*pair, **how),
    }
    assert_has(model.evaluate(rows, weighted=True), wanted)
    with pytest.raises(ValueError, match="weight"):
        model.evaluate(rows.drop(columns="w"), weighted=True)


def test_labels_without_rows_are_left_out_of_the_mean():
    rows = table(400, 3, decimals=3)
    model = plexa.train(rows, target="y", ignore="w", hidden=4, epochs=5)
    some = rows[rows.y != 1]
    chances, scores = model.predict_proba(some), model.evaluate(some)
    areas = [metrics.roc_auc_score(some.y == k, chances[:, k]) for k in (0, 2)]
    assert scores["auc"] == pytest.approx(np.mean(areas)) and np.isnan(scores["each"]["1"]["auc"])
    assert np.isnan(model.evaluate(rows[rows.y == 0])["auc"])


def test_several_labels_a_row():
    random = np.random.default_rng(1)
    x = random.normal(size=(400, 4))
    y = (x[:, :3] + random.normal(size=(400, 3)) > [0, 0.5, 1]).astype(float)
    model = plexa.train(x, y, loss="multi-label", hidden=4, epochs=30)
    chances = model.predict(x)
    wanted = {
        "auc": metrics.roc_auc_score(y, chances),
        "average_precision": metrics.average_precision_score(y, chances),
        "brier": metrics.brier_score_loss(y.ravel(), chances.ravel()),
        "log_loss": metrics.log_loss(y.ravel(), chances.ravel()),
        "hamming_loss": metrics.hamming_loss(y, chances > 0.5),
        "subset_accuracy": metrics.accuracy_score(y, chances > 0.5),
        "f1": metrics.f1_score(y, chances > 0.5, average="macro"),
    }
    assert_has(model.evaluate(x, y), wanted)
    assert "auc" not in model.evaluate(x, y / 2)
    assert "auc" not in plexa.train(x, y, loss="mse", hidden=4, epochs=1).evaluate(x, y)


@pytest.mark.parametrize(("count", "tolerance"), [(150_000, 1e-7), (280_000, 1e-4)])
def test_a_file_in_batches_is_exact_and_then_binned(tmp_path, count, tolerance):
    """Eight labels reach the limit of exact ranking at 262,144 rows."""
    model = plexa.train(table(2000, 8, decimals=3), target="y", weight="w", hidden=4, epochs=5)
    model.save(tmp_path / "m.plx")
    rows = table(count, 8, seed=1, decimals=5)
    rows.to_csv(tmp_path / "a.csv", index=False)
    call = [os.environ["PLEXA"], "eval", "m.plx", "a.csv", "--json", "--weighted"]
    scores = json.loads(subprocess.check_output(call, cwd=tmp_path))
    assert_has(scores, expected(rows.y, model.predict_proba(rows), rows.w), tolerance)
