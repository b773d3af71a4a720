"""The loop around the back end's runs of epochs: history, stopping and snapshots."""

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pybp._network_records import Samples
from pybp._progress import Progress
from pybp.nn._state import copied
from pybp.nn._training import (
    MAX_RATES_PER_EPOCH,
    DivergenceError,
    Recipe,
    mean_loss,
    train_epochs,
)
from pybp.nn.history import History

if TYPE_CHECKING:
    from pybp.nn.network import Sequential


class Supervision(NamedTuple):
    """What happens between epochs."""

    validation: Samples | None
    patience: int | None
    min_delta: float
    time_limit: float
    callback: Callable[[History], object] | None
    progress: bool | None


class Snapshot:
    def __init__(self, net: "Sequential") -> None:
        self._net = net
        self._parameters, self._state = copied(net.flat_parameters), net._state.copy()

    def restore(self) -> None:
        self._net.flat_parameters[...] = self._parameters
        self._net._state = self._state


class EarlyStopping:
    """Keeps the best epoch's snapshot, and counts the epochs without a clear gain."""

    def __init__(self, patience: int, min_delta: float) -> None:
        self._patience, self._min_delta = patience, min_delta
        self._lowest = self._last_gain = math.inf
        self._waited = 0
        self.best: Snapshot | None = None

    def should_stop(self, net: "Sequential", history: History) -> bool:
        loss = (history.validation_loss or history.loss)[-1]
        if loss < self._lowest:
            self._lowest, self.best, history.best_epoch = loss, Snapshot(net), history.epochs - 1
        if loss < self._last_gain - self._min_delta:
            self._last_gain, self._waited = loss, 0
        else:
            self._waited += 1
        return self._waited >= self._patience


def fit(
    net: "Sequential", samples: Samples, recipe: Recipe, epochs: int, supervision: Supervision
) -> History:
    validation, patience, min_delta, time_limit, callback, progress = supervision
    start = time.monotonic()
    history = History(precision="bfloat16" if recipe.bfloat16 else net.dtype.name)
    stopping = None if patience is None else EarlyStopping(patience, min_delta)
    watched = validation is not None or stopping is not None or callback is not None
    run_length = 1 if watched else _epochs_per_run(net, samples, recipe)
    earlier: Snapshot | None = None

    with Progress(progress, epochs, "epoch") as bar:
        while history.epochs < epochs and history.stopped_by == "epochs":
            remaining = epochs - history.epochs
            snapshot = Snapshot(net) if remaining > run_length else None
            seconds = time_limit - (time.monotonic() - start)
            try:
                losses, norms = train_epochs(
                    net, samples, recipe, min(run_length, remaining), seconds, history.epochs
                )
            except DivergenceError:
                if stopping and stopping.best:
                    stopping.best.restore()
                elif earlier and not math.isfinite(mean_loss(net, samples)):
                    earlier.restore()  # The last run's last update had done the damage.
                raise
            earlier = snapshot

            history.loss += losses.tolist()
            if norms is not None:
                _record_norms(net, history, norms)
            if validation is not None:
                history.validation_loss.append(mean_loss(net, validation))
            history.seconds = time.monotonic() - start
            bar.update(history.epochs, history.summary())

            if history.seconds >= time_limit:
                history.stopped_by = "time_limit"
            if stopping and stopping.should_stop(net, history):
                history.stopped_by = "patience"
            if callback is not None and _is_true(callback(history)):
                history.stopped_by = "callback"

    if stopping and stopping.best:
        stopping.best.restore()
    return history


def _is_true(answer: object) -> bool:
    """Only True stops a fit, not whatever a logging lambda happens to return."""
    return answer is True or answer is np.True_


def _epochs_per_run(net: "Sequential", samples: Samples, recipe: Recipe) -> int:
    """Enough to hide a call's overhead and its copies of the weights: tens of milliseconds."""
    batches = recipe.batches(samples)
    steps = math.prod(samples.inputs.shape[1:-1]) if isinstance(samples.inputs, np.ndarray) else 1
    work = (samples.size * steps + 16 * batches) * (net.flat_parameters.size + 1000)
    wanted = max(2**31 // work, 128 // (batches * steps))
    return max(1, min(wanted, 2**18 // min(batches, MAX_RATES_PER_EPOCH)))


def _record_norms(net: "Sequential", history: History, norms: np.ndarray) -> None:
    for index in sorted({int(name.partition(".")[0]) for name in net.parameters}):
        history.gradient_norms.setdefault(index, []).extend(norms[:, index].tolist())
