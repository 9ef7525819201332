"""Turns the rounds' measurements into Markdown tables."""

from dataclasses import dataclass, field
from statistics import median
from typing import Any

from workloads import FASHION_ACCURACY, Workload

Report = dict[str, Any]  # what `plexa bench --json` prints


@dataclass
class Rounds:
    """One workload's measurements, an item a round."""

    name: str
    workload: Workload
    plexa: dict[int, list[Report]] = field(default_factory=dict)  # by thread count
    peers: dict[str, list[float]] = field(default_factory=dict)  # no rates if it is missing

    def rates(self, threads: int) -> list[float]:
        return [report["rate"] for report in self.plexa.get(threads, [])]

    def speed(self, rates: list[float]) -> float:
        return self.workload.speed(median(rates))

    def is_also_ran(self, peer: str) -> bool:
        """Whether the peer is so far behind another that no ratio can come to depend on it."""
        speeds = {name: self.speed(rates) for name, rates in self.peers.items() if rates}
        if peer not in speeds or peer == self.workload.rival:
            return False
        return 5 * speeds[peer] < max(speeds.values())


def figure(rates: list[float]) -> str:
    """The median, and half the range as a share of it."""
    if not rates:
        return "missing"
    middle = median(rates)
    if len(rates) == 1:
        return f"{middle:.3g} (one run)"
    return f"{middle:.3g} ±{(max(rates) - min(rates)) / 2 / middle:.0%}"


def verdict(ratio: float, target: float) -> str:
    return "met" if ratio >= target else "**missed**"


def against_peers(rounds: Rounds, threads: int) -> list[str]:
    """The cells for the ratio to the fastest peer, and for the target."""
    workload, own = rounds.workload, rounds.speed(rounds.rates(threads))
    ratios = {name: own / rounds.speed(rates) for name, rates in rounds.peers.items() if rates}
    fastest = f"{min(ratios.values()):.2f}x" if ratios else "no peer"
    if not workload.peers:
        return [fastest, ""]
    if threads != 1:
        return [fastest, "for one thread"]
    target = f"{workload.target:g}x {workload.rival or ''}".strip()
    rivals = [workload.rival] if workload.rival else list(workload.peers)
    if not all(name in ratios for name in rivals):
        return [fastest, f"{target}: a peer is missing"]
    ratio = min(ratios[name] for name in rivals)
    measured = f" ({ratio:.2f}x)" if workload.rival else ""
    return [fastest, f"{target}: {verdict(ratio, workload.target)}{measured}"]


def scaling(rounds: Rounds) -> str:
    one, two, target = rounds.rates(1), rounds.rates(2), rounds.workload.target_on_two_threads
    if not one or not two or target is None:
        return ""
    ratio = rounds.speed(two) / rounds.speed(one)
    # "Never slower" is missed when the rounds' ranges do not even overlap.
    speed = rounds.workload.speed
    judged = max(map(speed, two)) / min(map(speed, one)) if target == 1 else ratio
    return f"{ratio:.2f}x ({target:g}x: {verdict(judged, target)})"


def row(rounds: Rounds, threads: int, peak: float) -> list[str]:
    rates = rounds.rates(threads)
    peers = ", ".join(f"{name} {figure(values)}" for name, values in rounds.peers.items())
    start = [f"`{rounds.name}`", rounds.workload.unit, figure(rates), peers]
    if not rates:
        return start + [""] * 5
    work = rounds.workload.problem.giga_multiply_adds(median(rates))
    memory = max(report["peak_memory_mb"] for report in rounds.plexa[threads])
    share = "" if work is None else f"{work / (threads * peak):.0%}"
    return [*start, *against_peers(rounds, threads), share, scaling(rounds), f"{memory:.0f}"]


def table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [heading, *rows]]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def comparison(results: list[Rounds], threads: int, peak: float) -> str:
    """`peak` is in 10^9 multiply-adds a second on one core."""
    heading = ["workload", "unit", "Plexa", "peers", "against the fastest", "target"]
    heading += ["share of peak", "two threads against one", "peak MB"]
    return table(heading, [row(rounds, threads, peak) for rounds in results])


def fashion_details(rounds: Rounds) -> str:
    columns = {
        "accuracy": "test accuracy after 10 epochs",
        "gcups": "GCUPS",
        "gcups_with_loading": "with loading",
        "gcps": "GCPS",
        "gcps_with_loading": "with loading",
    }
    rows = [
        [str(threads), *(f"{median(report[key] for report in reports):.4g}" for key in columns)]
        for threads, reports in sorted(rounds.plexa.items())
    ]
    least = min(report["accuracy"] for reports in rounds.plexa.values() for report in reports)
    target = f"An accuracy of {FASHION_ACCURACY:.0%}: {verdict(least, FASHION_ACCURACY)}."
    return f"{table(['`fashion`, threads', *columns.values()], rows)}\n\n{target}"
