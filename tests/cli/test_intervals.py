"""predict --interval, on rows whose noise is known."""

import io
import json
from pathlib import Path

import numpy as np
import pytest

QUICK = "--model tabular --task regression --hidden 24 --epochs 25 --threads 1"


def write(name, **columns):
    cells = np.column_stack([np.asarray(c).astype(str) for c in columns.values()])
    np.savetxt(name, cells, "%s", ",", header=",".join(columns), comments="")


def noisy(name, count, seed):
    """The noise's deviation grows with b, and triples in one category."""
    random = np.random.default_rng(seed)
    a, b, c = random.uniform(size=(3, count)).round(4)
    site = random.choice(["north", "south", "east"], count)
    deviation = (0.2 + b) * np.where(site == "east", 3, 1)
    y = 5 * np.sin(4 * a) + deviation * random.normal(size=count)
    write(name, a=a, b=b, c=c, site=site, y=y)
    return y, deviation


def table(plexa, line):
    return np.genfromtxt(io.StringIO(plexa(f"predict {line}").stdout), delimiter=",", names=True)


@pytest.mark.parametrize("more", ["", "--validation 0.5", "--loss quantile --set quantile=0.8"])
def test_coverage_and_width_follow_the_noise(plexa, more):
    noisy("a.csv", 4000, 1)
    y, deviation = noisy("new.csv", 6000, 2)
    plexa(f"train a.csv --target y {QUICK} {more}")
    plain = table(plexa, "a.plx new.csv")
    for level in (0.5, 0.8, 0.9):
        got = table(plexa, f"a.plx new.csv --interval {level}")
        assert got.dtype.names == ("y", "lower_y", "upper_y") and (got["y"] == plain["y"]).all()
        scores = json.loads(plexa(f"eval a.plx new.csv --interval {level} --json").stdout)
        inside = (got["lower_y"] <= y) & (y <= got["upper_y"])
        assert scores["coverage"] == pytest.approx(inside.mean(), abs=1e-3)
        inside = (got["lower_y"] <= y) & (y <= got["upper_y"])
        assert inside.mean() == pytest.approx(level, abs=0.03)
    width = got["upper_y"] - got["lower_y"]
    assert np.corrcoef(width, deviation)[0, 1] > 0.85
    assert width.mean() < 1.2 * 2 * 1.645 * deviation.mean()
    assert inside[deviation > np.median(deviation)].mean() == pytest.approx(0.9, abs=0.05)


def test_widths_grow_with_a_skewed_target_up_to_its_largest_predictions(plexa):
    """The true interval is 0.98 of the mean wide throughout."""
    random = np.random.default_rng(7)
    a, b = random.normal(size=(2, 22000)).round(3)
    y = np.exp(3 + 0.8 * a + 0.3 * b) * random.lognormal(0, 0.3, len(a))
    write("a.csv", a=a[:2000], b=b[:2000], y=y[:2000])
    write("new.csv", a=a[2000:], b=b[2000:])
    plexa(f"train a.csv --target y {QUICK}")
    got = table(plexa, "a.plx new.csv --interval 0.9")
    order = got["y"].argsort()
    inside = ((got["lower_y"] <= y[2000:]) & (y[2000:] <= got["upper_y"]))[order]
    shares = ((got["upper_y"] - got["lower_y"]) / got["y"])[order]
    for count in (20000, 1000, 200):
        assert shares[-count:].mean() == pytest.approx(0.98, rel=0.3)
    assert inside[-1000:].mean() == pytest.approx(0.9, abs=0.06)


def test_members_that_disagree_do_not_widen_the_bag(plexa):
    random = np.random.default_rng(3)
    x = random.uniform(size=(8, 6000)).round(4)
    y = 10 * np.sin(3 * x[0] * x[1]) + 10 * x[2] + 0.3 * random.normal(size=6000)
    for name, part in (("a.csv", slice(1000)), ("new.csv", slice(1000, None))):
        write(name, **{f"x{i}": x[i, part] for i in range(8)}, y=y[part])
    plexa("train a.csv --target y --model tabular --hidden 32,32 --epochs 30 --set frequency=2.5")
    got = table(plexa, "a.plx new.csv --interval 0.8")
    inside = (got["lower_y"] <= y[1000:]) & (y[1000:] <= got["upper_y"])
    assert inside.mean() == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("more", ["--target up,down", "--target up --ignore down --loss poisson"])
def test_bounds_keep_the_sign_of_the_targets(plexa, more):
    random = np.random.default_rng(4)
    x = random.uniform(size=1500).round(4)
    up, down = random.poisson(6 * x * x), -random.exponential(100 * x)
    write("a.csv", x=x, up=up, down=down)
    plexa(f"train a.csv {QUICK} {more}")
    got = table(plexa, "a.plx a.csv --interval 0.95")
    assert got["lower_up"].min() == 0
    assert ((got["lower_up"] <= up) & (up <= got["upper_up"])).mean() > 0.92
    if "poisson" not in more:
        assert got.dtype.names[2:] == ("lower_up", "upper_up", "lower_down", "upper_down")
        assert got["upper_down"].max() <= 0
        assert ((got["lower_down"] <= down) & (down <= got["upper_down"])).mean() > 0.92


def test_a_stream_of_batches_with_copies(plexa):
    noisy("a.csv", 200, 1)
    plexa(f"train a.csv --target y {QUICK} --set members=2")
    head, *rows = Path("a.csv").read_text().splitlines(keepends=True)
    text = head.replace(",y", ",lower_y") + "".join(rows) * 1000
    once = plexa("predict a.plx a.csv --interval 0.9 --copy y").stdout.splitlines()
    many = plexa("predict a.plx - --interval 0.9 --copy lower_y", input=text).stdout.splitlines()
    assert many[0] == "y,lower_y,upper_y,actual_lower_y"
    assert many[1:] == once[1:] * 1000


@pytest.mark.parametrize(
    "training, level, status, words",
    [
        (f"--target y {QUICK}", "0.991", 2, "needs 222 held-out rows; this model kept 199"),
        (f"--target y {QUICK}", "0.99", 0, ""),
        (f"--target y {QUICK} --validation 0", "0.9", 1, "held rows out"),
        ("--target y --model mlp --epochs 1", "0.9", 1, "--model tabular"),
        ("--target site --model tabular --epochs 1", "0.9", 1, "gives probabilities"),
        *[("--target y --epochs 1", bad, 2, "between 0 and 1") for bad in ("90", "0", "1", "nan")],
    ],
)
def test_what_cannot_be_had_is_named(plexa, training, level, status, words):
    noisy("a.csv", 199, 1)
    plexa(f"train a.csv {training}")
    done = plexa(f"predict a.plx a.csv --interval {level}", status=status)
    assert words in done.stderr and bool(done.stdout) == (status == 0)


@pytest.mark.parametrize(
    "first, then, has_intervals",
    [
        ("", "a.csv", True),
        ("", "more.csv", False),
        ("", "more.csv --validation new.csv", True),
        ("", "a.csv --seed 5", False),
        ("", "a.csv --validation 0.3", False),
        ("--validation new.csv", "a.csv", False),
    ],
)
def test_learned_rows_never_pass_for_held_out_ones(plexa, first, then, has_intervals):
    noisy("a.csv", 150, 1), noisy("more.csv", 160, 1), noisy("new.csv", 50, 2)
    plexa(f"train a.csv --target y {QUICK} --set members=2 {first}")
    plexa(f"train {then} --from a.plx --epochs 1 -o b.plx")
    done = plexa("predict b.plx a.csv --interval 0.5", status=0 if has_intervals else 1)
    assert "lower_y" in done.stdout if has_intervals else "never learned" in done.stderr
