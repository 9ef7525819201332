"""What docs/extending.md adds is checked against its formulas, in the command and in Python."""

import importlib
import subprocess

import guide
import numpy as np
import onnxruntime
import pytest

X = np.array([[-2, 0.5], [0.25, 1], [3, -1], [1, 1]], np.float32)
Y = np.array([0.5, 1, 2, 4], np.float32)
DEVICES = "reference", "cpu", "finite"


@pytest.fixture(scope="session")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plexa").resolve()
    guide.build(folder, guide.follow(folder))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLEXA_ISA", "portable")
        patch.syspath_prepend(folder / "python")
        yield folder


@pytest.fixture
def plexa(copy):
    return importlib.import_module("plexa")


def one_unit(plexa, activation, weights):
    net = plexa.Network()
    inputs = net.add_units(2, "input", "identity")
    net.connect(inputs, net.add_units(1, "output", activation, bias=0.1), np.c_[weights])
    return net


def parameters_of(net):
    return np.append(net.links().weights, net.unit(2).bias)


def squareplus(parameters):
    x = np.c_[X, np.ones(len(X))] @ parameters
    return (x + np.sqrt(x * x + 4)) / 2


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=2e-5, equal_nan=False)


def test_the_commands_of_the_guide_work(copy):
    assert len(guide.COMMANDS) == 3
    for command in guide.COMMANDS:
        done = subprocess.run(command.split(), cwd=copy, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert "adagrad agrees with the reference" in done.stdout + done.stderr


@pytest.mark.parametrize("device", DEVICES)
def test_the_rule_follows_its_formula(plexa, device):
    net = one_unit(plexa, "identity", [0.5, -0.25])
    rows, expected, squares = np.c_[X, np.ones(len(X))], parameters_of(net), 0
    for _ in range(5):
        gradient = rows.T @ (Y - rows @ expected) / len(X)
        squares += gradient**2
        expected += 0.05 * gradient / (np.sqrt(squares) + 0.01)
    settings = {"rate": 0.05, "epsilon": 0.01}
    net.train(X, Y, 5, rule="adagrad", settings=settings, batch="all", device=device)
    assert_close(parameters_of(net), expected)


@pytest.mark.parametrize("device", DEVICES)
def test_the_function_has_its_value_and_its_slope(plexa, device):
    net = one_unit(plexa, "squareplus", [0.5, -0.25])
    before = parameters_of(net)
    assert_close(net.run(X, device=device)[:, 0], squareplus(before))

    def loss(parameters):
        return np.mean((Y - squareplus(parameters)) ** 2) / 2

    slope = np.array([(loss(before + h) - loss(before - h)) / 2e-6 for h in np.eye(3) * 1e-6])
    net.train(X, Y, 1, rule="batch", settings={"rate": 0.1}, device=device)
    assert_close(parameters_of(net), before - 0.1 * slope)


def test_the_function_is_exported_to_onnx(plexa, tmp_path):
    model = plexa.Model(start=one_unit(plexa, "squareplus", [0.5, -0.25]))
    model.save(path := str(tmp_path / "m.onnx"))
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    assert_close(session.run(None, {"numbers": X})[0].ravel(), squareplus([0.5, -0.25, 0.1]))


def test_the_device_does_the_work(plexa):
    net = one_unit(plexa, "identity", [3e38, 3e38])
    assert np.isinf(net.run([1, 1], device="cpu"))
    with pytest.raises(plexa.DeviceError, match="not finite"):
        net.run([1, 1], device="finite")


@pytest.mark.parametrize("kind", ["som", "rbm", "hopfield", "elman", "cascade"])
def test_what_the_device_cannot_run_is_refused_and_not_swapped(plexa, kind):
    targets = np.tile(Y, 9) if kind in ("elman", "cascade") else None
    with pytest.raises(plexa.UnsupportedError, match="finite"):
        plexa.train(np.tile(X > 0.6, (9, 1)) * 1.0, targets, kind=kind, device="finite")


def test_scans_and_simulations_refuse_the_device(plexa, copy):
    with pytest.raises(plexa.UnsupportedError, match="finite device cannot run response maps"):
        plexa.Bank(device="finite")
    shell = [copy / "build/plexa", "shell", "--device", "finite"]
    done = subprocess.run(shell, input="", capture_output=True, text=True)
    assert "finite device cannot run simulations" in done.stderr
