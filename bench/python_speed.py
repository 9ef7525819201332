"""Times the Python package beside the C library and scikit-learn.

PYTHONPATH=build/python build/venv/bin/python bench/python_speed.py
"""

import ctypes
import statistics
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas
import polars
import pyarrow
from scipy import sparse
from sklearn import datasets, neural_network
from sklearn.feature_extraction.text import TfidfTransformer

import plexa

EPOCHS, HIDDEN, BATCH, ROUNDS = 50, 100, 200, 9


def seconds(job: Callable[[], object]) -> float:
    start = perf_counter()
    job()
    return perf_counter() - start


def medians(*jobs: Callable[[], object], rounds: int = ROUNDS) -> list[float]:
    """The jobs take turns, so that a drift in the machine's speed meets them all."""
    taken = [[seconds(job) for job in jobs] for _ in range(rounds + 1)][1:]
    return [statistics.median(times) for times in zip(*taken, strict=True)]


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


def against_scikit_learn(title: str, x: Any, y: Any, epochs: int, rounds: int = ROUNDS) -> None:
    options: dict[str, Any] = {"max_iter": epochs, "n_iter_no_change": epochs, "random_state": 0}
    peer, own = neural_network.MLPClassifier(**options), plexa.MLPClassifier(**options)
    # OpenBLAS's threads spin after a call, so the two do not take turns.
    (ours,), (theirs,) = (medians(partial(one.fit, x, y), rounds=rounds) for one in (own, peer))
    if not peer.n_iter_ == own.n_iter_ == epochs:
        raise RuntimeError("the two ran for different epochs")
    print(
        f"MLPClassifier, {title}, {x.dtype}: {1e3 * ours:.0f} ms (loss {own.loss_:.4f}), "
        f"scikit-learn {1e3 * theirs:.0f} ms (loss {peer.loss_:.4f}), {theirs / ours:.1f} times"
    )


def documents(n_rows: int, n_words: int, length: int) -> tuple[Any, Any]:
    """TF-IDF rows of words with Zipf's frequencies, in 20 topics."""
    random = np.random.default_rng(0)
    topics = random.integers(0, 20, n_rows)
    words = (random.zipf(1.2, (n_rows, length)) + topics[:, None]) % n_words
    places = np.arange(n_rows).repeat(length), words.ravel()
    counts = sparse.csr_matrix((np.ones(words.size), places), (n_rows, n_words))
    return TfidfTransformer().fit_transform(counts), topics


def microseconds(job: Callable[[], object], calls: int = 500) -> float:
    return 1e6 * statistics.median(timeit.repeat(job, number=calls, repeat=ROUNDS)) / calls


def one_row() -> None:
    birds = pandas.read_csv(Path(__file__).parents[1] / "examples/penguins.csv")
    wide = datasets.load_breast_cancer(as_frame=True)
    frame = birds.drop(columns="species")
    for title, x, y, row in (
        ("an array of 30 numbers", wide.data.to_numpy(), wide.target, wide.data.to_numpy()[:1]),
        ("pandas, 30 numbers", wide.data, wide.target, wide.data[:1]),
        ("pandas, penguins", frame, birds.species, frame[:1]),
        ("Polars, penguins", frame, birds.species, polars.from_pandas(frame[:1])),
        ("PyArrow, penguins", frame, birds.species, pyarrow.table(frame[:1])),
    ):
        estimator = plexa.TabularClassifier(max_epochs=2, n_jobs=1).fit(x, y)
        jobs = partial(estimator.model_.predict, row), partial(estimator.predict, row)
        model, whole = map(microseconds, jobs)
        bare = microseconds(estimator.model_._guard.predictors["auto", 1, False].run_named)
        print(
            f"one row, {title}: {bare:.1f} us in C, {model - bare:.1f} more for Model.predict, "
            f"{whole - bare:.1f} more for TabularClassifier.predict"
        )


def main() -> None:
    warnings.simplefilter("ignore")
    x, y = datasets.load_digits(return_X_y=True)
    x = np.ascontiguousarray(x / 16, np.float32)
    against_c(x, y)
    one_row()
    large = datasets.make_classification(20_000, 200, n_informative=40, n_classes=5, random_state=0)
    for dtype in np.float64, np.float32:
        against_scikit_learn("digits", x.astype(dtype), y, EPOCHS, 5)
        against_scikit_learn("20,000 x 200", large[0].astype(dtype), large[1], 10, 3)
    against_scikit_learn("sparse, 4,000 x 30,000", *documents(4000, 30_000, 150), 3, 1)


if __name__ == "__main__":
    main()
