"""Dates with a time zone count on their own clock, and uneven ones never pass for even."""

import io

import numpy as np
import pandas as pd
import pytest

FORECAST = "train a.csv --model forecast --target y --set members=1 --set horizon=3 --epochs 3"
TABULAR = "train a.csv --target y --model tabular --set members=2 --hidden 8 --epochs 3"


def output(plexa, table, train=None, more=""):
    table.to_csv("a.csv", index=False)
    if train:
        plexa(f"{train} -o m.plx")
    return pd.read_csv(io.StringIO(plexa(f"predict m.plx a.csv {more}").stdout))


def weekly(dates):
    return pd.DataFrame({"when": dates, "y": 50 + 20 * (dates.day_of_week == 0) + dates.hour})


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "America/New_York", "+05:30"])
@pytest.mark.parametrize("step", ["D", "B", "MS"])
def test_days_and_months_in_a_zone_are_forecast_as_without_it(plexa, zone, step):
    dates = pd.date_range("2021-01-01", periods=120, freq=step)
    want = output(plexa, weekly(dates), FORECAST)
    assert output(plexa, weekly(dates.tz_localize(zone)), FORECAST).equals(want)


@pytest.mark.parametrize("start", ["2024-03-22", "2024-10-18"])
def test_hours_go_on_where_the_clocks_change(plexa, start):
    dates = pd.date_range(start, periods=303, freq="h", tz="Europe/Berlin")
    weekly(dates[:300]).sample(frac=1, random_state=0).to_csv("a.csv", index=False)
    said = plexa(f"{FORECAST} -o m.plx").stderr
    assert "steps of 1 hour" in said and "gaps" not in said
    assert list(output(plexa, weekly(dates[:300])).when) == list(dates[300:].astype(str))
    got = output(plexa, weekly(dates), more=f"--since {dates[300].isoformat()}")
    assert list(got.when) == list(dates[300:].astype(str))


def test_a_table_model_reads_the_local_weekday_and_hour(plexa):
    dates = pd.date_range("2023-01-01 09:00", periods=200, freq="48h") + pd.to_timedelta(
        np.arange(200) % 15, "h"
    )
    want = output(plexa, weekly(dates), TABULAR)
    zoned = weekly(dates.tz_localize("Europe/Berlin"))
    assert output(plexa, zoned, TABULAR).equals(want)
    assert output(plexa, weekly(dates)).equals(want)
    plexa("compress m.plx a.csv -o m8.plx")
    small = plexa("predict m8.plx a.csv").stdout
    zoned.to_csv("a.csv", index=False)
    assert plexa("predict m8.plx a.csv").stdout == small
    zoned.assign(when=zoned.when.dt.tz_convert("UTC")).to_csv("a.csv", index=False)
    assert "with its offset" in plexa("predict m.plx a.csv", status=1).stderr


@pytest.mark.parametrize(("trained", "given"), [("+05:30", "UTC"), ("UTC", "+05:30")])
def test_utc_and_one_fixed_offset_are_converted(plexa, trained, given):
    table = weekly(pd.date_range("2023-01-01", periods=100, freq="7h", tz=trained))
    want = output(plexa, table, TABULAR)
    assert output(plexa, table.assign(when=table.when.dt.tz_convert(given))).equals(want)


def test_mostly_missing_days_keep_their_weekdays(plexa):
    dates = pd.date_range("2021-01-04", periods=700)
    is_kept = (np.random.default_rng(0).random(700) < 0.35) | (dates == dates[-1])
    got = output(plexa, weekly(dates[is_kept]), FORECAST)
    assert list(got.when) == ["2022-12-05", "2022-12-06", "2022-12-07"]
    assert list(got.y) == pytest.approx([70, 50, 50], abs=3)


def test_a_jittering_clock_has_its_round_step(plexa):
    seconds = 3600 * np.arange(200) + np.random.default_rng(1).uniform(-800, 800, 200).round()
    table = pd.DataFrame({"when": pd.to_datetime(1.6e9 + seconds, unit="s")})
    table.assign(y=np.sin(np.arange(200) * np.pi / 12)).to_csv("a.csv", index=False)
    said = plexa(f"{FORECAST} -o m.plx").stderr
    assert "steps of 1 hour" in said and "season: 24 rows" in said


@pytest.mark.parametrize("is_plain", [False, True])
def test_uneven_times_are_refused_until_they_are_ignored(plexa, is_plain):
    seconds = np.random.default_rng(2).integers(1, 10000, 100).cumsum()
    when = seconds if is_plain else pd.to_datetime(1.6e9 + seconds, unit="s")
    pd.DataFrame({"when": when, "y": np.sin(np.arange(100))}).to_csv("a.csv", index=False)
    assert "uneven" in plexa(f"{FORECAST} --date when -o m.plx", status=1).stderr
    plexa(f"{FORECAST} --ignore when -o m.plx")
