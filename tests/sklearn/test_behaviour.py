"""Stopping, resuming, our additions, and bad input."""

import copy
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from pybp import nn
from pybp.sklearn import _epochs
from tests.sklearn.support import KINDS, all_classes, data, estimator, ignore_convergence, weights
from tests.support import ROOT, assert_answers_ctrl_c

pytestmark = ignore_convergence
MODES = [{}, {"solver": "lbfgs"}, {"early_stopping": True}]


@pytest.fixture
def splits(monkeypatch):
    """The training and validation rows of each fit with early stopping."""
    found, split = [], _epochs.Run._split

    def record(run):
        parts = split(run)
        found.append([part.rows for part in parts])
        return parts

    monkeypatch.setattr(_epochs.Run, "_split", record)
    return found


@pytest.mark.parametrize("pause", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
@pytest.mark.parametrize("kind", ["multiclass", "regression"])
def test_five_partial_fits_with_pauses_equal_one_fit_of_five_epochs(kind, pause):
    X, y = data(kind)
    whole, parts = (estimator(kind, max_iter=5, batch_size=16, dropout=0.2) for _ in range(2))
    for _ in range(5):
        parts = pause(parts.partial_fit(X, y, **all_classes(kind, y)))
    assert_array_equal(weights(parts), weights(whole.fit(X, y)))
    assert parts.loss_curve_ == whole.loss_curve_


@pytest.mark.parametrize("kind", KINDS)
def test_early_stopping_ends_on_the_best_validation_score(kind, splits):
    X, y = data(kind, 300)
    weight = 1 + np.arange(300) % 3
    model = estimator(kind, early_stopping=True, max_iter=500, learning_rate_init=0.03)
    model.fit(X, y, weight)
    [(train, held)] = splits
    assert (len(held), sorted([*train, *held])) == (30, list(range(300)))
    assert len(model.validation_scores_) == model.n_iter_ < 500
    assert (model.t_, model.best_loss_) == (270 * model.n_iter_, None)
    assert model.best_validation_score_ == max(model.validation_scores_)
    assert model.score(X[held], y[held], weight[held]) == pytest.approx(
        max(model.validation_scores_)
    )


def test_the_validation_set_is_stratified_and_stays_put_in_a_warm_start(splits):
    X, y = data(rows=201)[0], np.repeat(["a", "b", "c", "lone"], [140, 40, 20, 1])
    model = estimator(early_stopping=True, warm_start=True, random_state=None)
    first = model.fit(X, y).best_validation_score_
    assert model.set_params(learning_rate_init=5).fit(X, y).best_validation_score_ >= first
    assert_array_equal(splits[0][1], splits[1][1])
    assert np.unique(y[splits[0][1]], return_counts=True)[1].tolist() == [15, 4, 2]


def test_a_warm_start_learns_new_data_after_converging():
    X, y = data("regression")
    model = estimator("regression", warm_start=True, max_iter=2000, learning_rate_init=0.01)
    assert model.fit(X, y).n_iter_ < 2000
    assert model.fit(X, -y).score(X, -y) > 0.9


def test_a_warm_start_takes_new_settings_but_not_new_shapes():
    X, y = data()
    model = estimator(warm_start=True, solver="lbfgs").fit(X, y)
    before = weights(model)
    model.set_params(solver="sgd", dropout=0.5, learning_rate_init=1e-9).fit(X, y)
    assert nn.Dropout(0.5) in model.network_.layers
    assert_allclose(weights(model), before, atol=1e-6)
    with pytest.raises(ValueError, match="classes"):
        model.fit(X, y + 1)
    with pytest.raises(ValueError, match=r"shapes \[\(6, 4\), \(4, 3\)\]"):
        model.set_params(hidden_layer_sizes=4).fit(X, y)


def test_a_batch_may_lack_a_class_but_not_add_one():
    X, y = data("binary")
    model = estimator().partial_fit(X[y == "no"], y[y == "no"], classes=["yes", "no", "maybe"])
    assert model.partial_fit(X[:1], ["yes"]).predict_proba(X).shape == (90, 3)
    assert model.classes_.tolist() == ["maybe", "no", "yes"]
    for label in ("zero", 1):
        with pytest.raises(ValueError, match=f"got {label} in row 0"):
            model.partial_fit(X[:1], [label])


def test_replaced_weights_take_effect_and_can_be_put_back():
    X, y = data("regression")
    model = estimator("regression").fit(X, y)
    before, original = model.predict(X), model.coefs_[-1]
    model.coefs_[-1] = mine = np.zeros_like(original)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.intercepts_[-1][0])
    mine += original
    assert_array_equal(model.predict(X), before)
    mine[:] = 1
    model.predict(X)
    model.coefs_[-1] = original
    assert_array_equal(model.predict(X), before)


@pytest.mark.parametrize("kind", ["binary", "multiclass"])
def test_class_weights_multiply_sample_weights(kind):
    X, y = data(kind)
    classes, positions, counts = np.unique(y, return_inverse=True, return_counts=True)
    weight = 1 + np.arange(90) % 3
    for class_weight, factors in [
        ({classes[1]: 5}, np.where(positions == 1, 5, 1)),
        ("balanced", 90 / len(classes) / counts[positions]),
    ]:
        actual = estimator(class_weight=class_weight).fit(X, y, weight)
        assert_allclose(weights(actual), weights(estimator().fit(X, y, weight * factors)))


def test_dropout_acts_in_training_only():
    X, y = data()
    plain, dropped = (estimator(dropout=rate).fit(X, y) for rate in (0, 0.5))
    assert not np.allclose(weights(plain), weights(dropped), atol=1e-4)
    plain.coefs_, plain.intercepts_ = dropped.coefs_, dropped.intercepts_
    assert_array_equal(plain.predict_proba(X), dropped.predict_proba(X))


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        read_only,
        lambda array: array.astype(np.int32),
        lambda array: array.astype(">i2"),
        lambda array: np.repeat(array, 2, axis=0)[::2],
        lambda array: pd.DataFrame(array).add_prefix("x").squeeze(),
        lambda array: pd.DataFrame(array).convert_dtypes().squeeze(),
        lambda array: sp.coo_matrix(array) if array.ndim == 2 else array,
    ],
)
@pytest.mark.parametrize("kind", ["multiclass", "multilabel", "poisson"])
def test_every_form_of_the_data_gives_the_same_model(kind, form):
    X, y = data(kind)
    X = (3 * X).round()
    expected = estimator(kind, warm_start=True).fit(X, y).fit(X, y)
    actual = estimator(kind, warm_start=True, max_iter=np.int64(10))
    actual.fit(form(X), form(y)).fit(form(X), form(y))
    assert_allclose(weights(actual), weights(expected), atol=1e-9)
    assert_allclose(actual.predict(form(X)), expected.predict(X))


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_pandas_labels_come_back(dtype):
    X, y = data("binary")
    model = estimator(early_stopping=True).fit(X, pd.Series(y, dtype=dtype))
    assert_array_equal(model.predict(X), estimator(early_stopping=True).fit(X, y).predict(X))


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_sparse_rows_are_never_made_dense(mode):
    X = sp.eye(20_000, format="csr")  # 3.2 GB if dense
    tracemalloc.start()
    estimator(hidden_layer_sizes=2, max_iter=1, **mode).fit(X, np.arange(20_000) % 2).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize("warm_start", [False, True])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_value_is_refused_with_its_row_and_nothing_is_lost(mode, warm_start, value):
    X, y = data()
    model = estimator(activation="tanh", warm_start=warm_start, **mode).fit(X, y)
    before = pickle.dumps(model)
    for row in range(0, 90, 7):
        bad = X.copy()
        bad[row, 2] = value
        for use in (lambda X: model.fit(X, y), model.predict):
            for form in (np.asarray, sp.csr_array, lambda X: np.repeat(X, 2, 1)[:, ::2]):
                with pytest.raises(ValueError, match=f"row {row}, column 2"):
                    use(form(bad))
    assert pickle.dumps(model) == before


def test_a_refused_first_fit_leaves_the_estimator_unfitted():
    model = estimator()
    with pytest.raises(ValueError, match="NaN"):
        model.fit([[np.nan], [1]], [0, 1])
    with pytest.raises(NotFittedError):
        model.predict([[1]])
    assert not hasattr(model, "coefs_")


@pytest.mark.parametrize("solver", ["sgd", "lbfgs"])
def test_divergence_is_an_error_that_keeps_the_last_good_weights(solver):
    X, y = data("regression")
    model = estimator("regression", solver=solver, learning_rate_init=10)
    with pytest.raises(nn.DivergenceError, match=r"diverged (in epoch|after) \d"):
        model.fit(np.float32(X * 1e20), y)
    assert np.isfinite(weights(model)).all()


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_ctrl_c_is_raised_and_leaves_a_usable_model(mode):
    X, y = data("regression", 5000)
    endless = {"max_iter": 10**9, "max_fun": 10**9, "n_iter_no_change": np.inf, "tol": 0}
    model = estimator("regression", hidden_layer_sizes=(64, 64), **endless, **mode)
    assert_answers_ctrl_c(lambda: model.fit(X, y))
    assert np.isfinite(model.predict(X)).all()


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_running_out_of_iterations_warns_at_the_callers_line(mode, capsys):
    with pytest.warns(ConvergenceWarning, match="max_iter") as caught:
        estimator(max_iter=2, verbose=True, **mode).fit(*data())
    assert caught[0].filename == __file__
    assert "loss" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"activation": "sigmoid"}, "one of .*'logistic'"),
        ({"hidden_layer_sizes": (5, 0)}, "hidden_layer_sizes must be at least 1"),
        ({"hidden_layer_sizes": (10**6, 10**6)}, "at most 2,147,483,647 parameters"),
        ({"batch_size": "all"}, "batch_size, unless 'auto', must be a whole number"),
        ({"shuffle": "no"}, "shuffle must be True or False"),
        ({"learning_rate": 0.01}, "learning_rate must be one of"),
        ({"dropout": 0.1, "solver": "lbfgs"}, "dropout needs"),
        ({"class_weight": "balance"}, "'balanced'"),
        ({"class_weight": {8: 2}}, "class_weight"),
        ({"class_weight": {7: -2}}, "class_weight"),
        ({"early_stopping": True, "validation_fraction": 0.01}, "sets aside 1 of n_samples=90"),
    ],
    ids=str,
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        estimator(**settings).fit(*data())


def test_unsuitable_targets_and_modes_are_refused():
    X, y = data("multilabel")
    for attempt, message in [
        (lambda: estimator().fit(X, 2 * y), "only 0 and 1; got 2 in row"),
        (lambda: estimator().fit(X, X[:, 0]), "continuous"),
        (lambda: estimator(class_weight="balanced").fit(X, y), "one label in each row"),
        (lambda: estimator("poisson").fit(X, -y), "at least 0; got .* in row"),
        (lambda: estimator("poisson", loss="huber").fit(X, y), "loss must be one of"),
        (lambda: estimator("regression").fit(X, y).partial_fit(X, y[:, 0]), "3 outputs"),
        (lambda: estimator().fit(X, y).partial_fit(X, y[:, 0]), "a column for each label"),
        (lambda: estimator().partial_fit(X, y), "classes="),
        (lambda: estimator(early_stopping=True).partial_fit(X, y), "early_stopping=False"),
        (lambda: estimator(class_weight="balanced").partial_fit(X, y, classes=[0]), "mapping"),
    ]:
        with pytest.raises(ValueError, match=message):
            attempt()
    assert not hasattr(estimator(solver="lbfgs"), "partial_fit")


def test_an_estimator_pickled_by_the_first_release_predicts_and_trains():
    model = pickle.loads((ROOT / "tests" / "stored" / "classifier-1.pickle").read_bytes())
    X, y = data("binary")
    assert model.score(X, y) > 0.9
    assert len(model.partial_fit(X, y).loss_curve_) == 21
