"""The estimators, against scikit-learn's checks and its own estimators."""

import pickle
import warnings

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal
from scipy.special import expit
from sklearn import datasets, neural_network
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import plexa
from plexa import estimators

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::plexa.PlexaWarning"
)


def assert_close(found, expected, atol=1e-5):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=atol, equal_nan=False)


@pytest.mark.parametrize("name", estimators.__all__)
def test_scikit_learns_checks_pass(name):
    estimator = getattr(plexa, name)()
    if name.startswith("Cascade"):
        estimator.set_params(max_units=5, n_candidates=8)
    if name.startswith("Tabular"):
        estimator.set_params(max_epochs=20)
    results = estimator_checks.check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40
    estimator_checks.check_dataframe_column_names_consistency(name, estimator)


def test_digits_are_learned_as_well_and_training_stops_alike():
    x, test_x, y, test_y = train_test_split(*datasets.load_digits(return_X_y=True), random_state=0)
    peer = neural_network.MLPClassifier(random_state=0, tol=0.01).fit(x, y)
    ours = plexa.MLPClassifier(random_state=0, tol=0.01).fit(x, y)
    assert ours.score(test_x, test_y) > peer.score(test_x, test_y) - 0.02
    assert abs(ours.n_iter_ - peer.n_iter_) < 15
    early = plexa.MLPClassifier(random_state=0, early_stopping=True, learning_rate_init=0.01)
    assert early.fit(x, y).n_iter_ < 200 and early.score(test_x, test_y) > 0.93


def test_grid_search_in_parallel(blobs):
    pipeline = make_pipeline(StandardScaler(), plexa.MLPClassifier(random_state=0))
    grid = {"mlpclassifier__learning_rate_init": [0.0, 0.01]}
    with parallel_config(backend="threading"):
        search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2).fit(*blobs)
    search = pickle.loads(pickle.dumps(search))
    assert search.best_index_ == 1 and search.score(*blobs) == 1


def test_a_frames_names_reach_the_model_file(penguins, tmp_path):
    x = penguins.select_dtypes("number").fillna(0).assign(id=range(len(penguins)))
    fitted = plexa.MLPClassifier(scaling="standard", random_state=0).fit(x, penguins["species"])
    fitted.model_.save(tmp_path / "m.plx")
    model = plexa.load(tmp_path / "m.plx")
    assert [column.name for column in model.inputs] == list(x.columns)
    assert_array_equal(model.predict(x.iloc[:, ::-1]), fitted.predict(x))


def test_parts_and_warm_starts_go_on(blobs):
    x, y = blobs
    warm, peer = (
        module.MLPClassifier(max_iter=3, warm_start=True, random_state=1).fit(x, y).fit(x, y)
        for module in (plexa, neural_network)
    )
    assert_close(warm.predict_proba(x), peer.predict_proba(x))
    steps = plexa.MLPClassifier(random_state=1)
    for _ in range(6):
        steps.partial_fit(x, y, classes=[0, 1, 2])
    whole = plexa.MLPClassifier(max_iter=6, random_state=1).fit(x, y)
    assert_array_equal(steps.predict_proba(x), whole.predict_proba(x))
    parts = plexa.MLPClassifier(random_state=0, learning_rate_init=0.01)
    for label in [0, 1, 2] * 20:
        parts.partial_fit(x[y == label], y[y == label], classes=[0, 1, 2])
    assert parts.score(x, y) == 1


def test_an_rbms_features_and_scores_follow_from_its_weights():
    x = (datasets.load_digits().data[:200] > 8).astype(float)
    rbm = plexa.BernoulliRBM(16, random_state=0).fit(x)
    peer = neural_network.BernoulliRBM(16).fit(x[:10])
    for name in "components_", "intercept_hidden_", "intercept_visible_":
        setattr(peer, name, getattr(rbm, name).astype(float))
    assert_close(rbm.transform(x), peer.transform(x))
    gaps = peer._free_energy(np.abs(x[0] - np.eye(64))) - peer._free_energy(x[:1])
    assert_close(rbm.score_samples(x[:1]), [np.log(expit(gaps)).sum()])


def test_maps_and_resonance_find_the_clusters(blobs):
    x, y = blobs
    assert adjusted_rand_score(y, plexa.ART().fit_predict(x)) > 0.6
    som = plexa.SOM(3, 2, scaling="none", random_state=0).fit(x)
    distances = np.linalg.norm(x[:, None] - som.cluster_centers_, axis=2)
    assert_array_equal(som.predict(x), distances.argmin(axis=1))
    assert_array_equal(som.transform(x) @ [1, 3], som.labels_)
    assert_close(som.score(x), -distances.min(axis=1).mean())


@pytest.mark.parametrize(
    "change", [{"learning_rate": 0.5}, {"batch_size": 3}, {"momentum": 0.9}, {"decay": 0.1}]
)
def test_an_rbm_follows_set_params_between_partial_fits(change):
    x = np.random.default_rng(0).integers(0, 2, (40, 6)).astype(float)
    same, changed = (estimators.BernoulliRBM(4, random_state=0).partial_fit(x) for _ in range(2))
    same.partial_fit(x)
    changed.set_params(**change).partial_fit(x)
    assert np.abs(same.components_ - changed.components_).max() > 1e-4
    before = changed.components_
    changed.set_params(learning_rate=1e-9, momentum=0).partial_fit(x)
    np.testing.assert_allclose(changed.components_, before, atol=1e-7, equal_nan=False)
    with pytest.raises(ValueError, match="n_components"):
        changed.set_params(n_components=5).partial_fit(x)


@pytest.mark.parametrize("scaling", ["standard", "range", "pooled", "pooled-range"])
def test_a_scaling_follows_all_batches(scaling):
    z = np.random.default_rng(0).normal(size=(300, 3))
    x, y = z * [3, 5, 8] + 10, 1e4 + 500 * (z[:, 0] - z[:, 2])
    x[:100, 2] = y[:100] = 0
    options = {"hidden_layer_sizes": 8, "scaling": scaling, "random_state": 0}
    parts = estimators.MLPRegressor(**options)
    for rows in np.split(np.arange(300), [1, 3, 100]):
        parts = pickle.loads(pickle.dumps(parts.partial_fit(x[rows], y[rows])))
    whole = estimators.MLPRegressor(max_iter=1, **options).fit(x, y)
    found, expected = (
        [[f["center"], f["scale"]] for f in pipeline["features"] + pipeline["targets"]]
        for pipeline in (one.model_._stored().description["pipeline"] for one in (parts, whole))
    )
    np.testing.assert_allclose(found, expected, rtol=1e-12, equal_nan=False)


def test_a_scaled_model_learns_one_row_at_a_time():
    z = np.random.default_rng(0).normal(size=(600, 2))
    x, y = z * [1e3, 1e-3] + [1e6, 5], z[:, 0] - z[:, 1]
    options = {"scaling": "standard", "learning_rate_init": 0.01, "random_state": 0}
    regressor = estimators.MLPRegressor(16, **options)
    classifier = estimators.MLPClassifier(16, **options)
    with warnings.catch_warnings():
        warnings.simplefilter("error", plexa.PlexaWarning)
        for i in range(500):
            regressor.partial_fit(x[i : i + 1], y[i : i + 1] * 1e4)
            classifier.partial_fit(x[i : i + 1], y[i : i + 1] > 0, classes=[False, True])
        assert regressor.score(x[500:], y[500:] * 1e4) > 0.95
        assert classifier.score(x[500:], y[500:] > 0) > 0.9


@pytest.mark.filterwarnings("error::plexa.PlexaWarning")
def test_a_first_batch_sets_no_range_to_warn_of():
    regressor = estimators.MLPRegressor(2).partial_fit([[0.0], [0.001]], [0, 1])
    assert np.isfinite(regressor.partial_fit([[5.0]], [1]).predict([[7.0]])).all()


@pytest.mark.parametrize("name", estimators.__all__)
def test_a_subclass_may_have_parameters_of_its_own(name):
    class Own(getattr(estimators, name)):
        def __init__(self, extra=3):
            super().__init__()
            self.extra = extra

    assert vars(Own()) == vars(getattr(estimators, name)()) | {"extra": 3}


@pytest.mark.parametrize("name", ["MLPClassifier", "RBFClassifier"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_few_rows_are_checked_as_many_are(name, blobs):
    x, y = blobs
    fitted = getattr(estimators, name)(max_iter=2).fit(x, y)
    assert_array_equal(fitted.predict_proba(x[::9]), fitted.predict_proba(x)[::9])
    for bad, cause in (x[:1] * np.nan, "NaN"), (x[:1, 1:], "features"), (x[:0], "0 sample"):
        with pytest.raises(ValueError, match=cause):
            fitted.predict(bad)
