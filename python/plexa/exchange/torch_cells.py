"""Taking over a GRU or an LSTM that PyTorch has trained."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._arguments import Doubles
from .._columns import Cells
from ..errors import UnsupportedError
from ..model import Model
from .layers import Layer

N_STEPS = 12
# PyTorch's block of weights for each of Plexa's gates, and a layer's blocks of units in the net.
_BLOCKS = {"LSTM": ([0, 1, 2, 3], 9), "GRU": ([0, 1, 2, 2], 8)}


def doubles(tensor: Any, otherwise: Doubles | None = None) -> Any:
    return otherwise if tensor is None else tensor.detach().cpu().double().numpy()


def _empty_model(cells: Any, n_outputs: int, names: Any, classes: Any, sequence: Any) -> Model:
    """A few rows tell the library the columns."""
    n_inputs, n_rows = cells.input_size, 2 * n_outputs + 2
    names = [f"column{i + 1}" for i in range(n_inputs)] if names is None else list(map(str, names))
    if len(names) != n_inputs:
        raise ValueError(f"there are {len(names)} names, but the net has {n_inputs} inputs")
    if classes is not None and len(classes) != n_outputs:
        raise ValueError(f"there are {len(classes)} classes, but the net has {n_outputs} outputs")
    names += [] if sequence is None else [str(sequence)]
    y: Any = np.zeros((n_rows, n_outputs))
    if classes is not None:
        y = Cells.coded(np.arange(n_rows) % n_outputs, [str(label) for label in classes])
    return Model(
        Cells(np.zeros((n_rows, len(names))), names),
        y,
        kind=cells.mode.lower(),
        task="regression" if classes is None else "classification",
        hidden=[cells.hidden_size] * cells.num_layers,
        scaling="none",
        settings={"horizon": 0, "per": "row", "window": 32},
        keep=range(n_inputs),
        sequence=sequence,
    )


def _gates(cells: Any, layer: int) -> tuple[Doubles, Doubles, Doubles]:
    """The weights from below, those from the last step, and the biases; by gate and cell."""
    size, blocks = cells.hidden_size, _BLOCKS[cells.mode][0]
    zeros = np.zeros((max(blocks) + 1) * size)
    below, own, bias_below, bias_own = (
        doubles(getattr(cells, f"{name}_l{layer}", None), zeros)
        .reshape(max(blocks) + 1, size, -1)[blocks]
        .reshape(4 * size, -1)
        for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    if cells.mode == "GRU":  # h_n and x_n keep their biases apart
        bias_below[2 * size : 3 * size] = bias_own[3 * size :] = 0
    return below, own, (bias_below + bias_own).ravel()


def _copy_weights(model: Model, cells: Any, head: Layer) -> None:
    net, size, n_inputs = model.net, cells.hidden_size, cells.input_size
    numbers, sources, targets, _ = net.links()
    sources, targets = sources.astype(int), targets.astype(int)
    columns = np.where(sources < n_inputs, sources, (sources - n_inputs) % size)
    layers = [_gates(cells, layer) for layer in range(cells.num_layers)]
    for n, (below, own, biases) in enumerate([*layers, (head.weights.T, None, head.biases)]):
        first = n_inputs + n * _BLOCKS[cells.mode][1] * size
        for link in np.flatnonzero((targets >= first) & (targets < first + len(biases))):
            matrix = below if own is None or sources[link] < first else own
            net.set_weight(int(numbers[link]), matrix[targets[link] - first, columns[link]])
        for unit, bias in enumerate(biases, first):
            net.set_unit(unit, bias=bias)


def probe(modules: Sequence[Any], cells: Any) -> tuple[Doubles, Doubles]:
    """A seeded sequence, and what the modules make of it: a row for each step, or for the last."""
    rows = np.random.default_rng(0).normal(size=(N_STEPS, cells.input_size))
    parameter = next(cells.parameters())
    values = sys.modules["torch"].tensor(rows, dtype=parameter.dtype, device=parameter.device)
    rows, values = doubles(values), values.unsqueeze(0 if cells.batch_first else 1)
    for module in modules:
        values = module(values)
        values = values[0] if isinstance(values, tuple) else values
    return rows, doubles(values)


def model_of_cells(
    cells: Any, head: Layer, names: Any, classes: Any, sequence: Any
) -> tuple[Model, list[int]]:
    """The model, and for each of its outputs the head's unit."""
    if cells.bidirectional or cells.proj_size:
        raise UnsupportedError("Plexa's cells go forward in time alone, and have no projection")
    model = _empty_model(cells, len(head.biases), names, classes, sequence)
    order = list(range(len(head.biases)))
    if classes is not None:
        words = [str(label) for label in classes]
        order = [words.index(word) for word in model.targets[0].labels or ()]
    _copy_weights(model, cells, Layer(head.weights[:, order], head.biases[order]))
    return model, order
