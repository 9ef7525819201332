"""A stack of layers from another library as a Model, and the check that both compute the same."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from .._arguments import Doubles
from .._columns import Cells
from ..errors import PlexaWarning, UnsupportedError
from ..model import Model
from ..net import Network, Role

N_PROBES = 48


class Layer(NamedTuple):
    weights: Doubles  # sources x targets
    biases: Doubles
    activation: str = "identity"

    def before(self, scale: Doubles, shift: Doubles) -> "Layer":
        """The layer whose sums are this one's, times scale, plus shift."""
        return Layer(self.weights * scale, self.biases * scale + shift, self.activation)

    def as_two_classes(self) -> "Layer":
        """softmax(0, z) = (1 - logistic z, logistic z)"""
        return Layer(np.pad(self.weights, [(0, 0), (1, 0)]), np.pad(self.biases, (1, 0)))


def net_of(layers: list[Layer]) -> Network:
    net = Network()
    below = net.add_units(len(layers[0].weights), "input", "identity")
    for layer in layers:
        role: Role = "output" if layer is layers[-1] else "hidden"
        units = net.add_units(len(layer.biases), role, layer.activation, bias=layer.biases)
        net.connect(below, units, layer.weights)
        below = units
    return net


def model_of(layers: list[Layer], names: Any, classes: Any) -> tuple[Model, list[int]]:
    """The model, and for each of its outputs the last layer's unit.

    Two rows of zeros tell the library the columns.
    """
    n_inputs, n_outputs = len(layers[0].weights), len(layers[-1].biases)
    if names is not None and len(names) != n_inputs:
        raise ValueError(f"there are {len(names)} names, but the net has {n_inputs} inputs")
    x = Cells(np.zeros((2, n_inputs)), None if names is None else [str(name) for name in names])
    keep = None if names is None else range(n_inputs)
    if classes is None:
        y = np.zeros((2, n_outputs))
        model = Model(x, y, task="regression", scaling="none", keep=keep, start=net_of(layers))
        return model, list(range(n_outputs))
    words = [str(label) for label in classes]
    if len(words) != n_outputs:
        raise ValueError(f"there are {len(words)} classes, but the net has {n_outputs} outputs")
    labels = Cells.coded(np.arange(2), words)
    options: dict[str, Any] = {"task": "classification", "scaling": "none", "keep": keep}
    order = [words.index(w) for w in Model(x, labels, hidden=0, **options).targets[0].labels or ()]
    last = Layer(layers[-1].weights[:, order], layers[-1].biases[order], "softmax")
    return Model(x, labels, start=net_of([*layers[:-1], last]), **options), order


def probes(width: int) -> Doubles:
    """Seeded rows, from a hundredth to a hundred times the size of standardised ones."""
    sizes = np.logspace(-2, 2, N_PROBES)[:, None]
    return np.random.default_rng(0).normal(size=(N_PROBES, width)) * sizes


def _rounding_scale(layers: list[Layer], inputs: Doubles) -> Doubles:
    """The root of the summed squares of the terms behind each output, which rounding follows."""
    squares = inputs**2
    for layer in layers:
        squares = squares @ layer.weights**2 + layer.biases**2 + (layer.activation == "logistic")
    return np.sqrt(squares)


class Probe(NamedTuple):
    """Rows, and what the other library makes of them."""

    rows: Doubles
    inputs: Doubles  # the rows as the first layer gets them
    outputs: Doubles  # a classifier's probabilities, or else the last layer's values
    epsilon: float  # of the other library's arithmetic

    def check(self, model: Model, layers: list[Layer], order: list[int], cause: str) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PlexaWarning)
            found = model.answer(self.rows, device="cpu")[:, -len(order) :]
        if self.outputs.shape != found.shape:
            raise UnsupportedError(
                f"the original gives the shape {self.outputs.shape}, and its layers "
                f"{found.shape}; {cause}"
            )
        expected, size = self.outputs[:, order], _rounding_scale(layers, self.inputs)
        if model.task == "classification" or layers[-1].activation == "softmax":
            size = size.max(axis=1, keepdims=True)
        if layers[-1].activation == "negative-exp":
            size = size * np.abs(expected)
        tolerance = max(1e-4, 8 * self.epsilon) * (size + np.abs(expected)) + 1e-7
        comparable = np.abs(expected) < 1e38
        wrong = comparable & ~(np.abs(found - expected) <= tolerance)
        if not comparable.any():
            raise UnsupportedError("the original gives no finite outputs")
        if wrong.any():
            raise UnsupportedError(
                f"on a test row the original gives {expected[wrong][0]:.6g}, and its layers "
                f"{found[wrong][0]:.6g}; {cause}"
            )
