"""Sorting the keywords of `train` into those of reading, of `Model` and of `Model.fit`."""

import inspect
from collections.abc import Mapping
from ctypes import byref, c_char_p
from typing import Any

from . import _recipes as recipes
from . import _structs as c
from ._api import lib
from ._arguments import maybe_text, texts, whole
from ._calls import Messages, call
from ._catalog import parameters_of, setting_array
from ._windows import unpack_windows
from .data import Data, as_data
from .model import Model

_TABLE = {"self", "x", "y", "sample_weight"}
MODEL_OPTIONS = set(inspect.signature(Model).parameters) - _TABLE
FIT_OPTIONS = set(inspect.signature(Model.fit).parameters) - _TABLE
READING = set(inspect.signature(Data.open).parameters) - {"path", "labels", "model"}


def read(caller: str, x: Any, y: Any, sample_weight: Any, options: dict[str, Any]) -> Data:
    """Checks the names of the options, and takes out those for reading."""
    known = sorted({*MODEL_OPTIONS, *FIT_OPTIONS, *READING, "ensemble"})
    for name in sorted(set(options) - set(known)):
        near = lib.plx_nearest_name(name.encode(), texts("option", known), len(known))
        hint = f"; did you mean {near.decode()}?" if near else ""
        raise TypeError(f"{caller}() got an unexpected keyword argument {name!r}{hint}")
    if not isinstance(options.get("settings"), Mapping | None):
        raise ValueError(f"settings is {options['settings']!r}, but must be a dict")
    reading = {name: options.pop(name) for name in READING & set(options)}
    return as_data(*unpack_windows(x, y, options), sample_weight, **reading)


def _default_kind(data: Data, given: recipes.Keywords) -> str:
    rule, batch, settings = recipes.learning(given)
    fit = c.FitOptions(
        rule=maybe_text("rule", rule),
        batch=recipes.batch_of(batch),
        seconds=recipes.seconds_of(given.get("time")),
    )
    recipes.set_settings(fit, setting_array((name, 0) for name in settings))
    with Messages() as listener:
        model, kind = recipes.model_options({**given, "settings": None}, data, listener), c_char_p()
        call(lib.plx_default_kind, byref(kind), data._handle, byref(model), byref(fit))
    return (kind.value or b"").decode()


def split(data: Data, given: recipes.Keywords) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords for `Model`, with the kind settled, and those for `Model.fit`."""
    kind, of_rule = given.get("kind"), dict(given.get("settings") or {})
    if given.get("ensemble") is not None:
        if kind not in (None, "mlp", "ensemble"):
            raise ValueError(f"the members of an ensemble are of the kind mlp, not {kind!r}")
        kind, of_rule["members"] = "ensemble", whole("ensemble", given["ensemble"], 1)
    if kind is None and given.get("start") is None:
        kind = _default_kind(data, given)
    own = parameters_of("models", kind)
    of_kind = {name: of_rule.pop(name) for name in list(of_rule) if name in own}
    making = {name: given[name] for name in MODEL_OPTIONS & set(given)}
    fitting = {name: given[name] for name in FIT_OPTIONS & set(given)}
    return making | {"kind": kind, "settings": of_kind}, fitting | {"settings": of_rule}
