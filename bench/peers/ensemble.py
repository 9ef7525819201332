"""scikit-learn's perceptrons, one process a core through joblib, each with one BLAS thread."""

import time
import warnings

import numpy as np
from joblib import Parallel, delayed
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from cluster import Ensemble
from peers import Setup, Timed
from problems import Floats


def member(inputs: Floats, targets: Floats, seed: int, epochs: int) -> MLPRegressor:
    model = MLPRegressor(
        hidden_layer_sizes=(32,),
        alpha=0,
        batch_size=32,
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=seed,
    )
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore")
        return model.fit(inputs, targets)


def scikit_learn(problem: Ensemble, setup: Setup) -> Timed:
    data = problem.inputs, problem.targets
    with Parallel(setup.threads) as pool:
        pool(delayed(member)(*data, seed, 1) for seed in range(setup.threads))
        start = time.perf_counter()
        models = pool(
            delayed(member)(*data, seed, problem.epochs) for seed in range(problem.members)
        )
        seconds = time.perf_counter() - start
    return Timed(seconds, np.mean([model.predict(problem.inputs) for model in models], axis=0))
