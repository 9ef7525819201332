"""What a release pickled opens whole. The expected values are its own; see pickles/write.py."""

import copy
import gzip
import pickle
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.base import clone

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning",
    "ignore::sklearn.exceptions.InconsistentVersionWarning",
    "ignore::plexa.PlexaWarning",
)
FILES = [f"{release}.{end}" for release in ("0.1.0", "0.2.0") for end in ("pickle.gz", "joblib")]


@pytest.fixture(params=FILES)
def stored(request):
    path = Path(__file__).parent / "pickles" / request.param
    if path.suffix == ".joblib":
        return joblib.load(path)
    return pickle.loads(gzip.decompress(path.read_bytes()))


def assert_outputs(estimator, x, expected, name):
    for method, values in expected.items():
        found = getattr(estimator, method)(x)
        assert found.shape == values.shape
        if values.dtype.kind == "f":
            np.testing.assert_allclose(found, values, 1e-5, 1e-5, equal_nan=False, err_msg=name)
        else:
            np.testing.assert_array_equal(found, values, name)


def test_estimators_keep_their_parameters_attributes_and_predictions(stored):
    assert len(stored["estimators"]) >= 15
    for name, case in stored["estimators"].items():
        for one in case["fitted"], pickle.loads(pickle.dumps(case["fitted"])):
            assert case["parameters"].items() <= one.get_params().items()
            for attribute, value in case["attributes"].items():
                np.testing.assert_equal(getattr(one, attribute), value, f"{name}: {attribute}")
            assert_outputs(one, case["x"], case["outputs"], name)
            if "curve" in case:
                np.testing.assert_array_equal(one.model_.curve, case["curve"], name)


def test_partial_fit_resumes_with_the_optimizers_state(stored):
    cases = {name: case for name, case in stored["estimators"].items() if "resumed" in case}
    assert len(cases) >= 5
    for name, case in cases.items():
        estimator, x, y = case["fitted"], case["x"], case["y"]
        estimator.partial_fit(x, y).partial_fit(x, y)
        assert_outputs(estimator, x, case["resumed"], name)
        if name == "two values":
            assert_outputs(estimator.model_, x, case["resumed"], name)


def test_estimators_can_be_fitted_anew_or_from_a_warm_start(stored):
    for case in stored["estimators"].values():
        x, y, fitted = case["x"], case["y"], case["fitted"]
        assert case["parameters"].items() <= case["unfitted"].get_params().items()
        expected = {
            method: getattr(clone(fitted).fit(x, y), method)(x) for method in case["outputs"]
        }
        assert_outputs(case["unfitted"].fit(x, y), x, expected, "unfitted")
        assert_outputs(copy.deepcopy(fitted).fit(x, y), x, expected, "refitted")
        if hasattr(fitted, "warm_start"):
            curve = list(fitted.loss_curve_)
            fitted.set_params(warm_start=True).fit(x, y)
            assert fitted.loss_curve_[: len(curve)] == curve
            assert fitted.loss_curve_[len(curve)] < curve[0]


def test_a_model_and_plain_values_open(stored):
    model, x, expected = stored["model"]
    assert_outputs(model, x, {"predict": expected}, "model")
    for value, fields in stored["values"]:
        np.testing.assert_equal({name: getattr(value, name) for name in fields}, fields)
