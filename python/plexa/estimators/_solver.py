"""One call of an MLP's `fit`: the library learns, and between its epochs this keeps scikit-learn's
books and decides when to stop."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arguments import real, whole
from .._calls import warn_user
from .._catalog import parameters_of
from .._patterns import patterns_of
from ..progress import Progress
from ._base import FEW_ROWS
from ._perceptron import Optimizer, Perceptron, Trainer

if TYPE_CHECKING:
    from ._mlp import _MLP

DEFAULT_ALPHA = 0.0001
MIN_ADAPTIVE_RATE = 1e-6
LOSSES = {"identity": "squared", "exp": "poisson"}


class Solver:
    """With `resumes`, the optimizer keeps its state from the last call."""

    def __init__(self, mlp: "_MLP", rows: Any, targets: Any, weights: Any, resumes: bool) -> None:
        self.mlp, self.n_rows = mlp, rows.shape[0]
        self.layers = Perceptron(mlp.coefs_, mlp.intercepts_, mlp.activation, mlp.out_activation_)
        self.batch = self._batch()
        self.n_batches = -(-self.n_rows // (self.batch or self.n_rows))
        # scikit-learn divides a batch's gradient and penalty by its weight, and Plexa by its rows.
        total = self.n_rows if weights is None else float(weights.sum())
        self.l2 = real("alpha", mlp.alpha) / total * (self.n_rows / (self.batch or self.n_rows))
        self.is_one_step = self.n_batches == 1 and mlp.solver in ("adam", "sgd", "lbfgs")
        if self.is_one_step and self.n_rows < FEW_ROWS:
            rows, targets, weights = _merged(rows, targets, weights)
        weights = None if weights is None else weights * (len(weights) / total)
        self.patterns = patterns_of(rows, targets, rows.shape[1], mlp.n_outputs_, None, weights)
        rule, rate = self._rule(), real("learning_rate_init", mlp.learning_rate_init)
        if not resumes or getattr(mlp, "_optimizer", Optimizer("", 0)).rule != rule:
            mlp._optimizer = Optimizer(rule, rate)
        self.optimizer = mlp._optimizer
        if mlp.solver != "sgd" or mlp.learning_rate == "constant":
            self.optimizer.learning_rate = rate
        self.trainer = Trainer(
            self.layers.net,
            self.optimizer,
            self._settings(rule),
            batch=self.batch,
            loss=LOSSES.get(mlp.out_activation_, "cross-entropy"),
            device=mlp.device,
            threads=mlp.n_jobs or 1,
        )
        self.squares = self.layers.squares()
        self.best: tuple[Any, Any] | None = None
        self.has_converged = False

    def _batch(self) -> int | None:
        mlp = self.mlp
        if mlp.solver == "lbfgs" or (
            mlp.batch_size == "auto" and mlp.solver not in ("adam", "sgd")
        ):
            return None
        size = 200 if mlp.batch_size == "auto" else whole("batch_size", mlp.batch_size, 1)
        return min(size, self.n_rows)

    def _rule(self) -> str:
        if self.mlp.solver != "sgd":
            return self.mlp.solver
        return "nesterov" if self.mlp.nesterovs_momentum else "momentum"

    def _settings(self, rule: str) -> dict[str, float]:
        mlp, rate = self.mlp, self.optimizer.learning_rate
        if rule == "adam":
            return {"rate": rate, "l2": self.l2, "beta1": mlp.beta_1, "beta2": mlp.beta_2}
        if rule == "lbfgs":
            return {"l2": self.l2, "gradient-tolerance": mlp.tol}
        shared = {"rate": rate, "momentum": mlp.momentum}
        if mlp.solver == "sgd":
            return shared | {"l2": self.l2}
        if mlp.alpha not in (0, DEFAULT_ALPHA):
            warn_user(f"alpha has no effect under the solver {rule!r}")
        self.l2 = 0
        return {name: v for name, v in shared.items() if name in parameters_of("rules", rule)}

    def run(self, epochs: int, random: Any, validate: Callable[[Perceptron], float] | None) -> None:
        """Leaves the weights in the estimator, also when it is interrupted."""
        mlp = self.mlp
        shuffles = mlp.shuffle and mlp.solver != "lbfgs"
        order = np.arange(self.n_rows, dtype=np.uint32)

        def prepare_epoch() -> None:
            if shuffles:
                random.shuffle(order)
            if self.optimizer.rule == "adam":
                # scikit-learn adds epsilon before it corrects the running square for its bias.
                step = self.optimizer.steps + (self.n_batches + 1) / 2
                bias = 1 - mlp.beta_2**step
                self.trainer.set(b"epsilon", mlp.epsilon / math.sqrt(bias))

        def after_epoch(progress: Progress) -> bool:
            self._record(progress.loss)
            self.has_converged = (
                self._iterate() if mlp.solver == "lbfgs" else self._descend(validate)
            )
            if not self.has_converged and mlp.n_iter_ < epochs:
                prepare_epoch()
            return not self.has_converged

        prepare_epoch()
        try:
            is_ordered = shuffles and not self.is_one_step
            self.trainer.run(self.patterns, epochs, order if is_ordered else None, after_epoch)
        finally:
            dtype = mlp.coefs_[0].dtype
            mlp.coefs_, mlp.intercepts_ = (
                [array.astype(dtype, copy=False) for array in arrays]
                for arrays in self.best or self.layers.read()
            )
        if mlp.solver in ("adam", "sgd"):
            self.trainer.save()

    def _record(self, loss: float) -> None:
        mlp, before = self.mlp, self.squares
        if mlp.out_activation_ == "identity":  # half the square, and a mean over the outputs too
            loss /= 2 * mlp.n_outputs_
        if self.l2:
            # Each batch counts the penalty of the weights that it met.
            self.squares = self.layers.squares()
            share = 1 if mlp.solver == "lbfgs" else (self.n_batches - 1) / (2 * self.n_batches)
            penalty = self.l2 * (self.batch or self.n_rows) * self.n_batches / self.n_rows / 2
            loss += penalty * (before + share * (self.squares - before))
        mlp.n_iter_ += 1
        mlp.t_ += self.n_rows
        mlp.loss_ = loss
        mlp.loss_curve_.append(loss)
        self.optimizer.steps += self.n_batches
        if mlp.verbose:
            print(f"Iteration {mlp.n_iter_}, loss = {loss:.8f}")

    def _iterate(self) -> bool:
        """L-BFGS stays put once the gradient is within `tol`, or two searches in a row fail."""
        last = self.mlp.loss_curve_[-3:]
        return self.mlp.n_iter_ >= 3 and min(last) == max(last)

    def _descend(self, validate: Callable[[Perceptron], float] | None) -> bool:
        mlp, rate = self.mlp, self.optimizer.learning_rate
        if validate:
            mlp.validation_scores_.append(score := validate(self.layers))
            has_gained = score >= mlp.best_validation_score_ + mlp.tol
            if score > mlp.best_validation_score_:
                mlp.best_validation_score_, self.best = score, self.layers.read()
            if mlp.verbose:
                print(f"Validation score: {score:f}")
        else:
            has_gained = mlp.loss_ <= mlp.best_loss_ - mlp.tol
            mlp.best_loss_ = min(mlp.best_loss_, mlp.loss_)
        mlp._no_improvement_count = 0 if has_gained else mlp._no_improvement_count + 1
        has_stalled = mlp._no_improvement_count > mlp.n_iter_no_change
        schedule = mlp.learning_rate if mlp.solver == "sgd" else "constant"
        if schedule == "invscaling":
            rate = mlp.learning_rate_init / (mlp.t_ + 1) ** mlp.power_t
        if schedule == "adaptive" and has_stalled and rate > MIN_ADAPTIVE_RATE:
            rate, has_stalled, mlp._no_improvement_count = rate / 5, False, 0
        if rate != self.optimizer.learning_rate:
            self.optimizer.learning_rate = rate
            self.trainer.set(b"rate", rate)
        return has_stalled


def _merged(rows: Any, targets: Any, weights: Any) -> tuple[Any, Any, Any]:
    """Each distinct row once, in a fixed order. That changes no full batch's gradient, but it makes
    a weight of n round exactly as n copies do."""
    if hasattr(rows, "indptr"):
        spans = map(slice, rows.indptr, rows.indptr[1:])
        cells = [(rows.indices[span].tobytes(), rows.data[span].tobytes()) for span in spans]
    else:
        cells = [row.tobytes() for row in rows]
    found: dict[Any, list[Any]] = {}
    for row, weight in enumerate(np.ones(len(cells)) if weights is None else weights):
        if weight:
            found.setdefault((cells[row], targets[row].tobytes()), [row, 0])[1] += weight
    kept, sums = zip(*(found[key] for key in sorted(found)), strict=True)
    return rows[list(kept)], targets[list(kept)], np.array(sums)
