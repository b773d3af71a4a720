"""The check-node rules, on LLRs of shape (..., degree)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pybp._rules import MIN_SUM_RULES, Rule

Array = NDArray[Any]


def over_others(combine: np.ufunc, terms: Array, identity: float) -> Array:
    """For each edge, the combination of all the other edges' terms."""
    start = np.full((*terms.shape[:-1], 1), identity, terms.dtype)
    before = combine.accumulate(np.concatenate([start, terms[..., :-1]], -1), -1, terms.dtype)
    after = combine.accumulate(np.concatenate([start, terms[..., :0:-1]], -1), -1, terms.dtype)
    return np.asarray(combine(before, after[..., ::-1]))


def with_other_signs(magnitudes: Array, llrs: Array) -> Array:
    return np.where(over_others(np.logical_xor, np.signbit(llrs), False), -magnitudes, magnitudes)


def min_sum(llrs: Array, scale: Any, offset: Any, ceiling: float) -> Array:
    least = over_others(np.minimum, np.abs(llrs), ceiling)
    real = llrs.dtype.type
    return with_other_signs(
        np.maximum(least * np.asarray(scale, real) - np.asarray(offset, real), 0), llrs
    )


def integer_min_sum(llrs: Array, scale: float, offsets: Array) -> Array:
    """The scale is in 256ths, and no message exceeds 63."""
    fraction = max(1, round(scale * 256))
    least = over_others(np.minimum, np.abs(llrs), min(127, 63 * 256 // fraction))
    return with_other_signs(np.maximum((least * fraction + 128) // 256 - offsets, 0), llrs)


def weighted_integer_min_sum(llrs: Array, scales: Array, offsets: Array, units: Array) -> Array:
    """Both weights are in 64ths, and the offsets are multiples of each frame's unit."""
    plus, minus = np.minimum(np.rint(scales * 64), 127), np.minimum(np.rint(offsets * 64), 128)
    least = over_others(np.minimum, np.abs(llrs), 127)
    magnitudes = np.clip((least * plus - units * minus + 32) // 64, 0, 63)
    return with_other_signs(magnitudes.astype(llrs.dtype), llrs)


def probability_form(llrs: Array, largest: float) -> Array:
    """The other bits' sum is wrong with probability (1 − ∏ (1 − 2 p)) / 2."""
    with np.errstate(over="ignore", divide="ignore"):
        wrong = 1 / (1 + np.exp(np.minimum(np.abs(llrs, dtype=np.float64), largest)))
        total = -np.expm1(over_others(np.add, np.log1p(-2 * wrong), 0)) / 2
        magnitudes = np.minimum(np.log((1 - total) / np.abs(total)), largest)
    return with_other_signs(magnitudes.astype(llrs.dtype), llrs)


def tanh_form(llrs: Array) -> Array:
    product = over_others(np.multiply, np.tanh(llrs / 2), 1)
    limit = 1 - np.finfo(llrs.dtype).epsneg
    return np.asarray(2 * np.arctanh(np.clip(product, -limit, limit)))


def phi_form(llrs: Array) -> Array:
    highest = largest_llr(llrs)

    def phi(x: Array) -> Array:
        return np.asarray(np.log1p(2 / np.expm1(np.clip(x, 2 * np.exp(-highest), highest))))

    magnitudes = phi(over_others(np.add, phi(np.abs(llrs, dtype=np.float64)), 0))
    return with_other_signs(magnitudes.astype(llrs.dtype), llrs)


def largest_llr(llrs: Array) -> float:
    """Nearly the largest whose exponential fits the type."""
    return 80 if llrs.dtype == np.float32 else 700


def apply(rule: Rule, llrs: Array, largest_message: float) -> Array:
    if rule.name in MIN_SUM_RULES:
        return min_sum(llrs, rule.scale, rule.offset, largest_message)
    if rule.name == "sum-product":
        return probability_form(llrs, largest_message)
    return tanh_form(llrs) if rule.name == "tanh" else phi_form(llrs)


def check_node(rule: Rule, messages: Array, out: Array) -> bool:
    if np.isnan(messages).any():
        return False
    largest = min(largest_llr(messages), 200) if rule.name == "sum-product" else np.inf
    if out.size:
        out[...] = apply(rule, np.clip(messages, -largest, largest), largest)
    return True
