"""The MLP and the RBM in the place of scikit-learn's: the same results, and its own tests."""

import inspect
import os
import pickle
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn import neural_network

import plexa

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 6)) * (RANDOM.random((120, 6)) < 0.6)
SUMS = X @ RANDOM.normal(size=(6, 3))
TARGETS = {
    "classes": ("MLPClassifier", np.array(["10", "9", "b"])[SUMS.argmax(1)], {}),
    "binary": ("MLPClassifier", SUMS[:, 0] > 0, {}),
    "labels": ("MLPClassifier", (SUMS > 0).astype(int), {}),
    "values": ("MLPRegressor", SUMS[:, :2], {}),
    "counts": ("MLPRegressor", RANDOM.poisson(np.exp(SUMS[:, 0] / 3)), {"loss": "poisson"}),
}
OPTIONS = [
    {"alpha": 1.0},
    {"batch_size": 40, "activation": "tanh"},
    {"batch_size": 30, "shuffle": False, "solver": "sgd", "alpha": 0.1},
    {"solver": "sgd", "nesterovs_momentum": False, "learning_rate": "invscaling"},
    {"solver": "sgd", "momentum": 0, "learning_rate": "adaptive", "tol": 1, "n_iter_no_change": 2},
    {"early_stopping": True, "validation_fraction": 0.25, "n_iter_no_change": 3, "tol": 0.013},
]


def pair(task, **options):
    name, y, own = TARGETS[task]
    options = {"hidden_layer_sizes": (5, 4), "learning_rate_init": 0.01, "max_iter": 12} | options
    kinds = getattr(plexa, name), getattr(neural_network, name)
    return *(kind(random_state=3, **options, **own) for kind in kinds), y


def assert_alike(ours, peer, x=X):
    def close(found, expected, atol=1e-3):
        np.testing.assert_allclose(found, expected, 1e-3, atol, equal_nan=False, strict=True)

    for name in "n_iter_", "t_", "n_layers_", "n_outputs_", "out_activation_":
        assert getattr(ours, name) == getattr(peer, name)
    for found, expected in zip(
        ours.coefs_ + ours.intercepts_, peer.coefs_ + peer.intercepts_, strict=True
    ):
        close(found, expected)
    close(ours.loss_curve_, peer.loss_curve_)
    close(ours.validation_scores_ or [], peer.validation_scores_ or [])
    answer = "predict_proba" if hasattr(peer, "classes_") else "predict"
    close(getattr(ours, answer)(x), getattr(peer, answer)(x))


@pytest.mark.parametrize("name", ["MLPClassifier", "MLPRegressor", "BernoulliRBM"])
def test_every_keyword_has_scikit_learns_default(name):
    ours, peer = (getattr(module, name)().get_params() for module in (plexa, neural_network))
    assert peer.items() <= ours.items()


@pytest.mark.parametrize("options", OPTIONS, ids=range(len(OPTIONS)))
@pytest.mark.parametrize("task", TARGETS)
def test_a_seed_gives_scikit_learns_fit(task, options):
    ours, peer, y = pair(task, **options)
    assert_alike(ours.fit(X, y), peer.fit(X, y))


@pytest.mark.parametrize("task", TARGETS)
def test_weights_sparse_rows_and_warm_starts(task):
    ours, peer, y = pair(task, warm_start=True, alpha=0.5, activation="tanh")
    weights, rows = np.arange(120) % 4, sparse.csc_array(X)
    for _ in range(2):
        assert_alike(ours.fit(rows, y, weights), peer.fit(rows, y, weights), rows)


def test_parts_keep_the_optimizer_through_a_pickle_and_follow_edits():
    ours, peer, y = pair("classes")
    for step, rows in enumerate(np.split(np.arange(120), 4)):
        for one in ours, peer:
            one.partial_fit(X[rows], y[rows], classes=np.unique(y))
            one.predict(X)
            one.coefs_[0][step] = 0
        assert_alike(ours, peer)
        ours = pickle.loads(pickle.dumps(ours))


@pytest.mark.parametrize("task", TARGETS)
def test_the_model_computes_what_the_estimator_does(task):
    ours, _, y = pair(task)
    ours.set_params(scaling="standard")
    expected = getattr(ours.fit(X * 9 + 5, y), "predict_proba", ours.predict)(X)
    found = (ours.model_.predict_proba if ours.model_.classes is not None else ours.model_.predict)(
        X
    )
    order = [1, 0, 2] if ours.model_.targets[0].labels == ("9", "10", "b") else slice(None)
    np.testing.assert_allclose(found[..., order], expected, 1e-4, 1e-5, equal_nan=False)


@pytest.mark.parametrize("name", ["MLPClassifier", "BernoulliRBM"])
def test_sparse_rows_are_never_dense_at_once(name):
    n, width = 3000, 20_000
    rows = sparse.csr_array((np.ones(n), (np.arange(n), np.arange(n) % 2)), (n, width))
    estimator = plexa.BernoulliRBM(2, n_iter=1, batch_size=50) if "RBM" in name else None
    estimator = estimator or plexa.MLPClassifier(
        4, "tanh", learning_rate_init=0.1, max_iter=3, random_state=0
    )
    tracemalloc.start()
    estimator.fit(rows[:: 9 if "RBM" in name else 1], np.arange(n) % 2)
    found = getattr(estimator, "transform", None) or estimator.predict
    found, peak = found(rows), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * width * 4 / 5
    if "RBM" in name:
        np.testing.assert_allclose(found[:2], estimator.transform(rows[:2].toarray()), 1e-5)
    else:
        assert found.tolist() == [0, 1] * (n // 2)


def test_scikit_learns_own_tests_pass_but_for_those_that_the_manual_lists():
    folder = Path(inspect.getfile(neural_network)).parent / "tests"
    path = os.pathsep.join([str(Path(__file__).parent), os.environ["PYTHONPATH"]])
    line = [sys.executable, "-B", "-m", "pytest", "-q", "--tb=no", "-pno:cacheprovider"]
    line += ["-pstand_in", folder / "test_mlp.py", folder / "test_rbm.py"]
    environment = os.environ | {"PYTHONPATH": path}
    said = subprocess.run(line, env=environment, capture_output=True, text=True).stdout
    manual = (Path(__file__).parents[2] / "docs/developers/internals.md").read_text()
    assert set(re.findall(r"^(?:FAILED|ERROR) \S+::(\w+)", said, re.M)) <= set(
        re.findall(r"`(test_\w+)`", manual)
    )
    assert int(re.search(r"(\d+) passed", said)[1]) >= 68
