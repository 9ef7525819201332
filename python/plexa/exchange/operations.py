"""A net's inference as the list of operations that plexa/operations.h defines."""

import ctypes
import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._api import lib
from .._arguments import Floats
from .._calls import Handle

Indices = NDArray[np.int64]


class Operation(NamedTuple):
    kind: str
    function: str
    reads: Indices  # the places in v, for the first step
    writes: Indices  # the same
    steps: int
    advance: int
    adds: bool
    weights: Floats
    starts: Indices
    sources: Indices
    ports: list[tuple[int, ...]]  # for each unit: how it joins, then each port's function and size


def _array(pointer: Any, count: int, kind: Any = np.int64) -> NDArray[Any]:
    if not pointer or not count:
        return np.zeros(0, kind)
    return np.ctypeslib.as_array(pointer, (count,)).astype(kind)


def _copy(op: Any) -> Operation:
    starts, first = _array(op.starts, op.n_to + 1), getattr(op, "from")
    return Operation(
        kind=op.kind.decode(),
        function=(op.function or b"").decode(),
        reads=np.arange(first, first + op.n_from),
        writes=np.arange(op.to, op.to + op.n_to),
        steps=op.steps,
        advance=op.advance,
        adds=op.adds,
        weights=_array(op.weights, op.n_weights, np.float32),
        starts=starts,
        sources=_array(op.sources, starts[-1] if op.starts else op.n_to),
        ports=[
            (op.ports[at], *op.ports[at + 2 : at + 2 + 2 * op.ports[at + 1]])
            for at in _array(op.ports, op.n_to).tolist()
        ],
    )


def operations_of(model: Handle) -> list[Operation]:
    """Nobody else may be using the model."""
    net = ctypes.c_void_p(lib.plx_model_net(model))
    handle = Handle("operations").create(lib.plx_operations_create, net)
    pointers = (lib.plx_operations_at(handle, n) for n in itertools.count())
    return [_copy(pointer.contents) for pointer in itertools.takewhile(bool, pointers)]
