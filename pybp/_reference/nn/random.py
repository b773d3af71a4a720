"""Counter-based randomness: every number is a hash of the seed and of where it is used."""

import numpy as np

from pybp._network_records import Array


def derive_key(key: int | Array, index: int | Array) -> Array:
    """Output `index` of SplitMix64 started at `key`. Arithmetic wraps around at 2⁶⁴."""
    x = np.array(key, np.uint64, ndmin=1)
    x = x + (np.array(index, np.uint64, ndmin=1) + 1) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(x ^ (x >> 31))


def shuffled(rows: Array, key: Array) -> Array:
    """Fisher and Yates's shuffle."""
    positions = np.arange(len(rows))
    uniform = (derive_key(key, positions) >> 11) * 2.0**-53
    order = rows.copy()
    for i, other in enumerate((uniform * (positions + 1)).astype(int)):
        order[i], order[other] = order[other], order[i]
    return order


def dropout_mask(key: Array, positions: Array, width: int, rate: float) -> Array:
    """Which units stay, for the samples at these positions of the epoch."""
    keys = derive_key(key, positions)[:, None]
    x = keys.astype(np.uint32) + np.arange(width, dtype=np.uint32) * np.uint32(0x9E3779B9)
    x = (x ^ (x >> 16)) * np.uint32(0x85EBCA6B)
    x = (x ^ (x >> 13) ^ (keys >> 32).astype(np.uint32)) * np.uint32(0xC2B2AE35)
    return np.asarray(x ^ (x >> 16) >= int(rate * 2**32))
