"""For a GRU or an LSTM: an array of sequences x steps x columns as a table."""

import ctypes
from typing import Any

import numpy as np

from ._api import lib
from ._calls import Handle

KINDS, COLUMN = ("gru", "lstm"), "sequence"


def are_windows(x: Any, kind: Any) -> bool:
    """`kind` is a name or a model's handle."""
    if not isinstance(x, np.ndarray) or x.ndim != 3:
        return False
    if isinstance(kind, Handle):
        kind = lib.plx_model_describe(kind).contents.kind.decode()
    return kind in KINDS


def rows_of_windows(x: Any, y: Any, model: Handle | None = None) -> tuple[dict[str, Any], Any]:
    """`y` has a target for each sequence, or one or several for each of their steps."""
    count, steps, width = x.shape
    sequence, names = COLUMN, [f"column{i + 1}" for i in range(width)]
    if model is not None:
        net = ctypes.c_void_p(lib.plx_model_net(model))
        sequence = (lib.plx_net_attribute(net, b"sequence") or b"").decode()
        inputs = [lib.plx_model_input(model, i) for i in range(width + 1)]
        if not sequence or inputs.pop() or not all(inputs):
            raise ValueError(
                f"an array of the shape {x.shape} needs a model of {width} inputs, "
                "that was made from such an array or with sequence="
            )
        names = [column.contents.name.decode() for column in inputs]
    table = dict(zip(names, x.reshape(-1, width).T, strict=True))
    table[sequence] = np.repeat(np.arange(count), steps)
    if y is None:
        return table, None
    y = np.asarray(y)
    if y.shape == (count,):
        return table, np.repeat(y, steps)
    if y.shape[:2] != (count, steps):
        raise ValueError(f"y has the shape {y.shape}, expected ({count},) or ({count}, {steps})")
    return table, y.reshape(count * steps, *y.shape[2:])


def unpack_windows(x: Any, y: Any, options: dict[str, Any]) -> tuple[Any, Any]:
    """For a new model. It adds to the `options` what such a table needs."""
    if not are_windows(x, options.get("kind")):
        return x, y
    per = "sequence" if np.ndim(y) == 1 else "row"
    options["settings"] = {"horizon": 0, "per": per, **(options.get("settings") or {})}
    options["sequence"], options["keep"] = COLUMN, range(x.shape[2])
    return rows_of_windows(x, y)
