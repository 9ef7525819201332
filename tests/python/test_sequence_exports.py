"""The C and the ONNX of each kind for sequences step as the library does."""

import ctypes
import os
import subprocess

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from safetensors.numpy import load_file

import plexa

pytestmark = pytest.mark.filterwarnings("ignore::plexa.PlexaWarning")
KINDS = ["gru", "lstm", "elman", "jordan", "rnn", "tdnn"]
FLAGS = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-shared", "-fPIC"]


def table(count, seed):
    """`sales` grows by a share and touches 0, `flow` changes its sign, and some cells are gaps."""
    random, t = np.random.default_rng(seed), np.arange(count)
    promo, heat = random.random(count) < 0.3, random.normal(size=count)
    sales = np.exp(t / 90) * (20 + 18 * np.sin(2 * np.pi * t / 7) + 15 * promo + 2 * heat)
    frame = pd.DataFrame({"day": np.datetime64("2021-03-01") + t, "promo": promo * 1.0})
    frame["heat"], frame["sky"] = heat, random.choice(["sun", "rain"], count)
    frame["flow"] = 50 * np.sin(t / 3) + random.normal(size=count)
    frame["sales"] = np.maximum(sales, 0)
    frame["trend"] = np.where(np.convolve(heat, np.ones(3))[:count] > 0, "up", "down")
    for name, first in ("sales", 0), ("heat", 3), ("promo", 5), ("flow", 9):
        frame.loc[first::17, name] = np.nan
    return frame


def cells_of(model, frame):
    """The numbers, with NaN in a text's place; and whether each column is text."""
    seconds = frame.assign(day=(frame["day"] - pd.Timestamp(0)).dt.total_seconds())
    is_text = np.array([column.labels is not None for column in model.inputs])
    columns = [np.nan * frame.index if c.labels else seconds[c.name] for c in model.inputs]
    return np.ascontiguousarray(np.array(columns, float).T), is_text


def run_c(model, frame, folder, n_ahead):
    model.save(folder / "m.c")
    compiler = os.environ.get("CC", "cc")
    subprocess.run([compiler, *FLAGS, folder / "m.c", "-o", folder / "m.so", "-lm"], check=True)
    library, state = ctypes.CDLL(str(folder / "m.so")), ctypes.create_string_buffer(1 << 18)
    texts = frame[[column.name for column in model.inputs]].astype(str).fillna("").to_numpy()
    rows = [
        (np.ctypeslib.as_ctypes(numbers), (ctypes.c_char_p * len(words))(*map(str.encode, words)))
        for numbers, words in zip(cells_of(model, frame)[0], texts, strict=True)
    ]
    answers = np.zeros((len(rows), len(model.answers) - (model.classes is not None)))
    for _ in range(2):
        library.m_reset(state)
        for i, row in enumerate(rows):
            for ahead in range(n_ahead if i else 1, n_ahead + 1):
                if ahead and i + ahead < len(rows):
                    library.m_plan(state, ahead, *rows[i + ahead])
            library.m_step(state, *row, np.ctypeslib.as_ctypes(answers[i]))
    return answers


def run_onnx(model, frame, folder, cuts):
    model.save(folder / "m.onnx")
    onnx.checker.check_model(folder / "m.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "m.onnx", options)
    numbers, is_text = cells_of(model, frame)
    kind = np.float64 if "double" in session.get_inputs()[0].type else np.float32
    given = {"numbers": numbers[:, ~is_text].astype(kind)}
    if is_text.any():
        given["texts"] = frame[[c.name for c in model.inputs if c.labels]].to_numpy(object)
    state, answers = np.zeros(session.get_inputs()[-1].shape), []
    for rows in np.split(np.arange(len(frame)), cuts):
        feed = {name: cells[rows] for name, cells in given.items()}
        *_, values, state = session.run(None, {**feed, "state": state})
        answers.append(values)
    return np.concatenate(answers)


def check(folder, n_ahead=0, epochs=3, **options):
    model = plexa.train(table(160, 0), epochs=epochs, threads=1, **options)
    net, random, frame = model.net, np.random.default_rng(0), table(70, 1)
    links, _, targets, weights = net.links()
    for at in np.flatnonzero(targets >= net.n_units - net.n_outputs):
        net.set_weight(int(links[at]), weights[at] + random.normal(0, 0.1))
    wanted = model.answer(frame)[:, model.classes is not None :]
    assert np.isfinite(wanted[1 : -n_ahead or None]).all() and np.nanstd(wanted) > 0.01
    model.save(folder / "m.plx")
    cuts = [] if n_ahead else [1, 2, 40]
    for found in run_c(model, frame, folder, n_ahead), run_onnx(model, frame, folder, cuts):
        np.testing.assert_allclose(found, wanted, rtol=2e-4, atol=2e-4 * np.nanstd(wanted))


@pytest.mark.parametrize("scale", ["global", "local"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_forecaster(tmp_path, kind, scale):
    settings = {"scale": scale, "horizon": 2, "window": 6}
    hidden = [17, 3] if kind in ("gru", "lstm") else 4
    check(
        tmp_path,
        kind=kind,
        target=["sales", "flow"],
        ignore="trend",
        hidden=hidden,
        settings=settings,
        validation=0,  # which might leave the net no share of the forecast
    )


def test_a_net_that_has_a_share_of_the_forecast(tmp_path):
    options = {"target": "flow", "ignore": "trend", "settings": {"scale": "local"}}
    check(tmp_path, epochs=6, kind="elman", hidden=8, lr=0.02, **options)
    assert 0.1 < load_file(tmp_path / "m.plx")["array.trust"][0] < 0.99


@pytest.mark.parametrize("kind", KINDS)
def test_a_label_for_each_row(tmp_path, kind):
    check(tmp_path, kind=kind, target="trend", hidden=4, settings={"horizon": 0, "window": 4})


@pytest.mark.parametrize("future", [None, "promo"])
def test_the_kind_forecast(tmp_path, future):
    options = {"target": ["sales", "flow"], "ignore": "trend", "future": future, "hidden": 4}
    check(tmp_path, 3 * bool(future), date="day", settings={"horizon": 3, "members": 2}, **options)
