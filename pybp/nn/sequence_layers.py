"""Layers for sequences. With any of them, X has a time axis."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from pybp import _checks
from pybp._network_records import Array, LayerSpec
from pybp.nn._settings import store
from pybp.nn.layers import MAX_UNITS, Layer

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_STEPS = 2**31 - 1


@dataclass(frozen=True)
class Recurrent(Layer):
    """A layer whose step begins with z = h U + x W + b, where h is its own previous output."""

    gates: ClassVar[int]
    units: int

    def __post_init__(self) -> None:
        store(self, units=_checks.integer("units", self.units, 1, MAX_UNITS))

    def parameter_shapes(self, inputs: int) -> dict[str, tuple[int, ...]]:
        width = self.gates * self.units
        return {
            "recurrent_weight": (self.units, width),
            "weight": (inputs, width),
            "bias": (width,),
        }

    def initialize(self, parameters: dict[str, Array], random: "Generator") -> None:
        for name in ("recurrent_weight", "weight"):
            weight = parameters[name]
            bound = math.sqrt(6 / sum(weight.shape))
            weight[...] = random.uniform(-bound, bound, weight.shape)


@dataclass(frozen=True)
class RNN(Recurrent):
    """Elman's recurrent layer (1990): hₜ = f(hₜ₋₁ U + xₜ W + b), from h₀ = 0.

    It turns (batch, time, inputs) into (batch, time, units). W starts Glorot-uniform, b at zero,
    and U as a random orthogonal matrix, which keeps a gradient's norm (Saxe et al., 2014).

    Args:
        units: The width of h.
        activation: f: "tanh", "relu", "sigmoid" or "identity".

    >>> RNN(16).parameter_shapes(inputs=8)
    {'recurrent_weight': (16, 16), 'weight': (8, 16), 'bias': (16,)}
    """

    kind: ClassVar[str] = "rnn"
    gates: ClassVar[int] = 1
    activation: str = "tanh"

    def __post_init__(self) -> None:
        super().__post_init__()
        _checks.choice("activation", self.activation, ("tanh", "relu", "sigmoid", "identity"))

    def spec(self, inputs: int) -> LayerSpec:
        return LayerSpec(self.kind, self.units, self.activation)

    def initialize(self, parameters: dict[str, Array], random: "Generator") -> None:
        super().initialize(parameters, random)
        q, r = np.linalg.qr(random.standard_normal((self.units, self.units)))
        parameters["recurrent_weight"][...] = q * np.sign(np.diag(r))


@dataclass(frozen=True)
class LSTM(Recurrent):
    """Long short-term memory (Hochreiter and Schmidhuber, 1997; Gers et al., 2000).

    It turns (batch, time, inputs) into (batch, time, units). From h₀ = c₀ = 0,

        [i, f, g, o] = hₜ₋₁ U + xₜ W + b
        cₜ = σ(f) cₜ₋₁ + σ(i) tanh(g)
        hₜ = σ(o) tanh(cₜ)

    U and W start Glorot-uniform. Each forget bias starts at log u, with u uniform between 1 and
    `timescale`, and its input gate's bias at −log u, so that the unit begins with a memory of about
    u steps (Tallec and Ollivier, 2018).

    Args:
        units: The width of h and of c.
        timescale: About the longest span, in steps, that the layer should learn to bridge.

    >>> LSTM(16).parameter_shapes(inputs=8)
    {'recurrent_weight': (16, 64), 'weight': (8, 64), 'bias': (64,)}
    """

    kind: ClassVar[str] = "lstm"
    gates: ClassVar[int] = 4
    timescale: float = 100.0

    def __post_init__(self) -> None:
        super().__post_init__()
        store(self, timescale=_checks.real("timescale", self.timescale, 1))

    def spec(self, inputs: int) -> LayerSpec:
        return LayerSpec(self.kind, self.units)

    def initialize(self, parameters: dict[str, Array], random: "Generator") -> None:
        super().initialize(parameters, random)
        forget = np.log(random.uniform(1, self.timescale, self.units))
        parameters["bias"][: 2 * self.units] = np.concatenate([-forget, forget])


@dataclass(frozen=True)
class Last(Layer):
    """Keeps each sequence's last step: (batch, time, width) becomes (batch, width).

    If a recurrent layer follows, the network is hierarchical: X has two time axes, and this layer
    turns (batch, sentences, words, width) into (batch, sentences, width).

    >>> from pybp import nn
    >>> net = nn.Sequential(8, [nn.LSTM(16), Last(), nn.Dense(3, "softmax")])
    >>> net.predict(np.zeros((5, 20, 8))).shape
    (5, 3)
    """

    kind: ClassVar[str] = "last"

    def spec(self, inputs: int) -> LayerSpec:
        return LayerSpec(self.kind, inputs)


@dataclass(frozen=True)
class Segments(Layer):
    """Cuts each sequence into segments of `length` steps, of which the last may be shorter.

    The layers up to the next `Last` read each segment on its own, and those after it read the
    sequence of segments.

    >>> from pybp import nn
    >>> net = nn.Sequential(8, [Segments(10), nn.LSTM(16), nn.Last(), nn.LSTM(16), nn.Dense(1)])
    >>> net.predict(np.zeros((5, 25, 8))).shape
    (5, 3, 1)
    """

    kind: ClassVar[str] = "segments"
    length: int

    def __post_init__(self) -> None:
        store(self, length=_checks.integer("a segment's length", self.length, 1, MAX_STEPS))

    def spec(self, inputs: int) -> LayerSpec:
        return LayerSpec(self.kind, inputs)


@dataclass(frozen=True)
class Embedding(Layer):
    """Replaces token k with row k of a table W, which starts standard normal.

    It must be the first layer. The network's `inputs` is then the size of the vocabulary, and X
    holds integers of shape (batch, time).

    >>> from pybp import nn
    >>> net = nn.Sequential(1000, [Embedding(16), nn.LSTM(32), nn.Last(), nn.Dense(1)])
    >>> net.parameters["0.weight"].shape, net.predict([[4, 999, 0], [7, 7, 2]]).shape
    ((1000, 16), (2, 1))
    """

    kind: ClassVar[str] = "embedding"
    units: int

    def __post_init__(self) -> None:
        store(self, units=_checks.integer("units", self.units, 1, MAX_UNITS))

    def spec(self, inputs: int) -> LayerSpec:
        # The kernels carry a token as a float32.
        _checks.integer("the size of the vocabulary", inputs, 1, 2**24)
        return LayerSpec(self.kind, self.units)

    def parameter_shapes(self, inputs: int) -> dict[str, tuple[int, ...]]:
        return {"weight": (inputs, self.units)}

    def initialize(self, parameters: dict[str, Array], random: "Generator") -> None:
        weight = parameters["weight"]
        random.standard_normal(dtype=weight.dtype, out=weight)
