"""Layers for sequences, which lie end to end in the rows of a matrix.

`forward` and `backward` are as in layers.py. A recurrent layer applies its own activations.
"""

import numpy as np

from pybp._network_records import Array
from pybp._reference.nn.functions import ACTIVATIONS, BACKWARD

sigmoid = ACTIVATIONS["sigmoid"]


class Embedding:
    def __init__(self, table: Array, gradient: Array) -> None:
        self.table, self.gradient = table, gradient

    def forward(self, x: Array) -> Array:
        self.tokens = x[:, 0].astype(np.intp)
        return self.table[self.tokens]

    def backward(self, deltas: Array, to_input: bool) -> Array | None:
        np.add.at(self.gradient, self.tokens, deltas)
        return None


class Last:
    def __init__(self, lengths: Array) -> None:
        self.rows = np.cumsum(lengths) - 1

    def forward(self, x: Array) -> Array:
        self.x = x
        return np.asarray(x[self.rows])

    def backward(self, deltas: Array, to_input: bool) -> Array | None:
        grad = np.zeros_like(self.x)
        grad[self.rows] = deltas
        return grad


class PlainCell:
    """The state is h."""

    def __init__(self, activation: str) -> None:
        self.activation = activation

    def forward(self, z: Array, state: Array) -> Array:
        return ACTIVATIONS[self.activation](z)

    def backward(self, z: Array, state: Array, grad: Array) -> tuple[Array, Array]:
        """From the new state's gradient, those of z and, apart from through z, of the old state."""
        return BACKWARD[self.activation](self.forward(z, state), grad), np.zeros_like(grad)


class LstmCell:
    """The state is [h, c]."""

    def forward(self, z: Array, state: Array) -> Array:
        i, f, g, o = self._gates(z)
        c = f * np.hsplit(state, 2)[1] + i * g
        return np.hstack([o * np.tanh(c), c])

    def backward(self, z: Array, state: Array, grad: Array) -> tuple[Array, Array]:
        i, f, g, o = self._gates(z)
        earlier_c = np.hsplit(state, 2)[1]
        squashed = np.tanh(f * earlier_c + i * g)
        dh, dc = np.hsplit(grad, 2)
        dc = dc + dh * o * (1 - squashed**2)
        dz = [
            dc * g * i * (1 - i),
            dc * earlier_c * f * (1 - f),
            dc * i * (1 - g**2),
            dh * squashed * o * (1 - o),
        ]
        return np.hstack(dz), np.hstack([np.zeros_like(dh), dc * f])

    def _gates(self, z: Array) -> tuple[Array, Array, Array, Array]:
        i, f, g, o = np.hsplit(z, 4)
        return sigmoid(i), sigmoid(f), np.tanh(g), sigmoid(o)


class Recurrent:
    def __init__(
        self,
        cell: PlainCell | LstmCell,
        units: int,
        parameters: Array,
        gradient: Array,
        lengths: Array,
        state: Array,
    ) -> None:
        """The parameters' rows are U, W and b. `state`, one row a sequence, advances in place."""
        self.cell, self.units, self.gradient, self.state = cell, units, gradient, state
        self.weight, self.bias = parameters[:-1], parameters[-1]
        self.lengths, self.first_rows = lengths, np.cumsum(lengths) - lengths

    def forward(self, x: Array) -> Array:
        self.x, self.tape = x, []
        outputs = np.empty((len(x), self.units), x.dtype)
        for step in range(self.lengths.max()):
            active = self.lengths > step
            rows, state = self.first_rows[active] + step, self.state[active]
            hx = np.hstack([state[:, : self.units], x[rows]])
            z = hx @ self.weight + self.bias
            self.state[active] = self.cell.forward(z, state)
            outputs[rows] = self.state[active, : self.units]
            self.tape.append((active, rows, state, hx, z))
        return outputs

    def backward(self, deltas: Array, to_input: bool) -> Array | None:
        """Back-propagation through time (Werbos, 1990)."""
        grad, dx = np.zeros_like(self.state), np.empty_like(self.x)
        for active, rows, state, hx, z in reversed(self.tape):
            grad[active, : self.units] += deltas[rows]
            dz, grad[active] = self.cell.backward(z, state, grad[active])
            self.gradient[:-1] += hx.T @ dz
            self.gradient[-1] += dz.sum(axis=0)
            dhx = dz @ self.weight.T
            grad[active, : self.units] += dhx[:, : self.units]
            dx[rows] = dhx[:, self.units :]
        return dx
