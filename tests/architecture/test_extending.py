"""What docs/developers/extending.md adds must match its formulas, in the command and Python."""

import ctypes
import importlib
import subprocess
from pathlib import Path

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


def gradient_of(loss, at):
    return np.array([(loss(at + h) - loss(at - h)) / 2e-6 for h in np.eye(len(at)) * 1e-6])


def onnx_outputs(model, folder):
    model.save(path := str(folder / "m.onnx"))
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return session.run(None, {"numbers": X})[0].ravel()


@pytest.mark.parametrize("title", ["An operation", "A loss", "An optimizer", "An activation"])
def test_an_addition_changes_at_most_three_files(title):
    section = guide.PAGE.split(f"\n## {title}\n")[1].split("\n## ")[0]
    assert 1 <= len({name for name, _, _ in guide.edits(section)}) <= 3


def test_the_commands_of_the_guide_work(copy):
    assert len(guide.COMMANDS) == 4
    for command in guide.COMMANDS:
        done = subprocess.run(command.split(), cwd=copy, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert "adagrad agrees with the reference" in done.stdout + done.stderr


@pytest.mark.parametrize("device", DEVICES)
def test_the_optimizer_follows_its_formula(plexa, device):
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
def test_the_activation_has_its_value_and_its_derivative(plexa, device):
    net = one_unit(plexa, "squareplus", [0.5, -0.25])
    before = parameters_of(net)
    assert_close(net.run(X, device=device)[:, 0], squareplus(before))

    def loss(parameters):
        return np.mean((Y - squareplus(parameters)) ** 2) / 2

    net.train(X, Y, 1, rule="batch", settings={"rate": 0.1}, device=device)
    assert_close(parameters_of(net), before - 0.1 * gradient_of(loss, before))


def test_the_activation_is_exported_to_onnx(plexa, tmp_path):
    model = plexa.Model(start=one_unit(plexa, "squareplus", [0.5, -0.25]))
    assert_close(onnx_outputs(model, tmp_path), squareplus([0.5, -0.25, 0.1]))


# Two rows of weights to three normalised units, their biases, and their weights to the output.
RMS_START = np.array([0.5, -0.25, 1, 0.75, 2, -1.5, 0.3, -0.6, 0.9, 1.25, 0.5, -0.4])


def rms_net(plexa):
    net = plexa.Network()
    inputs = net.add_units(2, "input")
    hidden = net.add_units(3, "hidden", "rms-norm", bias=RMS_START[6:9])
    net.connect(inputs, hidden, RMS_START[:6].reshape(2, 3))
    net.connect(hidden, net.add_units(1, "output", "identity"), np.c_[RMS_START[9:]])
    return net


def rms_outputs(parameters):
    x = np.c_[X, np.ones(len(X))] @ parameters[:9].reshape(3, 3)
    return x / np.sqrt(np.mean(x * x, axis=1, keepdims=True) + 1e-5) @ parameters[9:]


@pytest.mark.parametrize("device", DEVICES)
def test_the_operation_has_its_value_and_its_gradient(plexa, device):
    net = rms_net(plexa)
    assert_close(net.run(X, device=device)[:, 0], rms_outputs(RMS_START))
    gradient = gradient_of(lambda at: np.mean((Y - rms_outputs(at)) ** 2) / 2, RMS_START)
    net.train(X, Y, 1, rule="batch", settings={"rate": 0.1}, device=device)
    weights, biases = net.links().weights, [net.unit(unit).bias for unit in (2, 3, 4)]
    assert_close(np.r_[weights[:6], biases, weights[6:]], RMS_START - 0.1 * gradient)


def test_the_operation_is_exported(plexa, tmp_path):
    model = plexa.Model(start=rms_net(plexa))
    assert_close(onnx_outputs(model, tmp_path), rms_outputs(RMS_START))
    model.save(tmp_path / "rms.c")
    subprocess.run([guide.CC, "-shared", "-fPIC", "rms.c", "-lm"], cwd=tmp_path, check=True)
    run, outputs = ctypes.CDLL(tmp_path / "a.out").rms_run, np.zeros((len(X), 1), np.float32)
    for row, output in zip(X, outputs, strict=True):
        run(row.ctypes, output.ctypes)
    assert_close(outputs[:, 0], rms_outputs(RMS_START))


@pytest.mark.parametrize("device", DEVICES)
def test_the_loss_has_its_value_and_its_gradient(copy, device, tmp_path):
    source, library = (
        Path(__file__).with_name("logcosh.c"),
        copy / "python/plexa/libplexa_python.so",
    )
    program = tmp_path / "logcosh"
    subprocess.run([guide.CC, f"-I{copy}/include", source, library, "-o", program], check=True)
    rows = np.append(X, Y).astype(np.float32).tobytes()
    found = np.array(subprocess.check_output([program, device], input=rows).split(), float)

    def loss(parameters):
        return np.mean(np.log(np.cosh(Y - np.c_[X, np.ones(len(X))] @ parameters)))

    before = np.array([0.5, -0.25, 0])
    assert_close(found, [loss(before), loss(before - 0.1 * gradient_of(loss, before))])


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
