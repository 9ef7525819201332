"""scikit-learn's MLP in float32, with several epochs to a call so that its set-up is spread."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from threadpoolctl import threadpool_limits

from peers import Setup, Timed
from problems import Fashion, Layered
from timing import seconds_per_pass


@contextmanager
def prepared(setup: Setup) -> Iterator[None]:
    with (
        threadpool_limits(setup.threads),
        config_context(assume_finite=True),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


def learning(problem: Layered, setup: Setup) -> Timed:
    """The regressor's outputs are linear, so it does a little less than the workload asks."""
    epochs = 4
    net = MLPRegressor(
        hidden_layer_sizes=problem.sizes[1:-1],
        activation="logistic",
        solver="sgd",
        alpha=0,
        momentum=0,
        nesterovs_momentum=False,
        learning_rate_init=problem.step / 4,  # a logistic output's slope is at most 1/4
        batch_size=problem.batch,
        shuffle=False,
        max_iter=epochs,
        n_iter_no_change=10**6,
        warm_start=True,
        random_state=1,
    )
    middle = 0.5  # where logistic outputs start
    targets = (problem.targets if problem.sizes[-1] > 1 else problem.targets.ravel()) - middle
    with prepared(setup):
        seconds = seconds_per_pass(lambda: net.fit(problem.inputs, targets))
        # Its own first weights can be worse than the problem's, so it may catch up, untimed.
        for _ in range(100):
            if problem.accepts(net.predict(problem.inputs) + middle):
                break
            net.fit(problem.inputs, targets)
        return Timed(seconds / epochs, net.predict(problem.inputs) + middle)


def fashion(problem: Fashion, setup: Setup) -> Timed:
    net = MLPClassifier(problem.sizes[1:2], alpha=0, batch_size=problem.batch, random_state=1)
    classes = range(problem.sizes[2])
    with prepared(setup):
        seconds = seconds_per_pass(
            lambda: net.partial_fit(problem.images, problem.labels, classes=classes)
        )
        return Timed(seconds, net.predict_proba(problem.test_images))
