"""Activations and losses."""

from collections.abc import Callable

import numpy as np

from pybp._network_records import Array


def log_softmax(z: Array) -> Array:
    shifted = z - z.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "identity": lambda z: z,
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "tanh": np.tanh,
    "relu": lambda z: np.maximum(z, 0),
    "softmax": lambda z: np.exp(log_softmax(z)),
    "exp": np.exp,
    "step": lambda z: np.heaviside(z, np.zeros_like(z)),
}

# From the output y and the gradient with respect to y, the gradient with respect to z.
BACKWARD: dict[str, Callable[[Array, Array], Array]] = {
    "identity": lambda y, grad: grad,
    "sigmoid": lambda y, grad: grad * y * (1 - y),
    "tanh": lambda y, grad: grad * (1 - y * y),
    "relu": lambda y, grad: np.where(y > 0, grad, 0),
    "softmax": lambda y, grad: y * (grad - (y * grad).sum(axis=1, keepdims=True)),
    "exp": lambda y, grad: grad * y,
}


def score(loss: str, activation: str, z: Array, targets: Array) -> tuple[Array, Array]:
    """Each row's loss, and its gradient with respect to z."""
    y = ACTIVATIONS[activation](z)
    deltas = y - targets
    if loss == "squared_error":
        terms = deltas**2 / 2
        deltas = BACKWARD[activation](y, deltas)
    elif loss == "perceptron":
        terms = deltas * z
    elif loss == "poisson":
        terms = targets * (np.log(np.where(targets > 0, targets, 1)) - z) + deltas
    elif activation == "softmax":
        terms = -targets * log_softmax(z)
    else:
        terms = np.logaddexp(0, z) - targets * z
    return terms.sum(axis=1), deltas
