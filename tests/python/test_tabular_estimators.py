"""The model for tables as an estimator, on raw frames."""

import pickle

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import plexa


@pytest.fixture(scope="module")
def shops():
    """The sales follow the town and the weekend, and not the noise."""
    random, n = np.random.default_rng(0), 900
    x = pd.DataFrame(
        {
            "noise": np.where(random.random(n) < 0.1, np.nan, random.normal(size=n)),
            "town": random.choice(["Köln", "Lyon", "Pisa"], n),
            "id": np.arange(n) + 1000,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, n), "D"),
            "size": pd.Categorical(random.choice(["S", "L", None], n)),
        }
    )
    return x, 6 * (x.town == "Lyon") + 3 * (x.day.dt.weekday > 4) + random.normal(0, 0.5, n)


@pytest.mark.filterwarnings("ignore:.*ids")
def test_a_raw_frame_gives_importances_and_intervals(shops):
    x, y = shops
    fitted = plexa.TabularRegressor().fit(x[:600], y[:600])
    assert fitted.score(x[600:], y[600:]) > 0.95
    lower, upper = fitted.predict_interval(x[600:], 0.8)
    assert 0.72 < np.mean((lower <= y[600:]) & (y[600:] <= upper)) < 0.88
    stored = pickle.dumps(fitted)
    shares = pickle.loads(stored).feature_importances_
    assert x.noise[:600].dropna().to_numpy()[:1].tobytes() not in stored
    theirs = permutation_importance(fitted, x, y, n_repeats=2, random_state=0).importances_mean
    for found in shares, theirs:
        assert np.argsort(-found)[:2].tolist() == [1, 3] and found[2] == 0
    assert shares.sum() == pytest.approx(1)


def test_it_is_the_commands_model_from_any_frame(penguins, examples, command, tmp_path):
    path = tmp_path / "m.plx"
    command("train", examples / "penguins.csv", "--target", "species", "--epochs", 5, "-o", path)
    x, y = penguins.drop(columns="species"), penguins.species
    expected = plexa.load(path).predict_proba(x)
    for table in x, polars.from_pandas(x), pyarrow.Table.from_pandas(x):
        fitted = plexa.TabularClassifier(max_epochs=5).fit(table, y)
        np.testing.assert_allclose(fitted.predict_proba(table), expected, 1e-6, equal_nan=False)
        assert fitted.feature_importances_.shape == (7,)


def test_pipelines_searches_and_cross_validation(penguins):
    x, y = penguins.drop(columns="species"), penguins.species
    assert cross_val_score(plexa.TabularClassifier(time_limit=0.1), x, y, cv=2).min() > 0.6
    steps = make_pipeline(FunctionTransformer(), plexa.TabularClassifier(max_epochs=20))
    grid = {"tabularclassifier__settings": [{"rate": 1e-9}, None]}
    search = GridSearchCV(steps, grid, cv=2, scoring="neg_log_loss").fit(x, y)
    assert search.best_index_ == 1 and search.score(x, y) > -0.1


def test_sample_weights_move_probabilities_and_class_weights_decisions():
    x, y = np.random.default_rng(0).normal(size=(600, 1)), np.arange(600) % 3 // 2 * 7 + 3
    weighed = plexa.TabularClassifier(max_epochs=10).fit(x, y, np.where(y == 10, 8.0, 1.0))
    assert weighed.predict_proba(x)[:, 1].mean() == pytest.approx(0.8, abs=0.03)
    assert weighed.feature_importances_.shape == (1,)
    leaning = plexa.TabularClassifier(max_epochs=10, class_weight={10: 8}).fit(x, y)
    assert leaning.predict_proba(x)[:, 1].mean() == pytest.approx(1 / 3, abs=0.03)
    assert set(leaning.predict(x)) == {10}
    with pytest.raises(ValueError, match=r"class_weight has \[4\]"):
        plexa.TabularClassifier(class_weight={4: 2}).fit(x, y)
