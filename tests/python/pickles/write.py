"""Writes the fixtures of the Plexa that it imports: each picklable class, beside what that release
made of it. Run it once for each release; its files never change afterwards."""

import copy
import gzip
import pickle
import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import plexa

RANDOM = np.random.default_rng(0)
X = RANDOM.random((40, 3))
WIDE = pandas.DataFrame(X * [9, 0, 50] + 5, columns=["a", "constant", "c"])
LABELS = np.array(["10", "9", "2"])[X.argmax(1)]  # the library sorts them otherwise than NumPy
VALUES = 100 + 30 * X[:, :2]
MLP = {"hidden_layer_sizes": (18, 3), "max_iter": 6, "learning_rate_init": 0.01, "random_state": 0}
MLP["epsilon"] = 1e-15  # releases add it before or after Adam's bias correction
PROPERTIES = ("coefs_", "intercepts_", "components_", "intercept_hidden_", "intercept_visible_")
METHODS = ("predict", "predict_proba", "transform")


def estimators():
    classifier, regressor = plexa.MLPClassifier, plexa.MLPRegressor
    yield "classes", classifier(**MLP, activation="tanh"), X, LABELS
    yield "two classes", classifier(**MLP, solver="sgd", scaling="range"), WIDE, X[:, 0] > 0.5
    yield "early stopping", classifier(**MLP, early_stopping=True), X, LABELS
    yield "rprop", classifier(**MLP, solver="rprop"), X, LABELS
    yield "one value", regressor(**MLP, solver="sgd", alpha=0), X, X[:, 0] + 3
    yield "two values", regressor(**MLP, scaling="standard"), WIDE, VALUES
    yield "pipeline", make_pipeline(StandardScaler(), regressor(**MLP)), X, X[:, 0]
    yield "rbm", plexa.BernoulliRBM(4, n_iter=2, momentum=0.5, random_state=0), X, None
    yield "cascade classes", plexa.CascadeClassifier(2, random_state=0), WIDE, LABELS
    yield "cascade values", plexa.CascadeRegressor(2, random_state=0), X, VALUES
    yield "rbf classes", plexa.RBFClassifier(4, random_state=0), X, LABELS
    yield "rbf values", plexa.RBFRegressor(4, random_state=0), X, VALUES
    yield "som", plexa.SOM(3, 2, random_state=0), X, None
    yield "art", plexa.ART(), X, None
    yield "artmap", plexa.ARTMAPClassifier(), X, LABELS
    if hasattr(plexa, "TabularClassifier"):
        small = {"max_epochs": 3, "settings": {"members": 2}}
        yield "tabular classes", plexa.TabularClassifier(**small), WIDE, LABELS
        yield "tabular values", plexa.TabularRegressor(**small), X, VALUES[:, 0]


def outputs(estimator, x):
    return {name: getattr(estimator, name)(x) for name in METHODS if hasattr(estimator, name)}


def record(estimator, x, y):
    found = {"unfitted": copy.deepcopy(estimator), "fitted": estimator.fit(x, y), "x": x, "y": y}
    names = [name for name in (*vars(estimator), *PROPERTIES) if name.endswith("_")]
    found["attributes"] = {
        name: getattr(estimator, name)
        for name in names
        if name != "model_" and hasattr(estimator, name)
    }
    found["parameters"] = {
        name: value
        for name, value in estimator.get_params().items()
        if isinstance(value, str | int | float | tuple | dict | None)
    }
    found["outputs"] = outputs(estimator, x)
    if hasattr(estimator, "model_"):
        found["curve"] = estimator.model_.curve
    if hasattr(estimator, "partial_fit") and not getattr(estimator, "early_stopping", False):
        found["resumed"] = outputs(copy.deepcopy(estimator).partial_fit(x, y).partial_fit(x, y), x)
    return found


def values():
    """The results and options that are plain data, each with its fields."""
    model = plexa.train(X, kind="som", settings={"width": 2, "height": 2})
    entry = plexa.catalog("rules")["adam"]
    found = [
        *(model.progress, model.inputs[0], model.map(), model.net.unit(0), model.net.links()),
        *(entry.parameters["rate"], entry, plexa.Peak(1, 2, 0.5), plexa.Region(0, 1, 2, 3, 4)),
    ]
    projection = plexa.Projection(pca=2, whiten=True)
    return [(one, one._asdict()) for one in found] + [(projection, dict(vars(projection)))]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    content = {"estimators": {name: record(*rest) for name, *rest in estimators()}}
    model = plexa.train(X, VALUES, hidden=3, epochs=3)
    content |= {"model": (model, X, model.predict(X)), "values": values()}
    stem = Path(__file__).with_name(plexa.__version__)
    Path(f"{stem}.pickle.gz").write_bytes(gzip.compress(pickle.dumps(content), mtime=0))
    for large in "tabular classes", "tabular values":
        content["estimators"].pop(large, None)
    joblib.dump(content, f"{stem}.joblib", compress=9)
