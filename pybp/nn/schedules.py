"""Learning-rate schedules: the factor on an optimiser's rate as training goes on."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pybp import _checks
from pybp.nn._settings import fraction, positive, store


class Schedule(ABC):
    """A factor that may change at every update."""

    @abstractmethod
    def __call__(self, epoch: NDArray[np.float64]) -> NDArray[np.float64]:
        """The factor after `epoch` epochs, element by element; 2.5 is halfway through the third."""


@dataclass(frozen=True)
class StepDecay(Schedule):
    """Multiplies the rate by `factor` after every `every` epochs: factor^⌊epoch / every⌋.

    >>> StepDecay(0.5, every=2)(np.array([0, 1.5, 2, 4])).tolist()
    [1.0, 1.0, 0.5, 0.25]
    """

    factor: float
    every: int

    def __post_init__(self) -> None:
        store(
            self,
            factor=positive("factor", self.factor),
            every=_checks.integer("every", self.every, 1),
        )

    def __call__(self, epoch: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.factor ** np.floor(epoch / self.every)


@dataclass(frozen=True)
class ExponentialDecay(Schedule):
    """Shrinks the rate smoothly, by `factor` in each epoch: factor^epoch.

    >>> ExponentialDecay(0.25)(np.array([0, 0.5, 1])).tolist()
    [1.0, 0.5, 0.25]
    """

    factor: float

    def __post_init__(self) -> None:
        store(self, factor=positive("factor", self.factor))

    def __call__(self, epoch: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.factor**epoch


@dataclass(frozen=True)
class InverseDecay(Schedule):
    """The classic schedule of stochastic approximation: (1 + epoch)^−power.

    >>> InverseDecay(power=1)(np.array([0.0, 1, 3])).tolist()
    [1.0, 0.5, 0.25]
    """

    power: float = 0.5

    def __post_init__(self) -> None:
        store(self, power=_checks.real("power", self.power, 0))

    def __call__(self, epoch: NDArray[np.float64]) -> NDArray[np.float64]:
        return (1 + epoch) ** -self.power


@dataclass(frozen=True)
class CosineDecay(Schedule):
    """Rises in a line from 0 to 1 over `warmup` epochs, then falls along half a cosine.

    It reaches `floor` after `epochs` epochs in all, and stays there (Loshchilov and Hutter, 2017).

    >>> CosineDecay(epochs=5, warmup=1)(np.array([0.5, 1, 3, 5, 9])).tolist()
    [0.5, 1.0, 0.5, 0.0, 0.0]
    """

    epochs: float
    warmup: float = 0.0
    floor: float = 0.0

    def __post_init__(self) -> None:
        epochs = positive("epochs", self.epochs)
        store(
            self,
            epochs=epochs,
            warmup=_checks.real("warmup", self.warmup, 0, math.nextafter(epochs, 0)),
            floor=fraction("floor", self.floor),
        )

    def __call__(self, epoch: NDArray[np.float64]) -> NDArray[np.float64]:
        fallen = np.clip((epoch - self.warmup) / (self.epochs - self.warmup), 0, 1)
        factor = self.floor + (1 - self.floor) * (1 + np.cos(np.pi * fallen)) / 2
        return np.asarray(factor * np.minimum(epoch / self.warmup, 1) if self.warmup else factor)
