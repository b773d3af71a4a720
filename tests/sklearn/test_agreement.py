"""From the same seed, in float64 and without shuffling, we take scikit-learn's steps."""

import inspect

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neural_network
from sklearn.datasets import load_digits

import pybp.sklearn
from tests.sklearn.support import KINDS, all_classes, both, data, ignore_convergence, weights

pytestmark = ignore_convergence


def assert_agree(ours, theirs, X, tolerance=1e-8):
    assert_allclose(weights(ours), weights(theirs), rtol=0, atol=tolerance)
    for name in [name for name in vars(theirs) if name.endswith("_")]:
        if name not in ("coefs_", "intercepts_"):
            assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=tolerance), name
    for method in ("predict", "predict_proba", "predict_log_proba"):
        if hasattr(theirs, method):
            actual, expected = getattr(ours, method)(X), getattr(theirs, method)(X)
            assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
            assert actual == pytest.approx(expected, abs=100 * tolerance)


@pytest.mark.parametrize("name", ["MLPClassifier", "MLPRegressor"])
def test_the_signatures_are_the_same_but_for_our_additions(name):
    def parameters(function):
        found = inspect.signature(function).parameters.values()
        return [(p.name, p.default, p.kind) for p in found if p.name not in added]

    added = {"class_weight", "dropout"}
    ours, theirs = getattr(pybp.sklearn, name), getattr(neural_network, name)
    assert parameters(ours) == parameters(theirs)
    for method in ("fit", "partial_fit", "predict", "score"):
        assert parameters(getattr(ours, method)) == parameters(getattr(theirs, method))


@pytest.mark.parametrize("solver", ["sgd", "adam"])
@pytest.mark.parametrize("kind", KINDS)
def test_ten_epochs_agree(backend, kind, solver):
    X, y = data(kind)
    assert_agree(*(model.fit(X, y) for model in both(kind, solver=solver)), X)


@pytest.mark.parametrize(
    "settings",
    [
        {"activation": "logistic"},
        {"activation": "tanh", "beta_1": 0.5, "beta_2": 0.9, "epsilon": 1e-3},
        {"activation": "identity", "hidden_layer_sizes": 4},
        {"hidden_layer_sizes": [], "batch_size": "auto"},
        {"batch_size": 1},
        {"learning_rate": "invscaling"},
        {"solver": "sgd", "momentum": 0},
        {"solver": "sgd", "momentum": 0.5, "nesterovs_momentum": False},
        {"solver": "sgd", "learning_rate": "invscaling", "power_t": 0.3},
        {"solver": "sgd", "learning_rate": "adaptive", "tol": 0.01, "max_iter": 500},
        {"tol": 0.01, "n_iter_no_change": 3, "learning_rate_init": 0.02, "max_iter": 500},
        {"tol": 10, "n_iter_no_change": np.inf, "max_iter": 20},
    ],
    ids=str,
)
@pytest.mark.parametrize("kind", ["multiclass", "multi-output"])
def test_each_setting_has_the_same_meaning(kind, settings):
    X, y = data(kind)
    assert_agree(*(model.fit(X, y) for model in both(kind, **settings)), X)


@pytest.mark.parametrize("kind", KINDS)
def test_weighted_sparse_rows_agree(kind):
    X, y = data(kind)
    X, weight = sp.csc_array(X * (X > 0)), np.arange(90) % 4
    assert_agree(*(model.fit(X, y, weight) for model in both(kind)), X)


@pytest.mark.parametrize("solver", ["sgd", "adam"])
@pytest.mark.parametrize("kind", KINDS)
def test_partial_fit_agrees(kind, solver):
    X, y = data(kind)
    models = both(kind, solver=solver, learning_rate="invscaling", batch_size="auto")
    for model in models:
        for start in range(0, 90, 15):
            model.partial_fit(X[start:][:15], y[start:][:15], **all_classes(kind, y))
    assert_agree(*models, X)


@pytest.mark.parametrize("solver", ["sgd", "adam"])
def test_a_warm_start_from_given_weights_agrees(solver):
    X, y = data()
    ours, theirs = both(solver=solver, warm_start=True)
    for model in (ours, theirs):
        model.fit(X, y)
        model.coefs_ = [np.cos(array) / 4 for array in model.coefs_]
        model.intercepts_[0][:] = 0.1
        model.fit(X, y).partial_fit(X, y)
    assert_agree(ours, theirs, X)


# With several squared errors, scikit-learn gives SciPy a loss that its gradient does not belong to.
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "multi-output"])
def test_lbfgs_agrees(kind):
    X, y = data(kind)
    models = both(kind, solver="lbfgs", activation="tanh")
    assert_agree(*(model.fit(X, y, np.arange(90) % 4) for model in models), X, 1e-7)


def test_lbfgs_reports_the_mean_over_outputs():
    X, y = data("multi-output")
    model = both("multi-output", solver="lbfgs")[0].fit(X, y)
    penalty = model.alpha / 2 / len(X) * sum((array**2).sum() for array in model.coefs_)
    assert model.loss_ == pytest.approx(((model.predict(X) - y) ** 2).mean() / 2 + penalty)


@pytest.mark.parametrize("early_stopping", [False, True])
def test_shuffled_float32_fits_are_as_accurate(early_stopping):
    X, y = load_digits(return_X_y=True)
    X = np.float32(X / 16)
    settings = {"hidden_layer_sizes": 32, "max_iter": 30, "learning_rate_init": 0.01}
    ours, theirs = both(shuffle=True, early_stopping=early_stopping, **settings)
    scores = [model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) for model in (ours, theirs)]
    assert scores[0] > scores[1] - 0.02
    assert_array_equal(ours.classes_, theirs.classes_)
    assert ours.coefs_[0].dtype == ours.predict_proba(X).dtype == np.float32
