"""What a tabular model learns, against formulas, and from tables at the edge."""

import io
from pathlib import Path

import numpy as np
import pytest

TRAIN = "train a.csv --model tabular --threads 1 -o a.plx"
QUICK = f"{TRAIN} --hidden 16 --set members=4 --epochs 12"


def write(name, **columns):
    cells = np.column_stack([np.asarray(c).astype(str) for c in columns.values()])
    np.savetxt(name, cells, "%s", ",", header=",".join(columns), comments="")


def predict(plexa, line="a.plx a.csv"):
    text = plexa(f"predict {line}").stdout
    return np.loadtxt(io.StringIO(text), str, delimiter=",", skiprows=1, ndmin=2)


def numbers(plexa, line="a.plx a.csv"):
    return predict(plexa, line).astype(float)


def draw(seed, count=4000):
    random = np.random.default_rng(seed)
    return random, random.uniform(-1, 1, count).round(4)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def test_weights_give_the_weighted_mean(plexa):
    random, x = draw(1)
    is_high = random.random(len(x)) < 0.5
    write("a.csv", x=x, w=np.where(is_high, 4, 1), y=5 * x + 10 * is_high)
    plexa(f"{QUICK} --target y --weight w")
    assert np.abs(numbers(plexa)[:, 0] - (5 * x + 8)).mean() < 0.4


def test_rows_of_weight_0_do_not_count(plexa):
    random, x = draw(2, 200)
    w = np.arange(200) < 6
    write("a.csv", x=x, w=w * 1, y=np.where(w, 1, 9) + 0.1 * random.random(200))
    plexa(f"{TRAIN} --hidden 8 --epochs 5 --target y --weight w")
    assert np.abs(numbers(plexa) - 1.05).max() < 0.5


def test_balanced_classes_move_the_label_and_not_the_probability(plexa):
    random, x = draw(3, 8000)
    chance = sigmoid(2 * x - 2.5)
    write("a.csv", x=x, y=np.where(random.random(len(x)) < chance, "yes", "no"))
    plexa(f"{QUICK} --target y --class-weight balanced")
    got = predict(plexa)
    assert np.abs(got[:, 2].astype(float) - chance).mean() < 0.02
    assert ((got[:, 0] == "yes") == (chance > chance.mean())).mean() > 0.93


@pytest.mark.parametrize(
    "loss", ["poisson", "quantile --set quantile=0.9", "absolute", "multi-label"]
)
def test_each_loss_finds_its_own_answer(plexa, loss):
    random, x = draw(4)
    size, chances = np.exp(1 + x), np.column_stack([sigmoid(3 * x), sigmoid(-1 - x)])
    if loss == "multi-label":
        y, z = (random.random(chances.shape) < chances).T * 1
        write("a.csv", x=x, y=y, z=z)
        plexa(f"{QUICK} --target y,z")
        assert np.abs(numbers(plexa) - chances).mean() < 0.03
        return
    write("a.csv", x=x, y=random.poisson(size) if loss == "poisson" else random.exponential(size))
    plexa(f"{QUICK} --target y --loss {loss}")
    wanted = size * {"p": 1, "q": np.log(10), "a": np.log(2)}[loss[0]]
    assert np.abs(numbers(plexa)[:, 0] / wanted - 1).mean() < 0.1


@pytest.mark.parametrize("count", [60, 400])
def test_pure_noise_is_no_worse_than_a_constant(plexa, count):
    random = np.random.default_rng(count)
    for name, n in (("new.csv", 2000), ("a.csv", count)):
        y = random.normal(size=n)
        write(name, **{c: random.normal(size=n).round(3) for c in "abcde"}, y=y)
    plexa(f"{TRAIN} --target y --hidden 32,32")
    # The squared error on new rows is 1 + the squared prediction.
    assert (numbers(plexa, "a.plx new.csv") ** 2).mean() < y.mean() ** 2 + 0.03


def test_ten_squares_and_xor_are_fitted(plexa):
    x = np.arange(10)
    write("a.csv", x=x, y=x * x)
    plexa(f"{TRAIN} --target y --task regression")
    assert ((numbers(plexa)[:, 0] - x * x) ** 2).mean() < 0.002 * (x * x).var()
    write("a.csv", a=[0, 0, 1, 1], b=[0, 1, 0, 1], y=[0, 1, 1, 0])
    plexa(f"{TRAIN} --target y")
    assert (numbers(plexa)[:, 0].round() == [0, 1, 1, 0]).all()


@pytest.mark.parametrize("value", [0, 7.5, -1e12])
def test_a_constant_target_is_predicted_or_refused(plexa, value):
    write("a.csv", x=draw(5, 150)[1], y=[value] * 150)
    plexa(f"{QUICK} --target y --task regression")
    np.testing.assert_allclose(numbers(plexa, "a.plx a.csv --interval 0.9"), value, 1e-6, 1e-5)


@pytest.mark.parametrize("rows, wanted", [("1,2.5", [2.5]), ("1,2.5\n2,4.5", [2.5, 4.5])])
def test_one_or_two_rows(plexa, rows, wanted):
    Path("a.csv").write_text(f"x,y\n{rows}\n")
    plexa(f"{TRAIN} --target y --task regression")
    np.testing.assert_allclose(numbers(plexa)[:, 0], wanted, atol=0.1)


@pytest.mark.parametrize("more", ["", "--class-weight balanced", "--validation 0.3"])
def test_only_categories_and_a_class_of_one_row(plexa, more):
    colour = np.resize(["red", "green", "blue"], 600)
    y = np.where(colour == "red", "warm", "cold")
    y[7] = "rare"
    write("a.csv", colour=colour, y=y)
    plexa(f"{QUICK} --target y {more}")
    got = predict(plexa)
    assert (got[colour != "green", 0] == y[colour != "green"]).all()
    np.testing.assert_allclose(got[:, 1:].astype(float).sum(axis=1), 1, 1e-5)


def test_a_validation_file_gives_the_score(plexa, write_table):
    write_table("a.csv")
    height = write_table("b.csv", seed=1)["height"]
    plexa(f"{QUICK} --target height --ignore side --validation b.csv")
    got = numbers(plexa, "a.plx b.csv --interval 0.8")
    assert ((got[:, 1] <= height) & (height <= got[:, 2])).mean() == pytest.approx(0.8, abs=0.08)
    assert np.sqrt(((got[:, 0] - height) ** 2).mean()) < 0.3 * height.std()


@pytest.mark.parametrize(
    "device", ["reference", pytest.param("opencl", marks=pytest.mark.optional)]
)
def test_other_devices_learn_the_same(plexa, write_table, device):
    if device == "opencl" and "compute units" not in plexa("list devices").stdout:
        pytest.skip("no OpenCL device")
    write_table("a.csv", 150)
    line = f"{TRAIN} --target height --hidden 8 --set members=2 --epochs 2"
    plexa(f"{line} --device cpu")
    plexa(f"{line.replace('a.plx', 'b.plx')} --device {device}")
    got = numbers(plexa, f"b.plx a.csv --interval 0.5 --device {device}")
    np.testing.assert_allclose(got, numbers(plexa, "a.plx a.csv --interval 0.5"), atol=0.05)
