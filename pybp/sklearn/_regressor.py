"""The regressor."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.metaestimators import available_if

from pybp import _checks, nn
from pybp._network_records import Array
from pybp.sklearn._estimator import Estimator, has_stochastic_solver

_OUTPUT_ACTIVATIONS = {"squared_error": "identity", "poisson": "exp"}


@dataclass(eq=False, repr=False)
class _Loss:
    """As the last base class, this puts `loss` first in the constructor, as in scikit-learn."""

    loss: str = "squared_error"


@dataclass(eq=False, repr=False)
class MLPRegressor(RegressorMixin, Estimator, _Loss):  # type: ignore[misc]
    """A multilayer perceptron that minimises the mean loss + alpha / (2 · rows) · Σ W².

    The loss is ½ (t − y)² for "squared_error", and t log(t / y) − t + y with y = exp(z) for
    "poisson". It takes the parameters of `sklearn.neural_network.MLPRegressor`, with the same
    meanings and defaults, and has its fitted attributes. It computes in float32 if X is float32,
    else in float64.

    Args:
        dropout: The share of each hidden layer's outputs that a training step zeroes.

    >>> X = np.linspace(-2, 2, 50).reshape(-1, 1)
    >>> model = MLPRegressor(solver="lbfgs", tol=1e-3, random_state=0).fit(X, X[:, 0] ** 2)
    >>> model.score(X, X[:, 0] ** 2) > 0.99
    True
    """

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> "MLPRegressor":
        """Train on (rows, features) X, and (rows,) or (rows, outputs) y."""
        with self._training(partial=False) as afresh:
            X, y = self._checked_data(X, y, afresh)
            self._learn(X, y, sample_weight, afresh, partial=False)
        return self

    @available_if(has_stochastic_solver)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> "MLPRegressor":
        """Train for one more epoch on these rows."""
        with self._training(partial=True) as afresh:
            X, y = self._checked_data(X, y, afresh)
            self._learn(X, y, sample_weight, afresh, partial=True)
        return self

    def predict(self, X: Any) -> Array:
        """The predictions: (rows,) for one output, else (rows, outputs)."""
        outputs = self._outputs(X)
        return outputs.ravel() if self.n_outputs_ == 1 else outputs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.target_tags.positive_only = self.loss == "poisson"
        return tags

    def _encoded(self, y: Array) -> tuple[Array, nn.Dense, None]:
        loss = _checks.choice("loss", self.loss, _OUTPUT_ACTIVATIONS)
        targets = y.reshape(len(y), -1)
        if loss == "poisson" and targets.dtype.kind in "fi" and targets.min() < 0:
            row = targets.min(axis=1).argmin()
            raise ValueError(f"loss='poisson' needs y of at least 0; got {y[row]} in row {row}")
        return targets, nn.Dense(targets.shape[1], _OUTPUT_ACTIVATIONS[loss]), None

    def _score_outputs(self, outputs: Array, targets: Array, weights: Array | None) -> float:
        # r2_score's checks would take longer than a small epoch.
        targets = targets.astype(np.float64)
        errors = np.average((targets - outputs) ** 2, 0, weights)
        spreads = np.average((targets - np.average(targets, 0, weights)) ** 2, 0, weights)
        unexplained = np.divide(errors, spreads, out=np.sign(errors), where=spreads > 0)
        return float(1 - unexplained.mean())

    def _reported_share(self, net: nn.Sequential) -> float:
        return 1 / net.outputs if net.loss == "squared_error" else 1.0
