"""Prediction, evaluation and training."""

import itertools
import math
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pybp._network_records import (
    PARAMETER_SLACK,
    Array,
    LayerSpec,
    Objective,
    Samples,
    SparseRows,
    Training,
    output_steps,
)
from pybp._reference.nn import optimizers
from pybp._reference.nn.functions import score
from pybp._reference.nn.passes import Pass, matrix_shape
from pybp._reference.nn.random import derive_key, shuffled
from pybp._reference.nn.sequences import windows


def bfloat16_available() -> bool:
    return True


class Network:
    """An architecture with its parameters. `layers[0]` is the input."""

    def __init__(
        self, layers: Sequence[LayerSpec], loss: str, input_scale: float, buffer: Array
    ) -> None:
        self.specs, self.loss, self.input_scale = layers, loss, input_scale
        self.parameters = buffer[:-PARAMETER_SLACK]
        self.dtype = buffer.dtype
        # Where each layer's parameters lie, and which of them are not biases.
        self.spans = [slice(0, 0)]
        self.is_weight = np.zeros(len(self.parameters), bool)
        for before, layer in itertools.pairwise(layers):
            rows, columns = matrix_shape(before, layer)
            start = self.spans[-1].stop
            end = start + rows * columns
            self.is_weight[start : end if layer.kind == "embedding" else end - columns] = True
            self.spans.append(slice(start, end))

    def predict_array(self, inputs: object) -> Array | None:
        """A short cut for plain arrays with finite outputs, which a back end may decline."""
        return None

    def step_array(self, inputs: object, state: object) -> tuple[Array, Array] | None:
        """The like for one step of sequences. Gives the outputs and a new state."""
        return None

    def predict(self, samples: Samples, outputs: Array, state: Array | None) -> bool:
        """Writes the outputs, and returns whether they and any dense inputs are finite.

        `state`, if there is one, is where the sequences start, and advances in place.
        """
        rows = _rows_of(samples)
        if not len(rows):
            return True
        state = self._no_state(rows) if state is None else np.atleast_2d(state)
        [window] = windows(self.specs, samples, rows, 0)
        run = Pass(self.specs, self.spans, self.parameters, Objective(), window, state)
        with np.errstate(all="ignore"):
            run.forward(self._inputs(samples, window.index))
        x, y = run.outputs[0], run.outputs[-1]
        outputs.reshape(len(rows), -1, y.shape[1])[window.samples, window.steps] = y
        return all(np.isfinite(a).all() for a in (x, y) if isinstance(a, np.ndarray))

    def evaluate(self, samples: Samples, objective: Objective, gradient: Array | None) -> float:
        """Returns the loss of all samples as one batch, and writes its gradient."""
        with np.errstate(all="ignore"):
            parts = list(self._batch(self.parameters, samples, _rows_of(samples), 0, objective))
        if gradient is not None:
            gradient[...] = sum(found for _, found in parts)
        return sum(loss for loss, _ in parts)

    def train(
        self, samples: Samples, objective: Objective, training: Training
    ) -> tuple[int, int] | None:
        """Trains. On divergence it changes nothing, and returns the epoch and the batch."""
        state = [self.parameters, training.moments, training.counters]
        parameters, moments, counters = copies = [array.copy() for array in state]
        place, finite = (0, 0), True
        try:
            with np.errstate(all="ignore"):
                place, finite = self._epochs(
                    samples,
                    objective,
                    training._replace(moments=moments, counters=counters),
                    parameters,
                )
        finally:  # Ctrl-C keeps what has been learnt.
            finite = finite and bool(np.isfinite(parameters).all() and np.isfinite(moments).all())
            if finite:
                for array, copy in zip(state, copies, strict=True):
                    array[...] = copy
        return None if finite else place

    def _epochs(
        self, samples: Samples, objective: Objective, training: Training, parameters: Array
    ) -> tuple[tuple[int, int], bool]:
        """Returns the last epoch and batch that ran, and whether its loss was finite."""
        deadline = time.monotonic() + training.seconds
        size = training.batch_size
        for epoch, rates in enumerate(training.rates):
            this_epoch = objective._replace(epoch=objective.epoch + epoch)
            order = _rows_of(samples)
            if training.shuffle:
                order = shuffled(order, derive_key(derive_key(objective.seed, this_epoch.epoch), 0))
            training.counters[1] += 1
            starts = range(0, len(order), size)
            loss_sum, norms = 0.0, []
            for batch, start in enumerate(starts):
                rows = order[start : start + size]
                rate = float(rates[batch * len(rates) // len(starts)])
                for loss, gradient in self._batch(
                    parameters, samples, rows, start, this_epoch, training.bfloat16
                ):
                    loss_sum += loss * len(rows)
                    training.losses[epoch] = loss_sum / (start + len(rows))
                    if training.gradient_norms is not None:
                        norms.append(
                            [np.linalg.norm(gradient[s].astype(float)) for s in self.spans]
                        )
                        training.gradient_norms[epoch] = np.mean(norms, axis=0)
                    self._update(parameters, gradient, rate, training)
                    if not math.isfinite(loss) or time.monotonic() >= deadline:
                        return (epoch, batch), math.isfinite(loss)
        return (epoch, batch), True

    def _update(self, parameters: Array, gradient: Array, rate: float, training: Training) -> None:
        rule = training.rule
        training.counters[0] += 1
        gradient = optimizers.clipped(rule, gradient)
        if rule.weight_decay:
            parameters[self.is_weight] *= 1 - rate * rule.weight_decay
        number = int(training.counters[0])
        parameters += optimizers.change(rule, rate, number, gradient, training.moments)

    def _batch(
        self,
        parameters: Array,
        samples: Samples,
        rows: Array,
        start: int,
        objective: Objective,
        bfloat16: bool = False,
    ) -> Iterator[tuple[float, Array]]:
        """The loss and gradient of each window that has outputs.

        The rows stand at `start` in their epoch. The caller may update the parameters in between.
        """
        divisor, l2 = len(rows) * samples.mean_weight, objective.l2
        if objective.per_batch:
            total = len(rows) if samples.weights is None else samples.weights[rows].sum()
            divisor = float(total) or math.inf
            l2 /= divisor
        parts = windows(self.specs, samples, rows, start, objective.truncate)
        l2 /= sum(window.has_outputs for window in parts)
        steps = output_steps(self.specs[0], samples) if self.specs[-1].level else 1
        state, finite = self._no_state(rows), True

        for window in parts:
            run = Pass(self.specs, self.spans, parameters, objective, window, state, bfloat16)
            x = self._inputs(samples, window.index)
            z = run.forward(x)
            # A saturating activation would hide an infinite input.
            finite &= not isinstance(x, np.ndarray) or bool(np.isfinite(x).all())
            if not window.has_outputs:
                continue
            places = rows[window.samples] * steps + window.steps
            weights = np.ones(len(z)) if samples.weights is None else samples.weights[places]
            shares = (weights / divisor).astype(self.dtype)
            targets = self._targets(samples, places)
            losses, deltas = score(self.loss, self.specs[-1].activation, z, targets)
            loss = float(losses @ shares) * objective.reported_share
            gradient = run.backward(deltas * shares[:, None])
            if l2:
                penalized = parameters[self.is_weight]
                gradient[self.is_weight] += l2 * penalized
                loss += l2 / 2 * float(penalized @ penalized)
            yield loss if finite else math.nan, gradient

    def _no_state(self, rows: Array) -> Array:
        return np.zeros((len(rows), sum(spec.state_size for spec in self.specs)), self.dtype)

    def _inputs(self, samples: Samples, rows: Any) -> Any:
        if isinstance(samples.inputs, SparseRows):
            from scipy.sparse import csr_array

            shape = (samples.stored, self.specs[0].width)
            return csr_array(tuple(samples.inputs), shape=shape)[rows] * self.input_scale
        return samples.inputs[rows].astype(self.dtype) * self.input_scale

    def _targets(self, samples: Samples, rows: Array) -> Array:
        assert samples.targets is not None
        targets = samples.targets[rows]
        if targets.ndim == 1:
            targets = targets[:, None] == np.arange(self.specs[-1].width)
        return np.asarray(targets, self.dtype)


def _rows_of(samples: Samples) -> Array:
    return np.arange(samples.stored) if samples.rows is None else samples.rows
