"""Nets from scikit-learn and PyTorch give their own library's answers."""

import numpy as np
import pandas as pd
import pytest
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


def test_a_torch_sequential(blobs):
    torch = pytest.importorskip("torch", reason="PyTorch is too large to install for the tests")
    nn, x = torch.nn, blobs[0]
    torch.manual_seed(0)
    for function in nn.ReLU, nn.Tanh, nn.Sigmoid, nn.LeakyReLU, nn.Softsign, nn.Hardtanh:
        block = nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6), function(), nn.Dropout())
        peer = nn.Sequential(nn.Flatten(), block, nn.Linear(6, 5, bias=False), nn.Linear(5, 3))
        peer(torch.tensor(x))
        logits = peer.eval()(torch.tensor(x)).detach()
        assert_close(plexa.from_torch(peer).predict(x), logits)
        classifier = plexa.from_torch(peer, classes=["c", "b", "a"], names=list("wxyz"))
        assert_close(classifier.predict_proba(x)[:, ::-1], logits.softmax(1))
    binary = nn.Sequential(nn.Linear(4, 1), nn.Sigmoid())
    expected = binary(torch.tensor(x)).detach()[:, 0]
    assert_close(plexa.from_torch(binary, classes=[0, 1]).predict_proba(x)[:, 1], expected)
    for module in nn.GELU(), nn.LeakyReLU(0.2), nn.Softmax(dim=0), nn.Conv1d(1, 1, 1):
        with pytest.raises(plexa.UnsupportedError, match=type(module).__name__):
            plexa.from_torch(nn.Sequential(nn.Linear(4, 3), module))
