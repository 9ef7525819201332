"""Plexa on a GPU beside JAX and PyTorch with CUDA graphs, and its gain from the cores.

Usage: gpu.py PLEXA DEVICE [WORKLOAD...]; the device cpu gives the cores' table. It needs nothing
but the peers, and works without them. Times count the transfers that a caller needs: for response
maps on both sides, and for training only on Plexa's.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, NamedTuple

Work = Callable[[], None]
CORES = len(os.sched_getaffinity(0))


class Workload(NamedTuple):
    prepare: Callable[[str], tuple[Work, float]]  # gives one pass, and its size in the rate's unit
    rival: str
    waits: bool = False  # for each pass's result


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

    return Workload(prepare, "PyTorch")


def bare_products(side: int) -> Workload:
    """The five products of a step through two square layers, and nothing else."""

    def prepare(device: str) -> tuple[Work, float]:
        import torch

        a, b, c = torch.rand(3, side, side, device=device)

        def step() -> None:
            for left, right in ((a, b), (a, b), (a, b.T), (a.T, b), (a.T, b)):
                torch.mm(left, right, out=c)

        return step, 2e-9 * side**3

    return Workload(prepare, "cuBLAS")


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

    return Workload(prepare, "PyTorch")


def response_maps(n_experts: int, n_hidden: int, height: int, width: int) -> Workload:
    """Folded experts of 11 x 11 as one grouped convolution, on regions that are cut out."""

    def prepare(device: str) -> tuple[Work, float]:
        import torch
        from torch.nn.functional import avg_pool2d, conv2d

        pixels = torch.randint(256, (1, n_experts, height, width)).byte()
        maps = torch.empty(1, n_experts, height - 10, width - 10)
        if device == "cuda":
            pixels, maps = pixels.pin_memory(), maps.pin_memory()
        first = torch.randn(n_experts * n_hidden, 1, 11, 11, device=device)
        second = torch.randn(n_experts, n_hidden, 1, 1, device=device)
        bias = torch.randn(n_experts, n_hidden, 1, 1, device=device)

        def frame() -> None:
            x = pixels.to(device, non_blocking=True).float().sub_(128)
            moments = avg_pool2d(avg_pool2d(torch.cat([x, x * x]), (1, 11), 1), (11, 1), 1)
            factor = moments[1].addcmul_(moments[0], moments[0], value=-1).rsqrt_()
            sums = conv2d(x, first, groups=n_experts).view(n_experts, n_hidden, *factor.shape[1:])
            hidden = torch.addcmul(bias, sums, factor[:, None]).sigmoid_()
            last = conv2d(hidden.flatten(0, 1)[None], second, bias[:, 0, 0, 0], groups=n_experts)
            maps.copy_(last.sigmoid_(), non_blocking=True)

        return frame, 1

    return Workload(prepare, "PyTorch", waits=True)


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


def passes_a_second(run: Callable[[], Any], wait: Callable[[Any], Any]) -> float:
    wait(run())
    passes, seconds = 0, 0.0
    while seconds < 1:
        passes = max(2 * passes, 1)
        start = time.perf_counter()
        wait([run() for _ in range(passes)][-1])
        seconds = time.perf_counter() - start
    return passes / seconds


def torch_rate(workload: Workload) -> tuple[float, str]:
    import torch

    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    if not torch.cuda.is_available():
        work, size = workload.prepare("cpu")
        return size * passes_a_second(work, id), "PyTorch, with no GPU,"
    work, size = workload.prepare("cuda")
    replay = as_graph(work)

    def run() -> None:
        replay()
        if workload.waits:
            torch.cuda.synchronize()

    return size * passes_a_second(run, lambda _: torch.cuda.synchronize()), workload.rival


def jax_rate(n_nets: int, precision: str) -> tuple[float, str]:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    from peers.compiled_jax import adam_epoch

    inputs = jax.random.uniform(jax.random.key(0), (16_384, 128), minval=-1)
    with jax.default_matmul_precision("tensorfloat32" if precision == "tf32" else "float32"):
        epoch = adam_epoch((128, 128, 128, 16), inputs, inputs[:, :16] ** 2, 256, n_nets)
        rate = passes_a_second(epoch, jax.block_until_ready)
    updates = 1e-9 * n_nets * len(inputs) * 128 * (128 + 128 + 16)
    return updates * rate, "JAX" if jax.default_backend() != "cpu" else "JAX, with no GPU,"


def bench(plexa: str, line: str) -> dict[str, Any]:
    done = subprocess.run(
        [plexa, "bench", *line.split(), "--json"], check=True, stdout=subprocess.PIPE
    )
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def show(name: str, ours: dict[str, Any], theirs: tuple[float, str] | None) -> None:
    line = f"{name:22} {ours['rate']:9.4g} {ours['unit']}; "
    if not theirs:
        print(f"{line}the peer is missing", flush=True)
        return
    rate, rival = theirs
    ratio = rate / ours["rate"] if ours["unit"] in ("s", "ms") else ours["rate"] / rate
    print(f"{line}{rival} {rate:.4g}; ratio {ratio:.2f}", flush=True)


def compare_members(plexa: str, device: str) -> None:
    tensor = [(n_nets, "tf32") for n_nets in (1, 8, 64) if device.startswith("cuda")]
    for n_nets, precision in [*tensor, (8, "float32")]:
        ours = bench(plexa, f"members --members {n_nets} --precision {precision} --device {device}")
        theirs = jax_rate(n_nets, precision) if find_spec("jax") and find_spec("optax") else None
        show(f"members, {n_nets}, {precision}", ours, theirs)


def compare(plexa: str, device: str, name: str) -> None:
    if name == "members":
        compare_members(plexa, device)
        return
    ours, theirs = bench(plexa, f"{name} --device {device}"), None
    if name == "tabular":
        theirs = bench(plexa, f"tabular --threads {CORES}")["rate"], f"{CORES} cores"
    elif find_spec("torch"):
        rate, rival = torch_rate(WORKLOADS[name])
        theirs = 1e3 / rate if ours["unit"] == "ms" else rate, rival
    show(name, ours, theirs)


def main(plexa: str, device: str, *names: str) -> None:
    if device != "cpu":
        for name in names or ["members", "tabular", *WORKLOADS]:
            compare(plexa, device, name)
        return
    for name in names or ["tabular", "deep-256", "deep-1024", "rbm"]:
        alone = bench(plexa, f"{name} --threads 1")["rate"]
        show(
            f"{name}, {CORES} cores", bench(plexa, f"{name} --threads {CORES}"), (alone, "one core")
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
