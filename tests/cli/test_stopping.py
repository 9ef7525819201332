"""An mlp at its defaults stops safely at every size."""

import itertools
import json
import re
from pathlib import Path

import numpy as np
import pytest


def save(name, x, y):
    header = ",".join([*(f"x{i}" for i in range(x.shape[1])), "y"])
    np.savetxt(name, np.column_stack([x, y]), "%.6g", ",", header=header, comments="")


def scores(plexa, table):
    return json.loads(plexa("eval m.plx --json", table).stdout)


@pytest.mark.parametrize("count", [60, 600, 4999, 5000])
def test_noise_is_not_learned(plexa, count):
    random = np.random.default_rng(count)
    x, y = random.normal(size=(count + 2000, 12)), random.normal(100, 10, count + 2000)
    save("a.csv", x[:count], y[:count])
    save("b.csv", x[count:], y[count:])
    said = plexa("train a.csv --model mlp --target y -o m.plx").stderr
    own, constant = re.search(r"held out: RMSE (\S+) .*a constant gives (\S+)", said).groups()
    assert float(constant) == pytest.approx(y[:count].std(), rel=0.1)
    assert float(own) <= float(constant)
    assert scores(plexa, "b.csv")["rmse"] < 1.02 * np.sqrt(
        np.mean((y[count:] - y[:count].mean()) ** 2)
    )


@pytest.mark.parametrize("count", [1000, 4999, 5000])
def test_a_weak_signal_beats_the_constant_on_both_sides_of_5000_rows(plexa, count):
    random = np.random.default_rng(0)
    x = random.normal(size=(10000, 12))
    y = random.uniform(size=10000) < 1 / (1 + np.exp(3 - x[:, 0]))
    save("a.csv", x[:count], y[:count])
    save("b.csv", x[5000:], y[5000:])
    said = plexa("train a.csv --model mlp --target y -o m.plx").stderr
    share = y[5000:].mean()
    entropy = -share * np.log(share) - (1 - share) * np.log(1 - share)
    assert float(re.search(r"a constant gives (\S+)", said)[1]) == pytest.approx(entropy, rel=0.2)
    assert scores(plexa, "b.csv")["log_loss"] < entropy


@pytest.mark.parametrize("kind", ["mlp", "tabular"])
def test_ten_squares_are_fitted(plexa, kind):
    x = np.arange(10.0)
    save("a.csv", x[:, None], x * x)
    plexa(f"train a.csv --model {kind} --target y --task regression -o m.plx")
    assert scores(plexa, "a.csv")["max_error"] < 1


@pytest.mark.parametrize("bits", [2, 3, 4])
def test_a_truth_table_is_fitted(plexa, bits):
    x = np.array(list(itertools.product([0, 1], repeat=bits)))
    save("a.csv", x, x.sum(axis=1) % 2)
    plexa("train a.csv --model mlp --target y -o m.plx")
    assert scores(plexa, "a.csv")["accuracy"] == 1


def test_targets_that_the_outputs_cannot_reach_are_counted(plexa):
    Path("n.net").write_text(
        "FANN_FLO_2.1\nnum_layers=2\nconnection_rate=1\nnetwork_type=0\nlayer_sizes=2 2 \n"
        "scale_included=0\nneurons (num_inputs, activation_function, activation_steepness)="
        "(0, 0, 0) (0, 0, 0) (2, 3, 0.5) (0, 3, 0) \n"
        "connections (connected_to_neuron, weight)=(0, 0.1) (1, 0) \n"
    )
    Path("a.data").write_text("10 1 1\n" + "".join(f"{i}\n{i * i}\n" for i in range(10)))
    said = plexa("train a.data --from n.net --epochs 1 -o m.plx").stderr
    assert re.search(r"warning: .*only gives 0 to 1, so 8 of the 10 rows", said)
    Path("a.data").write_text("2 1 1\n0\n0\n1\n1\n")
    assert "cannot reach" not in plexa("train a.data --from n.net --epochs 1 -o m.plx").stderr
