"""The restricted Boltzmann machine, with scikit-learn's parameters, defaults and attributes."""

from collections.abc import Iterator
from time import monotonic
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from scipy.special import expit
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .._arguments import Doubles, whole
from .._calls import warn_user
from ..model import Model
from ._base import Estimator
from ._perceptron import Perceptron

BLOCK_CELLS = 1 << 20


class BernoulliRBM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """A stand-in for scikit-learn's: binary units, and persistent contrastive divergence."""

    _n_features_out: int
    _dtype: Any = np.float32  # that of the fitted rows; a pickle of 0.1.0 has none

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

    def fit(self, X: Any, y: Any = None) -> "BernoulliRBM":
        self._start(rows := self._rows(X, reset=True))
        epochs = whole("n_iter", self.n_iter, 1)
        if not self.verbose and not issparse(rows):
            return self._learn(rows, epochs)
        for epoch in range(1, epochs + 1):
            started = monotonic()
            self._learn(rows, 1)
            if self.verbose:
                seconds, score = monotonic() - started, self._scores(rows[:256]).mean()
                print(
                    f"[{type(self).__name__}] Iteration {epoch}, pseudo-likelihood = {score:.2f}, "
                    f"time = {seconds:.2f}s"
                )
        return self

    def partial_fit(self, X: Any, y: Any = None) -> "BernoulliRBM":
        """One epoch over these rows."""
        rows = self._rows(X, reset=not hasattr(self, "model_"))
        if not hasattr(self, "model_"):
            self._start(rows)
        if self.n_components != self._n_features_out:
            raise ValueError("n_components has changed, which needs fit in place of partial_fit")
        return self._learn(rows, 1)

    def transform(self, X: Any) -> NDArray[Any]:
        """The hidden units' probabilities."""
        return self._hidden(self._rows(X))

    def gibbs(self, v: Any) -> NDArray[np.bool_]:
        """The visible units after one step of Gibbs sampling from `v`."""
        is_flat = not issparse(v) and np.ndim(v) == 1
        chances = self._hidden(self._rows(np.reshape(v, (1, -1)) if is_flat else v))
        if not hasattr(self, "random_state_"):
            self.random_state_ = check_random_state(self.random_state)
        hidden = self.random_state_.uniform(size=chances.shape) < chances
        chances = expit(hidden @ self.components_ + self.intercept_visible_)
        visible = self.random_state_.uniform(size=chances.shape) < chances
        return visible[0] if is_flat else visible

    def score_samples(self, X: Any) -> Doubles:
        """Each row's pseudo-likelihood: exactly, where scikit-learn flips one random bit."""
        return self._scores(self._rows(X))

    @property
    def components_(self) -> NDArray[Any]:
        return self._stored("weights.bundle0").T

    @property
    def intercept_hidden_(self) -> NDArray[Any]:
        return self._stored("weights.biases")[self.n_features_in_ :]

    @property
    def intercept_visible_(self) -> NDArray[Any]:
        return self._stored("array.visible")

    @property
    def h_samples_(self) -> NDArray[Any]:
        """The hidden units of the persistent chains."""
        return self._stored("array.chains").reshape(-1, self._n_features_out)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _rows(self, X: Any, reset: bool = False) -> Any:
        if not reset:
            check_is_fitted(self, "model_")
        types = [np.float64, np.float32]
        rows = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=types, order="C")
        if rows.min() >= 0 and rows.max() <= 1:
            return rows
        warn_user("binary units take values from 0 to 1; the others were clipped")
        return rows.maximum(0).minimum(1) if issparse(rows) else rows.clip(0, 1)

    def _blocks(self, rows: Any) -> Iterator[NDArray[Any]]:
        """A chain's visible units are dense, so sparse rows join them a few batches at a time."""
        if not issparse(rows):
            yield rows
            return
        batch = whole("batch_size", self.batch_size, 1)
        size = batch * max(BLOCK_CELLS // (batch * rows.shape[1]), 1)
        for first in range(0, rows.shape[0], size):
            yield rows[first : first + size].toarray()

    def _start(self, rows: Any) -> None:
        self._n_features_out, self._dtype = whole("n_components", self.n_components, 1), rows.dtype
        table = self._table(next(self._blocks(rows)))
        self.model_ = Model(table, kind="rbm", hidden=self.n_components, **self._identity())
        self.n_iter_ = 0

    def _learn(self, rows: Any, epochs: int) -> "BernoulliRBM":
        for block in self._blocks(rows):
            self.model_.fit(
                self._table(block),
                settings={
                    "rate": self.learning_rate,
                    "momentum": self.momentum,
                    "decay": self.decay,
                },
                epochs=epochs,
                batch=whole("batch_size", self.batch_size, 1),
                device=self.device,
                threads=self.n_jobs or 1,
            )
        self.n_iter_ += epochs
        return self

    def _hidden(self, rows: Any) -> NDArray[Any]:
        if issparse(rows):
            layer = Perceptron([self.components_.T], [self.intercept_hidden_], "", "logistic")
            return layer.net.run(rows, device=self.device).astype(rows.dtype, copy=False)
        return self.model_.answer(rows, device=self.device).astype(rows.dtype, copy=False)

    def _scores(self, rows: Any) -> Doubles:
        model = self.model_.copy().tune(runs=0)
        each = (row[None] for block in self._blocks(rows) for row in block)
        return np.array([model.evaluate(row, threads=1)["pseudo_likelihood"] for row in each])

    def _stored(self, name: str) -> NDArray[Any]:
        """A copy, which refuses edits, since they would not reach the model."""
        guard = self.model_._guard
        with guard.lock:
            if "stored" not in guard.predictors:  # it goes with them when the model changes
                guard.predictors["stored"] = self.model_._stored()
            array = guard.predictors["stored"][name].astype(self._dtype, copy=False)
        array.flags.writeable = False
        return array
