"""The solvers "sgd" and "adam": epochs in C++, and between them the rate and stopping rules."""

import math
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from pybp import nn
from pybp._network_records import Array, Samples
from pybp.nn._training import Recipe, predict_samples, train_epochs
from pybp.sklearn import _settings

if TYPE_CHECKING:
    from pybp.sklearn._estimator import Estimator

_AUTO_BATCH_SIZE = 200
_ADAPTIVE_DIVISOR, _LOWEST_ADAPTIVE_RATE = 5, 1e-6
# Rows times parameters. Epochs with less work than this share a call, whose overhead would show.
_WORK_PER_CALL = 2**26


@dataclass
class Pace:
    """What `partial_fit` continues from, and `fit` starts afresh."""

    rate_factor: float = 1.0
    best: float = -math.inf  # the highest validation score, or negated loss
    stalls: int = 0  # epochs in a row that did not beat it by `tol`


class Run:
    """The epochs of one call to `fit` or `partial_fit`."""

    def __init__(self, model: "Estimator", net: nn.Sequential, samples: Samples) -> None:
        self._model, self._net, self._samples = model, net, samples
        self._pace = model._pace
        self._validation: Samples | None = None
        self._best_parameters: Array | None = None
        if model.early_stopping:
            self._samples, self._validation = self._split()
        self._batch_size = _batch_size(model.batch_size, self._samples.size)
        self._schedule = model.learning_rate if model.solver == "sgd" else "constant"

    def until_converged(self) -> None:
        model = self._model
        if self._validation is not None and model.loss_curve_:
            self._judge(self._validation_score())  # A warm start has to beat its starting point.
        try:
            converged = False
            while model.n_iter_ < model.max_iter and not converged:
                converged = self.advance(self._epochs_for_next_call())
        finally:
            if self._best_parameters is not None:
                self._net.flat_parameters[...] = self._best_parameters
        if model.verbose and converged:
            print(f"Stopped: no gain of tol={model.tol} in over {model.n_iter_no_change} epochs.")
        if not converged:
            warnings.warn(
                f"{model.solver} stopped without converging, at max_iter={model.max_iter}",
                ConvergenceWarning,
                stacklevel=4,
            )

    def advance(self, epochs: int) -> bool:
        """Trains, and returns whether it is time to stop."""
        model, pace = self._model, self._pace
        recipe = Recipe(
            _settings.optimizer(model, pace.rate_factor),
            self._batch_size,
            bool(model.shuffle),
            float(model.alpha),
            per_batch=True,
            reported_share=model._reported_share(self._net),
        )
        results = train_epochs(self._net, self._samples, recipe, epochs, math.inf, model.n_iter_)
        for loss in results.losses.tolist():
            self._record(loss)

        if self._schedule == "invscaling":
            pace.rate_factor = (model.t_ + 1) ** -float(model.power_t)
        if pace.stalls <= model.n_iter_no_change:
            return False
        if self._schedule != "adaptive" or recipe.optimizer.rate <= _LOWEST_ADAPTIVE_RATE:
            return True
        pace.rate_factor /= _ADAPTIVE_DIVISOR
        pace.stalls = 0
        if model.verbose:
            print(f"Learning rate lowered to {model.learning_rate_init * pace.rate_factor:g}")
        return False

    def _epochs_for_next_call(self) -> int:
        """As many as cannot change the rate or end the fit before the last of them."""
        model = self._model
        if self._validation is not None or self._schedule == "invscaling":
            return 1
        small = _WORK_PER_CALL // (self._samples.size * self._net.flat_parameters.size)
        patience = model.n_iter_no_change + 1 - self._pace.stalls
        return max(1, int(min(small, patience, model.max_iter - model.n_iter_, 100)))

    def _record(self, loss: float) -> None:
        model = self._model
        model.n_iter_ += 1
        model.t_ += self._samples.size
        model.loss_ = loss
        model.loss_curve_.append(loss)
        if model.verbose:
            print(f"Iteration {model.n_iter_}, loss = {loss:.8f}")
        if model.validation_scores_ is None:
            model.best_loss_ = min(loss, math.inf if model.best_loss_ is None else model.best_loss_)
            self._judge(-loss)
            return
        model.validation_scores_.append(score := self._validation_score())
        self._judge(score)
        if model.verbose:
            print(f"Validation score: {score:f}")

    def _judge(self, merit: float) -> None:
        pace = self._pace
        pace.stalls = pace.stalls + 1 if merit < pace.best + self._model.tol else 0
        if merit > pace.best:
            pace.best = merit
            if self._validation is not None:
                self._model.best_validation_score_ = merit
                self._best_parameters = self._net.flat_parameters.copy()

    def _validation_score(self) -> float:
        part = self._validation
        assert part is not None and part.targets is not None  # noqa: PT018
        weights = None if part.weights is None else part.weights[part.rows]
        outputs = predict_samples(self._net, part)
        return self._model._score_outputs(outputs, part.targets[part.rows], weights)

    def _split(self) -> tuple[Samples, Samples]:
        """The rows to train on and to validate on. A warm start gets the same ones again."""
        samples, share = self._samples, self._model.validation_fraction
        rows = np.random.default_rng(self._net.seed).permutation(samples.size)
        if samples.weights is not None:
            rows = rows[samples.weights[rows] > 0]
        count = math.ceil(share * len(rows))
        if not 2 <= count < len(rows):
            raise ValueError(
                "early_stopping needs at least 2 samples to validate on and 1 to train on; "
                f"validation_fraction={share} sets aside {count} of n_samples={len(rows)}"
            )
        # Even steps through the rows, sorted by class, give each class its share.
        strata = self._model._strata(samples)
        order = np.arange(len(rows)) if strata is None else strata[rows].argsort(kind="stable")
        held = order[((np.arange(count) + 0.5) * (len(rows) / count)).astype(np.intp)]
        return samples.subset(np.delete(rows, held)), samples.subset(np.sort(rows[held]))


def _batch_size(wanted: int | str, rows: int) -> int:
    if wanted == "auto":
        return min(_AUTO_BATCH_SIZE, rows)
    if int(wanted) > rows:
        message = (
            f"batch_size={wanted} is more than the {rows} training samples, which form one batch"
        )
        warnings.warn(message, stacklevel=5)
    return min(int(wanted), rows)
