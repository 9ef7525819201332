"""The stored past of the rules through time, against their equations in NumPy."""

import numpy as np
import pytest
from snns_files import INPUTS, LOAD, TARGETS, Net, read_units, write_patterns


def epoch(net, past, rule, rate, depth):
    """One epoch without momentum; Quickprop's first step is plain descent. Gives the SSE."""
    inputs, _, outputs = net.layers
    sse, links, biases = 0, 0, 0
    for x, t in zip(INPUTS, TARGETS, strict=True):
        z = past[-1][1].copy()
        z[inputs] = x
        a = 1 / (1 + np.exp(-(z @ net.weights + net.biases)))
        a[inputs] = 0
        past.append((z, a))
        error = np.zeros(9)
        error[outputs] = 2 * (t - a[outputs])
        sse += np.sum(error**2) / 4
        for z, a in past[: -depth - 1 : -1]:
            delta = error * a * (1 - a)
            links, biases = links + np.outer(z, delta) * net.linked, biases + delta
            error = net.weights @ delta
        if rule == "BPTT":
            net.weights += rate * links
            net.biases += rate * biases
            links = biases = 0
    net.weights += rate / len(INPUTS) * links
    net.biases += rate / len(INPUTS) * biases
    return sse


@pytest.mark.parametrize("depths", [(3, 3), (4, 2), (2, 3)])
@pytest.mark.parametrize(
    "rules",
    [("BPTT", "BBPTT"), ("BBPTT", "BPTT"), ("BPTT", "QPTT"), ("QPTT", "BBPTT"), ("BPTT",) * 2],
)
def test_the_past_carries_over_to_another_rule_or_depth(batch, rules, depths):
    net, past, program, expected = Net(), [(np.zeros(9), np.zeros(9))], LOAD, []
    net.write()
    write_patterns()
    for rule, depth in zip(rules, depths, strict=True):
        middle = "1.75, 0.0" if rule == "QPTT" else "0.0"
        program += f'setLearnFunc("{rule}", 0.5, {middle}, {depth}); trainNet(); print(SSE)\n'
        expected.append(epoch(net, past, rule, 0.5, depth))
    printed = batch(program + 'saveNet("b.net")')
    np.testing.assert_allclose([float(x) for x in printed], expected, rtol=1e-5)
    np.testing.assert_allclose(read_units("b.net")[3:, 1], net.biases[3:], atol=2e-5)
