"""plexa compress: what it keeps of a model, its budget, and what it refuses."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from exported import load, predictions
from sensors import CLASSES, STATES, VALUES, add_odd_rows, write_sensors


@pytest.fixture
def train(plexa):
    write_sensors("a.csv", 500, 1)
    write_sensors("b.csv", 300, 2)
    return lambda options: plexa(f"train a.csv {options} -o m.plx")


def distance(plexa, small="s.plx"):
    """The root mean square between the answers, as a share of their spread."""
    a, b = (predictions(plexa, model, "b.csv", STATES) for model in ("m.plx", small))
    columns = np.s_[:, 1:4] if a.shape[1] > 2 else np.s_[:, :1]
    return np.sqrt(np.mean((a[columns] - b[columns]) ** 2)) / a[columns].std()


def flash_of(report):
    return int(re.search(r"flash: (\d+) bytes", report)[1])


@pytest.mark.parametrize(
    "options",
    [
        f"--set members=3 --hidden 16,16 --epochs 30 {CLASSES}",
        f"--set members=2 --hidden 16 --epochs 30 --loss poisson {VALUES}",
        f"--model mlp --hidden 16,9 --epochs 30 {VALUES}",
        f"--model mlp --hidden 9 --activation logistic --pca 6 --epochs 30 {CLASSES}",
        f"--model mlp --hidden 9 --activation leaky-relu --scaling range --epochs 30 {VALUES}",
        f"--model mlp --hidden 9 --activation identity --epochs 30 {VALUES}",
        f"--model cascade --epochs 4 {CLASSES}",
    ],
)
def test_quantising_keeps_the_answers_and_every_device_the_bits(plexa, train, options):
    train(options)
    plexa("compress m.plx a.csv -o s.plx")
    assert distance(plexa) < 0.04
    add_odd_rows("b.csv")
    wanted = plexa("predict s.plx b.csv --device reference").stdout
    for isa in "portable", "avx2", "avx512":
        assert plexa("predict s.plx b.csv", env={**os.environ, "PLEXA_ISA": isa}).stdout == wanted
    plexa("convert s.plx m.c --test-rows b.csv")
    assert load("m").m_self_test() == 0


def test_the_report_is_that_of_eval_and_info(plexa, train):
    train(f"--model mlp --hidden 8 --epochs 20 {CLASSES}")
    report = plexa("compress m.plx a.csv --validation b.csv -o s.plx").stdout
    scores = [json.loads(plexa(f"eval {m} b.csv --json").stdout) for m in ("m.plx", "s.plx")]
    for name in "accuracy", "log_loss":
        printed = re.search(rf"{name} +(\S+) +(\S+)", report).groups()
        assert list(map(float, printed)) == pytest.approx([s[name] for s in scores], rel=1e-5)
    assert flash_of(plexa("info s.plx").stdout) == flash_of(report)
    assert "heat" in plexa("explain s.plx b.csv").stdout.splitlines()[1]


@pytest.mark.parametrize(
    ("options", "precision"),
    [
        (f"--set members=2 --hidden 24,24 --epochs 30 {CLASSES}", "int8"),
        (f"--model ensemble --set members=2 --hidden 8 --epochs 30 {VALUES}", "int8"),
        (f"--model mlp --hidden 16 --layer-norm --epochs 30 {VALUES}", "float32"),
    ],
)
def test_a_student_fits_its_budget_and_imitates_the_model(plexa, train, options, precision):
    train(options)
    report = plexa(f"compress m.plx a.csv --flash 7k --precision {precision} -o s.plx").stdout
    assert flash_of(report) <= 7 * 1024 and distance(plexa) < 0.2


def test_the_least_budget_can_be_met_at_any_thread_count(plexa):
    write_sensors("a.csv", 60, 1)
    plexa(f"train a.csv --set members=1 --epochs 3 {VALUES} -o m.plx")
    message = plexa("compress m.plx a.csv --flash 100 -o s.plx", status=1).stderr
    least = int(re.search(r"smallest budget is (\d+)", message)[1])
    assert (
        f"is {least}"
        in plexa(f"compress m.plx a.csv --flash {least - 1} -o s.plx", status=1).stderr
    )
    assert not Path("s.plx").exists()
    for threads in 1, 3:
        done = plexa(f"compress m.plx a.csv --flash {least} --threads {threads} -o {threads}.plx")
        assert flash_of(done.stdout) == least
    assert Path("1.plx").read_bytes() == Path("3.plx").read_bytes()


def test_a_model_that_fits_is_only_quantised_and_needs_no_targets(plexa, train):
    train(f"--model mlp --hidden 8 --epochs 5 {CLASSES}")
    plexa("compress m.plx a.csv -o s.plx")
    lines = Path("a.csv").read_text().splitlines()
    Path("c.csv").write_text("\n".join(line.rsplit(",", 2)[0] for line in lines))
    done = plexa("compress m.plx c.csv --flash 1M -o t.plx")
    assert "no scores" in done.stderr and done.stdout.startswith("flash")
    assert Path("s.plx").read_bytes() == Path("t.plx").read_bytes()


def test_odd_columns_and_targets_keep_their_resolution(plexa):
    random = np.random.default_rng(0)
    for name in "a.csv", "b.csv":
        x = random.normal(size=(400, 3))
        rare = random.random(400) < 0.02
        target = -7e9 + 1e-2 * (x.sum(1) + 3 * rare)
        table = np.c_[x * [1e-12, 1e15, 1] + [0, 0, -1e7], rare, np.full(400, 4), target]
        np.savetxt(name, table, "%.17g", ",", header="tiny,huge,far,rare,same,y", comments="")
    for options in "--model mlp --hidden 8", "--set members=1 --hidden 8":
        plexa(f"train a.csv --target y {options} --epochs 30 -o m.plx")
        plexa("compress m.plx a.csv -o s.plx")
        assert distance(plexa) < 0.04


@pytest.mark.parametrize(
    ("training", "options", "status", "words"),
    [
        (f"--model mlp --layer-norm {VALUES}", "", 1, "layer_norm; give a flash budget"),
        (f"--model lvq {CLASSES}", "", 1, "kind lvq; give a flash budget"),
        ("--model som --ignore state", "--flash 8k", 1, "has no target"),
        ("--target state,load --set members=1", "--flash 8k", 1, "mixed type"),
        (f"--model mlp {VALUES}", "--precision float32", 2, "float32 already"),
        (f"--model mlp {VALUES}", "--precision int4", 2, "int8 or float32"),
        (f"--model mlp {VALUES}", "--flash 16q", 2, "such as 5000 or 16k"),
        (f"--model mlp {VALUES}", "-o m.plx", 2, "replace its original"),
    ],
)
def test_a_refusal_names_its_cause(plexa, train, training, options, status, words):
    train(f"{training} --epochs 1")
    assert words in plexa(f"compress m.plx a.csv -o s.plx {options}", status=status).stderr
    assert not Path("s.plx").exists()


def test_what_an_int8_model_cannot_do_is_refused(plexa, train):
    train(f"--model mlp --hidden 4 --epochs 1 {VALUES}")
    plexa("compress m.plx a.csv -o s.plx")
    for line, words in [
        ("compress s.plx a.csv -o t.plx", "int8 already"),
        ("train a.csv --from s.plx -o t.plx", "cannot learn on"),
        ("convert s.plx t.net", "cannot hold"),
        ("convert s.plx t.c --to snns2c", "cannot hold"),
        ("predict s.plx b.csv --device opencl", "runs on the cpu"),
    ]:
        assert words in plexa(line, status=1).stderr
