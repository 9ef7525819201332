"""Plexa's GPU workloads beside PyTorch with CUDA graphs, both in float32 without TF32.

Usage: gpu.py PLEXA DEVICE [WORKLOAD...]. It needs nothing but PyTorch, and works without that.
PyTorch starts with its data on the device; Plexa's time counts sending it there.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import NamedTuple

Work = Callable[[], None]


class Workload(NamedTuple):
    prepare: Callable[[str], tuple[Work, float]]  # gives one pass, and its size in the rate's unit
    rival: str
    target: float


def learning(sizes: tuple[int, int, int], count: int, batch: int) -> Workload:
    def prepare(device: str) -> tuple[Work, float]:
        import torch
        from torch import nn

        n_in, n_hidden, n_out = sizes
        layers = nn.Linear(n_in, n_hidden), nn.Sigmoid(), nn.Linear(n_hidden, n_out), nn.Sigmoid()
        net = nn.Sequential(*layers).to(device)
        inputs = torch.rand(count, n_in, device=device) * 2 - 1
        targets = inputs[:, :n_out] ** 2
        optimiser = torch.optim.SGD(net.parameters(), 0.1 / 2 / batch, fused=True)

        def epoch() -> None:
            for x, t in zip(inputs.split(batch), targets.split(batch), strict=True):
                optimiser.zero_grad()
                nn.functional.mse_loss(net(x), t, reduction="sum").backward()
                optimiser.step()

        return epoch, 1e-9 * count * n_hidden * (n_in + n_out)

    return Workload(prepare, "PyTorch", 2)


def bare_products(side: int) -> Workload:
    """The five products of a step through two square layers, and nothing else."""

    def prepare(device: str) -> tuple[Work, float]:
        import torch

        a, b, c = torch.rand(3, side, side, device=device)

        def step() -> None:
            for left, right in ((a, b), (a, b), (a, b.T), (a.T, b), (a.T, b)):
                torch.mm(left, right, out=c)

        return step, 2e-9 * side**3

    return Workload(prepare, "cuBLAS", 0.6)


def contrastive_divergence(units: int, count: int, batch: int) -> Workload:
    def prepare(device: str) -> tuple[Work, float]:
        import torch

        rows = torch.rand(count, units, device=device).round()
        weights = torch.randn(units, units, device=device) / 100
        visible, hidden = torch.zeros(2, units, device=device)

        def epoch() -> None:
            for v0 in rows.split(batch):
                p0 = torch.addmm(hidden, v0, weights).sigmoid_()
                v1 = torch.addmm(visible, p0.bernoulli(), weights.T).sigmoid_().bernoulli()
                p1 = torch.addmm(hidden, v1, weights).sigmoid_()
                weights.addmm_(v0.T, p0, alpha=0.1 / batch).addmm_(v1.T, p1, alpha=-0.1 / batch)
                visible.sub_(v1.sub_(v0).sum(0), alpha=0.1 / batch)
                hidden.sub_(p1.sub_(p0).sum(0), alpha=0.1 / batch)

        return epoch, 1e-9 * count * units**2

    return Workload(prepare, "PyTorch", 2)


def response_maps(n_experts: int, n_hidden: int, height: int, width: int) -> Workload:
    """Folded experts of 11 x 11 as one grouped convolution, on regions that are cut out."""

    def prepare(device: str) -> tuple[Work, float]:
        import torch
        from torch.nn.functional import avg_pool2d, conv2d

        regions = torch.randint(256, (1, n_experts, height, width), device=device).byte()
        first = torch.randn(n_experts * n_hidden, 1, 11, 11, device=device)
        second = torch.randn(n_experts, n_hidden, 1, 1, device=device)
        bias = torch.randn(n_experts, n_hidden, 1, 1, device=device)

        def frame() -> None:
            x = regions.float().sub_(128)
            moments = avg_pool2d(avg_pool2d(torch.cat([x, x * x]), (1, 11), 1), (11, 1), 1)
            factor = moments[1].addcmul_(moments[0], moments[0], value=-1).rsqrt_()
            sums = conv2d(x, first, groups=n_experts).view(n_experts, n_hidden, *factor.shape[1:])
            hidden = torch.addcmul(bias, sums, factor[:, None]).sigmoid_()
            conv2d(
                hidden.flatten(0, 1)[None], second, bias[:, 0, 0, 0], groups=n_experts
            ).sigmoid_()

        return frame, 1

    return Workload(prepare, "PyTorch", 3)


WORKLOADS = {
    "sgd-256": learning((128, 128, 128), 16_384, 256),
    "images-256": learning((784, 128, 10), 16_384, 256),
    "wide": bare_products(4096),
    "rbm": contrastive_divergence(512, 4096, 64),
    "scan": response_maps(1, 32, 480, 640),
    "experts": response_maps(68, 7, 19, 19),
}


def as_graph(work: Work) -> Work:
    import torch

    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            work()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    return graph.replay


def rival_rate(workload: Workload) -> tuple[float, str]:
    import torch

    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    has_gpu = torch.cuda.is_available()
    work, size = workload.prepare("cuda" if has_gpu else "cpu")
    run = as_graph(work) if has_gpu else work
    passes, seconds = 0, 0.0
    while seconds < 1:
        passes = max(2 * passes, 1)
        start = time.perf_counter()
        for _ in range(passes):
            run()
        if has_gpu:
            torch.cuda.synchronize()
        seconds = time.perf_counter() - start
    return size * passes / seconds, workload.rival if has_gpu else "PyTorch, with no GPU,"


def main(plexa: str, device: str, *names: str) -> None:
    for name in names or WORKLOADS:
        command = [plexa, "bench", name, "--device", device, "--json"]
        ours = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        line = f"{name:12} {ours['rate']:9.4g} {ours['unit']} on {device}; "
        if find_spec("torch"):
            rate, rival = rival_rate(WORKLOADS[name])
            ratio, target = ours["rate"] / rate, WORKLOADS[name].target
            if ours["unit"] == "ms":
                rate = 1e3 / rate
                ratio = rate / ours["rate"]
            print(f"{line}{rival} {rate:.4g}; ratio {ratio:.2f}, target {target}", flush=True)
        else:
            print(f"{line}PyTorch is missing", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
