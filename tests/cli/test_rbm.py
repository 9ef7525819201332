"""Restricted Boltzmann machines from the command line."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

FIXTURE = Path(__file__).parent.parent / "formats" / "fixtures" / "v2-rbm.plx"


@pytest.fixture
def bars(plexa):
    """Pictures of 4 x 4 with one bright row, as bytes, and which row that is."""
    labels = np.random.default_rng(1).integers(4, size=400)
    images = (np.eye(4, dtype=np.uint8)[labels] * 200).repeat(4, axis=1)
    np.save("bars.npy", images)
    np.save("rows.npy", labels)
    return images


def numbers(done):
    return np.loadtxt(io.StringIO(done.stdout), delimiter=",", skiprows=1, ndmin=2)


def logistic(x):
    return 1 / (1 + np.exp(-x))


def test_features_and_reconstructions_follow_from_the_file(plexa, bars):
    plexa("train bars.npy --model rbm --hidden 8 -o m.plx")
    file = load_file("m.plx")
    weights = file["weights.bundle0"]
    features = logistic(bars / 200 @ weights + file["weights.biases"][16:])
    rebuilt = 200 * logistic(features @ weights.T + file["array.visible"])
    assert np.allclose(numbers(plexa("predict m.plx bars.npy")), features, atol=1e-5)
    answers = numbers(plexa("predict m.plx bars.npy --set answer=reconstruction"))
    assert np.allclose(answers, rebuilt, atol=1e-2)
    assert np.abs(answers - bars).max() < 40


def test_samples_are_bars_and_gaps_are_filled(plexa, bars):
    plexa("train bars.npy --model rbm --hidden 8 -o m.plx")
    known = {tuple(row) for row in bars}
    samples = numbers(plexa("sample m.plx -n 100")).round()
    assert sum(tuple(row) in known for row in samples) > 80
    gaps = bars[:50].astype(float)
    gaps[:, 1::2] = np.nan
    np.save("gaps.npy", gaps)
    done = plexa("sample m.plx gaps.npy")
    assert (numbers(done).round() == bars[:50]).mean() > 0.98 and not done.stderr
    plexa("plot m.plx -o m.png")
    assert Path("m.png").stat().st_size > 10_000


def test_a_stack_becomes_a_perceptron_that_starts_from_its_weights(plexa, bars):
    plexa("train bars.npy --model rbm --hidden 12,8 -o stack.plx")
    tune = "train bars.npy --labels rows.npy --from stack.plx --model mlp"
    plexa(f"{tune} --set rate=0 --epochs 1 -o still.plx")
    stack, still = load_file("stack.plx"), load_file("still.plx")
    for name in ("weights.bundle0", "weights.bundle1"):
        assert np.abs(stack[name]).max() > 1 and np.array_equal(stack[name], still[name])
    assert "not used" not in plexa(f"{tune} -o tuned.plx").stderr
    scores = json.loads(plexa("eval tuned.plx bars.npy --labels rows.npy --json").stdout)
    assert scores["accuracy"] == 1


def test_a_table_with_categories_is_sampled_in_its_own_terms(plexa, write_table):
    write_table("a.csv")
    refusal = plexa("train a.csv --model rbm -o m.plx", status=1).stderr
    assert "--scaling range" in refusal and "visible=gaussian" in refusal
    plexa("train a.csv --model rbm --set visible=gaussian --epochs 20 -o m.plx")
    header, *rows = [line.split(",") for line in plexa("sample m.plx -n 200").stdout.splitlines()]
    assert header == ["x", "y", "colour", "side", "height"]
    assert {row[2] for row in rows} == {"red", "green", "blue"}
    assert 990 < np.mean([float(row[4]) for row in rows]) < 1045


@pytest.mark.parametrize(
    "line, words",
    [
        ("train bars.npy --from m.plx --set visible=gaussian -o n.plx", "settled"),
        ("train bars.npy --model rbm --set sigmoid=fast -o n.plx", "native|linear|second|table"),
        ("train bars.npy --model rbm --rule adam -o n.plx", "takes no optimizer"),
        ("predict m.plx bars.npy --set rate=1", "for training only"),
    ],
)
def test_a_wrong_call_names_its_cause(plexa, bars, line, words):
    plexa("train bars.npy --model rbm --epochs 1 -o m.plx")
    assert words in plexa(line, status=2).stderr


def test_a_version_2_file_answers_and_trains_on(plexa, bars):
    answers = numbers(plexa("predict --set answer=reconstruction", FIXTURE, "bars.npy"))
    assert np.abs(answers - bars).max() < 40
    plexa("train bars.npy --epochs 1 -o on.plx --from", FIXTURE)
