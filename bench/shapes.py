"""Sets Plexa against its fastest peer on other shapes, and prints a Markdown table."""

import argparse
import json
import math
import os
import sys
from pathlib import Path
from statistics import median

from compare import output_of, run_peer
from peers import Setup
from problems import Layered
from report import table
from workloads import FANN, ONNX, SCIKIT, TORCH, Workload

SHAPES = [
    "3,3,1",
    "13,17,7",
    "8,8,8,8,8,8,8,8,8,8,1",
    "37,67,31",
    "61,61,61,61,61,61,1",
    "131,257,61",
    "3,2048,1",
    "2048,3,2048",
    "2048,1",
    "1021,509,1",
    "2048,2048,2048",
]
BATCHES = [1, 7, 100, 1000]


def peers_of(problem: Layered) -> dict[str, str]:
    """FANN has no mini-batches, and is far behind on many rows of a large net."""
    has_fann = problem.batch == 1 or (not problem.rule and problem.links < 100_000)
    others = TORCH | SCIKIT if problem.rule else ONNX | {"PyTorch": "pytorch.recall"}
    return others | (FANN if has_fann else {})


def run_round(shape: str, batch: int, learns: bool, setup: Setup) -> dict[str, float]:
    """Plexa's speed over each peer's."""
    command = [setup.build / "plexa", "bench", "shape", "--sizes", shape, "--batch", batch]
    report = json.loads(output_of(*command, "--json", *(["--learn"] if learns else [])))
    sizes, count = tuple(map(int, shape.split(","))), int(report["patterns"])
    problem = Layered(
        sizes, count, batch, "sgd" if learns else None, report.get("learning_rate", 0)
    )
    if not math.isclose(report["checksum"], problem.checksum, rel_tol=1e-8):
        sys.exit(f"shapes.py: {shape}: Plexa and the peers do not have the same problem")
    workload = Workload(problem, report["unit"], peers_of(problem), 1)
    rates = {peer: run_peer(workload, peer, setup) for peer in workload.peers}
    own = workload.speed(report["rate"])
    return {peer: own / workload.speed(rate) for peer, rate in rates.items() if rate}


def cell(rounds: list[dict[str, float]]) -> str:
    """The median ratio to the fastest peer, and that peer's initial; in bold if it wins."""
    peers = {peer for each in rounds for peer in each}
    ratios = {peer: median(each[peer] for each in rounds if peer in each) for peer in peers}
    if not ratios:
        return "no peer"
    peer = min(ratios, key=ratios.__getitem__)
    text = f"{ratios[peer]:.{int(ratios[peer] < 10)}f} {peer[0].upper()}"
    return text if ratios[peer] >= 1 else f"**{text}**"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SHAPES, help="sizes, such as 13,17,7")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build")
    arguments = parser.parse_args()
    setup = Setup(1, arguments.build.resolve())
    jobs = [(batch, learns) for learns in (False, True) for batch in BATCHES]
    rows = []
    for shape in arguments.shapes:
        cells = [
            cell([run_round(shape, *job, setup) for _ in range(arguments.rounds)]) for job in jobs
        ]
        rows.append([shape.replace(",", "-"), *cells])
        print(*rows[-1], sep="\t", file=sys.stderr)
    heading = [f"{'learn' if learns else 'recall'} {batch}" for batch, learns in jobs]
    if cap := os.environ.get("PLEXA_ISA"):
        print(f"Capped at {cap}, and so without ONNX Runtime.\n")
    print(table(["shape", *heading], rows))


if __name__ == "__main__":
    main()
