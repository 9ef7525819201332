"""Cross-validation and sweeps: `plexa train --folds` and `--sweep`."""

import itertools
import math
from collections.abc import Iterable, Mapping
from ctypes import byref, pointer
from typing import Any

from . import _options
from . import _recipes as recipes
from . import _structs as c
from ._api import lib
from ._arguments import Path, maybe_text, path_of, seed_of, threads_of, whole
from ._calls import Guard, Messages
from ._description import Trial
from ._display import ProgressBar
from .data import Data
from .progress import run_watched

MAX_TRIALS = 1000
Sweep = Mapping[str, Iterable[Any]]


def combinations(sweep: Sweep | None) -> list[dict[str, Any]]:
    """The last name varies fastest."""
    if not isinstance(sweep, Mapping | None):
        raise ValueError(f"sweep is {sweep!r}, but must be a dict such as {{'lr': [0.01, 0.1]}}")
    lists = {}
    for name, values in (sweep or {}).items():
        lists[name] = (
            [] if isinstance(values, str) or not isinstance(values, Iterable) else [*values]
        )
        if not lists[name]:
            raise ValueError(f"sweep[{name!r}] is {values!r}, but must be a list of values")
    if math.prod(map(len, lists.values())) > MAX_TRIALS:
        raise ValueError(f"a sweep has at most {MAX_TRIALS} combinations")
    return [dict(zip(lists, values, strict=True)) for values in itertools.product(*lists.values())]


def varied(options: recipes.Keywords, values: recipes.Keywords) -> dict[str, Any]:
    """A swept name is a keyword of `train`, or else a setting."""
    keywords = {*_options.MODEL_OPTIONS, *_options.FIT_OPTIONS, "ensemble"}
    settings = {name: value for name, value in values.items() if name not in keywords}
    own = {name: value for name, value in values.items() if name in keywords}
    merged = {**options, **own}
    return merged | {"settings": {**(merged.get("settings") or {}), **settings}}


def rank(
    data: Data,
    options: recipes.Keywords,
    sweep: Sweep | None,
    folds: int,
    metric: str | None,
    checkpoint: Path | None = None,
) -> list[Trial]:
    """`time` in the options is for each training."""
    for name in "start", "callback":
        if options.get(name) is not None:
            raise ValueError(f"folds and sweeps make their own models, and take no {name}")
    choices, trials = combinations(sweep), []
    for values in choices:
        making, fitting = _options.split(data, varied(options, values))
        model = recipes.model_options(making, data, c.Listener())
        fit = recipes.fit_options(fitting, making["kind"], c.Listener())
        trials.append(c.Trial(pointer(model), pointer(fit)))
    run = c.TrialOptions(
        folds=whole("folds", folds, 2),
        seed=seed_of(options.get("seed", 0)),
        threads=threads_of(options.get("threads")),
        checkpoint=None if checkpoint is None else path_of(checkpoint),
        metric=maybe_text("metric", metric),
    )
    listed, scores = (c.Trial * len(trials))(*trials), (c.TrialScore * len(trials))()
    arguments = data._handle, listed, len(trials), byref(run), scores
    bar = ProgressBar.create(options.get("progress_bar"), "training")
    run_watched(Guard(), Messages(), None, run, lib.plx_cross_validate, *arguments, bar=bar)
    found = (
        Trial(score.place, score.metric.decode(), score.mean, score.deviation, values)
        for score, values in zip(scores, choices, strict=True)
    )
    return sorted(found, key=lambda trial: trial.rank)


def cross_validate(
    x: Any,
    y: Any = None,
    *,
    folds: int = 5,
    sweep: Sweep | None = None,
    metric: str | None = None,
    checkpoint: Path | None = None,
    sample_weight: Any = None,
    **options: Any,
) -> list[Trial]:
    """Scores `train` with these options on `folds` folds, once for each combination of the values
    in `sweep`. The best comes first.

    `metric` is a score of `Model.evaluate`. The file `checkpoint` keeps each finished training's
    score, so that an interrupted call resumes. `time` is for all trainings together.
    """
    options["metric"] = metric
    data = _options.read("cross_validate", x, y, sample_weight, options)
    if limit := recipes.seconds_of(options.get("time")):
        options["time"] = limit / (len(combinations(sweep)) * whole("folds", folds, 2))
    return rank(data, options, sweep, folds, metric, checkpoint)
