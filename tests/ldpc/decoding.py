"""Codes, frames and comparisons for the decoder's tests."""

import numpy as np

from pybp import ldpc
from pybp._rules import HARD_RULES, MIN_SUM_RULES, SOFT_RULES

SOFT_SETTINGS = [
    {"rule": rule, "precision": precision, "schedule": schedule}
    for rule in SOFT_RULES
    for precision in ("float32", "float64", "int8")
    for schedule in ("layered", "flooding")
    if precision != "int8" or rule in MIN_SUM_RULES
]
HARD_SETTINGS = [
    {"rule": rule, "precision": precision}
    for rule in HARD_RULES
    for precision in ("float32", "float64")
]
ALL_SETTINGS = SOFT_SETTINGS + HARD_SETTINGS


def name(settings):
    return "-".join(settings.values())


def noisy_frames(code, frames, ebn0_db, seed=0):
    """Random messages, and their float32 LLRs after BPSK and Gaussian noise."""
    rng = np.random.default_rng(seed)
    messages = rng.integers(0, 2, (frames, code.k), np.uint8)
    variance = 1 / (2 * code.rate * 10 ** (ebn0_db / 10))
    noise = rng.standard_normal((frames, code.n), np.float32) * variance**0.5
    return messages, ((1 - 2 * code.encode(messages).astype(np.float32) + noise) * (2 / variance))


def syndromes(code, words):
    return (code.H.astype(np.int32) @ np.atleast_2d(words).T).T % 2


def in_layout(decoder, layout):
    forced = decoder.replace()
    forced._settings = forced._settings._replace(layout=layout)
    return forced


def decode_fully(decoder, llr, **options):
    return decoder.decode(llr, soft=decoder.rule not in HARD_RULES, **options)


def assert_same_results(actual, expected):
    for field in ("codeword", "llr", "converged", "iterations"):
        np.testing.assert_array_equal(getattr(actual, field), getattr(expected, field), field)


def awkward_circulant_code(lifting, seed=0):
    """Has circulants of weight 2 and 3, gaps, an empty layer, and shuffled columns."""
    rng = np.random.default_rng(seed)
    weights = [[2, 1, 0, 1, 1, 0], [0, 0, 0, 0, 0, 0], [1, 3, 1, 0, 1, 1], [1, 0, 2, 1, 0, 1]]
    identity = np.eye(lifting, dtype=int)

    def block(weight):
        shifts = rng.permutation(lifting)[:weight]
        return sum((np.roll(identity, shift, 1) for shift in shifts), 0 * identity)

    H = np.block([[block(weight) for weight in row] for row in weights])
    for row, edge in [(0, -1), (3 * lifting - 1, 2), (3 * lifting + lifting // 2, 0)]:
        H[row, np.flatnonzero(H[row])[edge]] = 0
    order = rng.permutation(H.shape[1])
    return ldpc.Code(H[:, np.argsort(order)], lifting=lifting, circulant_order=order)
