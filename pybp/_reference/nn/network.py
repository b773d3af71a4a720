"""Prediction, evaluation and training."""

import itertools
import math
import time
from collections.abc import Sequence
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
)
from pybp._reference.nn import optimizers
from pybp._reference.nn.functions import ACTIVATIONS, BACKWARD, score
from pybp._reference.nn.layers import Dense, Dropout
from pybp._reference.nn.random import derive_key, dropout_mask, shuffled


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
            start = end = self.spans[-1].stop
            if layer.kind == "dense":
                end += (before.width + 1) * layer.width
                self.is_weight[start : end - layer.width] = True
            self.spans.append(slice(start, end))

    def predict_array(self, inputs: object) -> Array | None:
        """A short cut for plain arrays with finite outputs, which a back end may decline."""
        return None

    def predict(self, samples: Samples, outputs: Array) -> bool:
        """Writes the outputs, and returns whether they and any dense inputs are finite."""
        rows = _rows_of(samples)
        with np.errstate(all="ignore"):
            layers = self._layers(self.parameters, self.parameters, Objective(), rows)
            x = self._inputs(samples, rows)
            outputs[...] = self._forward(layers, x)[0][-1]
        return all(np.isfinite(a).all() for a in (x, outputs) if isinstance(a, np.ndarray))

    def evaluate(self, samples: Samples, objective: Objective, gradient: Array | None) -> float:
        """Returns the loss of all samples as one batch, and writes its gradient."""
        with np.errstate(all="ignore"):
            loss, found = self._batch(self.parameters, samples, _rows_of(samples), 0, objective)
        if gradient is not None:
            gradient[...] = found
        return loss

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
        rule, size = training.rule, training.batch_size
        for epoch, rates in enumerate(training.rates):
            this_epoch = objective._replace(epoch=objective.epoch + epoch)
            order = _rows_of(samples)
            if training.shuffle:
                order = shuffled(order, derive_key(derive_key(objective.seed, this_epoch.epoch), 0))
            training.counters[1] += 1
            starts = range(0, len(order), size)
            loss_sum, norm_sums = 0.0, np.zeros(len(self.spans))
            for batch, start in enumerate(starts):
                rows = order[start : start + size]
                loss, gradient = self._batch(
                    parameters, samples, rows, start, this_epoch, training.bfloat16
                )
                loss_sum += loss * len(rows)
                training.losses[epoch] = loss_sum / (start + len(rows))
                if training.gradient_norms is not None:
                    norm_sums += [np.linalg.norm(gradient[s].astype(float)) for s in self.spans]
                    training.gradient_norms[epoch] = norm_sums / (batch + 1)

                rate = float(rates[batch * len(rates) // len(starts)])
                training.counters[0] += 1
                gradient = optimizers.clipped(rule, gradient)
                if rule.weight_decay:
                    parameters[self.is_weight] *= 1 - rate * rule.weight_decay
                number = int(training.counters[0])
                parameters += optimizers.change(rule, rate, number, gradient, training.moments)
                if not math.isfinite(loss) or time.monotonic() >= deadline:
                    return (epoch, batch), math.isfinite(loss)
        return (epoch, batch), True

    def _batch(
        self,
        parameters: Array,
        samples: Samples,
        rows: Array,
        start: int,
        objective: Objective,
        bfloat16: bool = False,
    ) -> tuple[float, Array]:
        """The loss and gradient of these rows, which stand at `start` in their epoch."""
        gradient = np.zeros_like(parameters)
        positions = start + np.arange(len(rows))
        layers = self._layers(parameters, gradient, objective, positions, bfloat16)
        outputs, z = self._forward(layers, self._inputs(samples, rows))

        weights = np.ones(len(rows)) if samples.weights is None else samples.weights[rows]
        divisor, l2 = len(rows) * samples.mean_weight, objective.l2
        if objective.per_batch:
            divisor = float(weights.sum()) or math.inf
            l2 /= divisor
        shares = (weights / divisor).astype(self.dtype)
        losses, deltas = score(
            self.loss, self.specs[-1].activation, z, self._targets(samples, rows)
        )
        loss = float(losses @ shares) * objective.reported_share

        deltas = deltas * shares[:, None]
        for index in reversed(range(len(layers))):
            grad = layers[index].backward(deltas, to_input=index > 0)
            if grad is not None:
                deltas = BACKWARD[self.specs[index].activation](outputs[index], grad)

        if l2:
            penalized = parameters[self.is_weight]
            gradient[self.is_weight] += l2 * penalized
            loss += l2 / 2 * float(penalized @ penalized)
        return loss, gradient

    def _layers(
        self,
        parameters: Array,
        gradient: Array,
        objective: Objective,
        positions: Array,
        bfloat16: bool = False,
    ) -> list[Dense | Dropout]:
        layers: list[Dense | Dropout] = []
        for number, spec in enumerate(self.specs[1:], start=1):
            if spec.kind == "dense":
                values, grads = (
                    a[self.spans[number]].reshape(-1, spec.width) for a in (parameters, gradient)
                )
                layers.append(Dense(values, grads, bfloat16))
            elif objective.dropout:
                key = derive_key(derive_key(objective.seed, objective.epoch), number)
                mask = dropout_mask(key, positions, spec.width, spec.dropout_rate)
                layers.append(Dropout((mask / (1 - spec.dropout_rate)).astype(self.dtype)))
            else:
                layers.append(Dropout(1.0))
        return layers

    def _forward(self, layers: list[Dense | Dropout], x: Any) -> tuple[list[Any], Array]:
        """The input followed by each layer's outputs, and the last layer's z."""
        outputs = [x]
        for spec, layer in zip(self.specs[1:], layers, strict=True):
            z = layer.forward(outputs[-1])
            outputs.append(ACTIVATIONS[spec.activation](z))
        return outputs, z

    def _inputs(self, samples: Samples, rows: Array) -> Any:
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
