"""Forecasts from tables in time order, their export to C, and their files."""

import ctypes
import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

ROOT = Path(__file__).parents[2]
SERIES = ROOT / "examples/mackey-glass.csv"
HELD_OUT = ROOT / "examples/mackey-glass-held-out.csv"
FIXTURES = ROOT / "tests/formats/fixtures"
KINDS = ["elman", "jordan", "rnn", "tdnn"]
STRICT = ["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-O1"]


def numbers(done, **options):
    return np.loadtxt(io.StringIO(done.stdout), delimiter=",", skiprows=1, ndmin=2, **options)


def write(path, header, rows):
    Path(path).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")


def waves(count, phase=0):
    t = np.arange(count) + phase
    return np.column_stack([100 + 5 * np.sin(0.3 * t), np.cos(0.5 * t)]).round(4)


@pytest.mark.parametrize("kind", ["elman", "tdnn"])
def test_mackey_glass_beats_the_last_value_and_a_linear_fit(plexa, kind):
    plexa(f"train --model {kind} --target x --set horizon=6 --epochs 150 -o a.plx", SERIES)
    learned, tested = (
        sliding_window_view(np.loadtxt(path, skiprows=1), 32 + 6) for path in (SERIES, HELD_OUT)
    )
    past, actual = tested[:, :32], tested[:, -1]
    design = np.column_stack([learned[:, :32], np.ones(len(learned))])
    line = np.linalg.lstsq(design, learned[:, -1], rcond=None)[0]
    own = numbers(plexa("predict a.plx", HELD_OUT))[31:-6, 5]
    ours, naive, linear = (
        np.sqrt(np.mean(np.square(guess - actual)))
        for guess in (own, past[:, -1], past @ line[:-1] + line[-1])
    )
    print(ours, naive, linear)
    assert ours < naive / 10 and ours < linear / 2
    scores = json.loads(plexa("eval a.plx --json", HELD_OUT).stdout)["by_target"]["x+6"]
    assert (scores["rmse"], scores["naive_rmse"]) == pytest.approx((ours, naive), rel=1e-4)


@pytest.mark.parametrize("scale", ["global", "local"])
@pytest.mark.parametrize("kind", KINDS)
def test_validation_is_the_last_part_and_teaches_nothing(plexa, kind, scale):
    rows, answers = waves(200), []
    for shift in (0, 50):
        rows[150:] += shift
        write("a.csv", "x,y", rows)
        train = f"train a.csv --model {kind} --target x --set horizon=3 --epochs 3 -o a.plx"
        plexa(f"{train} --validation 0.25 --set scale={scale} --set season=1")
        answers.append(numbers(plexa("info a.plx --curve")))
    assert np.array_equal(answers[0][:, 1], answers[1][:, 1])
    ratios = answers[1][:, 2] / answers[0][:, 2]
    assert np.all(ratios > 10 if scale == "global" else abs(ratios - 1) > 0.01)


@pytest.mark.parametrize("kind", KINDS)
def test_interleaved_sequences_stay_apart_and_training_resumes_exactly(plexa, kind):
    parts = {"=north": waves(70), "south": waves(70, 9)}
    write("a.csv", "site,x,y", [(s, *parts[s][t]) for t in range(70) for s in parts])
    write("b.csv", "site,x,y", [("south", *row) for row in parts["south"]])
    train = f"train a.csv --model {kind} --target x,y --sequence site --set horizon=2"
    plexa(f"{train} --epochs 6 --threads 1 -o whole.plx")
    plexa(f"{train} --epochs 3 --threads 2 -o a.plx")
    plexa("train a.csv --from a.plx --epochs 3 -o a.plx")
    assert Path("a.plx").read_bytes() == Path("whole.plx").read_bytes()
    both = plexa("predict a.plx a.csv")
    assert both.stdout.startswith("x+1,y+1,x+2,y+2\n")
    assert np.array_equal(numbers(both)[1::2], numbers(plexa("predict a.plx b.csv")))
    ahead = plexa("predict a.plx a.csv --steps 5")
    assert ahead.stdout.startswith("site,step,x,y\n'=north,1,")
    assert np.array_equal(numbers(ahead, usecols=(2, 3))[5:7].ravel(), numbers(both)[-1])


@pytest.mark.parametrize("kind", KINDS)
def test_letters_are_forecast_from_what_came_before(plexa, kind):
    write("a.csv", "letter", "aabac" * 30)
    plexa(f"train a.csv --model {kind} --target letter --set window=5 --epochs 150 -o a.plx")
    assert json.loads(plexa("eval a.plx a.csv --json").stdout)["accuracy"] == 1
    lines = plexa("predict a.plx a.csv --steps 7").stdout.split()[1:]
    assert "".join(line[-1] for line in lines) == "aabacaa"


def test_a_horizon_of_0_learns_from_the_other_columns(plexa):
    x = np.random.default_rng(0).integers(2, size=400)
    write("a.csv", "x,echo", zip(x, np.roll(x, 3), strict=True))
    plexa("train a.csv --model elman --target echo --set horizon=0 --epochs 60 -o a.plx")
    assert json.loads(plexa("eval a.plx a.csv --json").stdout)["accuracy"] == 1
    assert "horizon of 1 or more" in plexa("predict a.plx a.csv --steps 1", status=2).stderr


@pytest.mark.parametrize("kind", KINDS)
def test_exported_c_keeps_its_state_in_a_struct(plexa, kind):
    rows = waves(50)
    write("a.csv", "x,y", rows)
    hidden = "5" if kind == "rnn" else "5,3"
    plexa(f"train a.csv --model {kind} --target x --set horizon=3 --hidden {hidden} --epochs 9")
    plexa("convert a.plx a.c")
    subprocess.run([*STRICT, "-shared", "-fPIC", "a.c", "-oa.so", "-lm"], check=True)
    library, wanted = (
        ctypes.CDLL(str(Path("a.so").resolve())),
        numbers(plexa("predict a.plx a.csv")),
    )
    state, answers = ctypes.create_string_buffer(4096), (ctypes.c_double * 3)()
    for _ in range(2):
        for row, want in zip(rows, wanted, strict=True):
            library.a_step(state, (ctypes.c_double * 2)(*row), None, answers)
            assert list(answers) == pytest.approx(want, abs=1e-4)
        library.a_reset(state)


@pytest.mark.parametrize("kind", ["elman", "jordan", "rnn", "tdnn"])
def test_snns2c_keeps_the_memory_until_init(plexa, kind):
    rows = (waves(30) - [100, 0]) / [5, 1]
    rows[12] = 0  # this clears a fully recurrent net from an SNNS file
    write("a.csv", "x,y", rows)
    plexa(f"train a.csv --model {kind} --target x --scaling none --hidden 4 --epochs 5")
    model = "a.plx" if kind == "tdnn" else "a.net"  # as a .net, that takes a whole window a row
    plexa("convert a.plx", model)
    subprocess.run([Path(plexa.path).with_name("snns2c"), model, "a.c"], check=True)
    assert "It is not reentrant" in Path("a.c").read_text()
    subprocess.run([*STRICT, "-shared", "-fPIC", "a.c", "-oa.so", "-lm"], check=True)
    step, answer = ctypes.CDLL(str(Path("a.so").resolve())).a, ctypes.c_float()

    def run(init):
        for place, row in enumerate(rows):
            assert step((ctypes.c_float * 2)(*row), ctypes.byref(answer), init and not place) == 0
            yield answer.value

    write("twice.csv", "x,y", np.vstack([rows, rows]))
    wanted = numbers(plexa(f"predict {model} twice.csv")).ravel()
    assert abs(wanted[0] - wanted[30]) > 1e-4
    assert [*run(False), *run(False)] == pytest.approx(wanted, abs=1e-5)
    assert [*run(True)] == pytest.approx(wanted[:30], abs=1e-5)


def test_the_advice_for_a_time_delay_net_that_snns_lacks_works(plexa):
    write("a.csv", "x,y", waves(30))
    plexa("train a.csv --model tdnn --target x --scaling none --epochs 1")
    advice = plexa("convert a.plx a.net", status=1).stderr.split("such as ")[1]
    plexa(f"train a.csv --model tdnn --target x --scaling none --epochs 1 -o a.plx {advice}")
    plexa("convert a.plx a.net")
    assert "Act_TD_Logistic" in Path("a.net").read_text()


def test_a_time_delay_net_for_snns_answers_the_same_from_whole_windows(plexa):
    rows = (waves(40) - [100, 0]) / [5, 1]
    write("a.csv", "x,y", rows)
    shape = "--activation logistic --hidden 3,2 --set window=7 --set delay=3"
    plexa(f"train a.csv --model tdnn --target x --scaling none --epochs 5 {shape}")
    plexa("convert a.plx a.net")
    np.save("windows.npy", sliding_window_view(rows, (7, 2)).reshape(-1, 14))
    ours = numbers(plexa("predict a.plx a.csv"))[6:]
    assert np.ptp(ours) > 1e-3
    assert numbers(plexa("predict a.net windows.npy")) == pytest.approx(ours, abs=1e-5)


@pytest.mark.parametrize("kind", ["elman", "jordan", "rnn"])
def test_a_net_for_snns_answers_the_same(plexa, kind):
    write("a.csv", "x", waves(40)[:, 1:])
    plexa(f"train a.csv --model {kind} --target x --scaling none --epochs 5")
    plexa("convert a.plx a.net")
    ours, theirs = (numbers(plexa(f"predict {name} a.csv")) for name in ("a.plx", "a.net"))
    assert theirs == pytest.approx(ours, abs=1e-5)


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--model tdnn --set window=30", 1, "shorter than the window of 30"),
        ("--model elman --set window=30", 1, "shorter than the window of 30"),
        ("--model elman --rule rprop --set gradient=backprop", 2, "has a cycle"),
        ("--model elman --rule bptt", 2, "another kind of recurrent net"),
        ("--model tdnn --set window=3 --set delay=4", 2, "delay of 4"),
        ("--model rnn --set horizon=1.5", 2, "whole number"),
        ("--sequence y", 2, "takes each row by itself"),
    ],
)
def test_a_mistake_is_named(plexa, options, status, words):
    write("a.csv", "x,y", waves(20))
    assert words in plexa(f"train a.csv --target x {options}", status=status).stderr


def test_a_forecast_needs_a_window_and_all_its_inputs(plexa):
    write("a.csv", "x,y", waves(40))
    write("b.csv", "x,y", waves(3))
    plexa("train a.csv --model tdnn --target x --epochs 1")
    assert "shorter than the window" in plexa("predict a.plx b.csv", status=1).stderr
    assert 'reads "y" but does not' in plexa("predict a.plx a.csv --steps 2", status=1).stderr


@pytest.mark.parametrize("kind", [*KINDS, "cascade", "tacoma"])
def test_files_of_version_2_train_on(plexa, kind):
    model, table = FIXTURES / f"v2-{kind}.plx", FIXTURES / "v2-waves.csv"
    plexa("train --epochs 1 -o a.plx --from", model, table)
