"""Taking over a net that scikit-learn has trained."""

import warnings
from typing import Any

import numpy as np

from .._arguments import Doubles
from ..errors import UnsupportedError
from ..model import Model
from .layers import Layer, Probe, model_of, probes


def _scaling(step: Any, width: int) -> tuple[Doubles, Doubles, Doubles]:
    """The step gives (x - center) scale. Last comes the middle of the values that it has seen."""
    name = type(step).__name__
    if name == "MinMaxScaler" and not step.clip:
        scale = np.asarray(step.scale_, float)
        return -step.min_ / scale, scale, (np.asarray(step.data_min_, float) + step.data_max_) / 2
    if name != "StandardScaler":
        raise UnsupportedError(f"a pipeline may have StandardScaler and MinMaxScaler, not {step!r}")
    mean = np.zeros(width) if step.mean_ is None else np.asarray(step.mean_, float)
    scale = 1 / np.asarray(step.scale_, float) if step.with_std else np.ones(width)
    return mean * step.with_mean, scale, mean


def _join_scalers(scalers: list[Any], width: int) -> tuple[Doubles, Doubles, Doubles]:
    """Together they give (x - center) scale + shift.

    The center lies amid the data, so that no large number is left for single precision.
    """
    steps = [_scaling(step, width) for step in scalers]
    center = steps[0][2] if steps else np.zeros(width)
    scale, shift = np.ones(width), center
    for own_center, own_scale, _ in steps:
        scale, shift = scale * own_scale, (shift - own_center) * own_scale
    return center, scale, shift


def _outputs(estimator: Any, rows: Doubles) -> Doubles:
    with warnings.catch_warnings(), np.errstate(over="ignore"):
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        predict = getattr(estimator, "predict_proba", estimator.predict)
        return np.asarray(predict(rows), float).reshape(len(rows), -1)


def from_sklearn(estimator: Any) -> Model:
    """A fitted MLPClassifier or MLPRegressor, or a pipeline that ends in one after its scalers.

    The scalers may be StandardScaler and MinMaxScaler. They become the model's own scaling, in
    double precision.

    Some rows go through both, and a model that would compute something else is refused.
    """
    *scalers, mlp = [step for _, step in getattr(estimator, "steps", [("", estimator)])]
    scalers = [step for step in scalers if step not in (None, "passthrough")]
    if not hasattr(mlp, "coefs_") or not hasattr(mlp, "out_activation_"):
        raise ValueError(f"expected a fitted MLPClassifier or MLPRegressor, not {mlp!r}")
    layers = [
        Layer(np.asarray(weights, float), np.asarray(biases, float), mlp.activation)
        for weights, biases in zip(mlp.coefs_, mlp.intercepts_, strict=True)
    ]
    center, scale, shift = _join_scalers(scalers, len(layers[0].weights))
    layers[0] = layers[0]._replace(biases=layers[0].biases + shift @ layers[0].weights)
    last, classes = layers[-1]._replace(activation=mlp.out_activation_), None
    if last.activation == "exp":
        last = Layer(-last.weights, -last.biases, "negative-exp")
    elif last.activation == "softmax":
        classes = mlp.classes_
    elif last.activation == "logistic" and len(last.biases) == 1:
        last, classes = last.as_two_classes(), mlp.classes_
    layers[-1] = last
    named = [step for step in (*scalers, mlp) if hasattr(step, "feature_names_in_")]
    model, order = model_of(layers, named[0].feature_names_in_ if named else None, classes)
    if scalers:
        model._set_scaling(center, scale)
    inputs = probes(len(center))
    rows = inputs / scale + center
    probe = Probe(rows, inputs, _outputs(estimator, rows), float(np.finfo(np.float32).eps))
    probe.check(model, layers, order, "Plexa cannot follow what a subclass adds")
    return model
