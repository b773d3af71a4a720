"""Codes and weights for the tests of trained decoders."""

import numpy as np

from pybp import ldpc
from pybp.ldpc._graph import weight_count
from tests.ldpc.decoding import awkward_circulant_code

SCHEDULES = ["layered", "flooding"]
PRECISIONS = ["float32", "float64", "int8"]


def ragged_code():
    """Rows of every degree from 0 to 13."""
    rng = np.random.default_rng(0)
    return ldpc.Code([rng.permutation(30) < degree for degree in [*range(2, 14), 0, 1]])


CODES = {
    "ragged": ragged_code,
    "awkward": lambda: awkward_circulant_code(7),
    "nr": lambda: ldpc.codes.nr(30, 100),
    "repeating": lambda: ldpc.codes.nr(24, 240),
}


def random_weights(code, per="edge", iterations=3, seed=0):
    rng = np.random.default_rng(seed)
    shape = iterations, weight_count(code, per)
    return ldpc.Weights(code, rng.uniform(0.4, 1.2, shape), rng.uniform(0.05, 0.6, shape), per)


def weighted(code, per="edge", iterations=3, **settings):
    settings = {"max_iter": 5} | settings
    return ldpc.Decoder(code, "min-sum", weights=random_weights(code, per, iterations), **settings)
