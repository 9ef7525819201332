"""PyTorch: fused optimisers, denormals flushed, and batches that are views made beforehand."""

import torch
from torch import nn

from peers import Setup, Timed
from problems import Fashion, Layered
from timing import seconds_per_pass

# A full batch is quicker in pieces that stay in the cache.
PIECE = 2048


def prepare(setup: Setup) -> None:
    torch.set_num_threads(setup.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(1)


def logistic_net(problem: Layered) -> nn.Sequential:
    layers = []
    for weights in problem.weights:
        layer = nn.Linear(*weights.shape)
        layer.weight.data.copy_(torch.from_numpy(weights.T))
        layer.bias.data.zero_()
        layers += [layer, nn.Sigmoid()]
    return nn.Sequential(*layers)


def learning(problem: Layered, setup: Setup) -> Timed:
    prepare(setup)
    net = logistic_net(problem)
    inputs, targets = torch.from_numpy(problem.inputs), torch.from_numpy(problem.targets)
    if problem.rule == "rprop":
        optimiser = torch.optim.Rprop(net.parameters(), problem.step, foreach=True)
    else:
        # The loss below is the whole sum of squares, and the rate is for the mean of half of it.
        optimiser = torch.optim.SGD(net.parameters(), problem.step / 2 / problem.batch, fused=True)
    batches = [
        list(zip(x.split(PIECE), t.split(PIECE), strict=True))
        for x, t in zip(inputs.split(problem.batch), targets.split(problem.batch), strict=True)
    ]

    def epoch() -> None:
        for pieces in batches:
            optimiser.zero_grad()
            for x, t in pieces:
                nn.functional.mse_loss(net(x), t, reduction="sum").backward()
            optimiser.step()

    return Timed(seconds_per_pass(epoch), net(inputs).detach().numpy())


def recall(problem: Layered, setup: Setup) -> Timed:
    prepare(setup)
    net = logistic_net(problem)
    *hidden, last = net[::2]
    piece = min(PIECE, problem.batch)
    pieces = torch.from_numpy(problem.inputs).split(piece)
    outputs = torch.empty(problem.targets.shape)
    pairs = list(zip(pieces, outputs.split(piece), strict=True))

    def run() -> None:
        for x, y in pairs:
            values = x
            for layer in hidden:
                values = layer(values).sigmoid_()
            torch.addmm(last.bias, values, last.weight.T, out=y).sigmoid_()

    with torch.no_grad():
        return Timed(seconds_per_pass(run), outputs.numpy())


def fashion(problem: Fashion, setup: Setup) -> Timed:
    prepare(setup)
    n_inputs, n_hidden, n_classes = problem.sizes
    net = nn.Sequential(
        nn.Linear(n_inputs, n_hidden), nn.ReLU(inplace=True), nn.Linear(n_hidden, n_classes)
    )
    optimiser = torch.optim.Adam(net.parameters(), fused=True)
    images, labels = torch.from_numpy(problem.images), torch.from_numpy(problem.labels)

    def epoch() -> None:
        for rows in torch.randperm(problem.count).split(problem.batch):
            optimiser.zero_grad()
            scores = net(images.index_select(0, rows))
            nn.functional.cross_entropy(scores, labels.index_select(0, rows)).backward()
            optimiser.step()

    seconds = seconds_per_pass(epoch)
    return Timed(seconds, net(torch.from_numpy(problem.test_images)).detach().numpy())
