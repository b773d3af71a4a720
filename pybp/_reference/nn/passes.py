"""One window of a batch on its way through the layers, forward and back."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pybp._network_records import Array, LayerSpec, Objective
from pybp._reference.nn.functions import ACTIVATIONS, BACKWARD
from pybp._reference.nn.layers import Dense, Dropout
from pybp._reference.nn.random import derive_key, dropout_mask
from pybp._reference.nn.sequence_layers import Embedding, Last, LstmCell, PlainCell, Recurrent
from pybp._reference.nn.sequences import Window


def matrix_shape(source: LayerSpec, layer: LayerSpec) -> tuple[int, int]:
    """A layer's parameters form one matrix, with any bias as its last row."""
    return {
        "dense": (source.width + 1, layer.width),
        "embedding": (source.width, layer.width),
        "rnn": (layer.width + source.width + 1, layer.width),
        "lstm": (layer.width + source.width + 1, 4 * layer.width),
    }.get(layer.kind, (0, 0))


class Pass:
    def __init__(
        self,
        specs: Sequence[LayerSpec],
        spans: Sequence[slice],
        parameters: Array,
        objective: Objective,
        window: Window,
        state: Array,
        bfloat16: bool = False,
    ) -> None:
        """`spans` are the layers' parts of the parameters. `state` advances in place."""
        self.specs, self.spans, self.parameters = specs, spans, parameters
        self.objective, self.window, self.state, self.bfloat16 = objective, window, state, bfloat16
        self.gradient = np.zeros_like(parameters)
        self.layers = [self._layer(number) for number in range(1, len(specs))]
        self.activations = ["identity" if s.kind == "rnn" else s.activation for s in specs]

    def forward(self, x: Any) -> Array:
        """Returns the last layer's z. `outputs` becomes the input and each layer's outputs."""
        self.outputs = [x]
        for activation, layer in zip(self.activations[1:], self.layers, strict=True):
            z = layer.forward(self.outputs[-1])
            self.outputs.append(ACTIVATIONS[activation](z))
        return z

    def backward(self, deltas: Array) -> Array:
        """The parameters' gradient, from that of the last layer's z."""
        for index in reversed(range(len(self.layers))):
            grad = self.layers[index].backward(deltas, to_input=index > 0)
            if grad is not None:
                deltas = BACKWARD[self.activations[index]](self.outputs[index], grad)
        return self.gradient

    def _layer(self, number: int) -> Dense | Dropout | Embedding | Last | Recurrent:
        spec, objective, dtype = self.specs[number], self.objective, self.parameters.dtype
        shape = matrix_shape(self.specs[number - 1], spec)
        values, grads = (
            flat[self.spans[number]].reshape(shape) for flat in (self.parameters, self.gradient)
        )
        if spec.kind == "dense":
            return Dense(values, grads, self.bfloat16)
        if spec.kind == "embedding":
            return Embedding(values, grads)
        if spec.kind == "last":
            return Last(self.window.lengths[spec.level])
        if spec.kind in ("rnn", "lstm"):
            cell = LstmCell() if spec.kind == "lstm" else PlainCell(spec.activation)
            lengths = self.window.lengths[spec.level - 1]
            first = sum(earlier.state_size for earlier in self.specs[:number])
            state = self.state[:, first : first + spec.state_size]
            if spec.level == 2:  # Every sentence starts afresh.
                state = np.zeros((len(lengths), spec._replace(level=1).state_size), dtype)
            return Recurrent(cell, spec.width, values, grads, lengths, state)
        if spec.kind == "dropout" and objective.dropout:
            key = derive_key(derive_key(objective.seed, objective.epoch), number)
            mask = dropout_mask(key, self.window.ids[spec.level], spec.width, spec.dropout_rate)
            return Dropout((mask / (1 - spec.dropout_rate)).astype(dtype))
        return Dropout(1.0)
