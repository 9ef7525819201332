"""Prints what PyTorch computes, in float64, for the cases that test_numbers.c runs in Plexa.

build/venv/bin/python tests/pytorch/write_numbers.py > tests/pytorch/numbers.json
"""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, optim
from torch.nn import functional as F
from torch.optim import lr_scheduler

ROWS, INPUTS, HIDDEN, OUTPUTS = 8, 5, 3, 2


def scattered(count: int, phase: int) -> list[float]:
    return [round(math.sin(phase + 1.7 * i * i), 2) for i in range(count)]


DATA: dict[str, list[Any]] = {
    "points": [-20, -6, -2.5, -1, -0.3, -0.001, 0.001, 0.3, 0.9, 2.5, 6, 20],
    "start": scattered(32, 1),
    "inputs": scattered(ROWS * INPUTS, 2),
    "targets": [abs(value) if value > -0.8 else 0 for value in scattered(ROWS * OUTPUTS, 3)],
    # The fourth bag is empty, and the second has a column twice.
    "bag starts": [0, 2, 5, 6, 6, 8, 9, 11, 12],
    "bag columns": [4, 0, 1, 3, 1, 2, 0, 3, 4, 2, 1, 0],
    "bag values": scattered(12, 4),
}

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "identity": torch.clone,
    "logistic": torch.sigmoid,
    "tanh": torch.tanh,
    "relu": F.relu,
    "leaky-relu": F.leaky_relu,
    "cosine": torch.cos,
    "silu": F.silu,
    "gelu": F.gelu,
    "elu": F.elu,
    "softplus": F.softplus,
    "exp": torch.exp,
}
LAYERS: dict[str, Callable[[Tensor], Tensor]] = {
    **ACTIVATIONS,
    "layer-norm": lambda x: F.layer_norm(x, [HIDDEN]),
}

# Of the outputs, the targets and the settings; summed over rows and outputs.
LOSSES: dict[str, Callable[[Tensor, Tensor, dict[str, float]], Tensor]] = {
    "squared": lambda o, t, _: F.mse_loss(o, t, reduction="sum"),
    "absolute": lambda o, t, _: F.l1_loss(o, t, reduction="sum"),
    "huber": lambda o, t, s: F.huber_loss(o, t, "sum", s.get("huber-delta", 1)),
    # PyTorch has no pinball loss, but differentiates the formula.
    "quantile": lambda o, t, s: ((s["quantile"] - (t < o).double()) * (t - o)).sum(),
    # Less its minimum, which makes it half the deviance.
    "poisson": lambda o, t, _: (
        F.poisson_nll_loss(o, t, log_input=False, eps=0, reduction="sum") - (t - t.xlogy(t)).sum()
    ),
    "multi-label": lambda o, t, _: F.binary_cross_entropy(o, t, reduction="sum"),
}
SCHEDULES = ["constant", "cosine", "step", "plateau"]


@dataclass
class Case:
    name: str
    layers: list[str] = field(default_factory=lambda: ["tanh", "identity"])
    loss: str = "squared"
    rule: str = "sgd"
    settings: dict[str, float] = field(default_factory=lambda: {"rate": 0.1})
    batch: int = 4
    epochs: int = 4
    bags: bool = False


def scheduled(name: str, settings: dict[str, float], **more: Any) -> Case:
    kind = SCHEDULES.index(name.split()[0])
    return Case(name, settings={"rate": 0.1, "schedule": kind, **settings}, **more)


CASES = [
    *(Case(name, [name, "identity"]) for name in ("silu", "gelu", "elu", "softplus")),
    Case("layer normalisation", ["layer-norm", "gelu", "identity"]),
    Case("embedding bag", bags=True),
    Case("embedding bag with adamw", rule="adamw", bags=True),
    Case("absolute", loss="absolute"),
    Case("huber", loss="huber"),
    Case("narrow huber", loss="huber", settings={"rate": 0.1, "huber-delta": 0.3}),
    Case("quantile", loss="quantile", settings={"rate": 0.1, "quantile": 0.8}),
    Case("poisson", ["tanh", "exp"], "poisson"),
    Case("poisson with softplus", ["tanh", "softplus"], "poisson"),
    Case("multi-label", ["tanh", "logistic"], "multi-label"),
    *(Case(rule, rule=rule) for rule in ("adam", "adamw", "rmsprop", "nesterov")),
    Case("adamw tuned", rule="adamw", settings={"rate": 0.05, "decay": 0.3, "beta1": 0.7}),
    Case("rmsprop tuned", rule="rmsprop", settings={"rate": 0.02, "alpha": 0.8, "epsilon": 0.01}),
    Case("nesterov tuned", rule="nesterov", settings={"rate": 0.05, "momentum": 0.6}),
    *(
        Case(f"{rule} with l2", rule=rule, settings={"rate": 0.02, "l2": 0.2})
        for rule in ("sgd", "adam", "rmsprop", "nesterov")
    ),
    Case("lbfgs", ["logistic"], "multi-label", "lbfgs", {"l2": 0.05}, batch=0, epochs=60),
    Case("lbfgs squared", ["identity"], "squared", "lbfgs", {"l2": 0.05}, batch=0, epochs=60),
    scheduled("constant after warm-up", {"warmup": 2.5}),
    scheduled("cosine", {"schedule-epochs": 4}),
    scheduled("cosine with restarts", {"schedule-epochs": 1.5}),
    scheduled("cosine with warm-up", {"schedule-epochs": 4, "warmup": 1.5}, rule="adamw"),
    scheduled("step", {"schedule-epochs": 2, "schedule-factor": 0.5}, epochs=5),
    scheduled("step with nesterov", {"schedule-epochs": 1}, rule="nesterov"),
    scheduled(
        "plateau",
        {"rate": 1.5, "schedule-epochs": 1, "schedule-factor": 0.5},
        layers=["identity"],
        loss="absolute",
        epochs=16,
    ),
    Case("clipping", settings={"rate": 0.3, "clip": 0.8}),
    Case("clipping with l2", rule="nesterov", settings={"rate": 0.1, "clip": 0.3, "l2": 0.1}),
    Case("clipping with adamw", rule="adamw", settings={"rate": 0.1, "clip": 0.5}),
]


def tensor(name: str) -> Tensor:
    return torch.tensor(DATA[name], dtype=torch.float64)


def rounded(values: Tensor) -> list[float]:
    return [float(f"{value:.6g}") for value in values.flatten().tolist()]


class Net:
    """Each layer takes its weights, by source, and then its biases from DATA["start"]."""

    def __init__(self, case: Case) -> None:
        self.case, self.parameters = case, list[Tensor]()
        start, widths = tensor("start"), [INPUTS, *[HIDDEN] * (len(case.layers) - 1), OUTPUTS]
        for n, before in enumerate(["input", *case.layers[:-1]]):
            biases = widths[n + 1 : n + 2]
            for shape in biases if before == "layer-norm" else widths[n : n + 2], biases:
                own, start = start[: math.prod(shape)], start[math.prod(shape) :]
                self.parameters.append(own.reshape(shape).clone().requires_grad_())
        self.weights, self.biases = self.parameters[::2], self.parameters[1::2]

    def outputs(self) -> Tensor:
        x = tensor("inputs").reshape(ROWS, INPUTS)
        for name, weights, biases in zip(self.case.layers, self.weights, self.biases, strict=True):
            if self.case.bags and weights is self.weights[0]:
                columns, starts = tensor("bag columns").long(), tensor("bag starts").long()[:-1]
                values = tensor("bag values")
                x = F.embedding_bag(columns, weights, starts, mode="sum", per_sample_weights=values)
            else:
                x = x * weights if weights.ndim == 1 else x @ weights
            x = LAYERS[name](x + biases)
        return x

    def backward(self, rows: slice) -> Tensor:
        """The rows' mean loss. Plexa descends half of a squared one."""
        targets = tensor("targets").reshape(ROWS, OUTPUTS)[rows]
        loss = LOSSES[self.case.loss](self.outputs()[rows], targets, self.case.settings)
        descended = loss / len(targets) / (2 if self.case.loss == "squared" else 1)
        descended.backward()
        return descended.detach()


def optimizer_of(net: Net) -> optim.Optimizer:
    """Plexa's weight decay leaves the biases alone."""
    s = net.case.settings
    groups = [{"params": net.weights}, {"params": net.biases, "weight_decay": 0}]
    options: dict[str, Any] = {"lr": s["rate"]}
    names = {"l2": "weight_decay", "decay": "weight_decay", "alpha": "alpha", "epsilon": "eps"}
    options |= {theirs: s[ours] for ours, theirs in names.items() if ours in s}
    if "beta1" in s:
        options["betas"] = s["beta1"], 0.999
    if net.case.rule == "nesterov":
        options |= {"nesterov": True, "momentum": s.get("momentum", 0.9)}
    kinds = {"adam": optim.Adam, "adamw": optim.AdamW, "rmsprop": optim.RMSprop}
    return kinds.get(net.case.rule, optim.SGD)(groups, **options)


def schedulers_of(optimizer: optim.Optimizer, case: Case) -> list[Any]:
    """Those that follow each step."""
    s, steps, found = case.settings, ROWS // case.batch, list[Any]()
    kind, period = SCHEDULES[int(s.get("schedule", 0))], int(s.get("schedule-epochs", 0) * steps)
    if kind == "cosine" and period < case.epochs * steps:
        found.append(lr_scheduler.CosineAnnealingWarmRestarts(optimizer, period))
    elif kind == "cosine":
        found.append(lr_scheduler.CosineAnnealingLR(optimizer, period))
    elif kind == "step":
        found.append(lr_scheduler.StepLR(optimizer, period, s.get("schedule-factor", 0.1)))
    if warmup := int(s.get("warmup", 0) * steps):
        found.append(lr_scheduler.LinearLR(optimizer, 1 / warmup, total_iters=warmup - 1))
    return found


def descend(net: Net) -> None:
    case, s, optimizer = net.case, net.case.settings, optimizer_of(net)
    schedulers, plateau = schedulers_of(optimizer, case), None
    if case.name == "plateau":
        patience = int(s["schedule-epochs"])
        plateau = lr_scheduler.ReduceLROnPlateau(optimizer, "min", s["schedule-factor"], patience)
    norms = []
    for _ in range(case.epochs):
        loss = 0.0
        for first in range(0, ROWS, case.batch):
            optimizer.zero_grad()
            loss += float(net.backward(slice(first, first + case.batch)))
            norms.append(torch.nn.utils.clip_grad_norm_(net.parameters, s.get("clip", math.inf)))
            optimizer.step()
            for scheduler in schedulers:
                scheduler.step()
        if plateau:
            plateau.step(loss)
    assert not plateau or optimizer.param_groups[0]["lr"] < s["rate"] / 2, "too few plateaus"
    assert max(norms) > s.get("clip", 0), "nothing was clipped"


def minimise(net: Net) -> None:
    optimizer = optim.LBFGS(
        net.parameters, max_iter=500, tolerance_change=1e-16, line_search_fn="strong_wolfe"
    )

    def objective() -> Tensor:
        optimizer.zero_grad()
        penalty = net.case.settings["l2"] / 2 * net.weights[0].square().sum()
        penalty.backward()
        return net.backward(slice(None)) + penalty.detach()

    optimizer.step(objective)


def training(case: Case) -> dict[str, Any]:
    net = Net(case)
    targets = tensor("targets").reshape(ROWS, OUTPUTS)
    first_loss = LOSSES[case.loss](net.outputs(), targets, case.settings) / ROWS
    (minimise if case.rule == "lbfgs" else descend)(net)
    trained = torch.cat([parameter.flatten() for parameter in net.parameters])
    return {**vars(case), "first loss": rounded(first_loss)[0], "trained": rounded(trained)}


def activation(name: str) -> dict[str, Any]:
    x = tensor("points").requires_grad_()
    y = ACTIVATIONS[name](x)
    y.sum().backward()
    assert x.grad is not None
    return {"name": name, "values": rounded(y), "derivatives": rounded(x.grad)}


def dropout(rate: float) -> dict[str, Any]:
    torch.manual_seed(0)
    ones = torch.ones(10**6, dtype=torch.float64)
    dropped = F.dropout(ones, rate)
    return {
        "rate": rate,
        "kept": round(float((dropped > 0).double().mean()), 2),
        "scale": rounded(dropped.max())[0],
        "in prediction": float(F.dropout(ones, rate, training=False).mean()),
    }


def numbers() -> dict[str, list[Any]]:
    return {
        **DATA,
        "activations": [activation(name) for name in ACTIVATIONS],
        "dropout": [dropout(rate) for rate in (0.1, 0.5, 0.8)],
        "training": [training(case) for case in CASES],
    }


def as_lines(values: list[Any]) -> str:
    if not isinstance(values[0], dict):
        return json.dumps(values)
    return "[\n" + ",\n".join(json.dumps(case, separators=(",", ":")) for case in values) + "]"


if __name__ == "__main__":
    print("{" + ",\n".join(f'"{key}": {as_lines(v)}' for key, v in numbers().items()) + "}")
