"""Radial basis functions, self-organising maps and adaptive resonance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin

from .._arguments import Doubles
from ._base import Classifier, Estimator, Regressor, given


class _RBF(Estimator):
    def __init__(
        self,
        n_centres: int | None = None,
        *,
        basis: str = "gaussian",
        width: float | None = None,
        ridge: float = 0.03,
        max_iter: int = 5,
        scaling: str = "standard",
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_centres = n_centres
        self.basis = basis
        self.width = width
        self.ridge = ridge
        self.max_iter = max_iter
        self.scaling = scaling
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _options(self, n_rows: int) -> dict[str, Any]:
        return {
            "kind": "rbf",
            "settings": given(
                centres=self.n_centres, basis=self.basis, width=self.width, ridge=self.ridge
            ),
            "epochs": self.max_iter,
            "scaling": self.scaling,
            "threads": self.n_jobs or 1,
        }


class RBFClassifier(Classifier, _RBF):
    """Radial basis functions. A parameter that is None is picked to suit the data."""


class RBFRegressor(Regressor, _RBF):
    """Radial basis functions. A parameter that is None is picked to suit the data."""


class SOM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """A self-organising map. `predict` gives a row's unit, and `transform` its column and row."""

    def __init__(
        self,
        width: int | None = None,
        height: int | None = None,
        *,
        grid: str = "rectangular",
        wrap: bool = False,
        method: str = "online",
        learning_rate: float = 0.5,
        radius: float | None = None,
        max_iter: int | None = None,
        scaling: str = "standard",
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.width = width
        self.height = height
        self.grid = grid
        self.wrap = wrap
        self.method = method
        self.learning_rate = learning_rate
        self.radius = radius
        self.max_iter = max_iter
        self.scaling = scaling
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _options(self, n_rows: int) -> dict[str, Any]:
        grid = given(width=self.width, height=self.height, grid=self.grid, wrap=self.wrap)
        return {
            "kind": "som",
            "settings": grid
            | given(method=self.method, rate=self.learning_rate, radius=self.radius),
            "epochs": self.max_iter,
            "scaling": self.scaling,
            "threads": self.n_jobs or 1,
        }

    def fit(self, X: Any, y: Any = None) -> "SOM":
        rows = self._rows(X, reset=True)
        self._train(self._table(rows))
        planes = self.model_.map().components.values()
        self.cluster_centers_ = np.stack([plane.ravel() for plane in planes], axis=1)
        self.labels_ = self.model_.predict(rows)
        self._n_features_out = 2
        return self

    def predict(self, X: Any) -> NDArray[np.int64]:
        return self._answers(X)[:, 0].astype(np.int64)

    def transform(self, X: Any) -> Doubles:
        return self._answers(X)[:, 1:3].copy()

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the quantisation error."""
        return -float(self._answers(X)[:, 3].mean())


class ART(ClusterMixin, Estimator):
    """Clusters by adaptive resonance: "fuzzy-art", "art1" or "art2". More `vigilance` gives more of
    them, and None draws it from the data. The last two give -1 for a row that matches none."""

    def __init__(
        self, vigilance: float | None = 0.6, *, kind: str = "fuzzy-art", max_iter: int = 20
    ) -> None:
        self.vigilance = vigilance
        self.kind = kind
        self.max_iter = max_iter

    def _options(self, n_rows: int) -> dict[str, Any]:
        if self.kind not in ("fuzzy-art", "art1", "art2"):
            raise ValueError(f"kind is {self.kind!r}, but must be fuzzy-art, art1 or art2")
        return {
            "kind": self.kind,
            "settings": given(vigilance=self.vigilance),
            "epochs": self.max_iter,
        }

    def fit(self, X: Any, y: Any = None) -> "ART":
        rows = self._rows(X, reset=True)
        self._train(self._table(rows))
        self.labels_ = self.model_.predict(rows)
        return self

    def predict(self, X: Any) -> NDArray[np.int64]:
        return self._answers(X)[:, 0].astype(np.int64)


class ARTMAPClassifier(Classifier):
    """Fuzzy ARTMAP: boxes that each have a class."""

    def __init__(self, vigilance: float = 0.75, *, max_iter: int = 20) -> None:
        self.vigilance = vigilance
        self.max_iter = max_iter

    def _options(self, n_rows: int) -> dict[str, Any]:
        settings = {"vigilance": self.vigilance}
        return {"kind": "fuzzy-artmap", "settings": settings, "epochs": self.max_iter}
