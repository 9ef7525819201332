"""scikit-learn's lists of weights as a net of the library's, and a trainer for that net."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import byref
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _recipes as recipes
from .. import _structs as c
from .._api import lib
from .._arguments import Floats, at, text, threads_of
from .._calls import Guard, Handle, Messages, call
from .._catalog import pack, trainer_parameters
from .._display import ProgressBar
from ..exchange.layers import Layer, net_of
from ..net import Network
from ..progress import Progress, run_watched

Arrays = Sequence[NDArray[Any]]


def are_equal(these: Arrays, those: Arrays) -> bool:
    return len(these) == len(those) and all(map(np.array_equal, these, those))


class Perceptron:
    """Layers of weights, each sources x targets, and of biases."""

    def __init__(self, coefs: Arrays, intercepts: Arrays, hidden: str, output: str) -> None:
        *layers, last = (Layer(w, b, hidden) for w, b in zip(coefs, intercepts, strict=True))
        self.net = net_of([*layers, last._replace(activation=output)])
        self.shapes = [np.shape(weights) for weights in coefs]

    def read(self) -> tuple[list[Floats], list[Floats]]:
        """Copies of the weights and the biases."""
        coefs = [np.empty(shape, np.float32) for shape in self.shapes]
        intercepts = [np.empty(shape[1], np.float32) for shape in self.shapes]
        for layer, (weights, biases) in enumerate(zip(coefs, intercepts, strict=True)):
            arrays = weights.ctypes.data, biases.ctypes.data
            call(lib.plx_net_get_layer, self.net._handle, layer, *weights.shape, *arrays)
        return coefs, intercepts

    def squares(self) -> float:
        """The sum over the weights, without BLAS, whose threads would spin beside ours."""
        net, (_, room) = self.net._handle, self._room
        layers = enumerate(self.shapes)
        return sum(lib.plx_python_squares(net, layer, *shape, room) for layer, shape in layers)

    @cached_property
    def _room(self) -> tuple[Floats, int]:
        array = np.empty(max((n + 1) * m for n, m in self.shapes), np.float32)
        return array, array.ctypes.data


class Cache:
    """What was made from some arrays, for as long as they keep their values. Pickling drops it."""

    def __init__(self) -> None:
        self._entry: tuple[object, Arrays, Any] | None = None

    def get(self, key: object, arrays: Arrays, make: Callable[[], Any]) -> Any:
        entry = self._entry
        if not (entry and entry[0] == key and are_equal(entry[1], arrays)):
            self._entry = entry = key, [np.array(one) for one in arrays], make()
        return entry[2]

    def __reduce__(self) -> tuple[Any, ...]:
        return Cache, ()


@dataclass
class Optimizer:
    """What lasts from one `partial_fit` to the next."""

    rule: str
    learning_rate: float
    steps: int = 0
    state: NDArray[np.uint8] | None = None


class Trainer:
    def __init__(
        self, net: Network, optimizer: Optimizer, settings: dict[str, float], **options: Any
    ) -> None:
        self.optimizer = optimizer
        given = c.TrainerOptions(
            rule=text("solver", optimizer.rule),
            batch=options["batch"] or 0,
            loss=recipes.loss_of(options["loss"]),
            in_order=True,
            unguarded=True,
            device=text("device", options["device"]),
            threads=threads_of(options["threads"]),
        )
        recipes.set_settings(given, pack(settings, trainer_parameters(optimizer.rule)))
        self.handle = Handle("trainer", net._handle).create(
            lib.plx_trainer_create, net._handle, byref(given)
        )
        state = optimizer.state
        if state is not None and len(state) == self._state_size().value:
            call(lib.plx_trainer_load_state, self.handle, state.ctypes.data, len(state))

    def set(self, name: bytes, value: float) -> None:
        call(lib.plx_trainer_set, self.handle, byref(c.Setting(name, value)), 1)

    def run(
        self,
        patterns: Handle,
        epochs: int,
        order: NDArray[np.uint32] | None,
        callback: Callable[[Progress], bool],
    ) -> None:
        """The callback may change `order` for the next epoch."""
        options = c.RunOptions(epochs=epochs, order=at(order))
        arguments = lib.plx_trainer_run, self.handle, patterns, byref(options)
        run_watched(
            Guard(), Messages(), callback, options, *arguments, bar=ProgressBar.create(None)
        )

    def save(self) -> None:
        size = self._state_size()
        self.optimizer.state = state = np.empty(size.value, np.uint8)
        call(lib.plx_trainer_save_state, self.handle, state.ctypes.data, byref(size))

    def _state_size(self) -> ctypes.c_size_t:
        call(lib.plx_trainer_save_state, self.handle, None, byref(size := ctypes.c_size_t()))
        return size
