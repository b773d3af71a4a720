"""The estimators inside scikit-learn's own tools."""

import joblib
import numpy as np
import pytest
import sklearn
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from pybp.sklearn import MLPClassifier, MLPRegressor
from tests.sklearn.support import data, estimator, ignore_convergence, weights
from tests.support import run_python

pytestmark = ignore_convergence


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
@pytest.mark.parametrize("kind", [MLPClassifier, MLPRegressor])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_check_estimator_passes(kind, solver):
    # A long search reaches probabilities of exactly 1, which one check forbids.
    model = kind() if solver == "adam" else kind(solver="lbfgs", max_iter=15)
    estimator_checks.check_estimator(model)
    estimator_checks.check_dataframe_column_names_consistency(kind.__name__, model)


def search(kind, **options):
    pipeline = make_pipeline(StandardScaler(), estimator(kind, max_iter=100))
    grid = {f"{pipeline.steps[-1][0]}__learning_rate_init": [1e-6, 0.02]}
    return GridSearchCV(pipeline, grid, cv=3, error_score="raise", **options).fit(*data(kind))


def assert_same_search(actual, expected):
    assert actual.best_index_ == 1
    assert actual.best_score_ > 0.6
    scores = [each.cv_results_["mean_test_score"] for each in (actual, expected)]
    np.testing.assert_array_equal(*scores)


@pytest.mark.parametrize("kind", ["binary", "regression"])
def test_a_grid_search_gives_the_same_in_two_processes(kind):
    assert_same_search(search(kind, n_jobs=2), search(kind))


def test_a_grid_search_gives_the_same_on_a_dask_cluster():
    from distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        with joblib.parallel_config("dask"):
            found = [search(kind, n_jobs=2) for kind in ("binary", "regression")]
        assert all(client.run(lambda: "pybp.sklearn" in __import__("sys").modules).values())
    assert_same_search(found[0], search("binary"))
    assert_same_search(found[1], search("regression"))


def test_sample_weights_are_routed_through_a_pipeline():
    X, y = data()
    weight = np.arange(len(y)) % 3
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(estimator().set_fit_request(sample_weight=True))
        pipeline.fit(X, y, sample_weight=weight)
    np.testing.assert_array_equal(weights(pipeline[0]), weights(estimator().fit(X, y, weight)))


def test_a_notebook_can_show_an_estimator():
    model = MLPClassifier(dropout=0.1, max_iter=2)
    assert repr(model) == "MLPClassifier(dropout=0.1, max_iter=2)"
    assert "dropout" in sklearn.utils.estimator_html_repr(model.fit(*data()))


def test_without_scikit_learn_the_error_says_what_to_install():
    source = """
        import sys
        sys.modules["sklearn"] = None
        import pybp.nn
        try:
            import pybp.sklearn
        except ImportError as error:
            print(error)
    """
    assert "pip install --upgrade scikit-learn" in run_python(source).stdout
