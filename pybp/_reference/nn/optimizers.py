"""The update rules, on flat arrays."""

import math

import numpy as np

from pybp._network_records import Array, UpdateRule


def clipped(rule: UpdateRule, gradient: Array) -> Array:
    norm = float(np.linalg.norm(gradient.astype(np.float64)))
    if 0 < rule.clip_norm < norm:
        gradient = gradient * (rule.clip_norm / norm)
    if rule.clip_value:
        gradient = np.clip(gradient, -rule.clip_value, rule.clip_value)
    return gradient


def change(rule: UpdateRule, rate: float, number: int, gradient: Array, moments: Array) -> Array:
    """What update `number`, counted from 1, adds to the parameters. Advances the moments."""
    if rule.method == "sgd":
        return -rate * gradient
    if rule.method == "adam":
        moments[0] = rule.beta1 * moments[0] + (1 - rule.beta1) * gradient
        moments[1] = rule.beta2 * moments[1] + (1 - rule.beta2) * gradient * gradient
        rate *= math.sqrt(1 - rule.beta2**number) / (1 - rule.beta1**number)
        epsilon = max(rule.epsilon, float(np.finfo(gradient.dtype).tiny))
        return np.asarray(-rate * moments[0] / (np.sqrt(moments[1]) + epsilon))
    moments[0] = rule.beta1 * moments[0] - rate * gradient
    if rule.method == "nesterov":
        return np.asarray(rule.beta1 * moments[0] - rate * gradient)
    return np.asarray(moments[0])
