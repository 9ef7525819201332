"""Nets from scikit-learn give its answers, or are refused."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import plexa

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
BRIEF = {"hidden_layer_sizes": (6, 5), "max_iter": 20, "random_state": 0}


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5, equal_nan=False)


@pytest.mark.parametrize("activation", ["identity", "logistic", "tanh", "relu"])
@pytest.mark.parametrize("labels", [["no", "yes", "yes"], ["10", "9", "b"], [7, -1, 3]])
def test_a_classifier(activation, labels, blobs):
    x, y = pd.DataFrame(blobs[0], columns=list("abcd")), np.array(labels)[blobs[1]]
    peer = MLPClassifier(activation=activation, **BRIEF).fit(x, y)
    model = plexa.from_sklearn(peer).copy()
    order = [list(model.classes).index(label) for label in peer.classes_]
    assert_close(model.predict_proba(x.iloc[:, ::-1])[:, order], peer.predict_proba(x))
    assert list(model.predict(x)) == list(peer.predict(x))
    before = model.evaluate(x, y)["log_loss"]
    assert model.fit(x, y, epochs=5, settings={"l2": 0}).evaluate(x, y)["log_loss"] < before


def test_regressors_pipelines_and_several_labels(blobs):
    x, y = blobs
    for peer, targets in [
        (make_pipeline(MinMaxScaler(), StandardScaler(), MLPRegressor(**BRIEF)), x[:, :2] ** 2),
        (MLPRegressor(loss="poisson", **BRIEF), y),
    ]:
        assert_close(plexa.from_sklearn(peer.fit(x, targets)).predict(x), peer.predict(x))
    peer = MLPClassifier(**BRIEF).fit(x, x > 1)
    assert_close(plexa.from_sklearn(peer).predict(x), peer.predict_proba(x))
    with pytest.raises(ValueError, match="fitted"):
        plexa.from_sklearn(MLPRegressor())
    with pytest.raises(plexa.UnsupportedError, match="PCA"):
        plexa.from_sklearn(make_pipeline(PCA(), MLPRegressor(**BRIEF)).fit(x, y))


SCALERS = [
    [StandardScaler()],
    [MinMaxScaler((-1, 1))],
    ["passthrough", StandardScaler(with_std=False), MinMaxScaler()],
    [StandardScaler(with_mean=False), StandardScaler()],
]


@pytest.mark.parametrize("seed", range(16))
def test_scaled_columns_of_any_size_and_offset(seed):
    dice = np.random.default_rng(seed)
    z = dice.normal(size=(200, 4))
    x = (z + 10.0 ** dice.integers(0, 9, 4)) * 10.0 ** dice.integers(-9, 10, 4)
    x[:, 0] = 1.7e9 + 100 * z[:, 0]
    activation = ["identity", "logistic", "tanh", "relu"][seed // 4]
    mlp = MLPClassifier(activation=activation, learning_rate_init=0.05, **BRIEF)
    peer = clone(make_pipeline(*SCALERS[seed % 4], mlp)).fit(x, np.sign(z[:, 0] + z[:, 1]))
    model = plexa.from_sklearn(peer).copy()
    assert_close(model.predict_proba(x), peer.predict_proba(x))
    before = model.evaluate(x, peer.predict(x))["log_loss"]
    model.fit(x, peer.predict(x), epochs=3, validation=0)
    assert model.evaluate(x, peer.predict(x))["log_loss"] < before


def test_boolean_classes_stay_booleans(blobs):
    x, y = blobs[0], blobs[1] == 1
    peer = MLPClassifier(**BRIEF).fit(x, y)
    model = plexa.from_sklearn(peer)
    assert model.predict(x).dtype == bool and (model.predict(x) == peer.predict(x)).all()
    assert model.fit(x, y, epochs=100).evaluate(x, y)["accuracy"] > 0.9
    assert model.predict(x[0]) is False


def test_columns_that_are_named_like_ids_stay_inputs(blobs):
    x, y = pd.DataFrame(blobs[0], columns=["id", "user_id", "date", "no"]), blobs[1]
    peer = MLPClassifier(**BRIEF).fit(x, y)
    assert_close(plexa.from_sklearn(peer).predict_proba(x), peer.predict_proba(x))


def test_a_poisson_regressor_learns_further():
    dice = np.random.default_rng(0)
    x = dice.normal(size=(300, 2))
    y = dice.poisson(np.exp(1 + 0.5 * x[:, 0])).astype(float)
    model = plexa.from_sklearn(MLPRegressor(loss="poisson", **BRIEF).fit(x, y))
    model.fit(x, y, epochs=300, validation=0)
    best = np.sqrt(np.mean((np.exp(1 + 0.5 * x[:, 0]) - y) ** 2))
    assert model.evaluate(x, y)["rmse"] < 1.05 * best


def test_a_subclass_that_predicts_otherwise_is_refused(blobs):
    class Clipped(MLPRegressor):
        def predict(self, X):
            return super().predict(X).clip(0)

    with pytest.raises(plexa.UnsupportedError, match="on a test row"):
        plexa.from_sklearn(Clipped(**BRIEF).fit(blobs[0], blobs[1] - 1.0))
