"""Layers. A layer holds settings only: its parameters live in the network."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from pybp import _checks
from pybp._network_records import Array, LayerSpec
from pybp.nn._settings import fraction, store

if TYPE_CHECKING:
    from numpy.random import Generator

ACTIVATIONS = ("sigmoid", "tanh", "relu", "identity", "softmax", "exp", "step")
MAX_UNITS = 2**24


@dataclass(frozen=True)
class Layer:
    """What a network asks of each of its layers."""

    kind: ClassVar[str]

    def spec(self, inputs: int) -> LayerSpec:
        """The layer as a back end sees it, given the width of its input."""
        raise NotImplementedError

    def parameter_shapes(self, inputs: int) -> dict[str, tuple[int, ...]]:
        """Each parameter's shape, in the order in which they lie in the flat buffer."""
        return {}

    def initialize(self, parameters: dict[str, Array], random: "Generator") -> None:
        """Writes starting values into `parameters`, which hold zeros."""


@dataclass(frozen=True)
class Dense(Layer):
    """A fully connected layer, y = f(x W + b).

    W has shape (inputs, units) and starts uniform within ±√(6 / (inputs + units)) (Glorot and
    Bengio, 2010), or within ±√(6 / inputs) for ReLU (He et al., 2015). b starts at zero.

    Args:
        units: The width of y.
        activation: f: "sigmoid", "tanh", "relu", "identity", "softmax", "exp", or, in the output
            layer only, the perceptron's "step".

    >>> Dense(10, "softmax").parameter_shapes(inputs=64)
    {'weight': (64, 10), 'bias': (10,)}
    """

    kind: ClassVar[str] = "dense"
    units: int
    activation: str = "sigmoid"

    def __post_init__(self) -> None:
        store(self, units=_checks.integer("units", self.units, 1, MAX_UNITS))
        _checks.choice("activation", self.activation, ACTIVATIONS)

    def spec(self, inputs: int) -> LayerSpec:
        return LayerSpec(self.kind, self.units, self.activation)

    def parameter_shapes(self, inputs: int) -> dict[str, tuple[int, ...]]:
        return {"weight": (inputs, self.units), "bias": (self.units,)}

    def initialize(self, parameters: dict[str, Array], random: "Generator") -> None:
        weight = parameters["weight"]
        fan = len(weight) if self.activation == "relu" else sum(weight.shape)
        bound = math.sqrt(6 / fan)
        weight[...] = random.uniform(-bound, bound, weight.shape)


@dataclass(frozen=True)
class Dropout(Layer):
    """While training, zeroes each input with probability `rate` and divides the rest by 1 − rate.

    It does nothing in prediction (Srivastava et al., 2014).

    >>> Dropout(0.2).parameter_shapes(inputs=64)
    {}
    """

    kind: ClassVar[str] = "dropout"
    rate: float

    def __post_init__(self) -> None:
        store(self, rate=fraction("the dropout rate", self.rate))

    def spec(self, inputs: int) -> LayerSpec:
        return LayerSpec(self.kind, inputs, dropout_rate=self.rate)
