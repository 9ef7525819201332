"""Multi-layer perceptrons, with scikit-learn's parameters and defaults."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if

from .._arguments import Doubles, Floats, real, whole
from .._calls import warn_user
from .._catalog import parameters_of
from ..data import Data
from ..model import Model
from ..progress import Progress
from ._base import Classifier, Estimator, Regressor
from ._scaler import RunningScaler

DEFAULT_ALPHA = 0.0001


class _Stall:
    """scikit-learn's rule: stop after over `patience` epochs that each gain less than `tol`."""

    def __init__(self, tol: float, patience: float, verbose: bool) -> None:
        self.tol, self.patience, self.verbose = tol, patience, verbose
        self.best, self.count = math.inf, 0

    def __call__(self, progress: Progress) -> bool:
        if self.verbose:
            print(f"Iteration {progress.epoch}, loss = {progress.loss:.8f}")
        self.count = 0 if progress.loss <= self.best - self.tol else self.count + 1
        self.best = min(self.best, progress.loss)
        return self.count <= self.patience


class _MLP(Estimator):
    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (100,),
        activation: str = "relu",
        *,
        solver: str = "adam",
        alpha: float = DEFAULT_ALPHA,
        batch_size: int | str = "auto",
        learning_rate_init: float = 0.001,
        max_iter: int = 200,
        random_state: Any = None,
        tol: float = 1e-4,
        verbose: bool = False,
        warm_start: bool = False,
        momentum: float = 0.9,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        n_iter_no_change: float = 10,
        scaling: str = "none",
        device: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.batch_size = batch_size
        self.learning_rate_init = learning_rate_init
        self.max_iter = max_iter
        self.random_state = random_state
        self.tol = tol
        self.verbose = verbose
        self.warm_start = warm_start
        self.momentum = momentum
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.n_iter_no_change = n_iter_no_change
        self.scaling = scaling
        self.device = device
        self.n_jobs = n_jobs

    def _shape(self) -> dict[str, Any]:
        layers = {"hidden": self.hidden_layer_sizes, "activation": self.activation}
        return layers | {"scaling": self.scaling}

    def _options(self, n_rows: int) -> dict[str, Any]:
        return self._shape() | self._fit_options(n_rows)

    def _fit_options(self, n_rows: int) -> dict[str, Any]:
        is_auto = self.batch_size == "auto"
        batch = min(200 if is_auto else whole("batch_size", self.batch_size, 1), n_rows)
        rule, settings = self._rule(batch, n_rows)
        takes_own_batch = rule == "lbfgs" or (is_auto and self.solver not in ("adam", "sgd"))
        return {
            "rule": rule,
            "settings": settings,
            "batch": None if takes_own_batch else batch,
            "epochs": whole("max_iter", self.max_iter, 1),
            "validation": self.validation_fraction if self.early_stopping else 0,
            "device": self.device,
            "threads": 1 if self.n_jobs is None else self.n_jobs,
        }

    def _rule(self, batch: int, n_rows: int) -> tuple[str, dict[str, float]]:
        rate = self.learning_rate_init
        if self.solver == "adam":
            # scikit-learn adds alpha w to a batch's summed gradient, and Plexa l2 w to its mean.
            moments = {"beta1": self.beta_1, "beta2": self.beta_2, "epsilon": self.epsilon}
            return "adam", {"rate": rate, "l2": real("alpha", self.alpha) / batch, **moments}
        if self.solver == "lbfgs":
            return "lbfgs", {"l2": real("alpha", self.alpha) / n_rows}
        if self.alpha not in (0, DEFAULT_ALPHA):
            warn_user(
                f"alpha has no effect under the solver {self.solver!r}, only 'adam' and 'lbfgs'"
            )
        if self.solver == "sgd":
            return "momentum", {"rate": rate, "momentum": self.momentum}
        shared = {"rate": rate, "momentum": self.momentum}
        return self.solver, {
            k: v for k, v in shared.items() if k in parameters_of("rules", self.solver)
        }

    def _learn(self, data: Data) -> None:
        if hasattr(self, "_scaler"):
            del self._scaler
        validates = self.early_stopping and math.isfinite(self.n_iter_no_change)
        # scikit-learn's loss for a regression is half of ours, and a mean over the outputs too.
        tol = real("tol", self.tol) * self._loss_factor(data)
        stall = _Stall(
            tol, math.inf if self.early_stopping else self.n_iter_no_change, self.verbose
        )
        self._go(
            data,
            self._resumes(),
            callback=stall,
            patience=self.n_iter_no_change if validates else None,
        )
        if stall.count <= stall.patience and self.model_.progress.outcome == "finished":
            message = f"training reached max_iter={self.max_iter} before the loss had settled"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _learn_part(self, data: Data, X: Any, targets: Any, resumes: bool) -> None:
        """One epoch. Unless `fit` has measured the scaling, it follows all rows seen so far."""
        width = self.n_features_in_
        if not resumes:
            self.model_ = Model(data, **self._identity(), **self._shape())
            # A first batch tells neither the scaling nor the range of the columns.
            self.model_._set_scaling(np.zeros(width), np.ones(width))
            if self.scaling != "none":
                self._scaler = RunningScaler(len(data.names) if targets else width)
        if hasattr(self, "_scaler"):
            self._scaler.add(np.column_stack([self._rows(X), *targets]).astype(np.float64))
            self.model_._set_scaling(*self._scaler.scaling(self.scaling, width))
        self._go(data, True, epochs=1, validation=0)

    def _go(self, data: Data, resumes: bool, **overrides: Any) -> None:
        if resumes:
            self.model_.fit(data, **self._fit_options(len(data)) | overrides)
        else:
            self._train(data, **overrides)
        self.n_iter_ = self.model_.progress.epoch
        self.loss_curve_ = (self.model_.curve[:, 0] / self._loss_factor(data)).tolist()
        self.loss_, self.best_loss_ = self.loss_curve_[-1], min(self.loss_curve_)

    def _loss_factor(self, data: Data) -> int:
        return 2 * (len(data.names) - self.n_features_in_) if self._task == "regression" else 1

    def _outputs(self) -> Any:
        return slice(None)

    def _can_go_by_parts(self) -> bool:
        return self.solver in ("adam", "sgd")

    @property
    def coefs_(self) -> list[Floats]:
        """A copy of each layer's weights, sources x targets. They act on the scaled inputs."""
        stored = self.model_._stored()
        *lower, top = (
            stored[f"weights.bundle{n}"] for n in range(stored.description["net"]["bundles"])
        )
        return [*lower, top[:, self._outputs()]]

    @property
    def intercepts_(self) -> list[Floats]:
        stored = self.model_._stored()
        bundles = range(stored.description["net"]["bundles"])
        *lower, top = (stored["weights.biases"][stored[f"bundle{n}.targets"]] for n in bundles)
        return [*lower, top[self._outputs()]]


class MLPClassifier(Classifier, _MLP):
    """Like scikit-learn's. `solver` may also be any of Plexa's rules, and `activation` any of its
    functions. `scaling` puts a scaler into the model itself."""

    @available_if(_MLP._can_go_by_parts)
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> "MLPClassifier":
        """One epoch over these rows. The first call needs all the `classes`."""
        resumes = hasattr(self, "model_")
        if not resumes and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        if (
            resumes
            and classes is not None
            and not np.array_equal(np.unique(classes), self.classes_)
        ):
            raise ValueError(f"classes is {classes}, but was {self.classes_} at first")
        self._learn_part(self._labelled(X, y, not resumes, classes), X, [], resumes)
        return self

    def predict_log_proba(self, X: Any) -> Doubles:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def _outputs(self) -> Any:
        return self._places()


class MLPRegressor(Regressor, _MLP):
    """Like scikit-learn's. `solver` may also be any of Plexa's rules, and `activation` any of its
    functions. `scaling` puts a scaler for the inputs and the targets into the model itself."""

    @available_if(_MLP._can_go_by_parts)
    def partial_fit(self, X: Any, y: Any) -> "MLPRegressor":
        """One epoch over these rows."""
        resumes = hasattr(self, "model_")
        self._learn_part(self._paired(X, y, not resumes), X, [np.asarray(y, float)], resumes)
        return self
