"""The restricted Boltzmann machine, with scikit-learn's parameters and defaults."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from .._arguments import Doubles, Floats, whole
from .._calls import warn_user
from ..progress import Progress
from ._base import Estimator


def _report(progress: Progress) -> None:
    print(f"Iteration {progress.epoch}, reconstruction error = {progress.loss:.6f}")


class BernoulliRBM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Like scikit-learn's: binary units, and persistent contrastive divergence."""

    _n_features_out: int

    def __init__(
        self,
        n_components: int = 256,
        *,
        learning_rate: float = 0.1,
        batch_size: int = 10,
        n_iter: int = 10,
        verbose: int = 0,
        random_state: Any = None,
        momentum: float = 0.0,
        decay: float = 0.0,
        device: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self.n_components = n_components
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.n_iter = n_iter
        self.verbose = verbose
        self.random_state = random_state
        self.momentum = momentum
        self.decay = decay
        self.device = device
        self.n_jobs = n_jobs

    def _options(self, n_rows: int) -> dict[str, Any]:
        return {
            "kind": "rbm",
            "hidden": whole("n_components", self.n_components, 1),
            "settings": {
                "rate": self.learning_rate,
                "momentum": self.momentum,
                "decay": self.decay,
            },
            "epochs": whole("n_iter", self.n_iter, 1),
            "batch": self.batch_size,
            "device": self.device,
            "threads": self.n_jobs or 1,
            "callback": _report if self.verbose else None,
        }

    def _rows(self, X: Any, reset: bool = False) -> NDArray[Any]:
        rows = super()._rows(X, reset)
        if rows.min() >= 0 and rows.max() <= 1:
            return rows
        warn_user("binary units take values from 0 to 1; the others were clipped")
        return rows.clip(0, 1)

    def fit(self, X: Any, y: Any = None) -> "BernoulliRBM":
        self._train(self._table(self._rows(X, reset=True)))
        self._n_features_out = self.n_components
        return self

    def partial_fit(self, X: Any, y: Any = None) -> "BernoulliRBM":
        """One epoch over these rows."""
        if hasattr(self, "model_"):
            rows = self._rows(X)
            options: dict[str, Any] = self._options(len(rows)) | {"epochs": 1}
            del options["kind"]
            if options.pop("hidden") != self._n_features_out:
                raise ValueError(
                    "n_components has changed, which needs fit in place of partial_fit"
                )
            self.model_.fit(rows, **options)
        else:
            self._train(self._table(self._rows(X, reset=True)), epochs=1)
        self.n_iter_, self._n_features_out = self.model_.progress.epoch, self.n_components
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        """The hidden units' probabilities."""
        rows = self._rows(X)
        return self.model_.answer(rows, device=self.device).astype(rows.dtype, copy=False)

    def score_samples(self, X: Any) -> Doubles:
        """Each row's pseudo-likelihood: exactly, where scikit-learn flips one random bit."""
        rows = self._rows(X)
        model = self.model_.copy().tune(runs=0)
        scores = (model.evaluate(row[None], threads=1) for row in rows)
        return np.array([score["pseudo_likelihood"] for score in scores])

    @property
    def components_(self) -> Floats:
        return self.model_._stored()["weights.bundle0"].T

    @property
    def intercept_hidden_(self) -> Floats:
        return self.model_._stored()["weights.biases"][self.n_features_in_ :]

    @property
    def intercept_visible_(self) -> Floats:
        return self.model_._stored()["array.visible"]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
