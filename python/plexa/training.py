"""Making and fitting a model in one call, as `plexa train` does."""

import inspect
from collections.abc import Mapping
from ctypes import byref, c_char_p
from time import monotonic
from typing import Any

from . import _recipes as recipes
from . import _structs as c
from ._api import lib
from ._arguments import maybe_text, texts
from ._calls import Messages, call
from ._catalog import Settings, parameters_of, setting_array
from .data import Data, as_data
from .model import Model

_MODEL_OPTIONS = set(inspect.signature(Model).parameters) - {"x", "y"}
_FIT_OPTIONS = set(inspect.signature(Model.fit).parameters) - {"self", "x", "y"}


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


def split_options(
    caller: str, data: Data, given: recipes.Keywords
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords for `Model`, with the kind settled, and those for `Model.fit`."""
    known = sorted(_MODEL_OPTIONS | _FIT_OPTIONS)
    for name in sorted(set(given) - set(known)):
        near = lib.plx_nearest_name(name.encode(), texts("option", known), len(known))
        hint = f"; did you mean {near.decode()}?" if near else ""
        raise TypeError(f"{caller}() got an unexpected keyword argument {name!r}{hint}")
    settings, kind = given.get("settings"), given.get("kind")
    if not isinstance(settings, Mapping | None):
        raise ValueError(f"settings is {settings!r}, but must be a dict")
    if kind is None and given.get("start") is None:
        kind = _default_kind(data, given)
    own, of_rule = parameters_of("models", kind), dict(settings or {})
    of_kind = {name: of_rule.pop(name) for name in list(of_rule) if name in own}
    making = {name: given[name] for name in _MODEL_OPTIONS & set(given)}
    fitting = {name: given[name] for name in _FIT_OPTIONS & set(given) - {"seed"}}
    return making | {"kind": kind, "settings": of_kind}, fitting | {"settings": of_rule}


def train(
    x: Any,
    y: Any = None,
    *,
    kind: str | None = None,
    settings: Settings | None = None,
    sample_weight: Any = None,
    **options: Any,
) -> Model:
    """Makes a model and fits it, as `plexa train` does. It takes the options of `Model` and of
    `Model.fit`, and `settings` may name parameters of both the kind and the rule.

    A table gets a tabular model, unless the options name one net's shape or optimizer.
    """
    started, data = monotonic(), as_data(x, y, sample_weight)
    making, fitting = split_options("train", data, options | {"kind": kind, "settings": settings})
    model = Model(data, **making)
    if limit := recipes.seconds_of(fitting.get("time")):
        fitting["time"] = max(limit - (monotonic() - started), 1e-6)
    return model.fit(data, **fitting)
