"""Hand-wired nets, against formulas."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import plexa

XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])


def xor_net():
    net = plexa.Network()
    inputs, hidden = net.add_units(2, "input"), net.add_units(4, activation="tanh")
    net.connect(inputs, hidden)
    net.wire([*inputs, *hidden], net.add_units(1, "output"))
    net.randomize(1)
    return net


def test_a_shortcut_and_a_site_compute_their_formula():
    net, weights = plexa.Network(), np.array([[1, -2], [0.5, 3]])
    inputs = net.add_units(2, "input")
    hidden = net.add_units(2, activation="tanh", bias=[0.1, -0.2])
    (output,) = net.add_units(1, "output", "identity", bias=1, name="out")
    net.connect(inputs, hidden, weights)
    net.add_site(output, "gate", "product")
    net.wire(hidden, output, weight=2, site="gate")
    shortcut = net.add_link(0, output, 5)
    x = np.random.default_rng(0).normal(size=(7, 2))
    gate = 4 * np.tanh(x @ weights + [0.1, -0.2]).prod(axis=1)
    assert_allclose(net.run(x)[:, 0], gate + 5 * x[:, 0] + 1, atol=1e-5)
    net.set_weight(shortcut, -1)
    net.set_unit(output, bias=3)
    assert_allclose(net.run(x[0]), gate[0] - x[0, 0] + 3, atol=1e-5)
    assert net.unit(output) == ("output", "identity", "identity", 3, 0, False, "out")
    links = net.links()
    assert links.weights[links.handles == shortcut] == -1 and len(links.sources) == 7
    net.remove_link(shortcut)
    assert_allclose(net.run(x)[:, 0], gate + 3, atol=1e-5)


def test_a_loop_remembers_until_reset():
    net = plexa.Network(update="synchronous")
    net.add_units(1, "input"), net.add_units(1, "output", "identity")
    net.add_link(0, 1, 1), net.add_link(1, 1, 0.5)
    first = net.run([[1], [1], [1]], keep_state=True)[:, 0]
    assert_array_equal(first, [0, 1, 1.5])
    assert net.run([1], keep_state=True) == net.activations()[1] == 1.75
    net.reset()
    assert_array_equal(net.run([[1], [1], [1]])[:, 0], first)


def test_training_learns_goes_on_and_spares_a_frozen_link():
    once, twice = xor_net(), xor_net()
    before = once.links()
    for net in once, twice:
        net.freeze_link(before.handles[0])
    assert once.train(*XOR, 200, rule="rprop").epoch == 200
    twice.train(*XOR, 100, rule="rprop"), twice.train(*XOR, 100, rule="rprop")
    assert_array_equal(once.links().weights, twice.links().weights)
    assert once.links().weights[0] == before.weights[0]
    assert_allclose(once.run(XOR[0])[:, 0], XOR[1], atol=0.1)


def test_a_model_takes_the_net_over_and_follows_its_edits():
    net = xor_net()
    expected = net.run(XOR[0])[:, 0]
    model = plexa.Model(start=net)
    assert_array_equal(model.predict(XOR[0]), expected)
    with pytest.raises(ValueError, match="belongs to a model"):
        plexa.Model(start=net)
    net.set_unit(6, activation="step")
    assert set(model.predict(XOR[0])) <= {0, 1}
    model.net.add_units(1, "input")
    with pytest.raises(ValueError, match="3 inputs"):
        model.predict(XOR[0])
    del model
    gc.collect()
    assert net.run([0, 0, 0]).shape == (1,)


def test_hopfield_recall_and_energy():
    random = np.random.default_rng(0)
    patterns = random.choice([-1, 1], (3, 100))
    cues = patterns * random.choice([-1, 0, 1], (3, 100), p=[0.1, 0.1, 0.8])
    assert_array_equal(plexa.Hopfield(patterns, "hebb").recall(cues), patterns)
    weights = patterns.T @ patterns / 100 * (1 - np.eye(100))
    net = plexa.Hopfield(weights=weights)
    assert_array_equal(net.recall(cues[0], asynchronous=False), patterns[0])
    assert net.energy(patterns[1]) == pytest.approx(-patterns[1] @ weights @ patterns[1] / 2)
