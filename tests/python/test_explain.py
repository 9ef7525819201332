"""Explanations, against their definitions and scikit-learn."""

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import plexa

pytestmark = pytest.mark.filterwarnings("ignore::plexa.PlexaWarning")
INPUTS = ["a", "b", "kind", "noise"]
SHAPES = [{}, {"projection": plexa.Projection(pca=4)}, {"kind": "ensemble"}]


def table(count, seed=0):
    random = np.random.default_rng(seed)
    a, b, noise = random.normal(size=(3, count))
    kind = random.choice(["p", "q", "r"], count)
    y = 3 * a + a * b + 2 * (kind == "q")
    label = np.array(["low", "mid", "high"])[np.digitize(y, [-1, 2])]
    noise[::7] = np.nan
    cells = {"a": 500 + 100 * a, "b": b / 1000, "kind": kind, "noise": noise}
    return pd.DataFrame(cells | {"y": 40 * y, "label": label})


def fitted(target, **options):
    options = {"hidden": 12, "activation": "tanh", "epochs": 60} | options
    return plexa.train(table(400)[[*INPUTS, target]], target=target, **options)


@pytest.mark.parametrize("options", SHAPES)
@pytest.mark.parametrize("target", ["y", "label"])
def test_a_small_table_gets_the_mean_over_all_swaps(target, options):
    model, rows = fitted(target, **options), table(30, 1)
    own, other = np.nonzero(~np.eye(len(rows), dtype=bool))

    def loss(x):
        if target == "y":
            return metrics.root_mean_squared_error(x.y, model.predict(x))
        return metrics.log_loss(x.label, model.predict_proba(x), labels=model.classes)

    pairs = rows.iloc[own].reset_index(drop=True)
    wanted = {c: loss(pairs.assign(**{c: rows[c].to_numpy()[other]})) - loss(rows) for c in INPUTS}
    found = plexa.Explainer(model, rows).importances()
    assert found == pytest.approx(wanted, rel=1e-4, abs=1e-5)
    assert list(found) == sorted(wanted, key=wanted.get, reverse=True)


def test_a_sample_of_a_linear_model_gives_the_formula():
    """Shuffling x adds 2 w^2 var(x) to the mean squared error."""
    x = np.random.default_rng(0).normal(size=(30_000, 3))
    x = x[np.argsort(x[:, 0])]  # so that neighbours would be no shuffle
    y = x @ [3, -1, 0]
    model = plexa.train(x, y, hidden=[], epochs=5, lr=0.02, loss="mse")
    assert model.evaluate(x, y)["rmse"] < 0.02
    found = plexa.Explainer(model, x, y).importances()
    assert list(found.values()) == pytest.approx(np.sqrt(2) * np.array([3, 1, 0]), 0.03, 0.02)


def shapley(predict, row, background):
    def worth(known):
        return predict(background.assign(**{c: row[c] for c in known})).mean()

    n = len(INPUTS)
    return [
        sum(
            (worth([*known, c]) - worth(known)) / (n * comb(n - 1, size))
            for size in range(n)
            for known in combinations([d for d in INPUTS if d != c], size)
        )
        for c in INPUTS
    ]


@pytest.mark.parametrize("options", SHAPES)
def test_contributions_are_shapley_values_and_add_up(options):
    model, rows, background = fitted("y", **options), table(3, 1), table(1000, 2)
    found = plexa.Explainer(model, rows, background=background, samples=1000).contributions()
    np.testing.assert_allclose(found.prediction, model.predict(rows), atol=1e-3)
    np.testing.assert_allclose(found.base, model.predict(background).mean(), atol=1e-3)
    assert (abs(found.values.sum(1) - (found.prediction - found.base)) < 1e-3).all()
    wanted = np.array([shapley(model.predict, row, background) for _, row in rows.iterrows()])
    assert (abs(found.values - wanted) < 0.01 * abs(wanted).max()).all()


def test_a_classifier_explains_the_predicted_or_the_named_label():
    model, rows = fitted("label"), table(70, 1)
    chances, found = model.predict_proba(rows), plexa.Explainer(model, rows).contributions()
    assert list(found.subject) == list(model.predict(rows))
    assert (abs(found.values.sum(1) + found.base - chances.max(1)) < 1e-5).all()
    found = plexa.Explainer(model, rows, subject="low").contributions()
    assert (abs(found.values.sum(1) + found.base - chances[:, 1]) < 1e-5).all()
    with pytest.raises(ValueError, match="no label"):
        plexa.Explainer(model, rows, subject="none")
    with pytest.raises(ValueError, match="background"):
        plexa.Explainer(model, rows[:1]).contributions()


def test_gradients_are_those_of_the_formula_in_the_users_units():
    """y = v tanh(W x + b) + c, with scikit-learn's weights and scaler."""
    from sklearn.neural_network import MLPRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    rows = table(200)
    x, net = rows[["a", "b"]].to_numpy(), MLPRegressor(solver="lbfgs", tol=0.1)
    peer = make_pipeline(scaler := StandardScaler(), net)
    net.set_params(hidden_layer_sizes=[6], activation="tanh", random_state=0)
    peer.fit(x, rows.y / 100)
    hidden = np.tanh(scaler.transform(x) @ net.coefs_[0] + net.intercepts_[0])
    wanted = ((1 - hidden**2) * net.coefs_[1].T) @ net.coefs_[0].T / scaler.scale_
    found = plexa.Explainer(plexa.from_sklearn(peer), x).gradients().values
    assert (abs(found - wanted) < 1e-3 * abs(wanted).max(0)).all()


def test_categories_and_missing_cells_have_no_gradient():
    rows = table(20, 1)
    values = plexa.Explainer(fitted("y"), rows).gradients().values
    assert (np.isnan(values) == rows[INPUTS].assign(kind=None).isna().to_numpy()).all()


@pytest.mark.parametrize("column", ["a", "kind"])
def test_partial_dependence_is_the_mean_prediction(column):
    model, rows = fitted("label"), table(300, 1)
    grid, means = plexa.Explainer(model, rows).dependence(column, 10)
    wanted = [model.predict_proba(rows.assign(**{column: x})).mean(0) for x in grid]
    assert (abs(means - wanted) < 1e-6).all()
    assert list(grid) == (["p", "q", "r"] if column == "kind" else sorted(rows.a)[15::30])


def test_mixed_targets_are_explained_by_their_numbers_and_probabilities():
    a, b = np.random.default_rng(0).normal(size=(2, 200))
    frame = pd.DataFrame({"a": a, "b": b, "size": 3 * a, "side": np.where(b > 0, "up", "down")})
    model = plexa.train(frame, target=["size", "side"], epochs=5, settings={"members": 2})
    explainer = plexa.Explainer(model, frame, subject="p_side_up")
    assert set(explainer.gradients().subject) == {"p_side_up"}
    _, means = explainer.dependence("b")
    assert means.shape[1] == 3 and means[:, 1:].sum(axis=1) == pytest.approx(1, abs=1e-5)
