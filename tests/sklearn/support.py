"""Small data sets, and estimators of both libraries for them."""

import numpy as np
import pytest
from sklearn import neural_network

import pybp.sklearn

KINDS = ["binary", "multiclass", "multilabel", "regression", "multi-output", "poisson"]
ignore_convergence = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def data(kind="multiclass", rows=90):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 6))
    scores = X[:, :3] + 0.3 * random.normal(size=(rows, 3))
    targets = {
        "binary": np.where(scores[:, 0] > 0, "yes", "no"),
        "multiclass": np.array([7, -1, 30])[scores.argmax(axis=1)],
        "multilabel": (scores > 0).astype(int),
        "regression": scores[:, 0],
        "multi-output": scores,
        "poisson": random.poisson(np.exp(scores[:, 0] / 2)),
    }
    return X, targets[kind]


def estimator(kind="multiclass", library=pybp.sklearn, **settings):
    defaults = {"hidden_layer_sizes": (9, 5), "max_iter": 10, "random_state": 0}
    if kind == "poisson":
        defaults["loss"] = "poisson"
    make = library.MLPClassifier if kind in KINDS[:3] else library.MLPRegressor
    return make(**defaults | settings)


def both(kind="multiclass", **settings):
    """Ours and scikit-learn's, set to take the same steps."""
    settings = {"shuffle": False, "batch_size": 32, "alpha": 0.1} | settings
    return estimator(kind, **settings), estimator(kind, neural_network, **settings)


def weights(model):
    return np.concatenate([array.ravel() for array in model.coefs_ + model.intercepts_])


def all_classes(kind, y):
    """The keyword that a first partial_fit needs."""
    if kind not in KINDS[:3]:
        return {}
    return {"classes": np.unique(y) if y.ndim == 1 else np.arange(y.shape[1])}
