"""What a model says about itself."""

from collections.abc import Sequence
from ctypes import POINTER, c_float, cast
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _recipes as recipes
from ._answers import Column, columns_of, typed_labels
from ._api import lib
from ._arguments import copied
from ._calls import Guard, Handle
from ._catalog import parameters_of, trainer_parameters, unpack
from ._display import Summary
from .forecast import Backtest, backtest_of
from .progress import Progress, progress_of

MAX_SHOWN_COLUMNS, MAX_SHOWN_LABELS, MAX_SHOWN_TRIALS = 20, 8, 5


class HeldOut(NamedTuple):
    """A validation score, beside that of the best constant prediction."""

    metric: str
    score: float
    constant: float


class Trial(NamedTuple):
    """One way to train, by its swept `values`, and its score over the folds. Rank 1 is the best."""

    rank: int
    metric: str
    mean: float
    deviation: float
    values: dict[str, Any]


def _listed(words: Sequence[str], most: int) -> str:
    return ", ".join(words[:most]) + f" and {len(words) - most} more" * (len(words) > most)


class Described:
    """The part of `Model` that only reads."""

    _handle: Handle
    _guard: Guard
    _trials: Sequence[Trial] = ()

    def copy(self) -> Any:
        raise NotImplementedError

    @property
    def kind(self) -> str:
        with self._guard.lock:
            return self._info().kind.decode()

    @property
    def task(self) -> str | None:
        with self._guard.lock:
            return recipes.TASKS[self._info().task]

    @property
    def rule(self) -> str | None:
        """The optimizer of the last fit. None before it, and for a kind that has no optimizer."""
        with self._guard.lock:
            trainer = self._info().trainer
            return trainer.contents.rule.decode() if trainer else None

    @property
    def settings(self) -> dict[str, float | str | None]:
        """The parameters of the kind, and those of the last fit's optimizer."""
        with self._guard.lock:
            info = self._info()
            found = unpack(info, parameters_of("models", self.kind))
            if info.trainer:
                found |= unpack(info.trainer.contents, trainer_parameters(self.rule))
            return found

    @property
    def inputs(self) -> list[Column]:
        with self._guard.lock:
            return columns_of(lib.plx_model_input, self._handle)

    @property
    def targets(self) -> list[Column]:
        with self._guard.lock:
            return columns_of(lib.plx_model_target, self._handle)

    @property
    def answers(self) -> list[Column]:
        """The columns of the output: the prediction, then any probabilities or other details."""
        with self._guard.lock:
            return columns_of(lib.plx_model_answer, self._handle)

    @property
    def classes(self) -> NDArray[Any] | None:
        """A classifier's labels, in the order of its probabilities."""
        is_classifier = self.task == "classification"
        return typed_labels(self.targets[0].labels or ()) if is_classifier else None

    @property
    def progress(self) -> Progress:
        """Where the last fit ended."""
        with self._guard.lock:
            return progress_of(self._info().progress.contents)

    @property
    def held_out(self) -> HeldOut | None:
        """A tabular model's out-of-fold or validation score; None if it held no rows out."""
        with self._guard.lock:
            info = self._info()
            if not info.metric:
                return None
            return HeldOut(info.metric.decode(), info.held_out_score, info.constant_score)

    @property
    def backtest(self) -> Backtest | None:
        """The one that the last fit ended with, for a model that forecasts numbers."""
        with self._guard.lock:
            return backtest_of(self._handle)

    @property
    def curve(self) -> NDArray[np.float32]:
        """A row for each epoch: the training loss, and the validation loss or NaN."""
        with self._guard.lock:
            if self._guard.paused:
                return self.copy().curve
            info = self._info()
            points = cast(info.curve, POINTER(c_float))
            return copied(points, info.progress.contents.epoch, 2).astype(np.float32)

    @property
    def trials(self) -> list[Trial]:
        """The ranking, if `train` was given `folds` or `sweep`. A file does not keep it."""
        return list(self._trials)

    def summary(self) -> str:
        """What `plexa info` prints. A notebook shows it for the model itself."""
        end, score = self.progress, self.held_out
        rows = [("model", f"{self.kind}, for {self.task or 'its net'}")]
        if score:
            other = "seasonal naive" if self.backtest else "a constant"
            found = f"{score.metric} {score.score:.4g}, where {other} has {score.constant:.4g}"
            rows.append(("held-out score", found))
        training = f"{end.epoch} epochs, {end.outcome}" if end.epoch else "none"
        if not score and end.epoch and not np.isnan(end.loss):
            training += f", with a loss of {end.loss:.4g}"
        rows.append(("training", training))
        for trial in self._trials[:MAX_SHOWN_TRIALS]:
            values = "".join(f", {name}={value}" for name, value in trial.values.items())
            found = f"{trial.metric} {trial.mean:.4g} ± {trial.deviation:.2g}{values}"
            rows.append((f"trial {trial.rank}", found))
        rows += self._column_rows("targets", lib.plx_model_target)
        rows += self._column_rows("inputs", lib.plx_model_input)
        settings = [
            f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in self.settings.items()
            if value is not None
        ]
        return Summary.of(rows + [("settings", ", ".join(settings))] * bool(settings))

    def _column_rows(self, title: str, find: Any) -> list[tuple[str, str]]:
        with self._guard.lock:
            columns = columns_of(find, self._handle)
            rows = [(title, str(len(columns)))]
            for place, (name, labels) in enumerate(columns[:MAX_SHOWN_COLUMNS]):
                kind = "date" if find(self._handle, place).contents.is_date else "number"
                rows.append((f"  {name}", _listed(labels, MAX_SHOWN_LABELS) if labels else kind))
        return rows + [("  ...", "")] * (len(columns) > MAX_SHOWN_COLUMNS)

    def _repr_html_(self) -> str:
        summary = self.summary()
        assert isinstance(summary, Summary)
        return summary._repr_html_()

    def __repr__(self) -> str:
        counts = f"{len(self.inputs)} inputs, {self.progress.epoch} epochs"
        return f"<plexa.Model: {self.kind}, {self.task}, {counts}>"

    def _info(self) -> Any:
        return lib.plx_model_describe(self._handle).contents
