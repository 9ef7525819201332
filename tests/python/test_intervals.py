"""Model.predict_interval."""

import numpy as np
import pytest

import plexa

pytestmark = pytest.mark.filterwarnings("ignore::plexa.PlexaWarning")


@pytest.mark.parametrize("scales", [1.0, np.array([1.0, 100.0])])
def test_bounds_are_shaped_as_predictions_and_cover(scales):
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (6000, 2))
    y = np.multiply.outer(3 * x[:, 0] + random.normal(size=6000), scales)
    model = plexa.train(x[:3000], y[:3000], kind="tabular", hidden=8, epochs=10)
    lower, upper = model.predict_interval(x[3000:], 0.8)
    assert lower.shape == upper.shape == model.predict(x[3000:]).shape
    inside = (lower <= y[3000:]) & (y[3000:] <= upper)
    np.testing.assert_allclose(inside.mean(axis=0), 0.8, atol=0.03)
    assert (model.predict_interval(x[3000:], 0.95)[1] > upper).all()
    one = model.copy().predict_interval(x[3000], 0.8)
    assert np.shape(one[0]) == np.shape(model.predict(x[3000]))
    np.testing.assert_allclose(one, (lower[0], upper[0]), rtol=1e-4, equal_nan=False)
    for level in (0, 1, 90):
        with pytest.raises(ValueError, match="between 0 and 1"):
            model.predict_interval(x, level)
