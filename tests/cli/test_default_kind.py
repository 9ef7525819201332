"""Which kind `train` picks, its time limit, and what it says of a tabular model."""

import re
from pathlib import Path

import numpy as np
import pytest

TRAIN = "train a.csv --target side --ignore height -o a.plx"


def kind_of(plexa, name="a.plx"):
    return re.search(r"^kind: (\S+)", plexa(f"info {name}").stdout, re.MULTILINE)[1]


@pytest.mark.parametrize(
    "options",
    [
        "--patience 1 --validation 0.3 --seed 3 --threads 1 --device cpu",
        "--loss cross-entropy --class-weight balanced",
        "--folds 2",
        "--sweep epochs=1,2 --folds 2",
        "--set members=2 --hidden 4",
        "--set frequency=1",
        "--time 0.1 --hidden 4",
        "--model tabular --hidden 4 --activation tanh --lr 0.01 --dropout 0.1 --weight-decay 0.1 "
        "--batch 16 --pca 2 --set frequency=1",
    ],
)
def test_these_options_keep_a_tabular_model(plexa, write_table, options):
    write_table("a.csv", 120)
    assert "one mlp" not in plexa(f"{TRAIN} --epochs 2 {options}").stderr
    assert kind_of(plexa) == "tabular"


def test_a_loss_keeps_its_own_setting(plexa, write_table):
    write_table("a.csv", 120)
    plexa("train a.csv --target height --loss quantile --set quantile=0.9 --epochs 1")
    assert kind_of(plexa) == "tabular" and "quantile=0.9" in plexa("info a.plx").stdout


@pytest.mark.parametrize(
    "options",
    [
        "--hidden 4",
        "--activation tanh",
        "--layer-norm",
        "--scaling range",
        "--pca 2",
        "--normalisation length",
        "--rule sgd",
        "--lr 0.01",
        "--schedule cosine",
        "--dropout 0.1",
        "--weight-decay 0.1",
        "--set beta1=0.8",
        "--batch 8",
        "--loss mse",
        "--prune magnitude --prune-epochs 1",
        "--sweep hidden=2,3 --folds 2",
        "--sweep rate=0.1,0.01 --folds 2",
    ],
)
def test_naming_one_net_gives_that_mlp_and_says_so_once(plexa, write_table, options):
    write_table("a.csv", 120)
    assert plexa(f"{TRAIN} --epochs 2 {options}").stderr.count("one mlp") == 1
    said = plexa(f"{TRAIN} --epochs 2 {options} --model mlp -o b.plx").stderr
    assert "one mlp" not in said and Path("a.plx").read_bytes() == Path("b.plx").read_bytes()


@pytest.mark.parametrize(
    ("width", "cell", "kind"),
    [(4, np.float32, "tabular"), (4, np.uint8, "mlp"), (1001, np.float32, "mlp")],
)
def test_bytes_and_very_wide_tables_get_an_mlp(plexa, width, cell, kind):
    np.save("a.npy", np.random.default_rng(0).uniform(0, 255, (30, width)).astype(cell))
    np.save("labels.npy", np.arange(30) % 2)
    said = plexa("train a.npy --labels labels.npy --epochs 1").stderr
    assert kind_of(plexa) == kind and ("one mlp" in said) == (kind == "mlp")


@pytest.mark.parametrize("name", ["a.pat", "a.data"])
def test_patterns_get_an_mlp(plexa, write_table, name):
    write_table("a.csv", 40)
    plexa(f"convert a.csv {name} --target side")
    assert "patterns" in plexa(f"train {name} --epochs 1").stderr and kind_of(plexa) == "mlp"


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--model mlp --time 1", "--epochs"),
        ("--time 0", "above 0"),
        ("--time nan", "above 0"),
    ],
)
def test_what_cannot_work_is_refused_before_the_data_is_read(plexa, options, advice):
    assert advice in plexa(f"train absent.csv --target y {options}", status=2).stderr


@pytest.mark.parametrize(
    ("options", "name"), [("", "out-of-fold"), ("--validation a.csv", "validation")]
)
def test_the_score_is_told_beside_a_constants_and_kept(plexa, write_table, options, name):
    share = np.mean(write_table("a.csv")["side"] == "same")
    said = plexa(f"{TRAIN} --epochs 10 {options}").stderr
    score, constant = re.search(
        rf"{name} log_loss: (\S+), where a constant has (\S+)", said
    ).groups()
    entropy = -share * np.log(share) - (1 - share) * np.log(1 - share)
    assert float(constant) == pytest.approx(entropy, abs=0.01) and float(score) < entropy / 2
    assert f"log_loss {score}, where a constant has {constant}" in plexa("info a.plx").stdout


def test_no_score_is_claimed_without_held_out_rows(plexa, write_table):
    write_table("a.csv", 120)
    assert "there is no score" in plexa(f"{TRAIN} --epochs 1 --validation 0").stderr
    assert "constant" not in plexa("info a.plx").stdout


def test_the_printed_options_repeat_a_timed_fit(plexa, write_table):
    """So few epochs end long before the limit, which thus cannot cut the winner short."""
    write_table("a.csv", 120)
    said = plexa(f"{TRAIN} --time 250.5 --epochs 2").stderr
    options = re.search(r"without a clock: (.*)", said)[1]
    plexa(f"{TRAIN} {options} -o b.plx")
    assert plexa("predict a.plx a.csv").stdout == plexa("predict b.plx a.csv").stdout


def test_a_bag_of_nets_is_drawn_by_its_first_member(plexa, write_table):
    write_table("a.csv", 120)
    plexa(f"{TRAIN} --epochs 2")
    plexa("plot a.plx")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    for plot in "net", "hinton":
        plexa(f"plot a.plx --show {plot} -o {plot}.svg")
        assert 1500 < Path(f"{plot}.svg").read_text().count("<path") < 15000
