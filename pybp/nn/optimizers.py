"""Optimisers. They hold settings only: their state lives in the network."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from pybp import _checks
from pybp._network_records import UpdateRule
from pybp.nn._settings import fraction, positive, store
from pybp.nn.schedules import Schedule


@dataclass(frozen=True)
class Optimizer:
    """The settings that all optimisers share.

    Args:
        rate: The learning rate.
        weight_decay: Decoupled decay: each update first multiplies the weights, but not the
            biases, by 1 − rate · weight_decay (Loshchilov and Hutter, 2019).
        schedule: A factor on the rate: a `Schedule`, or any function of the whole number of
            epochs trained under it.
    """

    rate: float
    _: KW_ONLY
    weight_decay: float = 0.0
    schedule: Schedule | Callable[[int], float] | None = None

    def __post_init__(self) -> None:
        store(
            self,
            rate=_checks.real("rate", self.rate, 0),
            weight_decay=_checks.real("weight_decay", self.weight_decay, 0),
        )
        if self.schedule is not None and not callable(self.schedule):
            raise TypeError(
                "schedule must be a Schedule, such as nn.CosineDecay(10), or a function of the "
                f"epoch; got {self.schedule!r}"
            )

    @property
    def moment_names(self) -> tuple[str, ...]:
        """The running values that the optimiser keeps for each parameter."""
        raise NotImplementedError

    def rule(self) -> UpdateRule:
        """The optimiser as a back end sees it."""
        raise NotImplementedError


@dataclass(frozen=True)
class SGD(Optimizer):
    """Gradient descent with momentum: v = momentum · v − rate · g, then w += v.

    With `nesterov`, the second step is w += momentum · v − rate · g (Sutskever et al., 2013).
    `weight_decay` and `schedule` are as in `Optimizer`.

    >>> SGD(0.1, momentum=0.9).moment_names
    ('velocity',)
    """

    rate: float = 0.01
    momentum: float = 0.0
    nesterov: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        momentum = _checks.real("momentum", self.momentum, 0, 1)
        store(self, momentum=momentum, nesterov=bool(self.nesterov))

    @property
    def moment_names(self) -> tuple[str, ...]:
        return ("velocity",) if self.momentum else ()

    def rule(self) -> UpdateRule:
        method = "sgd" if not self.momentum else "nesterov" if self.nesterov else "momentum"
        return UpdateRule(method, self.momentum, weight_decay=self.weight_decay)


@dataclass(frozen=True)
class Adam(Optimizer):
    """Adam (Kingma and Ba, 2015). At update t:

        m = β₁ m + (1 − β₁) g
        v = β₂ v + (1 − β₂) g²
        w −= rate · √(1 − β₂ᵗ) / (1 − β₁ᵗ) · m / (√v + ε)

    `weight_decay`, which makes it AdamW, and `schedule` are as in `Optimizer`.

    >>> Adam(1e-3, weight_decay=0.01).beta2
    0.999
    """

    rate: float = 1e-3
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8

    def __post_init__(self) -> None:
        super().__post_init__()
        store(
            self,
            beta1=fraction("beta1", self.beta1),
            beta2=fraction("beta2", self.beta2),
            epsilon=positive("epsilon", self.epsilon),
        )

    @property
    def moment_names(self) -> tuple[str, ...]:
        return ("mean", "mean_square")

    def rule(self) -> UpdateRule:
        return UpdateRule("adam", self.beta1, self.beta2, self.epsilon, self.weight_decay)
