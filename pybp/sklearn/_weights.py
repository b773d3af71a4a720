"""Ties a network to `coefs_` and `intercepts_`, which users edit and replace."""

import copy
import dataclasses
import math
import operator
from typing import Any

import numpy as np

from pybp import nn
from pybp._network_records import Array


class Weights:
    """The lists hold views of the network, until the user puts other arrays into them."""

    def __init__(self, net: nn.Sequential) -> None:
        self._net = net
        self._views = views = list(net.parameters.values())
        self.coefs: list[Array] = views[0::2]
        self.intercepts: list[Array] = views[1::2]
        self._stand_in: nn.Sequential | None = None

    def are_own(self) -> bool:
        views = self._views[0::2] + self._views[1::2]
        given = [*self.coefs, *self.intercepts]
        return len(given) == len(views) and all(map(operator.is_, given, views))

    def network(self) -> nn.Sequential:
        """A network with the values that the lists hold now."""
        if self.are_own():
            return self._net
        # The user may have kept a view, to put it back later, so the views must not change.
        self._stand_in = stand_in = self._stand_in or copy.deepcopy(self._net)
        self.copy_into(stand_in)
        return stand_in

    def copy_into(self, net: nn.Sequential) -> None:
        views = list(net.parameters.values())
        for name, given, targets in [
            ("coefs_", self.coefs, views[0::2]),
            ("intercepts_", self.intercepts, views[1::2]),
        ]:
            expected, actual = [view.shape for view in targets], [np.shape(one) for one in given]
            if actual != expected:
                raise ValueError(
                    f"{name} must have the shapes {expected} to fit hidden_layer_sizes and the "
                    f"data; got {actual}"
                )
            for target, values in zip(targets, given, strict=True):
                target[...] = values

    def __reduce__(self) -> tuple[Any, ...]:
        return Weights, (self.network(),)


def initialize(net: nn.Sequential, activation: str, random: np.random.RandomState) -> None:
    """Glorot-uniform weights and biases: for a given seed, those that scikit-learn starts from."""
    views = list(net.parameters.values())
    for weight, bias in zip(views[0::2], views[1::2], strict=True):
        bound = math.sqrt((2 if activation == "logistic" else 6) / sum(weight.shape))
        for view in (weight, bias):
            view[...] = random.uniform(-bound, bound, view.shape)
    # Drawn last, as it would shift the draws above.
    net._state = dataclasses.replace(net._state, seed=int(random.randint(2**31 - 1)))
