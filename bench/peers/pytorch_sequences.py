"""PyTorch on the time-delay net: convolutions, and a fused step after each pattern."""

import numpy as np
import torch
from torch import nn

from peers import Setup, Timed
from peers.pytorch import prepare
from sequence_problems import TDNN_FEATURES, TDNN_STEPS, Sequential
from timing import seconds_per_pass


def tdnn(problem: Sequential, setup: Setup) -> Timed:
    prepare(setup)
    layers, groups = [], []
    for below, steps, weights in zip(TDNN_FEATURES, TDNN_STEPS[1:], problem.weights, strict=False):
        kernel = torch.from_numpy(weights.reshape(-1, below, weights.shape[1]).T.copy())
        layer = nn.Conv1d(below, len(kernel), kernel.shape[2])
        layer.weight.data.copy_(kernel)
        layer.bias.data.zero_()
        layers += [layer, nn.Sigmoid()]
        # The loss below is the whole sum of squares, and a shared weight takes its steps' mean.
        groups.append({"params": layer.parameters(), "lr": problem.step / 2 / steps})
    net, optimiser = nn.Sequential(*layers), torch.optim.SGD(groups, fused=True)
    windows = torch.from_numpy(problem.inputs).reshape(problem.count, 1, TDNN_STEPS[0], -1)
    targets = torch.from_numpy(problem.targets)[:, None, :, None]
    pairs = list(zip(windows.transpose(2, 3).contiguous(), targets, strict=True))
    errors = []

    def epoch() -> None:
        error = 0.0
        for x, t in pairs:
            optimiser.zero_grad()
            loss = nn.functional.mse_loss(net(x), t, reduction="sum")
            loss.backward()
            optimiser.step()
            error += loss.item()
        errors.append(error)

    seconds = seconds_per_pass(epoch)
    return Timed(seconds, np.array([errors[0], errors[-1]], np.float32))
