"""Layers, made anew for each batch.

`forward` takes the previous layer's outputs and returns z, the argument of this layer's activation.
`backward` takes the gradient with respect to z, writes the parameters' gradients, and returns the
gradient with respect to the layer's input.
"""

from typing import Any

import numpy as np

from pybp._network_records import Array


def to_bfloat16(x: Array) -> Array:
    """The nearest numbers with 8 significant bits; a tie goes to the even one."""
    fraction, exponent = np.frexp(x)
    return np.asarray(np.ldexp(np.rint(fraction * 256) / 256, exponent))


class Dense:
    def __init__(self, parameters: Array, gradient: Array, bfloat16: bool) -> None:
        """Both arrays have the shape (inputs + 1, outputs): the last row is the bias."""
        self.weight, self.bias = parameters[:-1], parameters[-1]
        self.gradient = gradient
        self.rounds = bfloat16 and len(self.bias) > 1

    def forward(self, x: Any) -> Array:
        self.x = x  # an array, or SciPy's sparse rows
        self.rounds &= isinstance(x, np.ndarray)
        return np.asarray(self._product(x, self.weight) + self.bias)

    def backward(self, deltas: Array, to_input: bool) -> Array | None:
        self.gradient[:-1] = self._product(self.x.T, deltas)
        self.gradient[-1] = (to_bfloat16(deltas) if self.rounds else deltas).sum(axis=0)
        return self._product(deltas, self.weight.T) if to_input else None

    def _product(self, a: Any, b: Array) -> Array:
        return np.asarray(to_bfloat16(a) @ to_bfloat16(b) if self.rounds else a @ b)


class Dropout:
    def __init__(self, factors: Array | float) -> None:
        self.factors = factors

    def forward(self, x: Array) -> Array:
        return x * self.factors

    def backward(self, deltas: Array, to_input: bool) -> Array | None:
        return deltas * self.factors if to_input else None
