"""Inference: predictions, forecasts, scores and explanations."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, cast

from ._answers import Curves, Predictor
from ._arguments import Doubles, positive, real
from ._calls import BUSY
from ._copying import table_like, with_copies
from ._description import Described
from .data import Columns, Data, as_data
from .forecast import forecast_columns
from .plots import Picture, draw

if TYPE_CHECKING:
    from .model import Model


def _level(name: str, level: float) -> float:
    if not 0 < real(name, level) < 1:
        raise ValueError(f"{name} is {level!r}, but must lie between 0 and 1, such as 0.9")
    return float(level)


class Predicting(Described):
    """The part of `Model` that predicts and scores."""

    def predict(
        self, x: Any, *, copy: Columns = None, device: str = "auto", threads: int | None = 1
    ) -> Any:
        """A label, or the targets' values, for each row. One flat row gets one prediction.

        Without a target it is a map's unit, ART's category, an rbm's features or a recalled row.
        With `copy`, it is the table that `plexa predict` writes, with those columns of `x` added.
        """
        if copy is not None:
            return with_copies(self, x, copy, device, threads)
        return self._ask(Predictor.predict, x, device, threads)

    def predict_proba(self, x: Any, *, device: str = "auto", threads: int | None = 1) -> Doubles:
        """The probability of each of `classes`."""
        return self._ask(Predictor.predict_proba, x, device, threads)

    def predict_interval(
        self, x: Any, level: float = 0.9, *, device: str = "auto", threads: int | None = 1
    ) -> tuple[Doubles, Doubles]:
        """A tabular regression's lower and upper bounds, each shaped as `predict`'s result. They
        hold the target in the share `level` of new rows."""
        return self._ask(Predictor.predict_interval, x, device, threads, _level("level", level))

    def forecast(
        self,
        x: Any,
        steps: int | None = None,
        *,
        interval: float | None = None,
        since: Any = None,
        device: str = "auto",
        threads: int | None = 1,
    ) -> Any:
        """The table of `plexa predict --steps`: the next rows of each series in `x`, by default as
        many as the horizon. It is a frame of the library that `x` is from, or a dict of columns.

        `interval` adds bounds that hold this share of the values. With `since`, a date, the
        forecasts start there and not at the end.
        """
        count, share = (
            positive("steps", steps),
            0 if interval is None else _level("interval", interval),
        )

        def look_ahead(predictor: Predictor, data: Data) -> dict[str, Any]:
            chosen = Predictor(predictor.model, device, threads, False, share, since)
            return forecast_columns(chosen, data, count)

        return table_like(x, self._ask(look_ahead, as_data(x, model=self._handle), device, threads))

    def answer(self, x: Any, *, device: str = "auto", threads: int | None = 1) -> Doubles:
        """The raw output: all the columns of `answers`, as numbers."""
        return self._ask(Predictor.answer, x, device, threads)

    def evaluate(
        self,
        x: Any,
        y: Any = None,
        *,
        weighted: bool = False,
        since: Any = None,
        interval: float | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> dict[str, Any]:
        """The scores of `plexa eval` by name. Those of one label or target are under "each".

        With `weighted`, each row counts by the model's weight column. A model that forecasts is
        backtested, from the date `since` on if it is given. `interval` adds the coverage.
        """
        share = 0 if interval is None else _level("interval", interval)

        def score(predictor: Predictor, data: Data) -> dict[str, Any]:
            if weighted or share or since is not None:
                predictor = Predictor(
                    predictor.model, device, threads, bool(weighted), share, since
                )
            return predictor.evaluate(data)

        return self._ask(score, as_data(x, y, model=self._handle), device, threads)

    def curves(
        self, x: Any, y: Any = None, *, device: str = "auto", threads: int | None = None
    ) -> dict[Any, Curves]:
        """The ROC, precision-recall and calibration curves of each label."""
        return self._ask(Predictor.curves, as_data(x, y, model=self._handle), device, threads)

    def explain(
        self,
        x: Any,
        y: Any = None,
        *,
        contributions: bool = False,
        gradients: bool = False,
        **options: Any,
    ) -> Any:
        """As `plexa explain`: each column's importance, the greatest first, or else an
        `Explanation` of each row. The options are those of `Explainer`."""
        from .explain import Explainer

        if contributions and gradients:
            raise ValueError("give contributions or gradients, but not both")
        explainer = Explainer(cast("Model", self), x, y, **options)
        if contributions or gradients:
            return explainer.contributions() if contributions else explainer.gradients()
        return explainer.importances()

    def plot(
        self,
        x: Any = None,
        y: Any = None,
        *,
        show: str | Sequence[str] | None = None,
        axes: str | Sequence[str] | None = None,
        series: Any = None,
        since: Any = None,
        format: Literal["png", "svg"] = "png",
    ) -> Picture:
        """As `plexa plot`: draws what suits the model, and with `x` how it does on those rows."""
        return draw(self, x, y, format, show=show, axes=axes, series=series, since=since)

    def _ask(
        self, question: Any, x: Any, device: str, threads: int | None, level: float = 0
    ) -> Any:
        """As `exclusive`, but spelled out for speed. A fit's callback asks a copy."""
        guard = self._guard
        with guard.lock:
            if guard.busy:
                if guard.paused:
                    return self.copy()._ask(question, x, device, threads, level)
                raise RuntimeError(BUSY)
            try:
                guard.busy = True
                key = device, threads, level > 0
                predictor = guard.predictors.get(key)
                if predictor is None or predictor.level != level:
                    predictor = Predictor(self._handle, device, threads, interval=level)
                    guard.predictors[key] = predictor
                return question(predictor, x)
            finally:
                guard.busy = False
