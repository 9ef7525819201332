"""Forecasts from the end of each series of a table, and the backtest that training ends with."""

import ctypes
from typing import Any, NamedTuple

import numpy as np

from . import _structs as c
from ._answers import Predictor, columns_of
from ._api import lib
from ._arguments import copied
from ._calls import Handle, call
from .data import Data


class Errors(NamedTuple):
    """sMAPE is in percent."""

    rmse: float
    mae: float
    smape: float
    mase: float


class Backtest(NamedTuple):
    """Unless `is_held_out`, the model has learned from the rows that it is scored on."""

    n_origins: int
    is_held_out: bool
    model: Errors
    seasonal_naive: Errors


def backtest_of(model: Handle) -> Backtest | None:
    scores = c.BacktestScores()
    if not lib.plx_model_backtest(model, ctypes.byref(scores)):
        return None
    own, naive = (
        Errors(*(getattr(errors, name) for name in Errors._fields))
        for errors in (scores.model, scores.seasonal_naive)
    )
    return Backtest(scores.n_origins, scores.is_held_out, own, naive)


def forecast_columns(predictor: Predictor, data: Data, steps: int) -> dict[str, Any]:
    """The columns of `plexa predict --steps`."""
    net = ctypes.c_void_p(lib.plx_model_net(predictor.model))
    sequence, date = (
        (lib.plx_net_attribute(net, key) or b"").decode() for key in (b"sequence", b"date")
    )
    targets = [target.name for target in columns_of(lib.plx_model_target, predictor.model)]
    parts: list[list[tuple[str, Any]]] = []
    failures: list[BaseException] = []

    def columns(one: Any) -> list[tuple[str, Any]]:
        found = (
            [(sequence, np.full(one.steps, one.sequence.decode(), object))] if one.sequence else []
        )
        found.append(("step", np.arange(1, one.steps + 1)))
        if one.dates:
            times = np.array(one.times[one.n_past : one.n_past + one.steps])
            ticks = np.round(times * 1000).astype("datetime64[ms]")
            found.append((date, ticks if one.has_seconds else times))
        values = copied(one.values, one.steps, len(targets))
        if predictor.meaning.classes is not None:
            return [*found, (targets[0], predictor.meaning.of_rows(values))]
        found += zip(targets, values.T, strict=True)
        if one.lower:
            lower, upper = (
                copied(side, one.steps, len(targets)) for side in (one.lower, one.upper)
            )
            for t, name in enumerate(targets):
                found += [(f"lower_{name}", lower[:, t]), (f"upper_{name}", upper[:, t])]
        return found

    def take(_: Any, forecast: Any) -> None:
        try:
            parts.append(columns(forecast.contents))
        except BaseException as error:  # ctypes would only print it
            failures.append(error)

    taker = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.POINTER(c.Forecast))(take)
    options = c.ForecastOptions(steps=steps, take=ctypes.cast(taker, ctypes.c_void_p))
    with predictor.messages:
        call(lib.plx_predictor_forecast, predictor.handle, data._handle, ctypes.byref(options))
    if failures:
        raise failures[0]
    if not parts:
        raise ValueError("no sequence has rows both before and since that date")
    table: dict[str, Any] = {}
    for pieces in zip(*parts, strict=True):
        name = pieces[0][0]
        while name in table:
            name += "_"
        table[name] = np.concatenate([values for _, values in pieces])
    return table
