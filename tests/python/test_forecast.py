"""Forecasts, intervals and backtests from Python are those of the command."""

import io

import numpy as np
import pandas as pd
import pytest

import plexa


@pytest.fixture(scope="module")
def sales():
    random, t = np.random.default_rng(0), np.tile(np.arange(140), 2)
    units = np.repeat([10, 5000], 140) * (
        3 + np.sin(2 * np.pi * t / 7) + random.normal(0, 0.1, 280)
    )
    days = np.datetime64("2023-01-02") + t
    return pd.DataFrame({"shop": np.repeat(["a", "b"], 140), "day": days, "units": units})


@pytest.fixture(scope="module")
def model(sales):
    settings = {"horizon": 7, "members": 2}
    return plexa.train(
        sales[sales.day < "2023-05-01"],
        target="units",
        date="day",
        sequence="shop",
        settings=settings,
    )


def test_a_forecast_is_the_table_of_the_command(model, sales, command, tmp_path):
    model.save(tmp_path / "m.plx")
    sales.to_csv(tmp_path / "s.csv", index=False)
    printed = command("predict", tmp_path / "m.plx", tmp_path / "s.csv", "--interval", 0.8)
    wanted = pd.read_csv(io.StringIO(printed), parse_dates=["day"])
    found = model.forecast(sales.sample(frac=1, random_state=0), interval=0.8)
    assert model.kind == "forecast"
    assert list(found) == ["shop", "step", "day", "units", "lower_units", "upper_units"]
    assert list(found.day[:7]) == list(pd.date_range("2023-05-22", periods=7))
    found = found.sort_values(["shop", "step"], ignore_index=True)
    pd.testing.assert_frame_equal(found, wanted, check_dtype=False, rtol=1e-5)
    assert len(model.forecast(tmp_path / "s.csv", 10)["units"]) == 20


def test_backtests(model, sales):
    start = pd.Timestamp("2023-05-01")
    assert model.forecast(sales, since=start).day.min() == start
    scores = model.evaluate(sales, since=start.date(), interval=0.9)
    assert scores["mase"] < scores["seasonal_mase"] and scores["coverage"] > 0.7
    assert model.backtest.is_held_out
    assert model.backtest.model.mase < model.backtest.seasonal_naive.mase
    assert "seasonal naive" in model.summary()
    a, b = (model.plot(sales, show="forecast", series=shop, since=start.date()) for shop in "ab")
    assert a.content != b.content


def test_a_stream_takes_dates(model, sales):
    stream, rows = model.stream(), sales[sales.shop == "b"]
    for row in rows.to_dict("records"):
        last = stream.step(row)
    np.testing.assert_allclose(last, model.forecast(rows).units, rtol=1e-5)


def test_what_cannot_be_forecast(model, sales, blobs):
    with pytest.raises(ValueError, match="interval"):
        model.forecast(sales, interval=90)
    with pytest.raises(ValueError, match="forecast|sequences"):
        plexa.train(*blobs, kind="mlp", epochs=1).forecast(blobs[0], 3)


def test_a_target_apart_from_its_table_belongs_to_its_own_row():
    x = np.random.default_rng(0).normal(size=(1500, 2))
    y = x[:, 0] + np.r_[0, x[:-1, 1]]
    model = plexa.train(x[:1000], y[:1000], kind="gru", hidden=8, epochs=60)
    assert np.abs(model.predict(x[1000:]) - y[1000:]).mean() < 0.3  # a constant has 1.1


def test_windows_come_as_an_array():
    x = np.random.default_rng(0).normal(size=(2300, 10, 2))
    y = np.where(x[:, :, 0].sum(axis=1) > 0, "up", "down")
    model = plexa.train(x[:300], y[:300], kind="gru", hidden=8, epochs=60)
    right = (model.predict(x[300:]) == y[300:]).mean()
    assert right > 0.9 and model.evaluate(x[300:], y[300:])["accuracy"] == pytest.approx(right)
    x = x[:400]
    sums = x[:, :, 1].cumsum(axis=1)
    model = plexa.Model(x, sums, kind="lstm", hidden=8).fit(x, sums, epochs=60)
    assert np.abs(model.predict(x) - sums.ravel()).mean() < 0.3
    with pytest.raises(ValueError, match="1 inputs"):
        model.predict(x[:, :, :1])
