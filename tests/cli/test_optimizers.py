"""The field's names for optimizers, losses and their settings, and what they do to a model."""

import io
from pathlib import Path

import numpy as np
import pytest

TRAIN = "train a.csv --target height --ignore side"


def save(name, **columns):
    table = np.column_stack(list(columns.values()))
    np.savetxt(name, table, "%.6g", ",", header=",".join(columns), comments="")


def predictions(plexa, line):
    return np.loadtxt(io.StringIO(plexa(f"predict {line}").stdout), delimiter=",", skiprows=1)


@pytest.mark.parametrize(
    "usual, own",
    [
        ("--lr 0.02 --batch-size 7", "--set rate=0.02 --batch 7"),
        ("--learning-rate 0.02 --loss mse", "--set lr=0.02"),
        ("--optimizer adamw --weight-decay 0.3", "--rule adamw --set decay=0.3"),
        ("--weight-decay 0.3", "--set l2=0.3"),
        ("--optimizer sgd --weight-decay 0.3", "--rule sgd --set l2=0.3"),
        ("--activation sigmoid --loss mae", "--activation logistic --loss absolute"),
        ("--dropout 0.2 --clip 0.1", "--set dropout=0.2 --set clip=0.1"),
        ("--schedule cosine --warmup 1", "--set schedule=cosine --set warmup=1"),
    ],
)
def test_the_usual_names_give_the_same_model(plexa, write_table, usual, own):
    write_table("a.csv", 60)
    for name, options in ("a", usual), ("b", own), ("c", ""):
        plexa(f"{TRAIN} --epochs 3 {options} -o {name}.plx")
    a, b, default = (Path(f"{name}.plx").read_bytes() for name in "abc")
    assert a == b != default


@pytest.mark.parametrize(
    "line, nearest",
    [
        ("trian", "train"),
        (f"{TRAIN} --learning_rate 1", "--learning-rate"),
        (f"{TRAIN} --optimiser=sgd", "--optimizer"),
        (f"{TRAIN} --optimizer rmsporp", "rmsprop"),
        (f"{TRAIN} --activation sigmod", "logistic"),
        (f"{TRAIN} --loss poison", "poisson"),
        (f"{TRAIN} --schedule cos", "cosine"),
        (f"{TRAIN} --set dropuot=0.1", "dropout"),
    ],
)
def test_a_typo_gets_the_nearest_name(plexa, write_table, line, nearest):
    write_table("a.csv", 20)
    assert f"did you mean {nearest}?" in plexa(line, status=2).stderr


def test_predict_replaces_its_output_only_on_success(plexa, write_table):
    write_table("a.csv", 20)
    plexa(f"{TRAIN} --epochs 1 -o m.plx")
    assert not plexa("predict m.plx a.csv -o out.csv").stdout
    Path("bad.csv").write_text("p,q\n1,2\n")
    plexa("predict m.plx bad.csv -o out.csv", status=1)
    for name in "a.csv", "m.plx":
        plexa(f"predict m.plx a.csv -o {name}", status=2)
    assert Path("out.csv").read_text() == plexa("predict m.plx a.csv").stdout
    assert len(list(Path().iterdir())) == 4


@pytest.mark.parametrize("count", [1500, 6000])
@pytest.mark.parametrize("slope", [0, 3])
def test_a_quantile_covers_its_share_of_new_rows(plexa, count, slope):
    """Without a slope the model is shrunk to a constant, which must be that quantile."""
    random = np.random.default_rng(1)
    for name, n in ("a.csv", count), ("b.csv", 5000):
        x = random.uniform(-1, 1, n)
        y = slope * x + random.exponential(size=n)
        save(name, x=x, y=y)
    plexa("train a.csv --target y --hidden 16 --loss quantile --set quantile=0.9 -o m.plx")
    assert np.mean(y <= predictions(plexa, "m.plx b.csv")) == pytest.approx(0.9, abs=0.025)


def test_poisson_learns_the_rate_of_small_counts(plexa):
    random = np.random.default_rng(2)
    x = random.uniform(-1, 1, 3000)
    rate = np.exp(x - 1)
    save("a.csv", x=x, y=random.poisson(rate))
    plexa("train a.csv --target y --hidden 16 --loss poisson -o m.plx")
    found = predictions(plexa, "m.plx a.csv")
    assert found.min() > 0 and np.mean(abs(found / rate - 1)) < 0.1
    assert "0 or more" in plexa("train a.csv --target x --loss poisson", status=1).stderr


def test_multi_label_learns_each_probability(plexa):
    random = np.random.default_rng(3)
    x = random.uniform(-1, 1, 3000)
    chances = 1 / (1 + np.exp(-np.column_stack([3 * x, -2 * x - 1])))
    labels = random.uniform(size=chances.shape) < chances
    save("a.csv", x=x, a=labels[:, 0], b=labels[:, 1])
    plexa("train a.csv --target a,b --hidden 16 --loss multi-label -o m.plx")
    assert np.mean(abs(predictions(plexa, "m.plx a.csv") - chances)) < 0.03
    assert "0 to 1" in plexa("train a.csv --target x --loss multi-label", status=1).stderr


def test_a_run_in_parts_keeps_its_settings(plexa, write_table):
    write_table("a.csv", 60)
    first = f"{TRAIN} --layer-norm --hidden 8,8 --dropout 0.1 --schedule cosine --clip 2"
    first += " --loss quantile --set quantile=0.8 --set schedule-epochs=6"
    plexa(f"{first} --epochs 6 -o whole.plx")
    plexa(f"{first} --epochs 2 -o m.plx")
    plexa("train a.csv --from m.plx --epochs 4 -o m.plx")
    assert Path("m.plx").read_bytes() == Path("whole.plx").read_bytes()
    for options, kept, lost in [
        ("--optimizer nesterov", ["schedule cosine", "dropout 0.1", "quantile 0.8"], []),
        ("--loss mse --schedule constant", ["dropout 0.1", "clip 2"], ["quantile", "schedule"]),
        ("--optimizer scg", ["scg"], ["dropout", "clip"]),
    ]:
        plexa(f"train a.csv --from m.plx --epochs 1 {options} -o m.plx")
        shown = plexa("info m.plx").stdout
        assert all(text in shown for text in kept) and not any(text in shown for text in lost)


def test_a_schedule_stores_the_period_that_it_picked(plexa, write_table):
    write_table("a.csv", 60)
    plexa(f"{TRAIN} --schedule cosine --epochs 7 -o m.plx")
    assert "schedule-epochs 7" in plexa("info m.plx").stdout


def test_layer_normalisation_learns(plexa, write_table):
    write_table("a.csv")
    plexa("train a.csv --target side --ignore height --layer-norm --hidden 16,16 -o m.plx")
    assert float(plexa("eval m.plx a.csv").stdout.split()[1]) > 0.95


@pytest.mark.parametrize("kind", ["elman", "jordan", "rnn"])
def test_plain_adam_on_a_series_is_bptt_adam(plexa, kind):
    save("a.csv", y=np.sin(np.arange(200) / 3))
    for name in "adam", "bptt-adam":
        line = f"train a.csv --target y --model {kind} --lr 0.01 --epochs 5"
        plexa(f"{line} --optimizer {name} -o {name}.plx")
    assert plexa("predict adam.plx a.csv").stdout == plexa("predict bptt-adam.plx a.csv").stdout


def test_folds_score_a_quantile_by_its_own_loss(plexa):
    """For a unit exponential, the least pinball loss is -(1 - q) ln(1 - q)."""
    random = np.random.default_rng(4)
    save("a.csv", x=random.uniform(size=4000), y=10 * random.exponential(size=4000))
    done = plexa("train a.csv --target y --hidden 4 --loss quantile --set quantile=0.9 --folds 3")
    _, metric, _, _, score, _ = done.stdout.split()
    assert metric == "pinball" and float(score) == pytest.approx(-np.log(0.1), rel=0.07)
