"""plexa train: its choices, its progress, and how a run ends."""

import json
import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

FASHION = Path("/usr/share/datasets/fashion-mnist")


def same_bytes(a, b):
    return Path(a).read_bytes() == Path(b).read_bytes()


@pytest.mark.parametrize(
    "target, task, score, least",
    [("side", "classification", "accuracy", 0.9), ("height", "regression", "r2", 0.99)],
)
@pytest.mark.parametrize(
    ("options", "notes"),
    [
        ("", ["model: tabular", "out-of-fold"]),
        ("--model mlp", ["net: ", "optimizer: adam", "stop: "]),
    ],
)
def test_a_target_is_enough(plexa, write_table, target, task, score, least, options, notes):
    write_table("a.csv")
    write_table("b.csv", seed=1)
    done = plexa(f"train a.csv --target {target} {options}")
    for words in f"task: {task}", *notes, "of loading", "saved a.plx":
        assert words in done.stderr
    assert not done.stdout and "\r" not in done.stderr
    assert json.loads(plexa("eval a.plx b.csv --json").stdout)[score] > least
    assert "a.plx exists" in plexa(f"train a.csv --target {target}", status=2).stderr


def test_four_rows_of_xor(plexa):
    Path("xor.csv").write_text("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    assert plexa("train xor.csv --target y -q").stderr == ""
    answers = plexa("predict xor.plx xor.csv").stdout.splitlines()
    assert [line.split(",")[0] for line in answers] == ["y", "0", "1", "1", "0"]


def test_a_clean_curve_is_followed_closely(plexa):
    x = np.linspace(-3, 3, 60)
    np.savetxt("sine.csv", np.column_stack([x, np.sin(x)]))
    plexa("train sine.csv --target 2")
    assert json.loads(plexa("eval sine.plx sine.csv --json").stdout)["rmse"] < 0.05


def test_a_very_wide_table_does_not_diverge(plexa):
    random = np.random.default_rng(0)
    causes = random.normal(size=(100, 1))
    rows = 0.3 * causes * random.normal(size=20_000) + random.normal(size=(100, 20_000))
    np.save("x.npy", rows.astype(np.float32))
    np.save("y.npy", causes)
    assert "rate 0.0002," in plexa("train x.npy --labels y.npy --epochs 3 -o a.plx").stderr
    assert "training: 3 epochs" in plexa("info a.plx").stdout


def test_a_large_noisy_table_stops_early(plexa):
    random = np.random.default_rng(0)
    np.savetxt("noise.csv", random.normal(size=(5000, 3)))
    notes = plexa("train noise.csv --target 3 --model mlp").stderr
    assert "4500 to learn from, 500 for validation" in notes and "stopped early" in notes


def test_the_seed_alone_decides_the_bytes(plexa, write_table):
    write_table("a.csv", 3000)
    line = "train a.csv --target side --hidden 150,150 --batch 500 --epochs 2"
    for threads in (1, 2, 7):
        plexa(f"{line} --seed 5 --threads {threads} -o {threads}.plx")
    plexa(f"{line} --seed 6 -o other.plx")
    assert same_bytes("1.plx", "2.plx") and same_bytes("1.plx", "7.plx")
    assert plexa("predict 1.plx a.csv").stdout != plexa("predict other.plx a.csv").stdout


@pytest.mark.parametrize("validation", ["0", "0.2", "b.csv"])
def test_fifty_and_fifty_are_a_hundred(plexa, write_table, validation):
    write_table("a.csv", 100)
    write_table("b.csv", 30, seed=1)
    line = f"train a.csv --target height --hidden 9 --seed 3 --validation {validation}"
    plexa(f"{line} --epochs 100 -o whole.plx")
    plexa(f"{line} --epochs 50 -o half.plx")
    assert "--hidden is not used" in plexa(f"{line} --epochs 50 --from half.plx -o half.plx").stderr
    assert same_bytes("whole.plx", "half.plx")
    assert "100 epochs" in plexa("info half.plx").stdout
    assert "cannot change" in plexa("train a.csv --target x --from half.plx", status=2).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_goes_on_exactly(plexa, write_table, number):
    write_table("a.csv", 20000)
    line = "train a.csv --target side --hidden 100,100 --threads 1"
    command = [plexa.path, *line.split(), "--epochs", "1000000", "-o", "cut.plx"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(text for text in process.stderr if text.startswith("epoch "))
        process.send_signal(number)
        last_words = process.stderr.read()
    assert process.returncode == 1
    epochs = int(re.search(r"interrupted with (\d+) of 1000000 epochs", last_words)[1])
    plexa("train a.csv --from cut.plx --epochs 1 -o resumed.plx")
    plexa(f"{line} --epochs {epochs + 1} -o whole.plx")
    assert same_bytes("whole.plx", "resumed.plx")


@pytest.mark.parametrize("rule", ["sgd", "adam"])
@pytest.mark.parametrize("target", ["side", "height"])
def test_divergence_keeps_finite_weights_and_says_so(plexa, write_table, rule, target):
    write_table("a.csv")
    done = plexa(f"train a.csv --target {target} --rule {rule} --set rate=1000", status=1)
    assert "diverged" in done.stderr and "saved the best weights" in done.stderr
    answers = plexa("predict a.plx a.csv").stdout.splitlines()[1:]
    assert len(answers) == 300 and np.isfinite([float(a.split(",")[-1]) for a in answers]).all()


@pytest.mark.parametrize("output", ["nowhere/m.plx", "."])
def test_an_unwritable_output_is_found_first(plexa, write_table, output):
    write_table("a.csv", 20)
    done = plexa(f"train a.csv --target side -o {output}", status=1)
    assert done.stderr.startswith(f"plexa: cannot write {output}: ")


@pytest.mark.parametrize(
    ("options", "line"),
    [
        ("--model mlp", rb"1/3  loss [\d.]+  .*CUPS  .* left"),
        ("", rb"1/\d+  loss [\d.]+  val [\d.]+  [\d.]+ m?s left"),
        ("--time 200", rb"1  loss [\d.]+  val [\d.]+  [\d.]+ \w+ left"),
    ],
)
def test_a_terminal_gets_a_bar(plexa, write_table, options, line):
    write_table("a.csv", 50)
    ours, theirs = pty.openpty()
    command = [plexa.path, "train", "a.csv", "--target", "side", "--epochs", "3"]
    command += options.split()
    subprocess.run(command, stderr=theirs, env={**os.environ, "TERM": "xterm"}, check=True)
    screen = b""
    while b"saved" not in screen:
        screen += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert re.search(
        rb"\r\[%s\] epoch %s\x1b\[K" % (b"#+-+" if "mlp" in options else b"#*-+", line), screen
    )


def test_arrays_with_a_labels_file(plexa):
    points = np.random.default_rng(0).normal(size=(400, 3)).astype(np.float32)
    np.save("x.npy", points)
    np.save("y.npy", points.argmax(axis=1))
    plexa("train x.npy --labels y.npy --validation x.npy --validation-labels y.npy --epochs 40")
    assert json.loads(plexa("eval x.plx x.npy --labels y.npy --json").stdout)["accuracy"] > 0.95


@pytest.mark.skipif(not FASHION.exists(), reason="dataset-fashion-mnist is not installed")
@pytest.mark.skipif(bool(os.environ.get("PLEXA_SANITIZE")), reason="sanitizers add to the memory")
@pytest.mark.optional
def test_fashion_mnist(plexa):
    def files(part):
        images, labels = f"{part}-images-idx3-ubyte.gz", f"{part}-labels-idx1-ubyte.gz"
        return [str(FASHION / images), "--labels", str(FASHION / labels)]

    line = "train --hidden 128 --activation relu --rule adam --batch 64 --epochs 10 -o f.plx -q"
    process = os.posix_spawn(plexa.path, ["plexa", *line.split(), *files("train")], os.environ)
    _, status, usage = os.wait4(process, 0)
    assert status == 0 and usage.ru_maxrss * 1024 < 120e6
    assert json.loads(plexa("eval f.plx --json", *files("t10k")).stdout)["accuracy"] >= 0.87


def test_a_run_that_diverges_at_once_leaves_an_existing_model_alone(plexa, write_table):
    write_table("a.csv")
    train = "train a.csv --target height --model mlp -o a.plx"
    plexa(f"{train} --epochs 3")
    good = Path("a.plx").read_bytes()
    for more in ["", "--from a.plx"]:
        done = plexa(f"{train} --rule sgd --set rate=1000 {more}", status=1)
        assert "diverged" in done.stderr and "a.plx is left as it was" in done.stderr
        assert Path("a.plx").read_bytes() == good
