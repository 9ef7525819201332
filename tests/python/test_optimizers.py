"""The field's names in Python, and sparse rows."""

import numpy as np
import pytest
import scipy.sparse

import plexa

X = np.random.default_rng(0).normal(size=(80, 3))
Y = X @ [1, 2, 3]


def test_keywords_are_short_for_settings():
    usual = plexa.train(
        X,
        Y,
        epochs=3,
        optimizer="adamw",
        lr=0.01,
        batch_size=8,
        weight_decay=0.2,
        dropout=0.1,
        schedule="cosine",
        warmup=1,
        clip=3,
        loss="mae",
        activation="sigmoid",
        layer_norm=True,
    )
    settings = {
        "rate": 0.01,
        "decay": 0.2,
        "dropout": 0.1,
        "schedule": "cosine",
        "warmup": 1,
        "clip": 3,
    }
    own = plexa.train(
        X,
        Y,
        epochs=3,
        rule="adamw",
        batch=8,
        settings=settings,
        loss="absolute",
        activation="logistic",
        layer_norm=True,
    )
    assert usual.to_bytes() == own.to_bytes()
    assert settings.items() <= usual.settings.items()


def test_a_wrong_call_names_its_cause():
    with pytest.raises(TypeError, match="did you mean learning_rate"):
        plexa.train(X, Y, learnig_rate=1)
    with pytest.raises(ValueError, match="did you mean huber"):
        plexa.train(X, Y, loss="hubber")
    with pytest.raises(ValueError, match="not both"):
        plexa.train(X, Y, lr=1, learning_rate=2)


def test_a_model_keeps_its_loss_until_its_first_fit():
    counts = np.arange(80) % 3
    model = plexa.Model(X, counts, loss="poisson").copy().fit(X, counts, epochs=2)
    assert model.task == "regression"
    assert (
        model.to_bytes() == plexa.train(X, counts, kind="mlp", loss="poisson", epochs=2).to_bytes()
    )


def test_a_refused_fit_leaves_the_outputs_as_they_were():
    model = plexa.Model(X, Y)
    with pytest.raises(Exception, match="0 or more"):
        model.fit(X, Y, loss="poisson")
    assert (
        model.fit(X, Y, epochs=2).to_bytes() == plexa.train(X, Y, kind="mlp", epochs=2).to_bytes()
    )


def test_sparse_rows_learn_as_dense_ones():
    dense = X * (abs(X) > 1)
    outputs = []
    for rows in dense, scipy.sparse.csr_array(dense):
        net = plexa.Network()
        net.connect(net.add_units(3, "input"), net.add_units(1, "output", "identity"))
        net.train(rows, dense @ [1, 2, 3], 100, optimizer="sgd", lr=0.1, batch_size=8)
        outputs.append(net.run(rows)[:, 0])
    np.testing.assert_allclose(outputs, [dense @ [1, 2, 3]] * 2, atol=1e-3, equal_nan=False)


def test_the_lbfgs_solver_finds_the_ridge_solution():
    centred = X - X.mean(axis=0)
    slopes = np.linalg.solve(centred.T @ centred + 20 * np.eye(3), centred.T @ Y)
    model = plexa.MLPRegressor((), solver="lbfgs", alpha=20, random_state=0).fit(X, Y)
    np.testing.assert_allclose(model.predict(X), centred @ slopes + Y.mean(), atol=0.01)
