"""Restricted Boltzmann machines: CD-1 in PyTorch, in place, and scikit-learn's, which is PCD-1."""

import numpy as np

from boltzmann import Boltzmann
from peers import Setup, Timed
from timing import seconds_per_pass


def pytorch(problem: Boltzmann, setup: Setup) -> Timed:
    import torch

    from peers.pytorch import prepare

    prepare(setup)
    rows, share = torch.from_numpy(problem.rows), problem.step / problem.batch
    weights = torch.randn(problem.units, problem.units) / 100
    visible, hidden = torch.zeros(2, problem.units)
    noise = torch.empty(problem.batch, problem.units)

    def epoch() -> None:
        for v0 in rows.split(problem.batch):
            p0 = torch.addmm(hidden, v0, weights).sigmoid_()
            v1 = torch.addmm(visible, noise.uniform_().lt_(p0), weights.T).sigmoid_()
            v1.gt_(noise.uniform_())
            p1 = torch.addmm(hidden, v1, weights).sigmoid_()
            weights.addmm_(v0.T, p0, alpha=share).addmm_(v1.T, p1, alpha=-share)
            visible.sub_(v1.sub_(v0).sum(0), alpha=share)
            hidden.sub_(p1.sub_(p0).sum(0), alpha=share)

    with torch.no_grad():
        seconds = seconds_per_pass(epoch)
        features = torch.addmm(hidden, rows[: problem.checked], weights).sigmoid()
        return Timed(seconds, torch.addmm(visible, features, weights.T).sigmoid().numpy())


def scikit_learn(problem: Boltzmann, setup: Setup) -> Timed:
    from sklearn.neural_network import BernoulliRBM
    from threadpoolctl import threadpool_limits

    epochs = 4
    model = BernoulliRBM(
        problem.units,
        learning_rate=problem.step,
        batch_size=problem.batch,
        n_iter=epochs,
        random_state=1,
    )
    with threadpool_limits(setup.threads):
        seconds = seconds_per_pass(lambda: model.fit(problem.rows)) / epochs
    fields = model.transform(problem.rows[: problem.checked]) @ model.components_
    return Timed(seconds, 1 / (1 + np.exp(-fields - model.intercept_visible_)))
