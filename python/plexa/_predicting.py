"""Asking a model about rows."""

from typing import Any

from ._answers import Predictor
from ._arguments import Doubles, real
from ._calls import BUSY
from ._description import Described
from .data import Data, as_data


class Predicting(Described):
    """The part of `Model` that predicts and scores."""

    def predict(self, x: Any, *, device: str = "auto", threads: int | None = 1) -> Any:
        """A label, or the targets' values, for each row. One flat row gets one prediction.

        Without a target it is a map's unit, ART's category, an rbm's features or a recalled row.
        """
        return self._ask(Predictor.predict, x, device, threads)

    def predict_proba(self, x: Any, *, device: str = "auto", threads: int | None = 1) -> Doubles:
        """The probability of each of `classes`."""
        return self._ask(Predictor.predict_proba, x, device, threads)

    def predict_interval(
        self, x: Any, level: float = 0.9, *, device: str = "auto", threads: int | None = 1
    ) -> tuple[Doubles, Doubles]:
        """A tabular regression's lower and upper bounds, each shaped as `predict`'s result. They
        hold the target in the share `level` of new rows."""
        if not 0 < real("level", level) < 1:
            raise ValueError(f"level is {level!r}, but must lie between 0 and 1, such as 0.9")

        def bound(predictor: Predictor, rows: Any) -> tuple[Doubles, Doubles]:
            chosen = Predictor(predictor.model, device, threads, interval=float(level))
            return chosen.predict_interval(rows)

        return self._ask(bound, x, device, threads)

    def answer(self, x: Any, *, device: str = "auto", threads: int | None = 1) -> Doubles:
        """All the columns of `answers`, as numbers."""
        return self._ask(Predictor.answer, x, device, threads)

    def evaluate(
        self,
        x: Any,
        y: Any = None,
        *,
        weighted: bool = False,
        device: str = "auto",
        threads: int | None = None,
    ) -> dict[str, Any]:
        """The scores of `plexa eval` by name. Those of one label or target are under "each".

        With `weighted`, each row counts by the model's weight column.
        """

        def score(predictor: Predictor, data: Data) -> dict[str, Any]:
            chosen = Predictor(predictor.model, device, threads, True) if weighted else predictor
            return chosen.evaluate(data)

        return self._ask(score, as_data(x, y, model=self._handle), device, threads)

    def _ask(self, question: Any, x: Any, device: str, threads: int | None) -> Any:
        """As `exclusive`, but spelled out for speed. A fit's callback asks a copy."""
        guard = self._guard
        with guard.lock:
            if guard.busy:
                if guard.paused:
                    return self.copy()._ask(question, x, device, threads)
                raise RuntimeError(BUSY)
            try:
                guard.busy = True
                predictor = guard.predictors.get((device, threads))
                if predictor is None:
                    predictor = Predictor(self._handle, device, threads)
                    guard.predictors[device, threads] = predictor
                return question(predictor, x)
            finally:
                guard.busy = False
