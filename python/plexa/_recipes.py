"""The options of a model and of a fit, as the C API takes them."""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

from . import _structs as c
from ._arguments import (
    at,
    choice,
    floats,
    maybe_text,
    positive,
    real,
    seed_of,
    text,
    threads_of,
    whole,
)
from ._calls import Handle
from ._catalog import pack, parameters_of, row_of, setting_array, trainer_parameters
from .data import WEIGHT_COLUMN, Data, as_data, list_columns

TASKS = (None, "classification", "regression", "unsupervised", "mixed")
SCALINGS = (None, "none", "standard", "range", "pooled", "pooled-range", "ranked")
NORMALISATIONS = (None, "length", "deviation", "sample-deviation")
COLUMN_LISTS = ("target", "ignore", "keep", "sequence", "group", "weight", "date", "future")
SHORTCUTS = ("weight_decay", "dropout", "schedule", "warmup", "clip")  # keywords for settings

Keywords = Mapping[str, Any]
Batch = int | Literal["all"] | None


@dataclass(frozen=True)
class Projection:
    """A stage before the net: y = matrix (normalised(x) - mean).

    `pca` is the number of principal components, or the share of the variance that they must exceed.
    Or else give your own `matrix` and `mean`. `patch` is (height, width), where a row is an image.
    """

    pca: int | float | None = None
    whiten: bool = False
    normalisation: Literal["length", "deviation", "sample-deviation"] | None = None
    patch: tuple[int, int] | None = None
    matrix: Any = None
    mean: Any = None


def projection_options(given: Projection) -> Any:
    if not isinstance(given, Projection):
        raise ValueError(f"projection is {given!r}, but must be a plexa.Projection")
    options = c.ProjectionOptions(
        whiten=bool(given.whiten),
        normalisation=choice("normalisation", given.normalisation, NORMALISATIONS),
    )
    options.patch_height, options.patch_width = patch_of(given.patch)
    if isinstance(given.pca, Integral | None):
        options.n_components = positive("pca", given.pca)
    else:
        options.variance = real("pca", given.pca)
    if given.matrix is None and given.mean is None:
        return options
    if given.pca is not None:
        raise ValueError("give pca, or a matrix and a mean, but not both")
    matrix = floats("matrix", given.matrix, None, None)
    options.matrix, (options.n_components, options.n_values) = at(matrix), matrix.shape
    if given.mean is not None:
        options.mean = at(floats("mean", given.mean, options.n_values))
    return options


def patch_of(patch: Any) -> tuple[int, int]:
    sides = patch if isinstance(patch, Sequence) and len(patch) == 2 else (patch, patch)
    return positive("a patch's height", sides[0]), positive("a patch's width", sides[1])


def set_hidden(options: Any, hidden: Any) -> None:
    if hidden is not None:
        sizes = list(hidden) if hasattr(hidden, "__len__") else [hidden] if hidden else []
        sizes = [whole("a hidden layer's size", size, 1, 2**32 - 1) for size in sizes]
        options.hidden, options.n_hidden = (ctypes.c_size_t * (len(sizes) + 1))(*sizes), len(sizes)


def set_settings(options: Any, settings: Any) -> None:
    if len(settings):
        options.settings, options.n_settings = settings, len(settings)


def loss_of(loss: str | None) -> int:
    return 0 if loss is None else row_of("losses", "loss", loss) + 1


def _either(given: Keywords, *synonyms: str) -> Any:
    values = [given[name] for name in synonyms if given.get(name) is not None]
    if len(values) > 1:
        raise ValueError(f"give {' or '.join(synonyms)}, but not both")
    return values[0] if values else None


def learning(given: Keywords) -> tuple[Any, Batch, dict[str, Any]]:
    """The optimizer, the batch and the settings, under whichever keywords they were given."""
    settings = given.get("settings")
    if not isinstance(settings, Mapping | None):
        raise ValueError(f"settings is {settings!r}, but must be a dict")
    short = {name.replace("_", "-"): given.get(name) for name in SHORTCUTS}
    short["rate"] = _either(given, "learning_rate", "lr")
    short = {name: value for name, value in short.items() if value is not None}
    if twice := short.keys() & (settings or {}).keys():
        raise ValueError(f"{min(twice)} is given both as a keyword and in settings")
    if "schedule" in short:
        short["schedule"] = row_of("schedules", "schedule", short["schedule"])
    rule, batch = _either(given, "optimizer", "rule"), _either(given, "batch_size", "batch")
    return rule, batch, {**(settings or {}), **short}


def model_options(given: Keywords, data: Data | None, listener: Any) -> Any:
    """From the keywords of `Model`."""
    get = given.get
    lists = {name: given[name] for name in COLUMN_LISTS if get(name) is not None}
    if data is not None and data._has_weights:
        if "weight" in lists:
            raise ValueError("give a column as weight, or sample_weight, but not both")
        lists["weight"] = WEIGHT_COLUMN
    names = data.names if data is not None and lists else []
    options = c.ModelOptions(
        kind=maybe_text("kind", get("kind")),
        task=choice("task", get("task"), TASKS[:-1]),
        scaling=choice("scaling", get("scaling"), SCALINGS),
        activation=maybe_text("activation", get("activation")),
        layer_norm=bool(get("layer_norm")),
        loss=loss_of(get("loss")),
        seed=seed_of(get("seed", 0)),
        listener=listener,
        **{name: list_columns(name, columns, names) for name, columns in lists.items()},
    )
    set_hidden(options, get("hidden"))
    kind = get("kind") or ("forecast" if lists.keys() & {"date", "future"} else "mlp")
    set_settings(options, pack(get("settings"), parameters_of("models", kind)))
    if get("projection") is not None:
        options.projection = ctypes.pointer(projection_options(given["projection"]))
    return options


def fit_options(
    given: Keywords, kind: str, listener: Any, model: Handle | None = None, last: str | None = None
) -> Any:
    """From the keywords of `Model.fit`. `last` is the optimizer of the model's last fit."""
    get, (rule, batch, settings) = given.get, learning(given)
    options = c.FitOptions(
        rule=maybe_text("rule", rule),
        batch=batch_of(batch),
        loss=loss_of(get("loss")),
        epochs=positive("epochs", get("epochs")),
        seconds=seconds_of(get("time")),
        metric=maybe_text("metric", get("metric")),
        precision=maybe_text("precision", get("precision")),
        patience=positive("patience", get("patience")),
        seed=seed_of(get("seed", 0)),
        device=text("device", get("device", "auto")),
        threads=threads_of(get("threads")),
        listener=listener,
    )
    known = parameters_of("models", kind) | trainer_parameters(rule or last or kind)
    set_settings(options, pack(settings, known))
    set_validation(options, get("validation"), model)
    set_class_weights(options, get("class_weight"))
    return options


def seconds_of(time: float | None) -> float:
    if time is not None and not real("time", time) > 0:
        raise ValueError(f"time is {time!r}, but must be a number of seconds above 0")
    return time or 0


def batch_of(batch: Batch) -> int:
    return ctypes.c_size_t(-1).value if batch == "all" else positive("batch", batch)


def set_validation(options: Any, validation: Any, model: Handle | None) -> None:
    if isinstance(validation, Real):
        options.validation_share = real("validation", validation) or -1.0
        if not 0 <= float(validation) < 1:
            raise ValueError(f"validation is {validation!r}, but a share lies from 0 to below 1")
    elif validation is not None:
        is_pair = isinstance(validation, tuple) and len(validation) == 2
        x, y = validation if is_pair else (validation, None)
        options.kept = as_data(x, y, model=model)
        options.validation = options.kept._handle.pointer


def set_class_weights(options: Any, weights: Any) -> None:
    if isinstance(weights, Mapping):
        options.class_weights = setting_array((_label(k), v) for k, v in weights.items())
        options.n_class_weights = len(weights)
    else:
        options.balanced = bool(choice("class_weight", weights, (None, "balanced")))


def _label(label: object) -> str:
    is_whole = isinstance(label, Real) and float(label).is_integer()
    return f"{label:.0f}" if is_whole else str(label)
