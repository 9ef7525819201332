"""What the kinds gru and lstm learn besides forecasts."""

import json
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.parametrize("kind", ["gru", "lstm"])


def write_sequences(name, count, seed, label):
    """Of unequal lengths. `label` gets a sequence's values, and gives each row's."""
    random, lines = np.random.default_rng(seed), ["id,x,label"]
    for s in range(count):
        x = random.choice([-1, 1], random.integers(8, 16))
        lines += [f"s{s},{a},{'yes' if b else 'no'}" for a, b in zip(x, label(x), strict=True)]
    Path(name).write_text("\n".join(lines))


def accuracy(plexa, kind, label, n_answers=None):
    write_sequences("a.csv", 300, 0, label)
    write_sequences("b.csv", 50, 1, label)
    plexa(
        f"train a.csv --model {kind} --target label --sequence id --hidden 16 --epochs 40 -o m.plx"
    )
    scores = json.loads(plexa("eval m.plx b.csv --json").stdout)
    assert scores["rows"] == (n_answers or Path("b.csv").read_text().count("\n"))
    return scores["accuracy"]


def test_a_label_for_each_row(plexa, kind):
    assert accuracy(plexa, kind, lambda x: np.r_[0, 0, 0, x[:-3]] > 0) > 0.98


def test_a_whole_sequence_is_classified_by_its_first_row(plexa, kind):
    assert accuracy(plexa, kind, lambda x: np.full(len(x), x[0] > 0), 50) > 0.95


def test_threads_and_a_pause_change_nothing(plexa, kind):
    write_sequences("a.csv", 200, 0, lambda x: x.cumsum() > 0)
    line = f"train a.csv --model {kind} --target label --sequence id --hidden 24,8 --validation 0"
    plexa(f"{line} --epochs 3 --threads 1 -o one.plx")
    plexa(f"{line} --epochs 2 --threads 2 -o half.plx")
    plexa("train a.csv --from half.plx --epochs 1 --threads 2 -o two.plx")
    assert plexa("predict one.plx a.csv").stdout == plexa("predict two.plx a.csv").stdout
