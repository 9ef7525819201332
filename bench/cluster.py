"""The problem of the workload `ensemble`. As a script, it measures for docs/benchmarks.md.

Usage: cluster.py PLEXA ranks|memory|batches
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from problems import FASHION_DIR, STREAM_INPUTS, Floats, draw


class Ensemble:
    """An answer is the members' mean prediction."""

    members, epochs = 32, 50
    inputs = draw(STREAM_INPUTS, 5000 * 20).reshape(5000, -1)
    targets = np.square(inputs[:, 0])
    checksum = float(inputs.sum(dtype=np.float64))

    def rate(self, seconds: float) -> float:
        return seconds

    def giga_multiply_adds(self, rate: float) -> float:
        return 1e-9 * self.members * self.epochs * len(self.inputs) * 32 * (2 * 20 + 3) / rate

    def accepts(self, answer: Floats) -> bool:
        return bool(np.sqrt(np.mean((answer - self.targets) ** 2)) < 0.05)


def output(ranks: int, *words: object) -> str:
    """On this host alone."""
    launcher = f"mpirun -n {ranks} --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"
    if ranks > (os.cpu_count() or 1):
        launcher += " --oversubscribe --bind-to none --mca mpi_yield_when_idle 1"
    if os.geteuid() == 0:
        launcher += " --allow-run-as-root"
    command = [*(launcher.split() if ranks > 1 else []), *map(str, words)]
    return subprocess.check_output(command, text=True)


def ranks(plexa: str, folder: Path) -> None:
    rounds = [
        [json.loads(output(n, plexa, "bench", "ranks", "--json"))["rate"] for n in (1, 2)]
        for _ in range(5)
    ]
    one, two = (median(rates) for rates in zip(*rounds, strict=True))
    print(f"rprop: {one:.1f} GCUPS on one rank, {two:.1f} on two; ratio {two / one:.2f}")


def memory(plexa: str, folder: Path) -> None:
    """The peak resident size of each rank, from making the net to saving it."""
    np.save(folder / "x.npy", draw(STREAM_INPUTS, 64 * 4096).reshape(64, -1))
    np.save(folder / "y.npy", np.arange(64) % 4)
    wrapper = (
        "import resource as r, subprocess as s, sys; s.check_call(sys.argv[1:], close_fds=False)"
    )
    wrapper += (
        "; open(f'{sys.argv[-1]}.peaks', 'a').write(f'{r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss} ')"
    )
    train = f"train {folder}/x.npy --labels {folder}/y.npy -q --hidden 8192,4096 --epochs 1"
    train += " --set rate=1e-5"
    for n, grid in ((1, "1x1x1"), (4, "1x2x2")):
        output(
            n,
            sys.executable,
            "-c",
            wrapper,
            plexa,
            *train.split(),
            "--grid",
            grid,
            "-o",
            folder / grid,
        )
        peaks = [
            int(word) * 1024 // 10**6 for word in (folder / f"{grid}.peaks").read_text().split()
        ]
        print(f"4096-8192-4096-4 with Adam on the grid {grid}: {peaks} MB")


def batches(plexa: str, folder: Path) -> None:
    """Adam on 784-128-10 and one thread, at 0.001 sqrt(batch / 64), but at most 0.01.

    A second run, for just the epochs that the first needed, is timed with its loading."""
    data = [
        f"{FASHION_DIR}/{part}-{kind}-ubyte.gz"
        for part in ("train", "t10k")
        for kind in ("images-idx3", "labels-idx1")
    ]
    print("| batch | epochs to 85% | steps | seconds |\n|---|---|---|---|")
    for batch in (1, 8, 64, 512, 4096, 60_000):
        rate = min(0.001 * (batch / 64) ** 0.5, 0.01)
        train = (
            f"train {data[0]} --labels {data[1]} -q --batch {batch} --set rate={rate} --threads 1"
        )
        words = [*train.split(), "--validation", data[2], "--validation-labels", data[3]]
        model, epochs, accuracy, stride = folder / f"{batch}.plx", 0, 0.0, 1 + batch // 12_000
        while accuracy < 0.85 and epochs < 300:
            start = ["--from", model] if epochs else []
            output(1, plexa, *words, *start, "--epochs", stride, "-o", model)
            scores = output(1, plexa, "eval", model, data[2], "--labels", data[3], "-q", "--json")
            epochs, accuracy = epochs + stride, json.loads(scores)["accuracy"]
        began = time.perf_counter()
        output(1, plexa, *train.split(), "--validation", 0, "--epochs", epochs, "-o", model)
        reached = "" if accuracy >= 0.85 else "more than "
        steps, seconds = epochs * -(-60_000 // batch), time.perf_counter() - began
        print(f"| {batch:,} | {reached}{epochs} | {steps:,} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        {"ranks": ranks, "memory": memory, "batches": batches}[sys.argv[2]](
            sys.argv[1], Path(temporary)
        )
