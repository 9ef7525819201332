"""`plexa bench` does each workload, on the data that the peers get. No time is judged."""

import gzip
import json
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

from compare import run_peer, run_plexa
from peers import Setup
from peers.native import snns_net
from problems import FASHION_DIR, Layered
from prototype_problems import Images
from shapes import cell
from workloads import WORKLOADS

BUILD = Path(os.environ["PLEXA_BUILD"])


def bench(*arguments, **environment):
    command = [BUILD / "plexa", "bench", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def write_images(folder, part, count, learnable):
    """Each class lights its own row of pixels, over noise."""
    random = np.random.default_rng(count)
    labels = random.integers(10, size=count, dtype=np.uint8)
    images = random.integers(64, size=(count, 28, 28), dtype=np.uint8)
    images[np.arange(count), labels if learnable else 0] = 255
    for name, array in [("images-idx3", images), ("labels-idx1", labels)]:
        header = struct.pack(f">I{array.ndim}I", 0x800 + array.ndim, *array.shape)
        (folder / f"{part}-{name}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes()))


IMAGES = [name for name in WORKLOADS if isinstance(WORKLOADS[name].problem, Images)]
SANITIZED = ["online", "online-wide", "sgd-32", "sgd-256", "rprop", "recall", "latency", "csv"]


@pytest.mark.parametrize(
    "name",
    [name for name in WORKLOADS if name not in IMAGES and WORKLOADS[name].problem.checksum]
    + [pytest.param(name, marks=pytest.mark.optional) for name in IMAGES],
)
def test_a_workload_passes_its_checks_on_the_peers_data(name):
    if name in IMAGES and not FASHION_DIR.is_dir():
        pytest.skip("Debian's dataset-fashion-mnist is not installed")
    if os.environ.get("PLEXA_SANITIZE") and name not in SANITIZED:
        pytest.skip("too large for sanitizers, which the model's own tests run under")
    report = run_plexa(name, Setup(2, BUILD))
    assert report["checksum"] == pytest.approx(WORKLOADS[name].problem.checksum, rel=1e-9)
    assert (report["workload"], report["device"]) == (name, "cpu")
    assert report["rate"] > 0


@pytest.mark.parametrize("name", ["nettalk", "nettalk-momentum"])
def test_nettalk_runs_on_the_files_that_the_suite_names(name, tmp_path, monkeypatch):
    monkeypatch.delenv("SNNS_SUITE", raising=False)
    done = bench(name)
    assert (done.returncode, done.stdout) == (1, "") and "SNNS_SUITE" in done.stderr

    folder = tmp_path / "examples"
    folder.mkdir()
    problem = Layered((4, 3, 2), 6, 1)
    (folder / "nettalk.net").write_text(snns_net(problem))
    np.savetxt(folder / "nettalk.pat", np.hstack([problem.inputs, problem.targets]))
    done = bench(name, "--json", SNNS_SUITE=str(tmp_path))
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert (report["unit"], report["device"], report["threads"]) == ("GCUPS", "cpu", 1)
    assert report["rate"] > 0 and report["sse"] < 0.5


def test_fashion_reports_accuracy_and_rates(tmp_path):
    write_images(tmp_path, "train", 320, learnable=True)
    write_images(tmp_path, "t10k", 50, learnable=True)
    done = bench("--json", "--data", tmp_path, "fashion")
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert (report["accuracy"], report["unit"], report["threads"]) == (1, "s/epoch", 1)
    assert report["gcups"] * report["rate"] == pytest.approx(320 * (784 + 10) * 128 / 1e9)
    assert {"gcups_with_loading", "gcps", "gcps_with_loading"} <= report.keys()


def test_fashion_gives_no_time_for_a_net_that_learned_nothing(tmp_path):
    write_images(tmp_path, "train", 320, learnable=False)
    write_images(tmp_path, "t10k", 50, learnable=False)
    done = bench("fashion", "--data", tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "wrong result: the accuracy" in done.stderr


@pytest.mark.parametrize(
    ("sizes", "more", "unit"),
    [((5, 3, 2, 9), ["--batch", "7", "--learn"], "GCUPS"), ((40, 1), [], "us")],
)
def test_any_shape_passes_its_checks_on_the_peers_data(sizes, more, unit):
    done = bench("shape", "--sizes", ",".join(map(str, sizes)), "--json", *more)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert report["unit"] == unit and report["rate"] > 0
    assert report["checksum"] == pytest.approx(Layered(sizes, int(report["patterns"]), 1).checksum)


def test_the_text_report_names_the_instruction_set():
    words = bench("latency", PLEXA_ISA="portable").stdout.split()
    assert (words[0], *words[2:6]) == ("latency", "us", "device=cpu", "isa=portable", "threads=1")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["recal"], 2, 'no workload "recal"'),
        (["shape"], 2, "--sizes"),
        (["shape", "--sizes", "3,99999"], 2, "up to 16384"),
        (["recall", "csv"], 2, '"csv"'),
        (["recall", "--threads", "0"], 2, "--threads"),
        (["fashion", "--data", "/no/such/folder"], 1, "dataset-fashion-mnist"),
    ],
)
def test_a_call_that_cannot_work_names_the_cause(arguments, status, words):
    done = bench(*arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert words in done.stderr


def test_the_help_lists_the_workloads_of_the_comparison():
    assert " ".join(WORKLOADS) + "\n" in bench("--help").stdout


@pytest.mark.parametrize("name", ["online", "latency"])
def test_fann_gets_the_same_net_and_a_missing_fann_is_no_error(name, tmp_path):
    assert run_peer(WORKLOADS[name], "FANN", Setup(1, tmp_path)) is None
    if not (BUILD / "bench" / "fann_peer").exists():
        pytest.skip("libfann-dev is not installed")
    assert run_peer(WORKLOADS[name], "FANN", Setup(1, BUILD)) > 0


@pytest.mark.parametrize("ending", ["kill -SEGV $$", "exit 1"])
def test_a_peer_that_fails_loses_only_its_own_figure(ending, tmp_path, capsys):
    program = tmp_path / "bench" / "fann_peer"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\nulimit -c 0\n{ending}\n")
    program.chmod(0o755)
    assert run_peer(WORKLOADS["latency"], "FANN", Setup(1, tmp_path)) is None
    assert "FANN failed" in capsys.readouterr().err


def test_a_peer_counts_for_a_shape_with_the_rounds_that_it_finished():
    rounds = [{"PyTorch": 5.0}, {"PyTorch": 5.0, "FANN": 2.0}, {"PyTorch": 5.0, "FANN": 3.0}]
    assert cell(rounds) == cell(rounds[::-1]) == "2.5 F"
