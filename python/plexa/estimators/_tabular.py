"""The default model for tables, on raw frames: text, categories, dates and missing values."""

import warnings
from collections.abc import Mapping
from time import monotonic
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import _safe_indexing, check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from .._api import lib
from .._arguments import Doubles, real
from .._catalog import Settings
from .._columns import Cells, cells_of, is_table
from ..data import Columns, Data
from ..errors import PlexaWarning
from ..model import Model
from ..training import train
from ._base import FEW_ROWS, keep_parameters, seed_of, weights_of

IMPORTANCE_ROWS = 2000


def _take(table: Any, rows: NDArray[np.intp]) -> Any:
    return table.take(rows) if hasattr(table, "column_names") else _safe_indexing(table, rows)


def _in_order(data: Data) -> NDArray[np.intp]:
    """The rows, sorted by what they hold."""
    handle, columns = data._handle, range(len(data.names))

    def spelled(row: int) -> list[bytes]:
        return [
            lib.plx_data_text(handle, row, c) or b"%a" % lib.plx_data_number(handle, row, c)
            for c in columns
        ]

    return np.array(sorted(range(len(data)), key=spelled))


class _Tabular(BaseEstimator):
    model_: Model
    _task: str
    _sample: tuple[Any, ...]

    time_limit: float | None
    max_epochs: int | None
    categorical_features: Columns
    group: Columns
    settings: Settings | None
    random_state: Any
    device: str
    n_jobs: int | None

    def _targets(self, y: NDArray[Any]) -> Any:
        return y

    def _is_as_fitted(self, X: Any) -> bool:
        """scikit-learn's checks take many times as long as one row's prediction."""
        if "model_" not in self.__dict__:
            return False
        if "feature_names_in_" in self.__dict__:
            columns = getattr(X, "column_names", None) or getattr(X, "columns", ())
            return (columns.tolist() if hasattr(columns, "tolist") else columns) == self._names
        return type(X) is np.ndarray and X.shape == (1, len(self._names)) and X.dtype.kind == "f"

    def _table(self, X: Any, reset: bool = False) -> Any:
        if not reset and self._is_as_fitted(X):
            return X
        if not reset:
            check_is_fitted(self, "model_")
        if not is_table(X):
            if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
                X = np.array(X, object)  # numbers stay numbers
            is_text = np.asarray(X).dtype.kind in "OUS"
            X = check_array(
                X, dtype=None, ensure_all_finite=not is_text and "allow-nan", estimator=self
            )
        validate_data(self, X, reset=reset, skip_check_array=True)
        return X

    def _data(self, X: Any, y: NDArray[Any], weights: Any = None) -> Data:
        cells = cells_of("X", X)
        return Data(
            cells, self._targets(y), sample_weight=weights, categorical=self.categorical_features
        )

    def _fit(self, started: float, X: Any, y: NDArray[Any], weights: Any, **options: Any) -> None:
        data = self._data(X, y, weights)
        names = data.names[: self.n_features_in_]
        self._sample = _take(X, rows := self._drawn(weights, len(y))), y[rows]
        limit = None
        if self.time_limit is not None:
            if real("time_limit", self.time_limit) <= 0:
                raise ValueError(f"time_limit is {self.time_limit}, but must be seconds above 0")
            limit = max(self.time_limit - (monotonic() - started), 1e-6)
        self.model_ = train(
            data,
            kind="tabular",
            task=self._task,
            time=limit,
            epochs=self.max_epochs,
            group=self.group,
            settings=self.settings,
            seed=seed_of(self.random_state),
            device=self.device,
            threads=self.n_jobs or 1,
            **options,
        )
        self._names, self._importances = names, None
        self.held_out_ = self.model_.held_out

    def _rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, NDArray[Any], Any]:
        """Rows of no weight go. In a tiny table, where the folds sway the model most, the order of
        the rows has no effect, and a whole weight is as many copies of its row."""
        X = self._table(X, reset=True)
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        is_numeric = self._task == "regression"
        y = check_array(
            y, ensure_2d=False, dtype=np.float64 if is_numeric else None, input_name="y"
        )
        if not is_numeric or y.shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        if not is_numeric:
            check_classification_targets(y)
        check_consistent_length(X, y)
        weights, rows = weights_of(sample_weight, len(y)), np.arange(len(y))
        if weights is not None:
            are_counts = weights.sum() < FEW_ROWS and not (weights % 1).any()
            rows = rows.repeat(weights.astype(np.intp)) if are_counts else np.flatnonzero(weights)
            weights = None if are_counts else weights
        if len(rows) < FEW_ROWS:
            rows = rows[_in_order(Data(cells_of("X", _take(X, rows)), y[rows]))]
        elif len(rows) == len(y):
            return X, y, weights
        return _take(X, rows), y[rows], None if weights is None else weights[rows]

    def _drawn(self, weights: Any, n_rows: int) -> NDArray[np.intp]:
        if weights is None and n_rows <= IMPORTANCE_ROWS:
            return np.arange(n_rows)
        shares = None if weights is None else weights / weights.sum()
        return np.random.default_rng(0).choice(n_rows, IMPORTANCE_ROWS, weights is not None, shares)

    @property
    def feature_importances_(self) -> Doubles:
        """Permutation importances on up to 2,000 training rows, as shares of their sum."""
        check_is_fitted(self, "model_")
        if self._importances is None:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", PlexaWarning)  # the fit has told of these rows
                found = self.model_.explain(self._data(*self._sample), threads=self.n_jobs or 1)
            rises = np.array([found.get(name, 0.0) for name in self._names]).clip(0)
            self._importances, self._sample = rises / (rises.sum() or 1), ()
        return self._importances.copy()

    def __getstate__(self) -> dict[str, Any]:
        """A pickle gets the importances, and none of the rows that they are measured on."""
        if getattr(self, "_sample", None):
            self.feature_importances_  # noqa: B018
        return super().__getstate__()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class TabularClassifier(ClassifierMixin, _Tabular):
    """Plexa's model for tables, with calibrated probabilities. It needs no preprocessing.

    `time_limit` is in seconds, and takes the place of tuning. `class_weight` is "balanced" or a
    dict; it moves the decision, and leaves the probabilities as they are. `categorical_features`
    names columns of numbers that are categories, and `group` one whose rows stay in one fold.
    `settings` has parameters of the kind "tabular".

    The model is that of `plexa train`, and `held_out_` is its out-of-fold score. `sample_weight`
    moves the probabilities too. Under 100 rows, their order has no effect and a whole weight counts
    as that many copies, so there the model differs from the command's.

    `feature_importances_` has permutation importances on up to 2,000 training rows, as shares of
    their sum, and 0 for a column that was left out. They are measured on first use, or before
    pickling, so a pickle holds no rows.
    """

    _task = "classification"

    def __init__(
        self,
        *,
        time_limit: float | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        max_epochs: int | None = None,
        categorical_features: Columns = None,
        group: Columns = None,
        settings: Settings | None = None,
        random_state: Any = 0,
        device: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self.class_weight = class_weight
        keep_parameters(self, locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "TabularClassifier":
        started, (X, y, weights) = monotonic(), self._rows(X, y, sample_weight)
        self.classes_, places = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, so there is nothing to learn")
        chosen = self.class_weight
        if isinstance(chosen, Mapping):
            words = {label: str(label) for label in self.classes_}
            if strays := [label for label in chosen if label not in words]:
                raise ValueError(f"class_weight has {strays}, which are not among {self.classes_}")
            chosen = {words[label]: weight for label, weight in chosen.items()}
        self._fit(started, X, places, weights, class_weight=chosen)
        labels = self.model_.targets[0].labels or ()
        self._places = np.array([labels.index(str(label)) for label in self.classes_])
        self._labels = self.classes_[np.argsort(self._places)]  # in the model's order
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        winners = self._answers(X)[:, 0].astype(np.intp)
        return self._labels[winners]

    def predict_proba(self, X: Any) -> Doubles:
        return self._answers(X)[:, 1 + self._places]

    def _answers(self, X: Any) -> Doubles:
        table = self._table(X)
        return self.model_.answer(table, device=self.device, threads=self.n_jobs or 1)

    def _targets(self, y: NDArray[Any]) -> Any:
        return Cells.coded(y, [str(label) for label in self.classes_])


class TabularRegressor(RegressorMixin, _Tabular):
    """Plexa's model for tables, with intervals. It needs no preprocessing.

    `loss` is one of `plexa.catalog("losses")`, such as "mae" or "poisson". The other parameters
    are those of `TabularClassifier`.
    """

    _task = "regression"

    def __init__(
        self,
        *,
        time_limit: float | None = None,
        loss: str | None = None,
        max_epochs: int | None = None,
        categorical_features: Columns = None,
        group: Columns = None,
        settings: Settings | None = None,
        random_state: Any = 0,
        device: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self.loss = loss
        keep_parameters(self, locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "TabularRegressor":
        self._fit(monotonic(), *self._rows(X, y, sample_weight), loss=self.loss)
        return self

    def predict(self, X: Any) -> Doubles:
        table = self._table(X)
        return self.model_.predict(table, device=self.device, threads=self.n_jobs or 1)

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[Doubles, Doubles]:
        """Lower and upper bounds, which hold the target in the share `level` of new rows."""
        table = self._table(X)
        return self.model_.predict_interval(
            table, level, device=self.device, threads=self.n_jobs or 1
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
