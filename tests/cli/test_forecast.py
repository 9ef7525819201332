"""The kind forecast, and the dates, scales and backtests of every kind that forecasts."""

import calendar
import csv
import json
from pathlib import Path

import numpy as np
import pytest

TRAIN = "train a.csv --model forecast --target y --set members=2 -o m.plx"


def write(name, **columns):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


def table_of(done):
    return list(csv.DictReader(done.stdout.splitlines()))


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def scores_of(plexa, line):
    return json.loads(plexa(f"eval {line} --json").stdout)


def days(count, first="2022-01-03"):
    return np.datetime64(first) + np.arange(count)


def growing(count, seed=0):
    t = np.arange(count)
    noise = np.random.default_rng(seed).normal(0, 0.02, count)
    return 100 * np.exp(t / 100) * (1 + 0.25 * np.sin(2 * np.pi * t / 12) + noise)


@pytest.mark.parametrize(
    ("dates", "season", "following"),
    [
        (days(90), 7, ["2022-04-03", "2022-04-04"]),
        (np.busday_offset("2022-01-03", np.arange(90)), 5, ["2022-05-09", "2022-05-10"]),
        (days(90, "2010-01").astype("M8[D]"), 12, ["2017-07-01", "2017-08-01"]),
        (days(85, "2010-02").astype("M8[D]") - 1, 12, ["2017-02-28", "2017-03-31"]),
        (days(200, "2022-01-01T00").astype("M8[m]"), 24, ["2022-01-09 08:00", "2022-01-09 09:00"]),
    ],
)
def test_the_step_and_the_season_come_from_the_dates(plexa, dates, season, following):
    wave = 50 + 10 * np.cos(2 * np.pi * np.arange(len(dates) + 2) / season)
    write("a.csv", when=dates, y=wave[:-2])
    assert f"season: {season} rows" in plexa(f"{TRAIN} --set horizon=2").stderr
    rows = table_of(plexa("predict m.plx a.csv"))
    assert list(rows[0]) == ["step", "when", "y"]
    assert [np.datetime64(row["when"]) for row in rows] == list(map(np.datetime64, following))
    assert column(rows, "y") == pytest.approx(wave[-2:], abs=0.5)


def test_order_gaps_and_threads_change_nothing(plexa):
    y, kept = growing(120).astype(object), np.arange(120) % 19 != 7
    y[~kept] = ""
    write("a.csv", day=days(120), y=y)
    plexa(f"{TRAIN} --set horizon=5 --threads 1")
    wanted = plexa("predict m.plx a.csv --interval 0.8").stdout
    order = np.random.default_rng(0).permutation(np.flatnonzero(kept))
    write("a.csv", day=days(120)[order], y=y[order])
    plexa(f"{TRAIN} --set horizon=5 --threads 2")
    assert plexa("predict m.plx a.csv --interval 0.8").stdout == wanted


def test_a_date_that_comes_twice_is_named(plexa):
    write("a.csv", shop=["north"] * 61, day=[*days(60), "2022-01-20"], y=growing(61))
    said = plexa(f"{TRAIN} --sequence shop", status=1).stderr
    assert "2022-01-20" in said and "north" in said and not Path("m.plx").exists()


def test_series_of_any_size_and_their_intervals(plexa):
    random, sizes, t = np.random.default_rng(0), np.logspace(-2, 7, 40), np.arange(150)
    mean = sizes[:, None] * (5 + np.sin(2 * np.pi * t / 7 + np.arange(40)[:, None]))
    y = mean + sizes[:, None] * random.normal(0, 0.3, mean.shape)
    for name, end in ("a.csv", 110), ("b.csv", 150):
        shops = np.repeat([f"s{i}" for i in range(40)], end)
        write(name, shop=shops, day=np.tile(days(end), 40), y=y[:, :end].ravel())
    plexa(f"{TRAIN} --sequence shop --set horizon=7")
    rows = table_of(plexa("predict m.plx a.csv"))
    assert np.abs(column(rows, "y").reshape(40, 7) / mean[:, 110:117] - 1).max() < 0.15
    for level in 0.5, 0.9:
        scores = scores_of(plexa, f"m.plx b.csv --since {days(150)[110]} --interval {level}")
        assert abs(scores["coverage"] - level) < 0.05


def test_inputs_that_are_known_in_advance(plexa):
    random = np.random.default_rng(0)
    promo = (random.random(407) < 0.2) * 1
    y = 100 + 80 * promo + random.normal(0, 3, 407)
    write("a.csv", day=days(407), promo=promo, y=[*y[:400], *[""] * 7])
    plexa(f"{TRAIN} --future promo --set horizon=7")
    found = column(table_of(plexa("predict m.plx a.csv")), "y")
    assert promo[400:].any() and found == pytest.approx(100 + 80 * promo[400:], abs=4)
    write("b.csv", day=days(400), promo=promo[:400], y=y[:400])
    assert "promo" in plexa("predict m.plx b.csv", status=1).stderr


def test_the_past_of_another_column(plexa):
    lead = np.random.default_rng(0).normal(size=1502)
    write("a.csv", lead=lead[2:], y=10 * lead[:-2])
    plexa(f"{TRAIN} --set horizon=2")
    assert scores_of(plexa, "m.plx a.csv")["rmse"] < 3


@pytest.mark.parametrize("shift", [0, -5])
def test_what_was_never_negative_stays_so(plexa, shift):
    write("a.csv", day=days(100), y=np.linspace(100, 1, 100) + shift)
    plexa(f"{TRAIN} --set horizon=12")
    rows = table_of(plexa("predict m.plx a.csv --interval 0.9"))
    assert (column(rows, "y").min() < -5) if shift else (column(rows, "lower_y").min() == 0)


@pytest.mark.parametrize("kind", ["forecast", "gru", "lstm", "elman", "jordan", "rnn", "tdnn"])
def test_a_trend_goes_on_and_the_backtest_is_by_the_formulas(plexa, kind):
    y, months = growing(132), days(132, "2001-01").astype("M8[D]")
    write("a.csv", month=months[:120], y=y[:120])
    write("b.csv", month=months, y=y)
    said = plexa(
        f"train a.csv --model {kind} --target y --set horizon=12 --epochs 15 -o m.plx"
    ).stderr
    assert "backtest" in said and "seasonal naive" in said
    found = column(table_of(plexa("predict m.plx a.csv --steps 12")), "y")
    assert np.abs(found - y[120:]).mean() < 0.5 * np.abs(y[108:120] - y[120:]).mean()

    ahead = [
        list(map(float, row.values())) for row in table_of(plexa("predict m.plx b.csv --copy y"))
    ]
    pairs = [(origin, h) for origin in range(119, 131) for h in range(1, 132 - origin)]
    truth = np.array([y[origin + h] for origin, h in pairs])
    scores, unit = (
        scores_of(plexa, "m.plx b.csv --since 2011-01-01"),
        np.abs(y[12:120] - y[:108]).mean(),
    )
    for prefix, values in (
        ("", np.array([ahead[origin][h - 1] for origin, h in pairs])),
        ("seasonal_", np.array([y[origin + h - 12] for origin, h in pairs])),
    ):
        errors = np.abs(values - truth)
        wanted = (
            errors.mean(),
            np.sqrt((errors**2).mean()),
            200 * (errors / (values + truth)).mean(),
            errors.mean() / unit,
        )
        assert [
            scores[prefix + name] for name in ("mae", "rmse", "smape", "mase")
        ] == pytest.approx(wanted, rel=1e-4)


@pytest.mark.parametrize("kind", ["tdnn", "elman"])
def test_a_net_that_has_learned_noise_is_not_trusted(plexa, kind):
    """No forecast of a random walk beats its last value."""
    y = np.random.default_rng(3).normal(size=(6, 400)).cumsum(axis=1)
    for name, count in ("a.csv", 100), ("b.csv", 400):
        write(name, s=np.repeat(range(6), count), day=[*days(count)] * 6, y=y[:, :count].ravel())
    train = f"train a.csv --model {kind} --target y --sequence s --set horizon=8 --epochs 40"
    plexa(f"{train} -o m.plx")
    scores = scores_of(plexa, f"m.plx b.csv --since {days(101)[-1]}")
    assert scores["rmse"] < 1.05 * scores["naive_rmse"]


def test_a_net_that_has_found_a_cause_is_trusted(plexa):
    x = np.random.default_rng(0).normal(size=501)
    write("a.csv", x=x[1:], y=x[:-1].cumsum())
    said = plexa("train a.csv --model elman --target y --epochs 60 -o m.plx").stderr
    assert "of the net's correction" in said
    scores = scores_of(plexa, "m.plx a.csv")
    assert scores["rmse"] < 0.6 * scores["naive_rmse"]


def ahead_of(plexa, more="", **columns):
    write("a.csv", **columns)
    plexa(f"{TRAIN} --epochs 1 {more}")
    return [list(row.values()) for row in table_of(plexa("predict m.plx a.csv --steps 3"))]


@pytest.mark.parametrize("more", ["", "--date when"])
@pytest.mark.parametrize("first", ["2023-11-02", "2019-01"])
def test_dates_in_digits(plexa, first, more):
    dates, y = days(60, first)[::-1].astype(str), growing(60)
    wanted = ahead_of(plexa, when=dates, y=y)
    assert wanted[0][1] == "2024-01-01"
    assert ahead_of(plexa, more, when=np.char.replace(dates, "-", ""), y=y) == wanted


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("month", range(1, 13)),
        ("Month", calendar.month_name[1:]),
        ("quarter", range(1, 5)),
        ("quarter", ["Q1", "Q2", "Q3", "Q4"]),
    ],
)
def test_years_and_months_in_two_columns(plexa, name, cells):
    order = np.random.default_rng(0).permutation(5 * len(cells))
    y = growing(len(order))[order]
    wanted = ahead_of(plexa, when=days(60, "2019-01")[:: 12 // len(cells)][order], y=y)
    parts = {"year": 2019 + order // len(cells), name: np.array(cells)[order % len(cells)]}
    assert ahead_of(plexa, **parts, y=y) == wanted and wanted[0][1] == "2024-01-01"


def weekly(count):
    return 10 + 5 * (np.arange(count) % 7 > 4) + np.random.default_rng(0).normal(0, 0.1, count)


@pytest.mark.parametrize("mark", [-99, -999, 999999])
def test_a_value_of_nines_is_a_gap(plexa, mark):
    y = weekly(140)
    y[135] = np.nan
    wanted = ahead_of(plexa, day=days(140), y=y)
    y[135] = mark
    found = ahead_of(plexa, day=days(140), y=y)
    assert [float(row[2]) for row in found] == pytest.approx([float(r[2]) for r in wanted], 1e-2)
    said = plexa(f"{TRAIN} --epochs 1").stderr
    assert "a.csv:137" in said and "--missing" not in said
    plexa("convert m.plx m.c")
    assert f"x == {mark}.0" in Path("m.c").read_text()


def test_nines_that_are_usual_in_another_column_are_no_mark_there(plexa):
    y = weekly(140)
    y[135] = 999
    write("a.csv", day=days(140), price=np.arange(140) * 9, y=y)
    assert "--missing" in plexa(f"{TRAIN} --epochs 1").stderr
    plexa("convert m.plx m.c")
    assert "x == 999" not in Path("m.c").read_text()


def test_a_spike_hides_no_season(plexa):
    y = weekly(280)
    y[30] = 5000
    write("a.csv", day=days(280), y=y)
    assert "season: 7 rows" in plexa(f"{TRAIN} --epochs 1").stderr


def test_a_table_in_other_steps_is_refused(plexa):
    ahead_of(plexa, day=days(70), y=weekly(70))
    for dates in days(70, "2022-01-03T00").astype("M8[m]"), days(490)[::7]:
        write("b.csv", day=dates, y=weekly(70))
        for verb in "predict", "eval":
            assert "are 1 day apart" in plexa(f"{verb} m.plx b.csv", status=1).stderr


def test_one_row_gives_no_certainty(plexa):
    ahead_of(plexa, day=days(70), y=weekly(70))
    write("b.csv", day=days(1), y=[12.5])
    done = plexa("predict m.plx b.csv --steps 1 --interval 0.9")
    (row,) = table_of(done)
    assert float(row["y"]) == pytest.approx(12.5) and row["lower_y"] == row["upper_y"] == ""
    assert "too short" in done.stderr
