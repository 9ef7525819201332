"""The options of a model and of a fit, as the C API takes them."""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

from . import _structs as c
from ._arguments import choice, floats, positive, real, whole
from ._calls import Handle
from ._catalog import Settings, row_of, setting_array
from .data import as_data

TASKS = (None, "classification", "regression", "unsupervised")
SCALINGS = (None, "none", "standard", "range", "pooled", "pooled-range", "ranked")
NORMALISATIONS = (None, "length", "deviation", "sample-deviation")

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
    options.kept = [floats("matrix", given.matrix, None, None)]
    options.n_components, options.n_values = options.kept[0].shape
    options.matrix = options.kept[0].ctypes.data
    if given.mean is not None:
        options.kept.append(floats("mean", given.mean, options.n_values))
        options.mean = options.kept[1].ctypes.data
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


def either(**synonyms: Any) -> Any:
    """The value of two options that mean the same."""
    given = [value for value in synonyms.values() if value is not None]
    if len(given) > 1:
        raise ValueError(f"give {' or '.join(synonyms)}, but not both")
    return given[0] if given else None


def with_shortcuts(settings: Settings | None, **shortcuts: float | str | None) -> Settings:
    """Adds the keywords that are short for a setting."""
    if not isinstance(settings, Mapping | None):
        raise ValueError(f"settings is {settings!r}, but must be a dict")
    given = {k.replace("_", "-"): value for k, value in shortcuts.items() if value is not None}
    if twice := given.keys() & (settings or {}).keys():
        raise ValueError(f"{min(twice)} is given both as a keyword and in settings")
    if "schedule" in given:
        given["schedule"] = row_of("schedules", "schedule", given["schedule"])
    return {**(settings or {}), **given}


def seconds_of(time: float | None) -> float:
    if time is not None and not real("time", time) > 0:
        raise ValueError(f"time is {time!r}, but must be a number of seconds above 0")
    return time or 0


def batch_of(batch: Batch) -> int:
    return ctypes.c_size_t(-1).value if batch == "all" else positive("batch", batch)


def set_validation(options: Any, validation: Any, model: Handle) -> None:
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
