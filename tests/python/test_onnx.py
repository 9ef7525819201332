"""ONNX files, as ONNX Runtime computes them."""

import json
from contextlib import nullcontext

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

import plexa

pytestmark = pytest.mark.filterwarnings("ignore::plexa.PlexaWarning")
STATEFUL = {"hysteresis", "bam", "rm"}
ACTIVATIONS = [a for a in plexa.catalog("activations") if a not in {*STATEFUL, "layer-norm"}]


def assert_close(found, expected, atol=2e-5):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=atol, equal_nan=False)


@pytest.fixture
def run(tmp_path):
    def run(model, table):
        model.save(path := str(tmp_path / "m.onnx"))
        onnx.checker.check_model(path, full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        kind = np.float64 if session.get_inputs()[0].type == "tensor(double)" else np.float32
        if isinstance(table, np.ndarray):
            return session.run(None, {"numbers": table.astype(kind)})
        columns = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
        feeds = {
            "numbers": table[columns["numbers"]].to_numpy(kind),
            "texts": table[columns["texts"]].fillna("").to_numpy(object),
        }
        return session.run(None, {name: cells for name, cells in feeds.items() if columns[name]})

    return run


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kind": "mlp"},
        {"scaling": "range", "hidden": [7, 5], "activation": "tanh"},
        {"projection": plexa.Projection(pca=4, whiten=True)},
        {"projection": plexa.Projection(pca=0.9, normalisation="sample-deviation")},
        {"kind": "cascade", "epochs": 3},
        {"kind": "tacoma", "epochs": 2},
        {"kind": "rbf"},
        {"kind": "rbf", "settings": {"basis": "thin-plate", "centres": 8}},
        {"kind": "ensemble", "epochs": 5},
        {"kind": "ensemble", "epochs": 5, "hidden": [9, 6], "activation": "layer-norm"},
    ],
)
def test_a_table_with_text_and_gaps(options, penguins, run):
    new = penguins.copy()
    new.loc[0, "island"], new.loc[1, "year"], new.loc[2, "island"] = "Atlantis", np.nan, None
    model = plexa.train(penguins, target="species", **options)
    labels, probabilities = run(model, new)
    assert list(labels) == list(model.predict(new))
    assert_close(probabilities, model.predict_proba(new), atol=1e-4)
    model = plexa.train(penguins, target=["body_mass_g", "bill_depth_mm"], **options)
    assert_close(run(model, new)[0], model.predict(new))


@pytest.mark.parametrize(
    ("known", "others"),
    [
        (["Red", "dark blue"], ["red", "RED", "rEd", " Red ", "Dark Blue", "dark\u00a0blue", "re"]),
        (["Orléans", "Straße"], ["ORLÉANS", "Orle\u0301ans", "oRLéANS", "STRASSE", "Orleans"]),
        (["Red", "red", "Green"], ["RED", "rEd", "gREEN"]),
        (["yes", "no"], ["Yes", "TRUE", "false", "1", "0", "N", "maybe"]),
        (["007", "12", "a"], ["7", "12.0", "A", "13"]),
        (["東京", "大阪"], ["東京 ", "京都"]),
    ],
)
@pytest.mark.parametrize("gap", [[], [None]])
def test_a_category_in_another_spelling(known, others, gap, run):
    words = (known + gap) * 30
    table = pd.DataFrame({"word": words, "y": [(known + gap).index(word) for word in words]})
    model = plexa.train(table, target="y", task="regression", epochs=20)
    new = pd.DataFrame({"word": [*known, *others, None, "NA", "n/a", "?", "None", "-", "nAn"]})
    assert_close(run(model, new)[0][:, 0], model.predict(new))
    assert run(model, new[:0])[0].shape == (0, 1)


@pytest.mark.parametrize("seed", range(6))
def test_columns_of_any_size_and_offset(seed, run):
    dice = np.random.default_rng(seed)
    z = dice.normal(size=(200, 3))
    x = (z + 10.0 ** dice.integers(0, 9, 3)) * 10.0 ** dice.integers(-9, 10, 3)
    x[:, 0] = 1.7e9 + 100 * z[:, 0]
    x[::9, 1] = np.nan
    model = plexa.train(x, z[:, 0] + z[:, 1] > 0, epochs=20)
    assert_close(run(model, x)[1], model.predict_proba(x))
    model = plexa.train(z, x[:, 0], epochs=20)
    assert_close((run(model, z)[0][:, 0] - 1.7e9) / 100, (model.predict(z) - 1.7e9) / 100)


def test_doubles_are_announced_and_used_only_where_needed(blobs, tmp_path):
    x, y = blobs
    for offset, kind in (0, onnx.TensorProto.FLOAT), (1e9, onnx.TensorProto.DOUBLE):
        model = plexa.train(x.astype(float) + offset, y, epochs=1)
        with pytest.warns(plexa.PlexaWarning, match="float64") if offset else nullcontext():
            model.save(tmp_path / "m.onnx")
        assert onnx.load(tmp_path / "m.onnx").graph.input[0].type.tensor_type.elem_type == kind


def test_the_users_own_mark_is_a_missing_cell(blobs, run):
    x, y = blobs
    x[::5, 0] = -999
    model = plexa.train(plexa.Data(x, y, missing=-999), epochs=5)
    assert_close(run(model, x)[1], model.predict_proba(x))


def test_numbered_classes_pruned_nets_and_features(blobs, run):
    x, y = blobs
    for model in (
        plexa.train(x, y * 5, kind="rbf-dda"),
        plexa.train(x, y * 5, kind="mlp").prune(x, y * 5, share=0.9),
    ):
        labels, probabilities = run(model, x)
        assert list(labels) == list(model.predict(x))
        assert_close(probabilities, model.predict_proba(x))
    rbm = plexa.train(x, kind="rbm", hidden=[5, 3], scaling="range", settings={"threshold": 0.5})
    assert_close(run(rbm, x)[0], rbm.predict(x))


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_each_function_in_a_random_graph(activation, run):
    dice = np.random.default_rng(ACTIVATIONS.index(activation))
    net, outputs = plexa.Network(), list(plexa.catalog("output-functions"))
    net.add_units(3, "input"), net.add_units(1, "dual", output="clip-11")
    net.add_units(1, "constant", initial=0.7)
    for unit in range(5, 17):
        is_tested = unit >= 9
        net.add_units(
            1,
            "output" if is_tested else "hidden",
            activation if is_tested else str(dice.choice(["tanh", "logistic"])),
            bias=dice.uniform(0.1, 1),
            output=str(dice.choice(outputs)) if unit % 4 == 0 else "identity",
        )
        sites = [None]
        if unit % 3 == 0 and activation != "euclid":
            sites += ["Inhibit", "other"]
            for name in sites[1:]:
                net.add_site(unit, name, str(dice.choice(list(plexa.catalog("site-functions")))))
        for source in dice.integers(0, min(unit, 9), dice.integers(0, 6)):
            net.add_link(source, unit, dice.normal(), sites[dice.integers(len(sites))])
    x = dice.normal(size=(30, 4))
    assert_close(run(plexa.Model(start=net), x)[0], net.run(x, device="reference"), atol=1e-4)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_each_function_of_large_and_small_values(activation, run):
    dice, net = np.random.default_rng(0), plexa.Network()
    inputs = net.add_units(1, "input")
    outputs = net.add_units(5, "output", activation, bias=[0, 1e-3, 0.5, 2, 50])
    # Powers of two, so that both sides round the sums alike.
    net.connect(inputs, outputs, np.array([[1, -(2.0**-10), 2.0**10, -1, 0.25]]))
    x = (dice.choice([-1, 1], (200, 1)) * 10.0 ** dice.uniform(-9, 9, (200, 1))).astype(np.float32)
    expected = net.run(x, device="reference")
    np.testing.assert_allclose(run(plexa.Model(start=net), x)[0], expected, rtol=1e-4, atol=2e-5)


def add_layer(net, dice, count, activation, role="hidden"):
    biases = dice.normal(0, 0.3, count)
    return net.add_units(count, role, activation, bias=biases, group=net.n_units)


def assert_exports(net, run, dice):
    x = dice.normal(size=(9, net.n_inputs))
    expected, model = net.run(x, device="reference"), plexa.Model(start=net)
    assert_close(run(model, x)[0], expected, atol=1e-4)
    assert run(model, x[:0])[0].shape == (0, net.n_outputs)
    return model


@pytest.mark.parametrize("seed", range(16))
def test_layers_with_every_kind_of_wiring(seed, run):
    dice, net = np.random.default_rng(seed), plexa.Network()
    layers = [net.add_units(dice.integers(1, 70), "input")]
    names = ["layer-norm", "silu", "gelu", "elu", "softplus", "cosine", "wide-ramp", "product"]
    for depth in range(6):
        name = str(dice.choice(["identity", "softmax"] if depth == 5 else names))
        count = len(layers[-1]) if dice.random() < 0.4 else int(dice.integers(3, 70))
        layer = add_layer(net, dice, count, name, "output" if depth == 5 else "hidden")
        for source in layers[-1], *(one for one in layers[:-1] if dice.random() < 0.3):
            if len(source) == count:
                net.wire(source, layer, "one-to-one", spread=1, seed=seed)
            elif name == "product":
                net.wire(source, layer, "random", fan_in=1, spread=1, seed=seed)
            else:
                density = dice.choice([0.03, 0.15, 0.5, 1])
                net.wire(source, layer, "random", density=density, spread=0.4, seed=seed)
        layers.append(layer)
    assert_exports(net, run, dice)


@pytest.mark.parametrize("kind", ["mlp", "ensemble"])
def test_each_hidden_layer_is_normalised_on_its_own(kind, blobs, run):
    x, y = blobs
    options = {"hidden": [9, 6], "activation": "layer-norm", "scaling": "none", "epochs": 2}
    model = plexa.train(x, y, kind=kind, **options)
    model.net.run(x[0], keep_state=True)
    members = model.net.activations()[4:].reshape(-1, 9 + 6 + 3)
    for layer in members[:, :9], members[:, 9:15]:
        assert_close(layer.mean(axis=1), np.zeros(len(members)))
        assert_close(layer.std(axis=1), np.ones(len(members)), atol=1e-3)
    assert_close(run(model, x)[1], model.predict_proba(x))


def test_a_bare_time_delay_net(run, tmp_path):
    dice = np.random.default_rng(0)
    table = pd.DataFrame(dice.normal(size=(40, 2)), columns=["x", "y"])
    options = {"hidden": [3, 2], "activation": "logistic", "settings": {"window": 7, "delay": 3}}
    model = plexa.train(table, target="x", kind="tdnn", scaling="none", epochs=2, **options)
    model.save(tmp_path / "m.net")
    bare, windows = plexa.load(tmp_path / "m.net"), dice.normal(size=(9, 14))
    assert_close(run(bare, windows)[0], bare.net.run(windows, device="reference"))


def test_block_sparse_members_stay_small(run, tmp_path):
    dice, net = np.random.default_rng(0), plexa.Network()
    inputs, ends = net.add_units(40, "input"), []
    for _ in range(8):
        waves, mixed = add_layer(net, dice, 320, "cosine"), add_layer(net, dice, 160, "identity")
        for column in inputs:
            own = waves[8 * column : 8 * column + 8]
            net.connect(column, own, dice.normal(size=(1, 8)))
            net.connect(own, mixed[4 * column : 4 * column + 4], dice.normal(size=(8, 4)))
        ends.append(add_layer(net, dice, 160, "identity"))
        net.wire(mixed, ends[-1], "one-to-one", spread=1)
        for _ in range(2):
            layer = add_layer(net, dice, 16, "silu")
            net.wire(ends[-1], layer, spread=0.2, seed=layer[0])
            ends[-1] = layer
    for end in ends:
        net.wire(end, add_layer(net, dice, 1, "identity", "output"), spread=1)
    n_numbers = net.n_links + net.n_units
    assert_exports(net, run, dice).save(tmp_path / "m.c")
    assert (tmp_path / "m.onnx").stat().st_size < 8 * n_numbers
    assert len(onnx.load(tmp_path / "m.onnx").graph.node) < 300
    assert (tmp_path / "m.c").stat().st_size < 30 * n_numbers


def test_a_dense_layer_is_three_nodes(tmp_path):
    net = plexa.Network()
    layers = [net.add_units(50, role, "relu") for role in ("input", "hidden", "output")]
    net.wire(*layers[:2], spread=1), net.wire(*layers[1:], spread=1)
    plexa.Model(start=net).save(path := tmp_path / "m.onnx")
    nodes = " ".join(node.op_type for node in onnx.load(path).graph.node)
    assert "MatMul Add Relu MatMul Add Relu" in nodes
    shapes = [tuple(constant.dims) for constant in onnx.load(path).graph.initializer]
    # Between the fill of missing values, and the targets' scale and centre.
    assert shapes[1:-2] == [(50, 50), (50,), (50, 50), (50,)]


def test_what_is_not_feed_forward_is_refused(blobs, tmp_path):
    (path := tmp_path / "old.onnx").write_text("old")
    loop, memory, context = plexa.Network(), plexa.Network(), plexa.Network("bptt")
    for net, activation in (loop, "tanh"), (memory, "hysteresis"), (context, "tanh"):
        net.add_units(1, "input"), net.add_units(1, "output", activation)
    loop.add_link(1, 1, 1), context.add_link(1, 1, 1)
    for model, cause in [
        (plexa.train(blobs[0], kind="som"), "som is not feed-forward"),
        (plexa.Model(start=loop), "cycle"),
        (plexa.Model(start=context), "recurrent"),
        (plexa.Model(start=memory), "hysteresis"),
    ]:
        with pytest.raises(plexa.UnsupportedError, match=cause):
            model.save(path)
    assert path.read_text() == "old"


def test_the_threshold_decides_the_label(run):
    x = np.random.default_rng(0).normal(size=(200, 3))
    model = plexa.train(x, x[:, 0] + x[:, 1] * x[:, 2] > 0, hidden=4, epochs=10)
    chances = model.predict_proba(x)[:, 1]
    assert ((chances > 0.4) != (chances > 0.5)).any()
    model.set_threshold(0.6, False)
    assert (model.predict(x) == (chances > 0.4)).all()
    labels, probabilities = run(model, x)
    assert [label.lower() == "true" for label in labels] == list(chances > 0.4)
    assert_close(probabilities[:, 1], chances)


def messy_table(count, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "town": [f"t{k}" for k in random.zipf(1.5, count) % 60],
            "income": np.where(random.random(count) < 0.1, np.nan, random.lognormal(size=count)),
            "owns": random.integers(0, 2, count),
            "age": random.integers(18, 90, count),
            "same": 7.0,
        }
    )
    signal = (table.town == "t1") + table.age / 50 + table.income.fillna(2).clip(0, 3) * table.owns
    table["side"] = np.where(signal + random.normal(size=count) > 2, "left", "right")
    return table.assign(y=random.poisson(signal), a=(signal > 1.5) * 1, b=(table.age > 40) * 1)


@pytest.mark.parametrize(
    "options",
    [
        {"target": "y", "task": "regression"},
        {"target": "y", "loss": "poisson"},
        {"target": ["a", "b"]},
        {"target": "side", "class_weight": {"left": 3}},
    ],
)
def test_a_tabular_model(options, run):
    new = messy_table(50, 2)
    new.loc[0, "town"], new.loc[1, "town"], new.loc[2, "age"] = "Atlantis", None, np.nan
    new.loc[3, "income"], new.loc[4, "income"], new.loc[5, "same"] = 1e30, -1e30, 1e30
    model = plexa.train(
        messy_table(400, 1), kind="tabular", settings={"members": 2}, epochs=8, **options
    )
    found = run(model, new)
    expected = model.predict_proba(new) if len(found) == 2 else model.predict(new)
    assert np.ptp(expected, axis=0).min() > 1e-3
    assert_close(found[-1].reshape(np.shape(expected)), expected)
    if len(found) == 2:
        assert list(found[0]) == list(model.predict(new))


def test_a_date_is_given_as_unix_seconds(run):
    seconds = np.r_[np.random.default_rng(1).integers(-(10**8), 2 * 10**8, 200), np.nan]
    at = pd.Series(pd.to_datetime(seconds, unit="s"))
    table = pd.DataFrame({"at": at, "y": (at.dt.day_of_week + at.dt.hour / 5).fillna(3)})
    model = plexa.train(table, target="y", kind="tabular", settings={"members": 2}, epochs=8)
    expected = model.predict(table)
    assert expected.std() > 0.1
    assert_close(run(model, table.assign(at=seconds))[0][:, 0], expected)
