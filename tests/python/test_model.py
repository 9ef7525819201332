"""Models, against the command and against formulas."""

import io
import json
import logging
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import plexa


def assert_close(found, expected, atol=1e-5):
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=atol, equal_nan=False)


@pytest.mark.parametrize("kind", ["mlp", "som", "rbf", "lvq", "cascade", "fuzzy-artmap"])
def test_a_frame_gives_the_commands_bytes_and_answers(kind, penguins, examples, command, tmp_path):
    path, held_out = tmp_path / "m.plx", examples / "penguins-held-out.csv"
    command("train", examples / "penguins.csv", "--target=species", f"--model={kind}", "-o", path)
    model = plexa.train(penguins, target="species", kind=kind)
    assert model.to_bytes() == path.read_bytes()

    expected = pd.read_csv(io.StringIO(command("predict", path, held_out)))
    reordered = pd.read_csv(held_out).iloc[:, ::-1]
    assert_array_equal(model.predict(reordered), expected["species"])
    assert [column.name for column in model.answers] == list(expected.columns)
    assert_close(model.answer(held_out)[:, 1:], expected.iloc[:, 1:])
    scores = json.loads(command("eval", path, held_out, "--json"))
    assert model.evaluate(reordered)["accuracy"] == pytest.approx(scores["accuracy"])


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8])
def test_an_array_is_read_as_its_npy_file_and_not_copied(dtype, command, tmp_path):
    x = np.random.default_rng(0).integers(0, 200, (5000, 100)).astype(dtype)
    y = (x[:, 0] > 100).astype(int)
    np.save(tmp_path / "x.npy", x), np.save(tmp_path / "y.npy", y)
    files = tmp_path / "x.npy", "--labels", tmp_path / "y.npy", "-o", tmp_path / "m.plx"
    command("train", *files, "--epochs=1", "--hidden=4")
    tracemalloc.start()
    model = plexa.train(x, y, epochs=1, hidden=4)
    model.predict(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes
    assert model.to_bytes() == (tmp_path / "m.plx").read_bytes()


def test_any_layout_gives_the_same_answers(blobs):
    x, y = blobs
    model = plexa.train(x, y, epochs=20)
    expected = model.predict_proba(x)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)
    wide = np.repeat(x, 2, axis=1)[:, ::2]
    for rows in x.tolist(), np.asfortranarray(x), x.astype(">f8"), wide, unaligned, pd.DataFrame(x):
        assert_array_equal(model.predict_proba(rows), expected)
    singles = [model.predict_proba(row) for row in x]
    assert_close(singles, expected)
    assert_close(model.predict_proba(x[:1]), expected[:1])
    assert model.predict(x[1]) == model.predict(x[1].tolist()) == 1
    assert model.predict(x[:0]).shape == (0,)


def test_one_row_with_text_in_any_form(penguins):
    model = plexa.train(penguins.drop(columns="species"), penguins["species"])
    row = penguins.drop(columns="species").iloc[3]
    expected = model.predict_proba(penguins)[3]
    for given in row, row.to_dict(), row.tolist():
        assert_array_equal(model.predict_proba(given), expected)
    assert model.targets[0] == ("species", ("Adelie", "Chinstrap", "Gentoo"))
    assert [column.name for column in model.inputs] == list(row.index)
    with pytest.warns(plexa.PlexaWarning, match="Atlantis") as caught:
        model.predict(row.to_dict() | {"island": "Atlantis"})
    assert caught[0].filename == __file__
    assert_array_equal(model.predict(penguins.convert_dtypes()), model.predict(penguins))


def test_names_with_commas_and_digits_select_their_own_columns(blobs):
    x, y = blobs
    table = {"2": x[:, 0], "1": x[:, 1], "a, b": x[:, 2], "ü": y}
    model = plexa.Model(table, target=["a, b", 0], ignore="ü")
    assert [c.name for c in model.targets + model.inputs] == ["a, b", "2", "1"]


def test_doubles_keep_their_digits():
    x = 1e9 + np.linspace(0, 1, 200)
    model = plexa.train(x, 2 * x, hidden=0, epochs=300, settings={"rate": 0.02, "l2": 0})
    assert np.abs(model.predict(x) - 2 * x).max() < 0.01


def test_two_fits_with_a_pickle_between_equal_one(blobs):
    half = pickle.loads(pickle.dumps(plexa.train(*blobs, kind="mlp", epochs=5, seed=3, threads=1)))
    whole = plexa.train(*blobs, kind="mlp", epochs=10, seed=3)
    assert half.fit(*blobs, epochs=5).to_bytes() == whole.to_bytes()
    assert whole.curve.shape == (10, 2) and whole.curve[-1, 0] < whole.curve[0, 0]


@pytest.mark.parametrize("named", [False, True])
def test_weights_give_the_weighted_mean(named):
    x, y = np.tile([0.0, 0, 1, 1], 10), np.tile([0.5, 4.5], 20)
    x = {"x": x} if named else x
    options = {"hidden": 0, "rule": "rprop", "epochs": 200}
    model = plexa.train(x, y, sample_weight=np.tile([3, 1], 20), **options).copy()
    assert_close(model.predict([0, 1]), [1.5, 1.5], atol=0.01)
    model.fit(x, y, sample_weight=np.tile([1, 3], 20), rule="scg", epochs=50)
    assert_close(model.predict([0, 1]), [3.5, 3.5], atol=0.01)
    with pytest.raises(ValueError, match="made with sample_weight"):
        plexa.Model(x, y).copy().fit(x, y, sample_weight=np.ones(40))
    classes = plexa.train(x, y > 1, class_weight={False: 3, True: 1}, **options)
    assert_close(classes.predict_proba([0])[0], [0.75, 0.25], atol=0.01)


def test_settings_go_by_name_and_word(blobs, caplog):
    with caplog.at_level(logging.INFO, "plexa"):
        grown = plexa.train(*blobs, kind="cascade", settings={"inner": "rprop"})
    assert grown.settings["inner"] == "rprop" and "task: classification" in caplog.text
    assert plexa.catalog("models")["som"].parameters["grid"].words == ("rectangular", "hexagonal")


def test_validation_rows_and_pruning(blobs):
    x, y = blobs
    model = plexa.train(x[:60], y[:60], validation=(x[60:], y[60:]), hidden=8, epochs=50)
    loss = -np.log(model.predict_proba(x[60:])[np.arange(30), y[60:]]).mean()
    assert model.progress.best_loss == pytest.approx(loss, rel=1e-4)
    assert model.prune(x, y, share=0.5).net.n_links <= (4 * 8 + 8 * 3) // 2


@pytest.mark.filterwarnings("ignore::plexa.PlexaWarning")
def test_other_formats_load_again(blobs, tmp_path):
    x, y = blobs
    model = plexa.train(x, y / 2 + 0.1, activation="tanh", scaling="none", hidden=3, epochs=5)
    for name in "m.net", "m.fann", "m.anything":
        model.save(tmp_path / name)
        assert_close(plexa.load(tmp_path / name).predict(x), model.predict(x), atol=1e-4)
    model.save(tmp_path / "m.c", name="shipped")
    assert "shipped" in (tmp_path / "m.h").read_text()


def test_a_maps_winner_is_its_nearest_unit(blobs):
    x, _ = blobs
    model = plexa.train(x, kind="som", scaling="none", settings={"width": 4, "height": 3})
    grid = model.map()
    centres = np.stack(list(grid.components.values()), axis=-1).reshape(12, 4)
    nearest = np.linalg.norm(x[:, None] - centres, axis=2).argmin(axis=1)
    assert_array_equal(model.predict(x), nearest)
    assert_array_equal(grid.hits, np.bincount(nearest, minlength=12).reshape(3, 4))


def test_a_stream_gives_the_commands_forecast(examples, command, tmp_path):
    path = examples / "mackey-glass.csv"
    model = plexa.train(path, target="x", kind="elman", epochs=3, hidden=8)
    series, stream = pd.read_csv(path)["x"].to_numpy(), model.stream()
    assert_close([stream.step(value) for value in series], model.predict(series))
    model.save(tmp_path / "m.plx")
    expected = pd.read_csv(io.StringIO(command("predict", tmp_path / "m.plx", path, "--steps=5")))
    assert_close(stream.forecast(5), expected["x"])
    stream.reset()
    assert_close(stream.step({"x": series[0]}), model.predict(series)[0])


def test_an_rbm_fills_gaps_and_starts_a_perceptron():
    x = np.tile([[1.0, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]], (100, 1))
    model = plexa.train(x, kind="rbm", hidden=8, epochs=200, settings={"rate": 0.2})
    cues = np.where([1, 1, 0, 1, 1, 0], x[:20], np.nan)
    assert np.mean(model.sample(clamps=cues, steps=50) == x[:20]) > 0.95
    assert model.predict(x).shape == (200, 8)
    assert_close(model.tune(answer="reconstruction").predict(x), x, atol=0.2)
    assert plexa.train(x, x[:, 0], start=model).evaluate(x, x[:, 0])["accuracy"] == 1


def test_response_maps_are_the_experts_answers_for_each_patch():
    image = np.random.default_rng(0).integers(0, 60, (40, 50)).astype(np.uint8)
    points = [(10, 12), (30, 25), (40, 9)]
    for x, y in points:
        image[y - 1 : y + 2, x - 1 : x + 2] = 250
    projection = plexa.Projection(pca=10, normalisation="deviation", patch=(5, 7))
    table = plexa.patches([(image, points)], (5, 7))
    expert = plexa.train(table, projection=projection, hidden=8, class_weight="balanced", epochs=30)
    windows = np.lib.stride_tricks.sliding_window_view(image, (5, 7))
    expected = expert.predict_proba(windows.reshape(-1, 35))[:, 1].reshape(36, 44)
    bank = plexa.Bank([expert])
    (response,) = bank.scan(image)
    assert_close(response, expected, atol=1e-3)
    (part,) = bank.scan(image.astype(float), [plexa.Region(0, 4, 2, 20, 10)])
    assert_close(part, expected[2:8, 4:18], atol=1e-3)
    peaks = sorted((peak.x + 3, peak.y + 2) for peak in plexa.find_peaks(response, most=3))
    assert np.abs(np.subtract(peaks, points)).max() <= 1
    mask = plexa.patches([(image, image == 250), (image[:5, :7], True), (image, False)], (5, 7))
    assert len(mask.names) == 36


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({}, "tabular"),
        ({"patience": 2, "validation": 0.3, "loss": "cross-entropy"}, "tabular"),
        ({"time": 0.1, "hidden": 4}, "tabular"),
        ({"settings": {"members": 2}, "lr": 0.01}, "tabular"),
        ({"hidden": 0}, "mlp"),
        ({"lr": 0.01}, "mlp"),
        ({"settings": {"schedule": "cosine"}}, "mlp"),
        ({"optimizer": "sgd"}, "mlp"),
        ({"batch_size": "all"}, "mlp"),
        ({"loss": "mse"}, "mlp"),
        ({"projection": plexa.Projection(pca=2)}, "mlp"),
    ],
)
def test_train_picks_the_kind_as_the_command_does(blobs, options, kind):
    model = plexa.train(*blobs, epochs=2, **options)
    assert model.kind == kind and (model.held_out is None) == (kind == "mlp")


def test_patches_get_an_mlp():
    images = np.random.default_rng(0).uniform(size=(2, 12, 12)).astype(np.float32)
    table = plexa.patches([(images[0], [(6, 6)]), (images[1], False)], 3, samples=20)
    assert plexa.train(table, epochs=1).kind == "mlp"


def test_the_held_out_score_stands_beside_a_constants(blobs):
    shares = np.unique(blobs[1], return_counts=True)[1] / len(blobs[1])
    metric, score, constant = plexa.train(*blobs, epochs=20).copy().held_out
    assert metric == "log_loss" and score < constant / 2
    assert constant == pytest.approx(-shares @ np.log(shares), abs=0.02)


@pytest.mark.parametrize("time", [0, -1, np.nan])
def test_a_time_limit_is_above_zero(blobs, time):
    with pytest.raises(ValueError, match="time"):
        plexa.train(*blobs, time=time)
