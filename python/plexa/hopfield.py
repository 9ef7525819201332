"""A Hopfield net without a table around it."""

from ctypes import byref
from typing import Any, Literal

import numpy as np

from . import _structs as c
from ._api import lib
from ._arguments import Floats, at, choice, floats, seed_of, threads_of, whole
from ._calls import Guard, Handle, call, exclusive


class Hopfield:
    """Units of +1 or -1 that fall from a cue into a stored pattern.

    Give `patterns`, one a row, in which anything above 0 is +1. Or give `weights[source, target]`.
    """

    def __init__(
        self,
        patterns: Any = None,
        storage: Literal["hebb", "storkey", "pseudo-inverse"] = "pseudo-inverse",
        *,
        weights: Any = None,
        biases: Any = None,
        threads: int | None = 1,
    ) -> None:
        if (patterns is None) == (weights is None) or (weights is None and biases is not None):
            raise ValueError("give either patterns, or weights and perhaps biases")
        if hasattr(self, "_handle"):
            raise RuntimeError("the net has been made already")
        spec = c.HopfieldSpec(threads=threads_of(threads))
        if weights is None:
            patterns = floats("patterns", patterns, None, None)
            spec.n_patterns, spec.n_units = patterns.shape
            spec.patterns = at(patterns)
            spec.storage = choice("storage", storage, ("hebb", "storkey", "pseudo-inverse"))
        else:
            spec.n_units = len(np.atleast_1d(weights))
            weights = floats("weights", weights, spec.n_units, spec.n_units)
            biases = None if biases is None else floats("biases", biases, spec.n_units)
            spec.weights = at(weights)
            spec.biases = at(biases)
        self._guard, self._n_units = Guard(), spec.n_units
        self._handle = Handle("hopfield").create(lib.plx_hopfield_create, byref(spec))

    @exclusive
    def recall(
        self, cues: Any, *, asynchronous: bool = True, steps: int = 100, seed: int = 0
    ) -> Floats:
        """The state that a cue ends in, or each row of cues. 0 and NaN are unknown."""
        states = floats("cues", np.atleast_2d(cues), None, self._n_units, allow_nan=True).copy()
        options = c.RecallOptions(
            asynchronous=bool(asynchronous), steps=whole("steps", steps, 1), seed=seed_of(seed)
        )
        arguments = states.ctypes.data, len(states), byref(options), None
        call(lib.plx_hopfield_recall, self._handle, *arguments)
        return states.reshape(np.shape(cues))

    @exclusive
    def energy(self, state: Any) -> float:
        state = floats("state", state, self._n_units)
        return lib.plx_hopfield_energy(self._handle, state.ctypes.data)
