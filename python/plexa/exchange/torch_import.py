"""Taking over a net that PyTorch has trained."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._arguments import Doubles
from ..errors import UnsupportedError
from ..model import Model
from .layers import Layer, Probe, model_of, probes

_ACTIVATIONS = {
    "ReLU": "relu",
    "Tanh": "tanh",
    "Sigmoid": "logistic",
    "LeakyReLU": "leaky-relu",
    "Softsign": "elliott",
    "Hardtanh": "signed-ramp",
    "Softmax": "softmax",
}
# The only values of these attributes that Plexa's functions have.
_CONSTANTS: dict[str, list[Any]] = {
    "negative_slope": [0.01],
    "min_val": [-1],
    "max_val": [1],
    "dim": [None, 1, -1],
}


def _kind(module: Any) -> str:
    """The name of its class, or of the one of PyTorch's own that it extends."""
    bases = type(module).__mro__
    own = (base for base in bases if base.__module__.startswith("torch.nn.modules."))
    return next(own, bases[0]).__name__


def _leaves(module: Any) -> Iterator[Any]:
    if _kind(module) == "Sequential":
        for child in module:
            yield from _leaves(child)
    elif _kind(module) not in ("Dropout", "Identity", "Flatten"):
        yield module


def _doubles(tensor: Any, otherwise: Doubles | None = None) -> Any:
    return otherwise if tensor is None else tensor.detach().cpu().double().numpy()


def _batch_norm(module: Any) -> tuple[Doubles, Doubles]:
    ones = np.ones(module.num_features)
    scale = _doubles(module.weight, ones) / np.sqrt(_doubles(module.running_var) + module.eps)
    return scale, _doubles(module.bias, 0 * ones) - scale * _doubles(module.running_mean)


def _layers(sequential: Any) -> list[Layer]:
    layers: list[Layer] = []
    for module in _leaves(sequential):
        name = _kind(module)
        is_open = bool(layers) and layers[-1].activation == "identity"
        is_usual = all(getattr(module, k, v[0]) in v for k, v in _CONSTANTS.items())
        if layers and layers[-1].activation == "softmax":
            raise UnsupportedError("Softmax must be the last module")
        if name == "Linear":
            biases = _doubles(module.bias, np.zeros(module.out_features))
            layers.append(Layer(_doubles(module.weight).T, biases))
        elif name == "BatchNorm1d" and is_open and module.running_var is not None:
            layers[-1] = layers[-1].before(*_batch_norm(module))
        elif name in _ACTIVATIONS and is_open and is_usual:
            layers[-1] = layers[-1]._replace(activation=_ACTIVATIONS[name])
        else:
            raise UnsupportedError(
                f"{module!r} cannot be taken here. A Linear may be followed by a BatchNorm1d, "
                f"and then by one of {', '.join(_ACTIVATIONS)} with its default arguments"
            )
    return layers


@contextlib.contextmanager
def _in_eval_mode(sequential: Any) -> Iterator[None]:
    modes = [(module, module.training) for module in sequential.modules()]
    try:
        with sys.modules["torch"].no_grad():
            sequential.eval()
            yield
    finally:
        for module, mode in modes:
            module.training = mode


def _probe(sequential: Any, width: int) -> Probe:
    torch, parameter = sys.modules["torch"], next(sequential.parameters())
    rows = torch.tensor(probes(width), dtype=parameter.dtype, device=parameter.device)
    inputs = _doubles(rows).copy()
    return Probe(inputs, inputs, _doubles(sequential(rows)), torch.finfo(parameter.dtype).eps)


def _probabilities(outputs: Doubles, activation: str) -> Doubles:
    if activation == "softmax":
        return outputs
    if activation == "logistic":
        return np.c_[1 - outputs, outputs]
    logits = np.c_[0 * outputs, outputs] if outputs.shape[1:] == (1,) else outputs
    shares = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return shares / shares.sum(axis=-1, keepdims=True)


def from_torch(
    sequential: Any, *, classes: Sequence[Any] | None = None, names: Sequence[str] | None = None
) -> Model:
    """A torch.nn.Sequential of linear layers, as it computes in eval mode.

    The model answers with its outputs. With `classes` it is a classifier, and the outputs are taken
    as logits unless they end in Softmax or in one Sigmoid. `names` are those of the input columns.
    Some rows go through both, and a model that would compute something else is refused.
    """
    if _kind(sequential) != "Sequential":
        raise ValueError(f"expected a torch.nn.Sequential, not {sequential!r}")
    with _in_eval_mode(sequential):
        if not (layers := _layers(sequential)):
            raise ValueError(f"expected a torch.nn.Sequential with a Linear, not {sequential!r}")
        probe = _probe(sequential, len(layers[0].weights))
        # Pruning and the norms bring a weight up to date only in a forward pass.
        layers = _layers(sequential)
    last = layers[-1]
    if classes is not None:
        if len(last.biases) == 1 and last.activation in ("identity", "logistic"):
            layers[-1] = last.as_two_classes()
        elif last.activation not in ("identity", "softmax"):
            raise UnsupportedError(
                f"a classifier must end in logits or Softmax, not {last.activation}"
            )
        probe = probe._replace(outputs=_probabilities(probe.outputs, last.activation))
    model, order = model_of(layers, names, classes)
    probe.check(model, layers, order, "Plexa cannot follow a hook, or a subclass's own forward")
    return model
