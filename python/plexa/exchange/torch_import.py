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
from .torch_cells import doubles, model_of_cells
from .torch_cells import probe as probe_cells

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


def _batch_norm(module: Any) -> tuple[Doubles, Doubles]:
    ones = np.ones(module.num_features)
    scale = doubles(module.weight, ones) / np.sqrt(doubles(module.running_var) + module.eps)
    return scale, doubles(module.bias, 0 * ones) - scale * doubles(module.running_mean)


def _layers(sequential: Any) -> list[Layer]:
    layers: list[Layer] = []
    for module in _leaves(sequential):
        name = _kind(module)
        is_open = bool(layers) and layers[-1].activation == "identity"
        is_usual = all(getattr(module, k, v[0]) in v for k, v in _CONSTANTS.items())
        if layers and layers[-1].activation == "softmax":
            raise UnsupportedError("Softmax must be the last module")
        if name == "Linear":
            biases = doubles(module.bias, np.zeros(module.out_features))
            layers.append(Layer(doubles(module.weight).T, biases))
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
    inputs = doubles(rows).copy()
    return Probe(inputs, inputs, doubles(sequential(rows)), torch.finfo(parameter.dtype).eps)


def _probabilities(outputs: Doubles, activation: str) -> Doubles:
    if activation == "softmax":
        return outputs
    if activation == "logistic":
        return np.c_[1 - outputs, outputs]
    logits = np.c_[0 * outputs, outputs] if outputs.shape[1:] == (1,) else outputs
    shares = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return shares / shares.sum(axis=-1, keepdims=True)


def _from_cells(modules: list[Any], classes: Any, names: Any, sequence: Any) -> Model:
    leaves = [leaf for one in modules for leaf in one.modules() if list(leaf.parameters(False))]
    linears = [leaf for leaf in leaves if _kind(leaf) == "Linear"]
    others = [leaf for leaf in leaves if _kind(leaf) != "Linear"]
    if len(others) != 1 or len(linears) > 1:
        raise UnsupportedError("one GRU or LSTM can be taken, with at most one Linear after it")
    cells = others[0]
    head = Layer(np.eye(cells.hidden_size), np.zeros(cells.hidden_size))
    with contextlib.ExitStack() as stack:
        for module in modules:
            stack.enter_context(_in_eval_mode(module))
        chain = [one for module in modules for one in _leaves(module)]
        rows, expected = probe_cells(chain, cells)
    head = _layers(linears[0])[0] if linears else head
    width = len(head.biases)
    if classes is not None and width == 1:
        head = head.as_two_classes()
    model, order = model_of_cells(cells, head, names, classes, sequence)
    cause = "its forward must run the cells from a zero state, and then the Linear alone"
    if expected.size not in (width, width * len(rows)):
        raise UnsupportedError(f"the original gives the shape {expected.shape}; {cause}")
    expected, stream = expected.reshape(-1, width), model.stream()
    found = np.array([stream._answer(row)[-len(order) :] for row in rows])[-len(expected) :]
    meanings = [expected]
    if classes is not None:
        meanings = [_probabilities(expected, "identity")]
        meanings.append(_probabilities(expected, "logistic" if width == 1 else "softmax"))
    tolerance = max(1e-4, 8 * sys.modules["torch"].finfo(next(cells.parameters()).dtype).eps)
    size = 1 + np.abs(head.weights).sum(axis=0).max()
    if not any(np.allclose(found, one[:, order], tolerance, tolerance * size) for one in meanings):
        raise UnsupportedError(f"on test rows the original computes something else; {cause}")
    return model


def from_torch(
    sequential: Any,
    *,
    classes: Sequence[Any] | None = None,
    names: Sequence[str] | None = None,
    sequence: str | None = None,
) -> Model:
    """A torch.nn.Sequential of linear layers, as it computes in eval mode. Or a GRU or an LSTM:
    alone, in a pair with a Linear, or in a module that runs the two; then `sequence` may name the
    column that tells sequences apart.

    Each Linear may be followed by BatchNorm1d, and then by ReLU, Tanh, Sigmoid, LeakyReLU,
    Softsign, Hardtanh or a last Softmax, with default arguments. Dropout, Flatten and Identity are
    skipped. Pruned and normalised weights are taken as a forward pass computes them. Cells may have
    any depth, and predict for each row; bidirectional ones and `proj_size` are refused.

    The model predicts its outputs. With `classes` it is a classifier, and the outputs are taken
    as logits unless they end in Softmax or in one Sigmoid. `names` are those of the input columns.
    Some rows go through both, and a model that would compute something else is refused.
    """
    modules = list(sequential) if isinstance(sequential, list | tuple) else [sequential]
    if all(hasattr(one, "modules") for one in modules) and any(
        _kind(part) in ("GRU", "LSTM") for one in modules for part in one.modules()
    ):
        return _from_cells(modules, classes, names, sequence)
    if sequence is not None:
        raise ValueError("sequence is for a GRU or an LSTM")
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
