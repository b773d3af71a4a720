"""The constructor parameters that both estimators take, and their checks."""

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass

import numpy as np

from pybp import _checks, nn
from pybp.nn._settings import fraction, positive
from pybp.nn.optimizers import Optimizer

# scikit-learn's names, and ours.
ACTIVATIONS = {"identity": "identity", "logistic": "sigmoid", "tanh": "tanh", "relu": "relu"}


@dataclass(eq=False, repr=False)
class Settings:
    """As scikit-learn requires, values are stored as given, and checked by `fit`."""

    hidden_layer_sizes: int | Iterable[int] = (100,)
    activation: str = "relu"
    _: KW_ONLY
    solver: str = "adam"
    alpha: float = 0.0001
    batch_size: int | str = "auto"
    learning_rate: str = "constant"
    learning_rate_init: float = 0.001
    power_t: float = 0.5
    max_iter: int = 200
    shuffle: bool = True
    random_state: int | np.random.RandomState | None = None
    tol: float = 0.0001
    verbose: bool | int = False
    warm_start: bool = False
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    early_stopping: bool = False
    validation_fraction: float = 0.1
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    n_iter_no_change: int | float = 10
    max_fun: int = 15000
    dropout: float = 0.0


class SettingError(ValueError, TypeError):
    """Like scikit-learn's error for a bad parameter, it is caught as either."""


def check(settings: Settings) -> None:
    try:
        _check(settings)
    except (TypeError, ValueError) as error:
        raise SettingError(f"{type(settings).__name__}: {error}") from None


def _check(settings: Settings) -> None:
    hidden_sizes(settings)
    _checks.choice("activation", settings.activation, ACTIVATIONS)
    _checks.choice("solver", settings.solver, ("lbfgs", "sgd", "adam"))
    _checks.choice("learning_rate", settings.learning_rate, ("constant", "invscaling", "adaptive"))
    _checks.real("momentum", settings.momentum, 0, 1)
    values = vars(settings)
    for name in ("alpha", "power_t", "tol"):
        _checks.real(name, values[name], 0)
    for name in ("learning_rate_init", "epsilon"):
        positive(name, values[name])
    for name in ("validation_fraction", "beta_1", "beta_2", "dropout"):
        fraction(name, values[name])
    for name in ("max_iter", "max_fun"):
        _checks.integer(name, values[name], 1)
    for name in ("shuffle", "warm_start", "nesterovs_momentum", "early_stopping"):
        if not isinstance(values[name], bool | np.bool_):
            raise TypeError(f"{name} must be True or False; got {values[name]!r}")
    if settings.batch_size != "auto":
        _checks.integer("batch_size, unless 'auto',", settings.batch_size, 1)
    if settings.n_iter_no_change != math.inf:
        _checks.integer("n_iter_no_change", settings.n_iter_no_change, 1)
    if settings.dropout and settings.solver == "lbfgs":
        raise ValueError("dropout needs the solver 'sgd' or 'adam'; got 'lbfgs'")


def hidden_sizes(settings: Settings) -> list[int]:
    given = settings.hidden_layer_sizes
    sizes = given if isinstance(given, Iterable) else [given]
    return [_checks.integer("each of hidden_layer_sizes", size, 1) for size in sizes]


def optimizer(settings: Settings, rate_factor: float) -> Optimizer:
    if settings.solver == "adam":
        rate = settings.learning_rate_init
        return nn.Adam(rate, settings.beta_1, settings.beta_2, settings.epsilon)
    rate = settings.learning_rate_init * rate_factor
    return nn.SGD(rate, settings.momentum, settings.nesterovs_momentum)
