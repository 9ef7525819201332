"""Multi-layer perceptrons, with scikit-learn's parameters, defaults and fitted attributes."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import type_of_target, unique_labels
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from .._arguments import choice, real, whole
from ..exchange.layers import Layer, model_of
from ..model import Model
from ._base import is_as_fitted, keep_parameters, weights_of
from ._migration import migrated
from ._perceptron import Cache, Optimizer, Perceptron, are_equal
from ._scaler import RunningScaler
from ._solver import DEFAULT_ALPHA, Solver

_CHECKS = {"dtype": [np.float64, np.float32], "accept_sparse": "csr"}
_SCALINGS = ("none", "standard", "range", "pooled", "pooled-range")


class _MLP(BaseEstimator):
    """`coefs_` and `intercepts_` are the model: each call starts from what they hold."""

    coefs_: list[NDArray[Any]]
    intercepts_: list[NDArray[Any]]
    loss_: float
    _optimizer: Optimizer
    _scaling: tuple[NDArray[Any], NDArray[Any]] | None = None  # of the inputs, then any targets
    _scaler: RunningScaler | None = None
    _origin: tuple[Model, list[NDArray[Any]]] | None = None  # a migrated model, and its weights

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (100,),
        activation: str = "relu",
        *,
        solver: str = "adam",
        alpha: float = DEFAULT_ALPHA,
        batch_size: int | str = "auto",
        learning_rate: str = "constant",
        learning_rate_init: float = 0.001,
        power_t: float = 0.5,
        max_iter: int = 200,
        shuffle: bool = True,
        random_state: Any = None,
        tol: float = 1e-4,
        verbose: bool = False,
        warm_start: bool = False,
        momentum: float = 0.9,
        nesterovs_momentum: bool = True,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        n_iter_no_change: float = 10,
        max_fun: int = 15000,
        scaling: str = "none",
        device: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.learning_rate_init = learning_rate_init
        self.power_t = power_t
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.tol = tol
        self.verbose = verbose
        self.warm_start = warm_start
        self.momentum = momentum
        self.nesterovs_momentum = nesterovs_momentum
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.n_iter_no_change = n_iter_no_change
        self.max_fun = max_fun
        self.scaling = scaling
        self.device = device
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        return self._fit(X, y, sample_weight, in_parts=False)

    @property
    def model_(self) -> Model:
        """A copy as a `plexa.Model`, with the columns' names, to save or to export."""
        check_is_fitted(self, "coefs_")
        if self._origin and are_equal(self._origin[1], [*self.coefs_, *self.intercepts_]):
            return self._origin[0].copy()
        pairs = zip(self.coefs_, self.intercepts_, strict=True)
        *layers, last = (Layer(weights, biases, self.activation) for weights, biases in pairs)
        last, classes = self._last_layer(last._replace(activation=self.out_activation_))
        model, _ = model_of([*layers, last], getattr(self, "feature_names_in_", None), classes)
        if self._scaling:
            model._set_scaling(*self._scaling)
        return model

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "shuffle" not in state:
            fresh = MLPRegressor() if isinstance(self, MLPRegressor) else MLPClassifier()
            state = migrated(state, fresh.get_params())
        super().__setstate__(state)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coefs_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.scaling == "none"
        return tags

    def _last_layer(self, layer: Layer) -> tuple[Layer, Any]:
        return layer, None

    def _encode(self, y: Any, is_first: bool, in_parts: bool, classes: Any) -> NDArray[Any]:
        """The targets. The first call also sets `n_outputs_` and `out_activation_`."""
        raise NotImplementedError

    def _score(self, outputs: NDArray[Any], targets: NDArray[Any], weights: Any) -> float:
        raise NotImplementedError

    def _strata(self, targets: NDArray[Any]) -> Any:
        return None

    def _can_go_by_parts(self) -> bool:
        if self.solver not in ("adam", "sgd"):
            raise AttributeError(
                f"partial_fit needs the solver 'adam' or 'sgd', not {self.solver!r}"
            )
        return True

    def _check_parameters(self, in_parts: bool) -> None:
        choice("learning_rate", self.learning_rate, ("constant", "invscaling", "adaptive"))
        choice("scaling", self.scaling, _SCALINGS)
        for name in "alpha", "learning_rate_init", "power_t", "tol", "epsilon":
            if real(name, getattr(self, name)) < 0:
                raise ValueError(f"{name} is {getattr(self, name)}, but must be 0 or more")
        for name in "validation_fraction", "beta_1", "beta_2":
            if not 0 <= real(name, getattr(self, name)) < 1:
                raise ValueError(f"{name} is {getattr(self, name)}, but must lie from 0 to below 1")
        if self.n_iter_no_change != math.inf:
            whole("n_iter_no_change", self.n_iter_no_change, 1)
        if in_parts and self.early_stopping:
            raise ValueError("partial_fit does not support early_stopping=True")

    def _fit(self, X: Any, y: Any, sample_weight: Any, in_parts: bool, classes: Any = None) -> Any:
        self._check_parameters(in_parts)
        epochs = 1 if in_parts else whole("max_iter", self.max_iter, 1)
        if self.solver == "lbfgs":
            epochs = min(epochs, whole("max_fun", self.max_fun, 1))
        is_first = not (hasattr(self, "coefs_") and (in_parts or self.warm_start))
        is_numeric = isinstance(self, RegressorMixin)
        rows, y = validate_data(
            self, X, y, reset=is_first, multi_output=True, y_numeric=is_numeric, **_CHECKS
        )
        y = y.toarray() if issparse(y) else y
        y = column_or_1d(y, warn=True) if y.shape[1:] == (1,) else y
        weights = weights_of(sample_weight, len(y))
        targets = self._encode(y, is_first, in_parts, classes)
        random = check_random_state(self.random_state)
        if is_first:
            self._start(rows.dtype, random)
        rows, targets = self._scale(rows, targets, is_first, in_parts)
        self._open_books(is_first)
        validate = None
        if self.early_stopping and self.solver != "lbfgs":
            (rows, targets, weights), validate = self._hold_out(random, rows, targets, weights)
        solver = Solver(self, rows, targets, weights, resumes=in_parts)
        solver.run(epochs, random, validate)
        if not all(np.isfinite(array).all() for array in (*self.coefs_, *self.intercepts_)):
            del self.coefs_
            raise ValueError(
                "training diverged to non-finite weights; scale the data, or lower "
                "learning_rate_init"
            )
        if not in_parts and not solver.has_converged:
            message = f"training reached its limit of {epochs} iterations before it had converged"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def _start(self, dtype: Any, random: Any) -> None:
        """Glorot and Bengio's (2010) weights. A seed gives the ones that it gives scikit-learn."""
        hidden = self.hidden_layer_sizes
        sizes = list(hidden) if isinstance(hidden, Sequence | np.ndarray) else [hidden]
        sizes = [whole("a size in hidden_layer_sizes", size, 1) for size in sizes]
        sizes = [self.n_features_in_, *sizes, self.n_outputs_]
        self.n_layers_, self.coefs_, self.intercepts_ = len(sizes), [], []
        for shape in zip(sizes, sizes[1:], strict=False):
            bound = math.sqrt((2 if self.activation == "logistic" else 6) / sum(shape))
            self.coefs_.append(random.uniform(-bound, bound, shape).astype(dtype, copy=False))
            self.intercepts_.append(random.uniform(-bound, bound, shape[1]).astype(dtype))

    def _open_books(self, is_first: bool) -> None:
        self.n_iter_, self._cache, self._origin = 0, Cache(), None
        if is_first:
            self.t_ = self._no_improvement_count = 0
            self.loss_curve_: list[float] = []
            self.best_loss_: Any = None
            self.validation_scores_: Any = None
            self.best_validation_score_: Any = None
        if self.early_stopping and self.validation_scores_ is None:
            self.validation_scores_, self.best_validation_score_ = [], -math.inf
        if not self.early_stopping and self.best_loss_ is None:
            self.best_loss_ = math.inf

    def _hold_out(self, random: Any, rows: Any, targets: Any, weights: Any) -> tuple[Any, Any]:
        learned, held = train_test_split(
            np.arange(len(targets)),
            test_size=self.validation_fraction,
            random_state=random,
            stratify=self._strata(targets),
        )
        if len(held) < 2:
            raise ValueError("The validation set is too small; raise validation_fraction")
        parts: list[list[Any]] = [
            [one if one is None else one[at] for one in (rows, targets, weights)]
            for at in (learned, held)
        ]
        inputs = parts[1][0].astype(np.float32)

        def validate(layers: Perceptron) -> float:
            outputs = layers.net.run(inputs, threads=self.n_jobs or 1)
            return self._score(outputs, *parts[1][1:]) if np.isfinite(outputs).all() else math.nan

        return parts[0], validate

    def _scale(self, rows: Any, targets: Any, is_first: bool, in_parts: bool) -> tuple[Any, Any]:
        """Unless `fit` has measured it, the scaling follows all rows seen so far."""
        width, is_numeric = self.n_features_in_, self.out_activation_ == "identity"
        if is_first:
            self._scaling = self._scaler = None
        if self.scaling != "none" and issparse(rows):
            raise ValueError(
                "scaling would make sparse rows dense; use MaxAbsScaler before the MLP"
            )
        if is_first and self.scaling != "none":
            self._scaler = RunningScaler(width + self.n_outputs_ * is_numeric)
        if self._scaler and (is_first or in_parts):
            self._scaler.add(np.column_stack([rows, *[targets] * is_numeric]).astype(np.float64))
            self._scaling = self._scaler.scaling(self.scaling, width)
        if not in_parts:
            self._scaler = None
        if self._scaling and is_numeric:
            targets = (targets - self._scaling[0][width:]) * self._scaling[1][width:]
        return self._scaled(rows), targets

    def _scaled(self, rows: Any) -> Any:
        if not self._scaling:
            return rows
        centers, scales = (array[: self.n_features_in_] for array in self._scaling)
        return (rows - centers) * scales

    def _sums(self, X: Any) -> NDArray[Any]:
        """What the outputs receive. Their function is applied in the type of the result."""
        rows = X
        if not (hasattr(self, "coefs_") and is_as_fitted(self, X)):
            check_is_fitted(self)
            rows = validate_data(self, X, reset=False, **_CHECKS)
        layers = getattr(self, "_cache", Cache()).get(
            self.activation,
            [*self.coefs_, *self.intercepts_],
            lambda: Perceptron(self.coefs_, self.intercepts_, self.activation, "identity"),
        )
        sums = layers.net.run(self._scaled(rows), device=self.device, threads=self.n_jobs or 1)
        return sums.astype(np.result_type(rows.dtype, self.coefs_[0].dtype), copy=False)


class MLPClassifier(ClassifierMixin, _MLP):
    """A stand-in for scikit-learn's. `solver` may also be any of Plexa's optimizers, and
    `activation` any of its functions. `scaling` puts a scaler into the model itself, which under
    `partial_fit` follows all rows so far."""

    classes_: NDArray[Any]

    @available_if(_MLP._can_go_by_parts)
    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> "MLPClassifier":
        """One epoch over these rows. The first call needs all the `classes`."""
        return self._fit(X, y, sample_weight, True, classes)

    def predict(self, X: Any) -> NDArray[Any]:
        sums = self._sums(X)
        if self._has_label_sets():
            return (sums > 0).astype(int)
        places = sums.argmax(axis=1) if self.n_outputs_ > 1 else (sums[:, 0] > 0).astype(np.intp)
        return self.classes_.take(places, mode="clip")

    def predict_proba(self, X: Any) -> NDArray[Any]:
        sums = self._sums(X)
        if self.out_activation_ == "softmax":
            return softmax(sums, axis=1)
        return expit(sums if self._has_label_sets() else np.hstack([-sums, sums]))

    def predict_log_proba(self, X: Any) -> NDArray[Any]:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _has_label_sets(self) -> bool:
        return self.out_activation_ == "logistic" and self.n_outputs_ > 1

    def _last_layer(self, layer: Layer) -> tuple[Layer, Any]:
        if self._has_label_sets():
            return layer, None
        return layer if self.n_outputs_ > 1 else layer.as_two_classes(), self.classes_

    def _encode(self, y: Any, is_first: bool, in_parts: bool, classes: Any) -> NDArray[Any]:
        kind = type_of_target(y, input_name="y", raise_unknown=True)
        if kind not in ("binary", "multiclass", "multilabel-indicator"):
            raise ValueError(
                f"Unknown label type: {kind}; y must hold classes, or 0 and 1 for each"
            )
        found = np.arange(y.shape[1]) if y.ndim == 2 else np.unique(y)
        if is_first or not hasattr(self, "classes_"):
            if in_parts and classes is None:
                raise ValueError("classes must be passed on the first call to partial_fit")
            self.classes_ = unique_labels(classes) if in_parts else found
            is_softmax = y.ndim == 1 and len(self.classes_) > 2
            self.n_outputs_ = len(self.classes_) if is_softmax or y.ndim == 2 else 1
            self.out_activation_ = "softmax" if is_softmax else "logistic"
        known = self.classes_
        if classes is not None and not np.array_equal(unique_labels(classes), known):
            raise ValueError(f"classes is {classes}, but was {known} at first")
        if not in_parts and not np.array_equal(found, known):
            raise ValueError(f"warm_start needs the same classes as before, {known}, not {found}")
        if (y.ndim == 2) != self._has_label_sets():
            raise ValueError("y must have one label a row in every call, or several in every call")
        if y.ndim == 2:
            return y == y.max() if y.max() > 0 else y > 0
        if len(strays := np.setdiff1d(found, known)):
            raise ValueError(f"y has the classes {strays}, which are not among {known}")
        places = np.searchsorted(known, y)
        return places.astype(np.uint32) if self.n_outputs_ > 1 else places > 0

    def _strata(self, targets: NDArray[Any]) -> Any:
        return targets if self.n_outputs_ == 1 else None

    def _score(self, outputs: NDArray[Any], targets: NDArray[Any], weights: Any) -> float:
        if self.out_activation_ == "softmax":
            hits = outputs.argmax(axis=1) == targets
        else:
            hits = ((outputs > 0.5) == targets.reshape(outputs.shape)).all(axis=1)
        return float(np.average(hits, weights=weights))


class MLPRegressor(RegressorMixin, _MLP):
    """A stand-in for scikit-learn's. `solver` may also be any of Plexa's optimizers, and
    `activation` any of its functions. `scaling` puts a scaler for the inputs and the targets into
    the model itself."""

    loss: str

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (100,),
        activation: str = "relu",
        *,
        loss: str = "squared_error",
        solver: str = "adam",
        alpha: float = DEFAULT_ALPHA,
        batch_size: int | str = "auto",
        learning_rate: str = "constant",
        learning_rate_init: float = 0.001,
        power_t: float = 0.5,
        max_iter: int = 200,
        shuffle: bool = True,
        random_state: Any = None,
        tol: float = 1e-4,
        verbose: bool = False,
        warm_start: bool = False,
        momentum: float = 0.9,
        nesterovs_momentum: bool = True,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        n_iter_no_change: float = 10,
        max_fun: int = 15000,
        scaling: str = "none",
        device: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        keep_parameters(self, locals())

    @available_if(_MLP._can_go_by_parts)
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> "MLPRegressor":
        """One epoch over these rows."""
        return self._fit(X, y, sample_weight, True)

    def predict(self, X: Any) -> NDArray[Any]:
        values = self._sums(X)
        if self.out_activation_ == "exp":
            values = np.exp(values)
        elif self._scaling:
            centers, scales = (array[self.n_features_in_ :] for array in self._scaling)
            values = (values / scales + centers).astype(values.dtype)
        return values[:, 0] if self.n_outputs_ == 1 else values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _encode(self, y: Any, is_first: bool, in_parts: bool, classes: Any) -> NDArray[Any]:
        targets = np.asarray(y, np.float64).reshape(len(y), -1)
        is_poisson = choice("loss", self.loss, ("squared_error", "poisson"))
        if is_poisson and (targets < 0).any():
            raise ValueError("y has values below 0, which the Poisson loss does not allow")
        if is_first:
            self.n_outputs_ = targets.shape[1]
            self.out_activation_ = "exp" if is_poisson else "identity"
        return targets

    def _score(self, outputs: NDArray[Any], targets: NDArray[Any], weights: Any) -> float:
        return float(r2_score(targets, outputs, sample_weight=weights))
