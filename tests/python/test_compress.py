"""plexa.compress, and its models in ONNX Runtime."""

import json
import pickle

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from sklearn.neural_network import MLPClassifier

import plexa

pytestmark = pytest.mark.filterwarnings("ignore::plexa.PlexaWarning")
BAG = {"settings": {"members": 2}, "hidden": [9, 6], "epochs": 20}


def session_of(model, path, **options):
    model.save(path, **options)
    onnx.checker.check_model(str(path), full_check=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, settings, ["CPUExecutionProvider"])
    metadata = session.get_modelmeta().custom_metadata_map
    return session, {key: json.loads(text) for key, text in metadata.items()}


def run(session, numbers, texts):
    kind = np.float64 if session.get_inputs()[0].type == "tensor(double)" else np.float32
    feeds = {"numbers": np.array(numbers, float).astype(kind), "texts": np.array(texts, object)}
    return session.run(None, {given.name: feeds[given.name] for given in session.get_inputs()})


@pytest.fixture
def table(penguins):
    minutes = np.random.default_rng(0).integers(10**6, size=len(penguins))
    return penguins.assign(seen=pd.Timestamp("2020-01-01") + pd.to_timedelta(minutes, "min"))


@pytest.mark.parametrize(
    ("options", "flash"),
    [
        ({"target": "species", **BAG, "class_weight": {"Adelie": 3}}, None),
        ({"target": ["body_mass_g", "bill_depth_mm"], **BAG}, 5000),
        ({"target": "species", "kind": "cascade", "epochs": 2}, None),
        (
            {"target": "body_mass_g", "kind": "mlp", "hidden": 70, "loss": "poisson", "epochs": 9},
            None,
        ),
    ],
)
def test_onnx_keeps_the_integers_and_their_bits(table, tmp_path, options, flash):
    model = plexa.train(table, **options)
    small = pickle.loads(pickle.dumps(plexa.compress(model, table, flash=flash)))
    assert small.kind == "int8" and plexa.footprint(small).flash <= (flash or 10**5)
    new = table.assign(seen=(table["seen"] - pd.Timestamp(0)).dt.total_seconds())
    new.loc[0, "island"], new.loc[1, ["year", "seen"]], new.loc[2, "sex"] = "Atlantis", np.nan, None
    new.loc[3, ["bill_length_mm", "seen"]], new.loc[4, ["bill_length_mm", "seen"]] = 9e9, -2e9
    session, columns = session_of(small, tmp_path / "m.onnx")
    found = run(session, new[columns["numbers"]], new[columns["texts"]].fillna(""))
    if options["target"] == "species":
        assert list(found[0]) == list(small.predict(new))
        assert np.array_equal(found[1], small.predict_proba(new))
    else:
        assert np.array_equal(found[0], small.answer(new))
    assert len(np.unique(found[-1])) > 50
    operators = {node.op_type for node in onnx.load(tmp_path / "m.onnx").graph.node}
    assert "MatMulInteger" in operators and not operators & {"MatMul", "Gemm"}


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_onnx_carries_a_test_vector(table, tmp_path, precision):
    model = plexa.train(table[:60], target="body_mass_g", **BAG)
    small = plexa.compress(model, table[:60], flash=14000, precision=precision)
    session, metadata = session_of(small, tmp_path / "m.onnx", test_rows=table)
    vector = metadata["test_vector"]
    assert vector["values"] == pytest.approx(small.answer(table[:8]), rel=1e-5)
    found = run(session, vector["numbers"], vector["texts"])[0]
    assert found == pytest.approx(np.array(vector["values"]), rel=1e-4)
    small.save(tmp_path / "Scale", "arduino", test_rows=table)
    assert "Scale_self_test" in (tmp_path / "Scale/src/Scale.h").read_text()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_an_imported_net_is_quantised():
    x = np.random.default_rng(0).normal(size=(200, 5))
    peer = MLPClassifier((9,), max_iter=30, random_state=0).fit(x, x[:, :3].argmax(1))
    small = plexa.compress(plexa.from_sklearn(peer), x)
    assert small.predict_proba(x) == pytest.approx(peer.predict_proba(x), abs=0.02)


def test_errors_and_callbacks(penguins):
    model = plexa.train(penguins, target="species", **BAG)
    with pytest.raises(ValueError, match="smallest budget"):
        plexa.compress(model, penguins, flash=10)
    with pytest.raises(plexa.UnsupportedError, match="only a compressed model"):
        plexa.footprint(model)
    with pytest.raises(plexa.UnsupportedError, match="mixed type"):
        plexa.train(penguins, target=["species", "body_mass_g"], **BAG).save("m.onnx")
    with pytest.raises(ZeroDivisionError):
        plexa.compress(model, penguins, flash=3000, callback=lambda progress: 1 / 0)
