"""The training jobs that pybp and its peers are all given."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

MOMENTUM = 0.9
RATES = {"momentum": 0.01, "adam": 1e-3}


class Epoch(NamedTuple):
    """One shuffled pass over the data, whatever the model. Integer y holds labels."""

    X: np.ndarray
    y: np.ndarray
    batch_size: int
    optimizer: str  # a key of RATES

    @property
    def rate(self) -> float:
        return RATES[self.optimizer]

    @property
    def has_labels(self) -> bool:
        """Labels are scored by cross-entropy on logits, and targets by squared error."""
        return self.y.dtype.kind == "i"

    @property
    def thousands(self) -> float:
        return len(self.X) / 1000


@dataclass(frozen=True)
class Perceptron:
    """A multilayer perceptron, and how it is trained."""

    sizes: tuple[int, ...]
    activation: str
    output: str
    batch_size: int
    optimizer: str
    batches: int

    def __str__(self) -> str:
        sizes = "-".join(map(str, self.sizes))
        return (
            f"{sizes} {self.activation}, {self.output} output, "
            f"batch {self.batch_size}, {self.optimizer}"
        )

    @property
    def shapes(self) -> list[tuple[int, int]]:
        return list(itertools.pairwise(self.sizes))

    @property
    def flops_per_sample(self) -> int:
        """Three products a layer, except that no gradient flows into the inputs."""
        weights = [inputs * outputs for inputs, outputs in self.shapes]
        return 6 * sum(weights) - 2 * weights[0]

    def epoch(self, dtype: str = "float32") -> Epoch:
        """Noisy data, so that gradients stay far from zero however long the timing runs."""
        rng = np.random.default_rng(0)
        rows, outputs = self.batches * self.batch_size, self.sizes[-1]
        X = rng.standard_normal((rows, self.sizes[0]), dtype)
        scores = X[:, :outputs] + rng.standard_normal((rows, outputs), dtype)
        if self.output == "softmax":
            y = scores.argmax(axis=1)
        else:
            y = (scores > 0).astype(dtype) if self.output == "sigmoid" else scores
        return Epoch(X, y, self.batch_size, self.optimizer)


PERCEPTRONS = {
    "T1": Perceptron((8, 20, 8), "sigmoid", "sigmoid", 1, "momentum", 16384),
    "T2": Perceptron((64, 32, 10), "sigmoid", "softmax", 1, "momentum", 8192),
    "T3": Perceptron((64, 32, 10), "sigmoid", "softmax", 32, "momentum", 512),
    "T4": Perceptron((20, 64, 64, 1), "relu", "identity", 200, "adam", 100),
    "T5": Perceptron((784, 128, 10), "sigmoid", "softmax", 128, "adam", 64),
    "T6": Perceptron((784, 1024, 1024, 10), "relu", "softmax", 256, "adam", 16),
}


@dataclass(frozen=True)
class Recurrent:
    """One recurrent layer, whose last output is classified; trained with Adam."""

    cell: str  # "LSTM" or "RNN"
    inputs: int
    units: int
    steps: int
    batch_size: int
    batches: int
    classes: int = 8

    def __str__(self) -> str:
        return (
            f"{self.cell} {self.inputs}→{self.units}, {self.steps} steps, "
            f"batch {self.batch_size}, adam"
        )

    @property
    def flops_per_sample(self) -> int:
        """Three products a step, except that no gradient flows into the inputs."""
        width = 4 * self.units if self.cell == "LSTM" else self.units
        return self.steps * width * (4 * self.inputs + 6 * self.units)

    def epoch(self, dtype: str = "float32") -> Epoch:
        rng = np.random.default_rng(0)
        rows = self.batches * self.batch_size
        X = rng.standard_normal((rows, self.steps, self.inputs), dtype)
        return Epoch(X, rng.integers(self.classes, size=rows), self.batch_size, "adam")
