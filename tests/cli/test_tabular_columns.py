"""Dates, columns of thousands of values, huge cells, and groups."""

import csv
import datetime
import re
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

TRAIN = "train a.csv --model tabular --target y --task regression --set members=2 -o a.plx"


def write(path, **columns):
    with Path(path).open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


def predict(plexa, path="b.csv"):
    return np.array(plexa(f"predict a.plx {path}").stdout.split()[1:], float)


def rmse(found, expected):
    return np.sqrt(np.mean((found - expected) ** 2))


def draw_times(count, year, n_years, seed):
    minutes = np.random.default_rng(seed).integers(n_years * 365 * 1440, size=count)
    start = datetime.datetime(year, 1, 1, tzinfo=datetime.UTC)
    return [start + datetime.timedelta(minutes=int(minute)) for minute in minutes]


EFFECTS = {
    "weekday": lambda t: t.weekday() in (2, 5),
    "hour": lambda t: 7 <= t.hour < 13,
    "season": lambda t: t.month in (12, 1, 2),
}


@pytest.mark.parametrize("effect", EFFECTS.values(), ids=EFFECTS)
def test_a_cycle_carries_into_the_future(plexa, effect):
    past, future = draw_times(2000, 2018, 4, 1), draw_times(300, 2022, 2, 2)
    write("a.csv", at=[t.isoformat() for t in past], y=[10 * effect(t) for t in past])
    write("b.csv", at=[t.isoformat() for t in future])
    plexa(f"{TRAIN} --epochs 40")
    expected = np.array([10 * effect(t) for t in future])
    assert rmse(predict(plexa), expected) < 0.5 * expected.std()
    assert plexa("predict a.plx b.csv").stderr == ""


def input_names(plexa):
    plexa("convert a.plx a.dot")
    return re.findall(r'label="(.*)", shape=box', Path("a.dot").read_text())


@pytest.mark.parametrize(
    ("cells", "cycles"),
    [
        ([f"{year}-01-01" for year in range(1990, 2020)], ["weekday"]),
        ([f"2024-03-{day:02}" for day in range(1, 31)], ["weekday"]),
        ([f"{hour}:15" for hour in range(24)], ["hour"]),
        ([datetime.date(2020, 1, 6) + datetime.timedelta(weeks=w) for w in range(99)], ["season"]),
    ],
)
def test_only_cycles_that_vary_are_inputs(plexa, cells, cycles):
    write("a.csv", at=cells, y=np.arange(len(cells)) / 2)
    plexa(f"{TRAIN} --epochs 1 --hidden 1")
    waves = [f"at, {cycle}{wave}" for cycle in cycles for wave in (" sine", " cosine", "")]
    assert input_names(plexa) == ["at", "at, rank", *waves]


def test_every_spelling_of_a_date_gives_one_prediction(plexa):
    days = draw_times(300, 2020, 2, 1)
    write("a.csv", date=[f"{t:%m/%d/%Y}" for t in days], y=[t.month + 0.5 for t in days])
    plexa(f"{TRAIN} --epochs 20")
    found = []
    for cells in [
        ("2021-02-11", "2021-11-02"),
        ("02/11/2021", "11/02/2021"),
        ("11 Feb 2021", "Nov 2, 2021"),
        (20210211, 20211102),
        (1613001600, 1635811200),
    ]:
        write("b.csv", date=cells)
        found.append(list(predict(plexa)))
        piped = plexa("predict a.plx -", input=Path("b.csv").read_text()).stdout
        assert list(map(float, piped.split()[1:])) == found[-1]
    assert found == found[:1] * 5
    assert found[0][1] > found[0][0] + 3
    for cell in ("25/11/2021", "soon"):
        write("b.csv", date=[cell])
        assert "expected a date" in plexa("predict a.plx b.csv", status=1).stderr


def test_a_word_among_dates_is_named(plexa):
    cells = (np.datetime64("2020-01-01") + np.arange(64)).astype(str)
    cells[9] = "soon"
    write("a.csv", at=cells, x=np.arange(64) % 7, y=np.arange(64) / 2)
    assert 'a.csv:11: column 1 ("at")' in plexa(TRAIN, status=1).stderr
    plexa(f"{TRAIN} --epochs 1 --hidden 1 --missing soon")
    assert input_names(plexa)[0] == "at"


@pytest.mark.parametrize("first", ["2020-01-01", "2010-01"])
def test_dates_in_digits_are_dates(plexa, first):
    cells, found = (np.datetime64(first) + np.arange(64)).astype(str), []
    for mark in "-", "":
        write("a.csv", at=np.char.replace(cells, "-", mark), y=np.arange(64) % 7 / 2)
        plexa(f"{TRAIN} --epochs 2 --hidden 4 --validation 0")
        found.append(list(predict(plexa, "a.csv")))
    assert found[0] == found[1] and len(set(found[0])) > 1


def test_ambiguous_dates_are_not_guessed(plexa):
    cells = [f"{a}/{b}/2020" for a in range(1, 9) for b in range(1, 9)]
    write("a.csv", at=cells, x=np.arange(64) % 7, y=np.arange(64) / 2)
    assert "--date-order dmy" in plexa(f"{TRAIN} --epochs 1 --hidden 1", status=1).stderr
    plexa(f"{TRAIN} --epochs 1 --hidden 1 --date-order dmy")
    assert input_names(plexa)[0] == "at"


@pytest.mark.parametrize("spelling", ["u{}", "{:05}"])
def test_a_column_of_thousands_of_values_is_used(plexa, spelling):
    random = np.random.default_rng(1)
    effects, users = random.normal(size=1500), random.permutation(np.arange(12000) % 1500)
    serials = [f"r{i}" for i in range(len(users))]
    write("a.csv", serial=serials, user=map(spelling.format, users), y=effects[users])
    write("b.csv", user=map(spelling.format, range(1500)))
    told = plexa(f"{TRAIN} --epochs 15 --hidden 16").stderr
    assert re.search(r"left out as ids.*: serial\n", told)
    assert rmse(predict(plexa), effects) < 0.5


@pytest.mark.parametrize(("spelling", "count"), [("u{}", 35000), ("{:07}", 100002)])
def test_of_too_many_values_the_commonest_are_used(plexa, spelling, count):
    users = np.r_[np.arange(2 * count) // 2, count + np.arange(20000) % 20]
    write("a.csv", user=map(spelling.format, users), y=(users >= count) * (users % 2 * 2 - 1) + 0.5)
    write("b.csv", user=map(spelling.format, [7, 999999, count, count + 1]))
    assert "unseen" not in plexa(f"{TRAIN} --epochs 2 --hidden 16").stderr
    assert predict(plexa) == pytest.approx([0.5, 0.5, -0.5, 1.5], abs=0.2)


@pytest.mark.parametrize("cell", ["1e30", "-1e30", "1e300", "inf"])
def test_a_huge_cell_gives_a_sane_prediction_or_its_place(plexa, cell):
    x = np.linspace(0, 1, 200)
    write("a.csv", x=x, y=10 * x)
    write("b.csv", x=[cell])
    plexa(f"{TRAIN} --epochs 10")
    if abs(float(cell)) < 3e38:
        assert 0 <= predict(plexa)[0] <= 12.5
    else:
        assert 'b.csv:2: column 1 ("x")' in plexa("predict a.plx b.csv", status=1).stderr


def write_copies(n_groups):
    """Noise, in which each row comes eight times: only a leak can beat a constant."""
    random = np.random.default_rng(1)
    who = random.permutation(np.arange(8 * n_groups) % n_groups)
    x, y = random.normal(size=(6, n_groups)), random.normal(size=n_groups)
    write("a.csv", who=[f"p{k}" for k in who], **{f"x{i}": x[i, who] for i in range(6)}, y=y[who])
    return y.std()


def held_out_rmse(plexa, options):
    table = plexa(f"{TRAIN} --epochs 60 {options}").stdout
    if "--folds" in options:
        return float(table.splitlines()[1].split()[1])
    return load_file("a.plx")["array.scores"][0]


@pytest.mark.parametrize("how", ["", "--validation 0.3", "--folds 3"])
def test_groups_make_the_score_honest(plexa, how):
    deviation = write_copies(100)
    assert held_out_rmse(plexa, f"{how} --ignore who") < 0.5 * deviation
    assert held_out_rmse(plexa, f"{how} --group who") > 0.8 * deviation


def test_the_group_is_stored_and_is_no_input(plexa):
    write_copies(3)
    plexa(f"{TRAIN} --epochs 2 --hidden 1 --group who")
    assert not any("who" in name for name in input_names(plexa))
    write("b.csv", **{f"x{i}": range(30) for i in range(6)}, y=range(30))
    assert len(predict(plexa)) == 30
    assert "has the groups" in plexa("train b.csv --from a.plx -o b.plx", status=1).stderr
    refusal = plexa(f"{TRAIN} --group who --folds 4", status=1)
    assert 'only 3 in "who"' in refusal.stderr
