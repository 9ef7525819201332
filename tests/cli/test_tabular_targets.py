"""Several targets, skewed ones, and what a tabular model is asked to optimise."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

COLOURS = np.array(["red", "green", "blue"])
QUICK = "--epochs 12 --set members=4"


def write(path, columns):
    cells = zip(
        *(["" if x is None else x for x in column] for column in columns.values()), strict=True
    )
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([columns, *cells])


def columns_of(done):
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def several(path, count, seed, missing):
    """A target is missing mostly where it is large, so filling it in would bias the model."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(3, count))
    targets = {
        "price": 10 + 3 * x[0] + 0.3 * random.normal(size=count),
        "colour": COLOURS[x.argmax(axis=0)],
        "sold": (x[1] > 0).astype(int),
        "size": 100 * x[2] + 10 * random.normal(size=count),
    }
    shown = {
        name: np.where(random.random(count) < missing * (x[i % 3] > 0), None, values)
        for i, (name, values) in enumerate(targets.items())
    }
    write(path, {"a": x[0], "b": x[1], "c": x[2], **shown})
    return targets


def test_targets_of_mixed_type_with_missing_cells(plexa):
    several("a.csv", 1200, 0, missing=0.6)
    truth = several("b.csv", 400, 1, missing=0)
    done = plexa(f"train a.csv --target price,colour,sold,size {QUICK} -o m.plx")
    assert "classification of colour, sold and regression of price, size" in done.stderr
    got = columns_of(plexa("predict m.plx b.csv"))
    assert list(got)[:5] == ["colour", "sold", "price", "size", "p_colour_blue"]
    chances = np.column_stack([got[f"p_colour_{c}"].astype(float) for c in sorted(COLOURS)])
    scores = json.loads(plexa("eval m.plx b.csv --json").stdout)["by_target"]
    assert scores["colour"]["log_loss"] == pytest.approx(
        metrics.log_loss(truth["colour"], chances), 1e-5
    )
    for name in ("colour", "sold"):
        right = np.mean(got[name] == truth[name].astype(str))
        assert scores[name]["accuracy"] == pytest.approx(right) and right > 0.9
    for name in ("price", "size"):
        r2 = metrics.r2_score(truth[name], got[name].astype(float))
        assert scores[name]["r2"] == pytest.approx(r2, 1e-6) and r2 > 0.95
    assert len(plexa("explain m.plx b.csv").stdout.splitlines()) == 4
    assert "train a model for each" in plexa("convert m.plx m.c", status=1).stderr


def test_an_explanation_of_mixed_targets_names_its_answer(plexa):
    several("a.csv", 100, 0, missing=0.3)
    plexa("train a.csv --target price,colour,sold,size --set members=2 --epochs 5 -o m.plx")
    answers = columns_of(plexa("predict m.plx a.csv"))
    for subject in "price", "size", "p_colour_red", "p_sold_1":
        got = columns_of(plexa(f"explain m.plx a.csv --gradients --subject {subject}"))
        assert set(got["subject"]) == {subject}
        assert got["prediction"].astype(float) == pytest.approx(answers[subject].astype(float))
    said = plexa("explain m.plx a.csv --gradients --subject colour", status=2).stderr
    assert "p_sold_1" in said


@pytest.mark.parametrize("kind", ["tabular --set members=2", "mlp"])
def test_importances_of_several_targets_ignore_their_units(plexa, kind):
    """A shuffle doubles the variance of one target in two, so the error rises to 1."""
    a, b = np.random.default_rng(0).normal(size=(2, 400))
    write("a.csv", {"a": a, "b": b, "large": 1e5 * a, "small": b})
    plexa(f"train a.csv --target large,small --model {kind} --epochs 30 -o m.plx")
    found = columns_of(plexa("explain m.plx a.csv"))["importance"].astype(float)
    assert found == pytest.approx([1, 1], abs=0.2)


def test_a_row_counts_for_the_targets_that_it_has(plexa):
    several("a.csv", 1500, 0, missing=0.8)
    truth = several("b.csv", 1500, 1, missing=0)
    plexa(f"train a.csv --target price,size --ignore colour,sold {QUICK} -o m.plx")
    got = columns_of(plexa("predict m.plx b.csv --interval 0.9"))
    for name, noise in (("price", 0.3), ("size", 10)):
        low, value, high = (got[p + name].astype(float) for p in ("lower_", "", "upper_"))
        assert np.sqrt(np.mean((value - truth[name]) ** 2)) < 2 * noise
        assert 0.85 < np.mean((low <= truth[name]) & (truth[name] <= high)) < 0.95
    known = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    prices = columns_of(plexa("predict m.plx a.csv"))["price"].astype(float)
    errors = [
        float(row["price"]) - price
        for row, price in zip(known, prices, strict=True)
        if row["price"]
    ]
    scores = json.loads(plexa("eval m.plx a.csv --json").stdout)
    assert scores["by_target"]["price"]["mae"] == pytest.approx(np.abs(errors).mean(), 1e-6)


def test_counts_of_all_sizes_are_fitted_in_proportion(plexa):
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, size=2000)
    write("a.csv", {"x": x, "visits": random.poisson(20 * np.exp(2 * x))})
    write("b.csv", {"x": [-1.8, -1, 0, 1, 1.8, 1e30]})
    assert "loss: poisson" in plexa(f"train a.csv --target visits {QUICK} -o m.plx").stderr
    got = columns_of(plexa("predict m.plx b.csv"))["visits"].astype(float)
    assert np.allclose(got[:5], 20 * np.exp(2 * np.array([-1.8, -1, 0, 1, 1.8])), rtol=0.3)
    assert 0 <= got[5] <= 1.5 * 20 * np.exp(4)


def test_mae_as_the_metric_predicts_the_median(plexa):
    random = np.random.default_rng(0)
    x = random.uniform(size=1500)
    write("a.csv", {"x": x, "y": 5 * x + random.exponential(2, size=1500)})
    done = plexa(f"train a.csv --target y --metric mae {QUICK} -o m.plx")
    got = columns_of(plexa("predict m.plx a.csv"))["y"].astype(float)
    assert abs(np.mean(got - 5 * x) - 2 * np.log(2)) < 0.15
    score = float(done.stderr.split("out-of-fold mae: ")[1].split(",")[0])
    assert score == pytest.approx(2 * np.log(2), abs=0.12)


def test_the_named_metric_is_the_score_that_the_model_keeps(plexa):
    """With P(y = 1) = x uniform, the best possible AUC is 5 / 6."""
    random = np.random.default_rng(0)
    x = random.uniform(size=3000)
    write("a.csv", {"x": x, "y": np.where(random.random(3000) < x, "yes", "no")})
    done = plexa(f"train a.csv --target y --metric auc {QUICK} -o m.plx")
    score, constant = done.stderr.split("out-of-fold auc: ")[1].split(", where a constant has ")
    assert float(score) == pytest.approx(5 / 6, abs=0.02) and constant.startswith("0.5\n")
    assert "auc" in plexa("info m.plx").stdout


@pytest.mark.parametrize("options", ["sgd", "rprop", "nesterov --set momentum=0.8"])
def test_another_optimizer_trains_the_members(plexa, write_table, options):
    write_table("a.csv")
    train = "train a.csv --target height --model tabular --epochs 40 --set members=2"
    done = plexa(f"{train} --optimizer {options} -o other.plx")
    score, constant = done.stderr.split("rmse: ")[1].split(", where a constant has ")
    assert float(score) < 0.5 * float(constant.split()[0])
    plexa(f"{train} -o usual.plx")
    assert plexa("predict other.plx a.csv").stdout != plexa("predict usual.plx a.csv").stdout


def test_a_tabular_model_is_pruned_as_one_net(plexa, write_table):
    write_table("a.csv")
    write_table("b.csv", seed=1)
    done = plexa(
        "train a.csv --target height --model tabular --hidden 32 --set members=2 "
        "--prune magnitude --prune-share 0.5 -o m.plx"
    )
    left, _, whole = done.stderr.split("pruned by magnitude: ")[1].split()[:3]
    assert 0 < int(left) / int(whole) <= 0.501
    assert json.loads(plexa("eval m.plx b.csv --json").stdout)["r2"] > 0.8
    assert "out-of-fold" not in plexa("info m.plx").stdout
