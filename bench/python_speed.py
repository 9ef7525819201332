"""Times the Python package beside the C library and scikit-learn, on the digits data.

PYTHONPATH=build/python build/venv/bin/python bench/python_speed.py
"""

import ctypes
import statistics
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from sklearn import datasets, neural_network
from threadpoolctl import threadpool_limits

import plexa

EPOCHS, HIDDEN, BATCH, ROUNDS = 50, 100, 200, 9


def seconds(job: Callable[[], object]) -> float:
    start = perf_counter()
    job()
    return perf_counter() - start


def medians(*jobs: Callable[[], object]) -> list[float]:
    """The jobs take turns, so that a drift in the machine's speed meets them all."""
    rounds = [[seconds(job) for job in jobs] for _ in range(ROUNDS + 1)][1:]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def against_c(x: Any, y: Any) -> None:
    helper = ctypes.CDLL(str(Path(plexa.__file__).parents[2] / "bench" / "libfit_in_c.so"))
    targets = y.astype(np.float32)
    arrays = [ctypes.c_void_p(array.ctypes.data) for array in (x, targets)]

    def in_c() -> None:
        if not helper.fit_in_c(*arrays, *x.shape, HIDDEN, BATCH, EPOCHS):
            raise RuntimeError("the fit in C failed")

    options: dict[str, Any] = {"hidden": HIDDEN, "batch": BATCH, "epochs": EPOCHS, "threads": 1}
    c, python = medians(in_c, lambda: plexa.train(x, targets, scaling="none", **options))
    print(f"fit: {1e3 * c:.1f} ms in C, {1e3 * python:.1f} ms in Python, {python / c:.3f} times")


def against_scikit_learn(x: Any, y: Any, n_jobs: int) -> None:
    options: dict[str, Any] = {"max_iter": EPOCHS, "n_iter_no_change": EPOCHS, "random_state": 0}
    peer = neural_network.MLPClassifier(**options)
    own = plexa.MLPClassifier(**options, n_jobs=n_jobs)
    with threadpool_limits(n_jobs if n_jobs > 0 else None):
        (theirs,), (ours,) = medians(lambda: peer.fit(x, y)), medians(lambda: own.fit(x, y))
    if not peer.n_iter_ == own.n_iter_ == EPOCHS:
        raise RuntimeError("the two ran for different epochs")
    print(
        f"MLPClassifier, {x.dtype}, n_jobs {n_jobs}: {1e3 * ours:.1f} ms (loss {own.loss_:.3f}), "
        f"scikit-learn {1e3 * theirs:.1f} ms (loss {peer.loss_:.3f}), {theirs / ours:.1f} times"
    )


def one_row(x: Any, y: Any) -> None:
    model, row, calls = plexa.train(x, y, hidden=HIDDEN, epochs=5), x[7], 10000
    for name, job in (
        ("predict", lambda: model.predict(row)),
        ("predict_proba", lambda: model.predict_proba(row)),
    ):
        taken = statistics.median(timeit.repeat(job, number=calls, repeat=ROUNDS))
        print(f"{name} on one row: {1e6 * taken / calls:.1f} us")


def main() -> None:
    warnings.simplefilter("ignore")
    x, y = datasets.load_digits(return_X_y=True)
    x = np.ascontiguousarray(x / 16, np.float32)
    against_c(x, y)
    one_row(x, y)
    for dtype, n_jobs in (np.float32, 1), (np.float32, -1), (np.float64, -1):
        against_scikit_learn(x.astype(dtype), y, n_jobs)


if __name__ == "__main__":
    main()
