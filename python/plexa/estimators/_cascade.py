"""Nets that grow their own hidden units."""

from typing import Any

from ._base import Classifier, Estimator, Regressor, given


class _Cascade(Estimator):
    def __init__(
        self,
        max_units: int | None = None,
        *,
        n_candidates: int | None = None,
        activation: str | None = None,
        margin: float | None = None,
        validation_fraction: float | None = None,
        scaling: str = "standard",
        random_state: Any = None,
    ) -> None:
        self.max_units = max_units
        self.n_candidates = n_candidates
        self.activation = activation
        self.margin = margin
        self.validation_fraction = validation_fraction
        self.scaling = scaling
        self.random_state = random_state

    def _options(self, n_rows: int) -> dict[str, Any]:
        return {
            "kind": "cascade",
            "epochs": self.max_units,
            "settings": given(
                candidates=self.n_candidates, activation=self.activation, margin=self.margin
            ),
            "validation": self.validation_fraction,
            "scaling": self.scaling,
        }

    @property
    def n_hidden_(self) -> int:
        net = self.model_.net
        return net.n_units - net.n_inputs - net.n_outputs


class CascadeClassifier(Classifier, _Cascade):
    """Cascade correlation. A parameter that is None is picked to suit the data."""


class CascadeRegressor(Regressor, _Cascade):
    """Cascade correlation. A parameter that is None is picked to suit the data."""
