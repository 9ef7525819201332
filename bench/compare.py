"""Runs Plexa and its peers in turn on the same data, and prints a Markdown table."""

import argparse
import importlib
import json
import math
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from peers import Setup
from problems import FASHION_DIR, NETTALK_DIR, Fashion, Nettalk
from prototype_problems import Images
from report import Report, Rounds, comparison, fashion_details
from workloads import WORKLOADS, Workload

# OpenMP's idle workers spin for 0.2 s, and would take a core from the next contestant.
SETTLING_SECONDS = 0.25


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(f"compare.py: this failed: {' '.join(words)}")
    return done.stdout


def run_plexa(name: str, setup: Setup) -> Report:
    command = [setup.build / "plexa", "bench", name, "--threads", setup.threads, "--json"]
    report: Report = json.loads(output_of(*command))
    workload = WORKLOADS[name]
    checksum = workload.problem.checksum
    same_data = checksum is None or math.isclose(report["checksum"], checksum, rel_tol=1e-8)
    if not same_data or report["unit"] != workload.unit:
        sys.exit(f"compare.py: {name}: Plexa and the peers do not have the same problem")
    return report


def run_peer(workload: Workload, peer: str, setup: Setup) -> float | None:
    """The peer's rate, or None if it is not installed or its program fails."""
    if peer in ("ONNX Runtime", "OpenVINO", "JAX") and os.environ.get("PLEXA_ISA"):
        return None  # avx2.sh does not cap their instruction sets
    module, function = workload.peers[peer].split(".")
    try:
        entry = getattr(importlib.import_module(f"peers.{module}"), function)
        seconds, answer = entry(workload.problem, setup)
    except (ModuleNotFoundError, FileNotFoundError) as error:
        print(f"  {peer} is missing: {error}", file=sys.stderr)
        return None
    except subprocess.CalledProcessError as error:
        print(f"  {peer} failed, and has no figure in this round: {error}", file=sys.stderr)
        return None
    if not workload.problem.accepts(answer):
        sys.exit(f"compare.py: {peer} gave a wrong answer, so its time means nothing")
    if setup.threads > 1:
        time.sleep(SETTLING_SECONDS)
    return workload.problem.rate(seconds)


def run_round(rounds: Rounds, setup: Setup) -> None:
    workload = rounds.workload
    if isinstance(workload.problem, Fashion | Images) and not FASHION_DIR.is_dir():
        print(f"  {FASHION_DIR} is missing", file=sys.stderr)
        return
    if isinstance(workload.problem, Nettalk) and not NETTALK_DIR.is_dir():
        print("  SNNS's examples are missing; SNNS_SUITE names their parent", file=sys.stderr)
        return
    counts = {setup.threads}
    if workload.target_on_two_threads and (os.cpu_count() or 1) > 1:
        counts |= {1, 2}
    for threads in sorted(counts):
        report = run_plexa(rounds.name, setup._replace(threads=threads))
        rounds.plexa.setdefault(threads, []).append(report)
    for peer in workload.peers:
        rates = rounds.peers.setdefault(peer, [])
        if not rounds.is_also_ran(peer) and (rate := run_peer(workload, peer, setup)) is not None:
            rates.append(rate)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"of {', '.join(WORKLOADS)}; default: all")
    parser.add_argument("--threads", type=int, default=1, help="for Plexa and the peers alike")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.workloads if name not in WORKLOADS]:
        parser.error(f"no workload '{unknown[0]}'; there are {', '.join(WORKLOADS)}")
    if arguments.threads < 1 or arguments.rounds < 1:
        parser.error("--threads and --rounds are 1 or more")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    setup = Setup(arguments.threads, arguments.build.resolve())
    results = [Rounds(name, WORKLOADS[name]) for name in arguments.workloads or WORKLOADS]
    peaks = []
    for number in range(1, arguments.rounds + 1):
        peaks.append(float(output_of(setup.build / "bench" / "peak")))
        for rounds in results:
            print(f"round {number} of {arguments.rounds}: {rounds.name}", file=sys.stderr)
            run_round(rounds, setup)

    reports = [each[0] for rounds in results for each in rounds.plexa.values()]
    isa = next((report["isa"] for report in reports if report["isa"]), "not used")
    print(f"Threads: {setup.threads}. Instruction set: {isa}.", end=" ")
    print(f"One core's peak: {2 * median(peaks):.0f} GFLOP/s.", end=" ")
    print(f"Medians of {arguments.rounds} rounds, ± half their range.\n")
    print(comparison(results, setup.threads, median(peaks)))
    for rounds in results:
        if isinstance(rounds.workload.problem, Fashion) and rounds.plexa:
            print(f"\n{fashion_details(rounds)}")


if __name__ == "__main__":
    main()
