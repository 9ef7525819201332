"""Wrong calls, signals, threads and callbacks: an exception at worst, and never a crash."""

import contextlib
import gc
import inspect
import os
import random
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import plexa

FOR_EVER = 10**9


def with_cell(x, value):
    x = x.astype(type(value) if isinstance(value, float) else object)
    x[2, 1] = value
    return x


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x: x[:, :3], "has 3 columns"),
        (lambda x: x[0, :3], "has 3 columns"),
        (lambda x: x.reshape(90, 2, 2), r"shape \(90, 2, 2\)"),
        (lambda x: x.astype(complex), "complex"),
        (lambda x: with_cell(x, np.inf), "row 3, column 2: found inf"),
        (lambda x: with_cell(x, np.inf)[2], "inf"),
        (lambda x: with_cell(x, 1e300), "range of float32"),
        (lambda x: with_cell(x, "n.a."), 'found "n.a."'),
        (lambda x: with_cell(x, {}), "holds a dict"),
        (lambda x: with_cell(x, "a\0b"), "NUL"),
        (lambda x: None, "NoneType"),
        (lambda x: {"a": [1, 2], "b": [1]}, "one length"),
    ],
)
def test_bad_rows_name_their_cause(blobs, spoil, cause):
    with pytest.raises(ValueError, match=cause):
        plexa.train(*blobs, epochs=1).predict(spoil(blobs[0]))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"epochs": -1}, "epochs is -1"),
        ({"hidden": [4, 2.5]}, "size is 2.5"),
        ({"rule": "adma"}, 'unknown optimizer "adma"'),
        ({"settings": {"rate": np.nan}}, "rate is nan"),
        ({"settings": {"rat": 1}}, "rat"),
        ({"scaling": "big"}, "'standard'"),
        ({"validation": -1}, "validation is -1"),
        ({"sample_weight": [1, 2]}, r"expected \(90\)"),
        ({"y": [0, 1]}, "y has 2 rows"),
        ({"y": np.full(90, np.inf), "task": "regression"}, "found inf"),
        ({"x": np.full((90, 2), -np.inf)}, "found -inf"),
        ({"x": np.empty((90, 0))}, "empty"),
    ],
)
def test_bad_options_name_their_cause(blobs, options, cause):
    with pytest.raises(ValueError, match=cause):
        plexa.train(**{"x": blobs[0], "y": blobs[1]} | options)


def test_statuses_become_their_exceptions(blobs, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.plx"):
        plexa.load(tmp_path / "absent.plx")
    with pytest.raises(ValueError, match="model.plx"):
        plexa.Model.from_bytes(plexa.Model(*blobs).to_bytes()[:-9])
    with pytest.raises(plexa.DivergedError, match="diverged"):
        plexa.train(blobs[0], blobs[0][:, 0], rule="sgd", settings={"rate": 1000})


@pytest.mark.parametrize("kind", ["mlp", "som", "rbm", "elman"])
def test_ctrl_c_stops_a_fit_while_other_threads_run(blobs, kind):
    """The timer's thread can only send the signal if the fit has let go of the GIL."""
    x, y = blobs[0], None if kind == "rbm" else blobs[1]
    model = plexa.Model(
        x, y, kind=kind, scaling="range", settings={"horizon": 0} if kind == "elman" else None
    )
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.15, os.kill, [os.getpid(), signal.SIGINT]).start()
        model.fit(x, y, epochs=FOR_EVER)
    if model.progress.epoch:
        assert model.progress.outcome == "interrupted"
    assert np.isfinite(model.fit(x, y, epochs=1).answer(x)).all()


def test_a_callback_may_read_stop_and_raise_but_not_edit(blobs):
    model, seen = plexa.Model(*blobs), {}
    net = model.net

    def watch(progress):
        seen[progress.epoch] = model.predict_proba(blobs[0]), len(model.curve)
        for edit in lambda: model.fit(*blobs), lambda: net.remove_unit(5), model.tune:
            with pytest.raises(RuntimeError, match="in use"):
                edit()
        return progress.epoch < 3

    assert model.fit(*blobs, epochs=9, callback=watch).progress.epoch == 3
    assert_array_equal(
        seen[2][0], plexa.train(*blobs, kind="mlp", epochs=2).predict_proba(blobs[0])
    )
    assert list(seen) == [1, 2, 3] and seen[2][1] == 2
    with pytest.raises(ZeroDivisionError):
        model.fit(*blobs, callback=lambda progress: 1 / 0)
    assert model.fit(*blobs).to_bytes() == plexa.train(*blobs, kind="mlp", epochs=9).to_bytes()


def test_threads_may_fit_edit_and_ask_one_model(blobs):
    x, y = blobs
    model = plexa.Model(x, y, hidden=8)
    jobs = [
        lambda: model.fit(x, y, epochs=1),
        lambda: model.predict(x),
        lambda: model.predict(x[0]),
        lambda: model.net.links(),
        lambda: model.net.run(x),
        lambda: model.net.add_units(1),
        lambda: model.curve,
    ]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda job: job(), jobs * 40))
        assert (model.progress.epoch, model.net.n_units) == (40, 4 + 8 + 3 + 40)
        assert_array_equal(list(pool.map(model.predict, x)), model.predict(x))


def test_objects_in_a_cycle_are_freed_in_order_and_refuse_later_use(blobs):
    outcomes = []

    class Holder:
        def __del__(self):
            try:
                outcomes.append(self.model.predict(blobs[0][0]))
            except Exception as error:
                outcomes.append(str(error))

    holder = Holder()
    holder.cycle, holder.model = holder, plexa.train(*blobs, kind="som")
    holder.model.predict(blobs[0])
    del holder
    gc.collect()
    assert outcomes == [0] or "has been freed" in outcomes[0]


def test_any_method_survives_any_arguments(blobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x, y = blobs
    dice, unit_range = random.Random(5), (x > 1).astype(np.float32)
    values = [None, -1, 0, 1, 2, 5, 2**70, 0.5, np.nan, "", "sum", "output", b"a", [], [0, 1], {}]
    values += [x, y, x[0], x[:0], x.T, x * np.nan, unit_range, range(4), True, object()]

    def subjects():
        for kind, entry in plexa.catalog("models").items():
            for target in None, y:
                with contextlib.suppress(ValueError):
                    settings = {name: 0 for name in ("horizon", "runs") if name in entry.parameters}
                    untrained = plexa.Model(unit_range, target, kind=kind, settings=settings)
                    trained = untrained.copy().fit(unit_range, target, epochs=1)
                    yield from (untrained, trained, trained.net)
                    yield trained.stream()
        yield from (
            plexa.Network(),
            plexa.Hopfield(x),
            plexa.Bank([plexa.train(x, y > 0, kind="mlp")]),
        )

    n_answered = n_refused = 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for subject in subjects():
            methods = [m for n, m in inspect.getmembers(subject, inspect.ismethod) if n[0] != "_"]
            for _ in range(60):
                method = dice.choice(methods)
                names = list(inspect.signature(method).parameters.values())
                count = sum(p.default is p.empty and p.kind != p.VAR_KEYWORD for p in names)
                options = {
                    p.name: dice.choice(values) for p in names[count:] if dice.random() < 0.1
                }
                options |= {"epochs": 1} if method.__name__ in ("fit", "prune") else {}
                options |= {"show": dice.choice(values)} if method.__name__ == "plot" else {}
                try:
                    method(*dice.choices(values, k=count), **options)
                    n_answered += 1
                except (ValueError, TypeError, OSError, plexa.DivergedError):
                    n_refused += 1
    assert n_answered > 300 and n_refused > 300
