"""Asks the library which kind of model `train` is to make."""

from collections.abc import Mapping
from ctypes import byref, c_char_p, pointer
from typing import Any

from . import _recipes as recipes
from . import _structs as c
from ._api import lib
from ._arguments import choice, maybe_text
from ._calls import Messages, call
from ._catalog import Settings, setting_array
from .data import Data, list_columns

SHORTCUTS = ("learning_rate", "lr", "weight_decay", "dropout", "schedule", "warmup", "clip")


def default_kind(data: Data, settings: Settings | None, options: Mapping[str, Any]) -> str:
    """`options` has the keywords of `Model` and of `Model.fit`."""
    get, kind = options.get, c_char_p()
    names = [*(settings or {}), *(name for name in SHORTCUTS if get(name) is not None)]
    fit = c.FitOptions(
        rule=maybe_text("rule", recipes.either(optimizer=get("optimizer"), rule=get("rule"))),
        batch=recipes.batch_of(recipes.either(batch_size=get("batch_size"), batch=get("batch"))),
        seconds=recipes.seconds_of(get("time")),
    )
    recipes.set_settings(fit, setting_array((name, 0) for name in names))
    lists = [
        name for name in ("target", "ignore", "keep", "weight", "group") if get(name) is not None
    ]
    with Messages() as listener:
        model = c.ModelOptions(
            task=choice("task", get("task"), recipes.TASKS),
            scaling=choice("scaling", get("scaling"), recipes.SCALINGS),
            activation=maybe_text("activation", get("activation")),
            layer_norm=bool(get("layer_norm")),
            loss=recipes.loss_of(get("loss")),
            listener=listener,
            **{name: list_columns(name, get(name), data.names) for name in lists},
        )
        recipes.set_hidden(model, get("hidden"))
        if get("projection") is not None:
            model.projection = pointer(recipes.projection_options(options["projection"]))
        call(lib.plx_default_kind, byref(kind), data._handle, byref(model), byref(fit))
    return (kind.value or b"").decode()
