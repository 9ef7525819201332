"""Python does what the command does, under its names, and tells of it in its own terms."""

import io
import logging
import re
import sys
import types

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

import plexa
from plexa import _display
from plexa._wording import for_python


@pytest.fixture
def trained(examples, command, tmp_path):
    def train(*options):
        said = command("train", examples / "penguins.csv", "-o", tmp_path / "m.plx", *options)
        return tmp_path / "m.plx", said

    return train


def test_a_sweep_ranks_and_trains_as_the_command_does(trained, penguins):
    sweep = "--sweep", "hidden=2,4x3", "--sweep", "rate=0.001,0.05", "--folds", 3, "--seed", 4
    path, said = trained("--target", "sex", "--epochs", 5, "--metric", "auc", *sweep)
    options = {"target": "sex", "epochs": 5, "metric": "auc", "folds": 3, "seed": 4}
    options["sweep"] = {"hidden": [2, (4, 3)], "rate": [0.001, 0.05]}
    with pytest.warns(plexa.PlexaWarning):
        model = plexa.train(penguins, **options)
    rows = [line.split() for line in said.splitlines()[1:]]
    assert [(t.rank, t.metric, f"{t.mean:.4g}", t.values["rate"]) for t in model.trials] == [
        (int(row[0]), "auc", row[1], float(row[4])) for row in rows
    ]
    assert model.answer(penguins).tolist() == plexa.load(path).answer(penguins).tolist()
    assert plexa.cross_validate(penguins, **options) == model.trials


def test_ensembles_thresholds_and_reading_options(trained, examples, penguins):
    path, _ = trained(
        "--target", "species", "--ensemble", 3, "--epochs", 3, "--categorical", "year"
    )
    options = {"target": "species", "ensemble": 3, "epochs": 3, "categorical": "year"}
    for rows in examples / "penguins.csv", penguins:
        assert plexa.train(rows, **options).to_bytes() == path.read_bytes()
    x = penguins.dropna()
    model = plexa.train(x, target="sex", threshold=0.9, epochs=9)
    assert ((model.predict(x) == "male") == (model.predict_proba(x)[:, 1] > 0.9)).all()


def test_copied_columns_make_the_commands_table(trained, penguins, command, tmp_path):
    path, _ = trained("--target", "species", "--epochs", 3)
    rows = penguins.assign(id=[f"{i:04}" for i in penguins.index])
    rows.to_csv(new := tmp_path / "new.csv", index=False)
    said = command("predict", path, new, "--copy", "id,species")
    expected = pd.read_csv(io.StringIO(said), dtype={"id": str})
    for x in rows, new, polars.from_pandas(rows), pyarrow.table(rows), rows.to_dict("list"):
        found = plexa.load(path).predict(x, copy=["id", "species"])
        assert type(found) is (dict if x is new else type(x))
        found = found.to_pandas() if hasattr(found, "to_pandas") else pd.DataFrame(found)
        pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-6)
    assert plexa.load(path).predict(rows[::-2], copy="id").index.equals(rows.index[::-2])
    with pytest.raises(ValueError, match="copy names 'di'"):
        plexa.load(path).predict(rows, copy="di")


def test_curves_are_scikit_learns(penguins):
    x = penguins.dropna()
    model = plexa.train(x, target="sex", ignore="body_mass_g", epochs=3)
    truth, chances = x.sex == "male", model.predict_proba(x)[:, 1]
    curves = model.curves(x)["male"]
    area = metrics.auc(curves.false_positive_rate, curves.recall)
    assert area == pytest.approx(metrics.roc_auc_score(truth, chances), abs=1e-4)
    precision = np.diff(curves.recall, prepend=0) @ np.nan_to_num(curves.precision)
    assert precision == pytest.approx(metrics.average_precision_score(truth, chances), abs=2e-3)
    expected = calibration_curve(truth, chances, n_bins=10)
    np.testing.assert_allclose([curves.observed, curves.predicted], expected, atol=1e-5)


def test_explain_and_plot_are_the_commands(penguins, command, tmp_path):
    rows = penguins.assign(island="-" + penguins.island)  # a spreadsheet's formula
    rows.to_csv(file := tmp_path / "rows.csv", index=False)
    model = plexa.train(rows, target="species", epochs=3)
    model.save(path := tmp_path / "m.plx")
    said = pd.read_csv(io.StringIO(command("explain", path, file)))
    assert model.explain(rows) == pytest.approx(dict(said.values), abs=1e-5)
    command("plot", path, file, "--show", "roc,confusion", "-o", tmp_path / "m.png")
    for table in [rows], [rows.drop(columns="species"), rows.species.to_numpy()]:
        picture = model.plot(*table, show=["roc", "confusion"])
        assert picture._repr_png_() == (tmp_path / "m.png").read_bytes()
    with pytest.raises(ValueError, match="the plot hits needs"):
        model.plot(show="hits")


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("ids (--keep overrules this)", "ids (keep= overrules this)"),
        ('found "--keep", say --task regression', 'found "--keep", say task="regression"'),
        ("a--b/--c.csv: --validation 0 fits", "a--b/--c.csv: validation=0 fits"),
        (
            "--model mlp takes it; see plexa list models",
            'kind="mlp" takes it; see plexa.catalog("models")',
        ),
        (
            "--model tabular --hidden 8,4 --set members=3 --set rate=1e-05 --epochs 7",
            'kind="tabular", hidden=[8,4], settings={"members": 3, "rate": 1e-05}, epochs=7',
        ),
    ],
)
def test_options_become_arguments(message, expected):
    assert for_python(message) == expected


def test_the_advice_can_be_followed(penguins, caplog):
    dates = {"day": ["01/02/2024", "03/04/2024", "05/06/2024"] * 9, "y": np.arange(27) / 3}
    with pytest.raises(ValueError, match='say date_order="dmy" or date_order="mdy"'):
        plexa.train(dates | {"x": np.arange(27) % 5}, target="y", epochs=1)
    assert plexa.train(dates, target="y", date_order="dmy", epochs=1).inputs[0].name == "day"
    with caplog.at_level(logging.INFO, "plexa"):
        timed = plexa.train(penguins, target="species", time=0.1)
    repeat = eval(f"dict({re.search('kind=.tabular.*', caplog.text)[0]})")
    again = plexa.train(penguins, target="species", **repeat)
    assert (
        again.settings == pytest.approx(timed.settings) and again.net.n_links == timed.net.n_links
    )
    if "the time ran out" not in caplog.text:
        assert np.array_equal(again.predict_proba(penguins), timed.predict_proba(penguins))


def test_a_notebook_gets_a_bar_that_clears_itself(blobs, monkeypatch, capsys):
    shown = []

    def display(bundle, **_):
        shown.append(bundle["text/html"])
        return types.SimpleNamespace(update=display)

    monkeypatch.setattr(_display, "QUIET_SECONDS", 0)
    plexa.train(*blobs, hidden=2, epochs=4)
    assert not capsys.readouterr().err
    plexa.train(*blobs, hidden=2, epochs=4, progress_bar=True)
    assert re.match(r"\r\[#* +\] epoch \d of 4", capsys.readouterr().err)
    shell = types.SimpleNamespace(get_ipython=lambda: types.SimpleNamespace(kernel=1))
    monkeypatch.setitem(sys.modules, "IPython", shell)
    monkeypatch.setitem(sys.modules, "IPython.display", types.SimpleNamespace(display=display))
    plexa.train(*blobs, hidden=2, epochs=4, progress_bar=False)
    assert not shown
    plexa.train(*blobs, hidden=2, epochs=4)
    assert shown[0].startswith("<progress") and shown[-1] == ""


def test_a_summary_keeps_names_as_text(penguins):
    model = plexa.train(penguins.rename(columns={"island": "<b>"}), target="species", epochs=2)
    assert re.search(r"\n  <b> +Biscoe, Dream, Torgersen\n", model.summary())
    assert f"log_loss {model.held_out.score:.4g}" in model.summary()
    assert "&lt;b&gt;" in model._repr_html_() and "<b>" not in model._repr_html_()


def test_mixed_targets_and_a_metric(trained, penguins, command, examples):
    path, _ = trained("--target", "body_mass_g,species", "--epochs", 5)
    expected = pd.read_csv(io.StringIO(command("predict", path, examples / "penguins.csv")))
    model = plexa.train(penguins, target=["body_mass_g", "species"], epochs=5)
    assert model.task == "mixed" and [t.name for t in model.targets] == list(expected)[:2]
    found = model.predict(penguins)
    assert found[:, 0].tolist() == expected.species.tolist()
    assert found[:, 1].tolist() == pytest.approx(expected.body_mass_g.tolist(), rel=1e-5)
    assert model.predict(penguins, copy="year").species.tolist() == expected.species.tolist()
    assert plexa.train(penguins, target="sex", metric="auc", epochs=2).held_out.metric == "auc"
