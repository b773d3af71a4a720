"""What the classifier and the regressor share."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.validation import column_or_1d, validate_data

from pybp import _checks, nn
from pybp._network_records import Array, Samples
from pybp.nn._faults import refuse_non_finite
from pybp.nn._samples import checked_samples
from pybp.nn._targets import ClassWeight
from pybp.sklearn import _epochs, _lbfgs, _settings
from pybp.sklearn._weights import Weights, initialize

_OUTPUT_NAMES = {"sigmoid": "logistic"}
_SMALL_FRAME_ROWS = 256
_PLAIN_TYPES = (np.ndarray, csr_array, csr_matrix)
# The network finds NaN and infinity on its way, and names the row.
_FORMS = {"accept_sparse": "csr", "ensure_all_finite": False}


def has_stochastic_solver(model: "Estimator") -> bool:
    if model.solver == "lbfgs":
        raise AttributeError("partial_fit needs the solver 'sgd' or 'adam'; got 'lbfgs'")
    return True


class Estimator(_settings.Settings, BaseEstimator):  # type: ignore[misc]
    n_features_in_: int
    n_iter_: int
    t_: int
    loss_: float
    loss_curve_: list[float]
    best_loss_: float | None
    validation_scores_: list[float] | None
    best_validation_score_: float | None
    _weights: Weights
    _pace: _epochs.Pace

    @property
    def coefs_(self) -> list[Array]:
        """Each layer's (inputs, outputs) weights. Edits and replacements take effect."""
        return self._fitted_weights().coefs

    @coefs_.setter
    def coefs_(self, arrays: list[Array]) -> None:
        self._fitted_weights().coefs = arrays

    @property
    def intercepts_(self) -> list[Array]:
        """Each layer's biases. Edits and replacements take effect."""
        return self._fitted_weights().intercepts

    @intercepts_.setter
    def intercepts_(self, arrays: list[Array]) -> None:
        self._fitted_weights().intercepts = arrays

    @property
    def network_(self) -> nn.Sequential:
        """The fitted `pybp.nn` network, which offers `save` and `to_onnx`."""
        return self._fitted_weights().network()

    def __sklearn_is_fitted__(self) -> bool:
        return "_weights" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fitted_weights(self) -> Weights:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._weights

    def _encoded(self, y: Array) -> tuple[Array, nn.Dense, ClassWeight]:
        """y as the network's targets, the output layer that they need, and any class weights."""
        raise NotImplementedError

    def _score_outputs(self, outputs: Array, targets: Array, weights: Array | None) -> float:
        """What `score` would give, from the network's outputs and encoded targets."""
        raise NotImplementedError

    def _strata(self, samples: Samples) -> Array | None:
        """The groups that a validation set must represent in proportion."""
        return None

    def _reported_share(self, net: nn.Sequential) -> float:
        """The factor between the loss whose gradient is followed and the one in `loss_`."""
        return 1.0

    @contextlib.contextmanager
    def _training(self, partial: bool) -> Iterator[bool]:
        """Yields whether to start afresh. Bad input leaves the estimator as it was."""
        _settings.check(self)
        if partial and self.early_stopping:
            raise ValueError("partial_fit cannot set data aside, so it needs early_stopping=False")
        before = dict(vars(self))
        try:
            yield not (self.__sklearn_is_fitted__() and (partial or self.warm_start))
        except nn.DivergenceError:
            raise
        except Exception:
            self.__dict__ = before
            raise

    def _checked_data(self, X: Any, y: Any, afresh: bool) -> tuple[Any, Array]:
        """X as an array or CSR matrix, and y as an array in which one target has one axis."""
        plain = None if afresh else self._plain(X)
        is_plain_y = type(y) is np.ndarray and y.ndim in (1, 2) and y.size > 0
        if plain is not None and is_plain_y and len(y) == plain.shape[0]:
            X = plain
        else:
            X, y = _checks.sound_if_sparse("X", X), _checks.sound_if_sparse("y", y)
            dense_y = y.toarray() if hasattr(y, "toarray") else y
            X, y = validate_data(self, X, dense_y, reset=afresh, multi_output=True, **_FORMS)
        return X, column_or_1d(y, warn=True) if y.shape[1:] == (1,) else y

    def _plain(self, X: Any) -> Any:
        """X if it clearly passes scikit-learn's checks, which take far longer than a small job."""
        names = vars(self).get("feature_names_in_")
        if names is not None:
            # Only a small frame: a large one may have sparse columns, which must stay so.
            is_small_frame = hasattr(X, "iloc") and X.ndim == 2 and len(X) <= _SMALL_FRAME_ROWS
            if not is_small_frame or X.columns.tolist() != names.tolist():
                return None
            X = X.to_numpy()
        if type(X) not in _PLAIN_TYPES or X.dtype.kind not in "fiub":
            return None
        return X if X.shape[1:] == (self.n_features_in_,) and X.shape[0] else None

    def _outputs(self, X: Any) -> Array:
        net, plain = self.network_, self._plain(X)
        if plain is None:
            plain = validate_data(self, _checks.sound_if_sparse("X", X), reset=False, **_FORMS)
        return net.predict(plain)

    def _learn(self, X: Any, y: Array, sample_weight: Any, afresh: bool, partial: bool) -> None:
        targets, output, class_weight = self._encoded(y)
        net = self._new_network(X, output) if afresh else self._continued_network(output, partial)
        if np.isscalar(sample_weight):
            sample_weight = np.full(len(y), sample_weight)
        samples = checked_samples(net, X, targets, sample_weight, class_weight)
        self._start_records(afresh, partial)
        if self.solver == "lbfgs":
            _lbfgs.solve(self, net, samples)
        elif partial:
            _epochs.Run(self, net, samples).advance(1)
        else:
            if self.early_stopping:  # Training would not notice a bad row among those set aside.
                refuse_non_finite(net, samples)
            _epochs.Run(self, net, samples).until_converged()

    def _network(self, output: nn.Dense, dtype: Any, seed: int) -> nn.MLP:
        return nn.MLP(
            [self.n_features_in_, *_settings.hidden_sizes(self), output.units],
            _settings.ACTIVATIONS[self.activation],
            output.activation,
            dropout=self.dropout,
            dtype=dtype,
            seed=seed,
        )

    def _new_network(self, X: Any, output: nn.Dense) -> nn.Sequential:
        net = self._network(output, np.float32 if X.dtype == np.float32 else np.float64, seed=0)
        initialize(net, self.activation, check_random_state(self.random_state))
        return self._adopt(net, output)

    def _continued_network(self, output: nn.Dense, partial: bool) -> nn.Sequential:
        net = self.network_
        if output.units != self.n_outputs_:
            raise ValueError(
                f"y must have {self.n_outputs_} outputs, as in the earlier fit; got {output.units}"
            )
        if self._design(output) != self._built_from:
            net = self._network(output, net.dtype, net.seed)
            self._weights.copy_into(net)
        elif self._weights.are_own() and partial:
            return net
        elif not partial:
            net = copy.deepcopy(net)  # A refused fit must not have reset the optimiser.
            net.reset_optimizer()
        return self._adopt(net, output)

    def _design(self, output: nn.Dense) -> tuple[object, ...]:
        return _settings.hidden_sizes(self), self.activation, self.dropout, output

    def _adopt(self, net: nn.Sequential, output: nn.Dense) -> nn.Sequential:
        self._weights = Weights(net)
        self._built_from = self._design(output)
        self.n_layers_ = len(self.coefs_) + 1
        self.n_outputs_: int = output.units
        self.out_activation_ = _OUTPUT_NAMES.get(output.activation, output.activation)
        return net

    def _start_records(self, afresh: bool, partial: bool) -> None:
        self.n_iter_ = 0
        if afresh or not partial or self.validation_scores_ is not None:
            self._pace = _epochs.Pace()
        if afresh:
            self.t_, self.loss_curve_, self.best_loss_, self.validation_scores_ = 0, [], None, None
        if self.early_stopping and self.solver != "lbfgs":
            self.best_loss_, self.validation_scores_ = None, self.validation_scores_ or []
        else:
            self.validation_scores_ = None
        self.best_validation_score_ = None
