"""The comparison's arithmetic, on made-up measurements, and its checks of the peers' answers."""

import numpy as np
import pytest

from problems import Layered, draw
from report import Rounds, row
from workloads import WORKLOADS


def cells(name, plexa, peers, peak=50):
    reports = {
        threads: [{"rate": rate, "peak_memory_mb": 10} for rate in rates]
        for threads, rates in plexa.items()
    }
    return row(Rounds(name, WORKLOADS[name], reports, peers), 1, peak)[2:8]


def test_a_rate_is_set_against_the_fastest_peer():
    peers = {"PyTorch": [4, 4, 4], "scikit-learn": [5, 5, 6]}
    assert cells("sgd-32", {1: [9, 10, 11], 2: [12, 12, 12]}, peers) == [
        "10 ±10%",
        "PyTorch 4 ±0%, scikit-learn 5 ±10%",
        "2.00x",
        "3x: **missed**",
        "50%",  # 10 GCUPS at 2.5 multiply-adds each
        "1.20x (1x: met)",
    ]


def test_a_shorter_time_is_faster_and_a_target_may_name_its_rival():
    found = cells("latency", {1: [2, 2], 2: [4, 4]}, {"ONNX Runtime": [6], "FANN": [20]})
    assert found[2:] == ["3.00x", "8x FANN: met (10.00x)", "33%", "0.50x (1x: **missed**)"]


def test_a_missing_peer_leaves_the_target_open():
    found = cells("sgd-256", {1: [10]}, {"PyTorch": [], "scikit-learn": [1]})
    assert found[1:4] == [
        "PyTorch missing, scikit-learn 1 (one run)",
        "10.00x",
        "1.5x: a peer is missing",
    ]


def test_only_a_peer_that_decides_nothing_is_dropped():
    online = Rounds("online", WORKLOADS["online"], peers={"FANN": [1], "RSNNS": [100]})
    rprop = Rounds("rprop", WORKLOADS["rprop"], peers={"PyTorch": [10], "FANN": [3], "RSNNS": [1]})
    assert not online.is_also_ran("FANN")
    assert [rprop.is_also_ran(peer) for peer in rprop.peers] == [False, False, True]


def test_the_draws_are_splitmix64():
    # Its first output from the seed 0.
    assert draw(0, 2)[1] == (0xE220A8397B1DCDAF >> 40) / 2**23 - 1


@pytest.mark.parametrize("rule", [None, "sgd"])
def test_a_wrong_answer_is_refused(rule):
    problem = Layered((8, 4, 2), 16, 1, rule)
    untrained = problem.first_outputs.astype(np.float32)
    right, wrong = (problem.targets.copy(), untrained) if rule else (untrained, untrained + 1e-4)
    assert problem.accepts(right)
    assert not problem.accepts(wrong)
    right[3, 1] = np.nan
    assert not problem.accepts(right)
