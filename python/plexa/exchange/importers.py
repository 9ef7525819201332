"""Taking over a net that scikit-learn or PyTorch has trained."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._arguments import Doubles
from .._columns import Cells
from ..errors import UnsupportedError
from ..model import Model
from ..net import Network, Role

_TORCH_ACTIVATIONS = {
    "ReLU": "relu",
    "Tanh": "tanh",
    "Sigmoid": "logistic",
    "LeakyReLU": "leaky-relu",
    "Softsign": "elliott",
    "Hardtanh": "signed-ramp",
    "Softmax": "softmax",
}
# The only values of these attributes that Plexa's functions have.
_TORCH_CONSTANTS: dict[str, list[Any]] = {
    "negative_slope": [0.01],
    "min_val": [-1],
    "max_val": [1],
    "dim": [None, 1, -1],
}


class Layer(NamedTuple):
    weights: Doubles  # sources x targets
    biases: Doubles
    activation: str = "identity"

    def after(self, scale: Doubles, shift: Doubles) -> "Layer":
        """The layer that does this one's work on x * scale + shift."""
        return Layer(scale[:, None] * self.weights, self.biases + shift @ self.weights, self[2])

    def before(self, scale: Doubles, shift: Doubles) -> "Layer":
        """The layer whose sums are this one's, times scale, plus shift."""
        return Layer(self.weights * scale, self.biases * scale + shift, self.activation)


def _net(layers: list[Layer]) -> Network:
    net = Network()
    below = net.add_units(len(layers[0].weights), "input", "identity")
    for layer in layers:
        role: Role = "output" if layer is layers[-1] else "hidden"
        units = net.add_units(len(layer.biases), role, layer.activation, bias=layer.biases)
        net.connect(below, units, layer.weights)
        below = units
    return net


def _model(layers: list[Layer], names: Any, classes: Any) -> Model:
    """Two rows of zeros tell the library the columns."""
    n_inputs, n_outputs = len(layers[0].weights), len(layers[-1].biases)
    if names is not None and len(names) != n_inputs:
        raise ValueError(f"there are {len(names)} names, but the net has {n_inputs} inputs")
    x = Cells(np.zeros((2, n_inputs)), None if names is None else [str(name) for name in names])
    if classes is None:
        y = np.zeros((2, n_outputs))
        return Model(x, y, task="regression", scaling="none", start=_net(layers))
    words = [str(label) for label in classes]
    if len(words) != n_outputs:
        raise ValueError(f"there are {len(words)} classes, but the net has {n_outputs} outputs")
    labels = Cells.coded(np.arange(2), words)
    order = [words.index(word) for word in Model(x, labels, hidden=0).targets[0].labels or ()]
    last = Layer(layers[-1].weights[:, order], layers[-1].biases[order], "softmax")
    return Model(x, labels, scaling="none", start=_net([*layers[:-1], last]))


def _as_two_classes(layer: Layer) -> Layer:
    """softmax(0, z) = (1 - logistic z, logistic z)"""
    return Layer(np.pad(layer.weights, [(0, 0), (1, 0)]), np.pad(layer.biases, (1, 0)))


def _scaling(step: Any, width: int) -> tuple[Doubles, Doubles]:
    name = type(step).__name__
    if name == "MinMaxScaler" and not step.clip:
        return step.scale_, step.min_
    if name != "StandardScaler":
        raise UnsupportedError(f"a pipeline may have StandardScaler and MinMaxScaler, not {step!r}")
    scale = 1 / step.scale_ if step.with_std else np.ones(width)
    return scale, -scale * (step.mean_ if step.with_mean else 0)


def from_sklearn(estimator: Any) -> Model:
    """A fitted MLPClassifier or MLPRegressor, or a pipeline that ends in one after its scalers."""
    *scalers, mlp = [step for _, step in getattr(estimator, "steps", [("", estimator)])]
    if not hasattr(mlp, "coefs_") or not hasattr(mlp, "out_activation_"):
        raise ValueError(f"expected a fitted MLPClassifier or MLPRegressor, not {mlp!r}")
    layers = [
        Layer(np.asarray(weights, float), np.asarray(biases, float), mlp.activation)
        for weights, biases in zip(mlp.coefs_, mlp.intercepts_, strict=True)
    ]
    for step in reversed(scalers):
        layers[0] = layers[0].after(*_scaling(step, len(layers[0].weights)))
    last, classes = layers[-1]._replace(activation=mlp.out_activation_), None
    if last.activation == "exp":
        last = Layer(-last.weights, -last.biases, "negative-exp")
    elif last.activation == "softmax":
        classes = mlp.classes_
    elif last.activation == "logistic" and len(last.biases) == 1:
        last, classes = _as_two_classes(last), mlp.classes_
    return _model([*layers[:-1], last], getattr(estimator, "feature_names_in_", None), classes)


def _leaves(module: Any) -> Iterator[Any]:
    if type(module).__name__ == "Sequential":
        for child in module:
            yield from _leaves(child)
    elif type(module).__name__ not in ("Dropout", "Identity", "Flatten"):
        yield module


def _doubles(tensor: Any, otherwise: Doubles | None = None) -> Any:
    return otherwise if tensor is None else tensor.detach().cpu().double().numpy()


def _batch_norm(module: Any) -> tuple[Doubles, Doubles]:
    ones = np.ones(module.num_features)
    scale = _doubles(module.weight, ones) / np.sqrt(_doubles(module.running_var) + module.eps)
    return scale, _doubles(module.bias, 0 * ones) - scale * _doubles(module.running_mean)


def _torch_layers(sequential: Any) -> list[Layer]:
    layers: list[Layer] = []
    for module in _leaves(sequential):
        name = type(module).__name__
        is_open = bool(layers) and layers[-1].activation == "identity"
        is_usual = all(getattr(module, k, v[0]) in v for k, v in _TORCH_CONSTANTS.items())
        if layers and layers[-1].activation == "softmax":
            raise UnsupportedError("Softmax must be the last module")
        if name == "Linear":
            biases = _doubles(module.bias, np.zeros(module.out_features))
            layers.append(Layer(_doubles(module.weight).T, biases))
        elif name == "BatchNorm1d" and is_open and module.running_var is not None:
            layers[-1] = layers[-1].before(*_batch_norm(module))
        elif name in _TORCH_ACTIVATIONS and is_open and is_usual:
            layers[-1] = layers[-1]._replace(activation=_TORCH_ACTIVATIONS[name])
        else:
            raise UnsupportedError(
                f"{module!r} cannot be taken here. A Linear may be followed by a BatchNorm1d, "
                f"and then by one of {', '.join(_TORCH_ACTIVATIONS)} with its default arguments"
            )
    return layers


def from_torch(
    sequential: Any, *, classes: Sequence[Any] | None = None, names: Sequence[str] | None = None
) -> Model:
    """A torch.nn.Sequential of linear layers, as it computes in eval mode.

    The model answers with its outputs. With `classes` it is a classifier, and the outputs are taken
    as logits unless they end in Softmax or in one Sigmoid. `names` are those of the input columns.
    """
    if type(sequential).__name__ != "Sequential" or not (layers := _torch_layers(sequential)):
        raise ValueError(f"expected a torch.nn.Sequential with a Linear, not {sequential!r}")
    last = layers[-1]
    if (
        classes is not None
        and len(last.biases) == 1
        and last.activation in ("identity", "logistic")
    ):
        layers[-1] = _as_two_classes(last)
    elif classes is not None and last.activation not in ("identity", "softmax"):
        raise UnsupportedError(f"a classifier must end in logits or Softmax, not {last.activation}")
    return _model(layers, names, classes)
