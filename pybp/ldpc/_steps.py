"""Writes the instructions of an encoder's program, which csrc/core/encoder.hpp describes."""

import numpy as np

from pybp.ldpc._matrix import Array

# The kernel moves at least 8 slots at a time.
_SHORTEST_RUN = 8


def sums(targets: Array, step: Array, sources: Array) -> Array:
    """Instructions that set targets[i], in turn, to the sum of sources[step == i]; step rises."""
    counts = np.bincount(step, minlength=len(targets))
    starts = np.cumsum(counts + 2) - counts - 2
    words = np.empty(2 * len(targets) + len(sources), np.int32)
    words[starts], words[starts + 1] = targets, counts
    words[np.arange(len(sources)) + 2 * (step + 1)] = sources
    return words


def sums_onto(targets: Array, first_sources: Array, step: Array, sources: Array) -> Array:
    """As ``sums``, with first_sources[i] added to targets[i]."""
    each = np.arange(len(targets))
    at = np.searchsorted(step, each)
    return sums(targets, np.insert(step, at, each), np.insert(sources, at, first_sources))


def add(targets: Array, sources: Array) -> Array:
    """Instructions that add each source to its target. No slot may be among both.

    Pairs along a diagonal, as in a circulant, become one instruction that runs on vectors.
    """
    offsets, targets = _sorted_pairs(sources.astype(np.int64) - targets, targets)
    sources = targets + offsets
    is_start = np.ones(len(targets), bool)
    is_start[1:] = (np.diff(targets) != 1) | (np.diff(offsets) != 0)
    starts = np.flatnonzero(is_start)
    lengths = np.diff(starts, append=len(targets))
    is_long = lengths >= _SHORTEST_RUN
    runs = np.column_stack([targets[starts], -lengths, sources[starts]])[is_long]
    scattered = np.repeat(~is_long, lengths)
    targets, sources = _sorted_pairs(targets[scattered], sources[scattered])
    distinct, step = np.unique(targets, return_inverse=True)
    # In order of target, the slots being written stay in cache.
    runs = runs[np.argsort(runs[:, 0], kind="stable")]
    return np.concatenate([runs.ravel(), sums_onto(distinct, distinct, step, sources)])


def _sorted_pairs(major: Array, minor: Array) -> tuple[Array, Array]:
    keys = np.sort((major << 32) + minor)
    return keys >> 32, keys & 0xFFFFFFFF
