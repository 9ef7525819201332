"""What the estimators share: scikit-learn's checks, and the way to a Model."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .._arguments import Doubles
from .._columns import Cells
from ..data import Data
from ..model import Model
from ..training import train

FEW_ROWS = 100  # below it, a fit does not depend on the order of the rows
FEW_CELLS = 100_000
_FLOATS = np.dtype(np.float64), np.dtype(np.float32)
_CHECKS = {"dtype": [np.float64, np.float32], "order": "C"}


def given(**settings: Any) -> dict[str, Any]:
    """Those that are None are left to the library."""
    return {name: value for name, value in settings.items() if value is not None}


def keep_parameters(estimator: BaseEstimator, arguments: Mapping[str, Any]) -> None:
    """From the `locals()` of an `__init__`."""
    vars(estimator).update({name: value for name, value in arguments.items() if name != "self"})


def seed_of(random_state: Any) -> Any:
    is_seed = isinstance(random_state, Integral)
    return random_state if is_seed else check_random_state(random_state).randint(2**31)


def weights_of(sample_weight: Any, n_rows: int) -> Doubles | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, np.float64)
    weights = weights if weights.ndim else np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, expected ({n_rows},)")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.max() > 0):
        raise ValueError("sample_weight must be finite and not negative, and not all zero")
    return weights


def is_as_fitted(estimator: Any, X: Any) -> bool:
    """A plain array that would pass scikit-learn's checks, which outlast a few rows' prediction."""
    fitted = vars(estimator)
    return (
        type(X) is np.ndarray
        and X.shape[1:] == (fitted.get("n_features_in_"),)
        and 0 < X.size <= FEW_CELLS
        and X.dtype in _FLOATS
        and "feature_names_in_" not in fitted
        and bool(np.isfinite(X).all())
    )


class Estimator(BaseEstimator):
    """A subclass says in `_options` what `plexa.train` is to do."""

    model_: Model
    _task: str | None = None

    def _options(self, n_rows: int) -> dict[str, Any]:
        raise NotImplementedError

    def _rows(self, X: Any, reset: bool = False) -> NDArray[Any]:
        if not reset:
            check_is_fitted(self, "model_")
        return validate_data(self, X, reset=reset, **_CHECKS)

    def _table(self, rows: NDArray[Any], targets: Any = None) -> Data:
        names = getattr(self, "feature_names_in_", None)
        rows = np.require(rows, None, ["C", "A"])
        return Data(Cells(rows, None if names is None else list(names)), targets)

    def _identity(self) -> dict[str, Any]:
        """The options of `Model` that every estimator gives."""
        # Only a column with a name can look like an id, which the library would leave out.
        keep = range(self.n_features_in_) if hasattr(self, "feature_names_in_") else None
        return {"task": self._task, "seed": seed_of(getattr(self, "random_state", 0)), "keep": keep}

    def _train(self, data: Data, **overrides: Any) -> None:
        self.model_ = train(data, **self._identity(), **self._options(len(data)) | overrides)
        self.n_iter_ = self.model_.progress.epoch

    def _answers(self, X: Any) -> Doubles:
        rows = X if hasattr(self, "model_") and is_as_fitted(self, X) else self._rows(X)
        return self.model_.answer(rows, device=getattr(self, "device", "auto"))


class Classifier(ClassifierMixin, Estimator):
    _task = "classification"

    def fit(self, X: Any, y: Any) -> "Classifier":
        self._train(self._labelled(X, y))
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Doubles:
        return self._answers(X)[:, 1 + self._places()]

    def _places(self) -> NDArray[Any]:
        """Where the model has each of `classes_`; it sorts labels in its own way."""
        places = {word: i for i, word in enumerate(self.model_.targets[0].labels or ())}
        return np.array([places[str(label)] for label in self.classes_])

    def _labelled(self, X: Any, y: Any) -> Data:
        rows, y = validate_data(self, X, y, **_CHECKS)
        check_classification_targets(y)
        known = np.unique(y)
        if len(known) < 2:
            raise ValueError("y has only one class, so there is nothing to learn")
        self.classes_: NDArray[Any] = known
        words = [str(label) for label in known]
        return self._table(rows, Cells.coded(np.searchsorted(known, y), words))


class Regressor(RegressorMixin, Estimator):
    _task = "regression"

    def fit(self, X: Any, y: Any) -> "Regressor":
        self._train(self._paired(X, y))
        return self

    def predict(self, X: Any) -> Doubles:
        answers = self._answers(X)
        return answers[:, 0] if answers.shape[1] == 1 else answers

    def _paired(self, X: Any, y: Any) -> Data:
        rows, values = validate_data(self, X, y, multi_output=True, y_numeric=True, **_CHECKS)
        return self._table(rows, np.asarray(values, np.float64))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
