"""scikit-learn's estimators, or any with their interface."""

import warnings
from types import ModuleType
from typing import Any

from sklearn import neural_network
from sklearn.exceptions import ConvergenceWarning

from benchmarks.harness import Job
from benchmarks.workloads import MOMENTUM, RATES, Perceptron

# As for PyTorch: a step costs the same however many follow.
MAX_STEPS = 512

warnings.simplefilter("ignore", ConvergenceWarning)


def estimator(work: Perceptron, library: ModuleType = neural_network, **settings: Any) -> Any:
    """One that never stops before `max_iter`."""
    kind = library.MLPRegressor if work.output == "identity" else library.MLPClassifier
    return kind(
        hidden_layer_sizes=work.sizes[1:-1],
        activation="logistic" if work.activation == "sigmoid" else work.activation,
        solver="adam" if work.optimizer == "adam" else "sgd",
        batch_size=work.batch_size,
        learning_rate_init=RATES[work.optimizer],
        momentum=MOMENTUM,
        nesterovs_momentum=False,
        n_iter_no_change=10**6,
        random_state=0,
    ).set_params(**settings)


def train_perceptron(work: Perceptron, epochs: int = 2) -> Job:
    X, y = (array[: MAX_STEPS * work.batch_size].squeeze() for array in work.epoch()[:2])
    model = estimator(work, max_iter=epochs, alpha=0)
    return Job(lambda: model.fit(X, y), epochs * len(X) / 1000)
