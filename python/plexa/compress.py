"""Smaller and faster models for inference."""

from ctypes import byref
from typing import Any, Literal, NamedTuple

from . import _structs as c
from ._api import lib
from ._arguments import positive, seed_of, text, threads_of
from ._calls import Handle, Messages, call
from .data import as_data
from .model import Model
from .progress import Callback, run_watched


class Footprint(NamedTuple):
    """What a compressed model's C export adds to a Cortex-M0's firmware, in bytes."""

    flash: int
    ram: int
    n_weights: int


def compress(
    model: Model,
    x: Any,
    *,
    flash: int | None = None,
    precision: Literal["int8", "float32"] = "int8",
    seed: int = 0,
    threads: int | None = None,
    callback: Callback | None = None,
) -> Model:
    """A copy that is quantised to int8. With `flash`, it is distilled to fit that many bytes.

    `x` has calibration rows, such as those of training, and needs no targets.
    """
    original, messages = model.copy(), Messages()
    data = as_data(x, model=original._handle)
    with messages as listener:
        options = c.CompressOptions(
            flash=positive("flash", flash),
            precision=text("precision", precision),
            seed=seed_of(seed),
            threads=threads_of(threads),
            listener=listener,
        )
        small = Model._of(Handle("model"))
        arguments = byref(small._handle.pointer), original._handle, data._handle, byref(options)
        run_watched(
            original._guard, messages, callback, options, lib.plx_model_compress, *arguments
        )
    return small


def footprint(model: Model) -> Footprint:
    found = c.Footprint()
    with model._guard.lock:
        call(lib.plx_model_footprint, model._handle, byref(found))
    return Footprint(found.flash, found.ram, found.n_weights)
