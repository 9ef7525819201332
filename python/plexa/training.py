"""Making and fitting a model in one call, as `plexa train` does."""

from time import monotonic
from typing import Any

from . import _options, trials
from . import _recipes as recipes
from ._arguments import whole
from ._catalog import Settings
from .model import Model


def train(
    x: Any,
    y: Any = None,
    *,
    kind: str | None = None,
    settings: Settings | None = None,
    sample_weight: Any = None,
    ensemble: int | None = None,
    folds: int | None = None,
    sweep: trials.Sweep | None = None,
    metric: str | None = None,
    threshold: float | None = None,
    **options: Any,
) -> Model:
    """Makes a model and fits it, as `plexa train` does. It takes the options of `Model`, of
    `Model.fit` and of `Data.open`. `settings` may name parameters of the kind or optimizer.

    A table gets a tabular model, unless the options name one net's shape or optimizer. `ensemble`
    trains that many mlps. With `folds` or `sweep`, `cross_validate` runs first: the best values by
    `metric` are then trained on all rows, and the model's `trials` has the ranking.
    """
    started, ranking = monotonic(), []
    options |= {"kind": kind, "settings": settings, "ensemble": ensemble, "metric": metric}
    data = _options.read("train", x, y, sample_weight, options)
    limit = recipes.seconds_of(options.get("time"))

    def seconds_left(n_trainings: int = 1) -> float | None:
        return max(limit - (monotonic() - started), 1e-6) / n_trainings if limit else None

    if folds is not None or sweep is not None:
        folds = 5 if folds is None else whole("folds", folds, 2)
        options["time"] = seconds_left(len(trials.combinations(sweep)) * folds + 1)
        ranking = trials.rank(data, options, sweep, folds, metric)
        options = trials.varied(options, ranking[0].values)
    making, fitting = _options.split(data, options)
    model = Model(data, **making)
    model._trials = ranking
    if threshold is not None:
        model.set_threshold(threshold)
    fitting["time"] = seconds_left()
    return model.fit(data, **fitting)
