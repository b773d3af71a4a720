"""Channels, which turn the bits sent into LLRs."""

import itertools
from typing import Any

import numpy as np

from pybp._reference.ldpc import noise
from pybp._reference.ldpc.noise import Array


def transmit(channel: Any, words: Array, llr: Array, first: int) -> None:
    """Fill ``llr`` for words (frames, n), whose frame numbers start at ``first``."""
    frames = first + np.arange(len(words))
    send = _binary if channel.kind in ("bsc", "bec") else _modulated
    llr[...] = send(channel, words, frames)


def _binary(channel: Any, words: Array, frames: Array) -> Array:
    n = words.shape[1]
    draws = noise.random_words(channel.key, frames, noise.NOISE, n)[:, :n] >> 1
    clean = np.where(words, -channel.magnitude, channel.magnitude)
    hit = draws.astype(np.int64) <= channel.last_hit
    return np.where(hit, 0 if channel.kind == "bec" else -clean, clean)


def _modulated(channel: Any, words: Array, frames: Array) -> Array:
    count, n = words.shape
    axes = min(channel.bits_per_symbol, 2)
    depth, symbols = channel.bits_per_symbol // axes, -(-n // channel.bits_per_symbol)
    # The frame starts over to fill its last symbol, and a symbol's bits go to its axes in turn.
    filled = words[:, np.arange(symbols * channel.bits_per_symbol) % n]
    bits = filled.reshape(count, symbols, depth, axes).swapaxes(2, 3)

    gain = np.ones((count, symbols, 1))
    if channel.kind == "rayleigh":
        draws = noise.random_words(channel.key, frames, noise.FADING, symbols)
        gain = np.sqrt(noise.exponential(draws[:, :symbols, None], 0x100))
    z = noise.gaussians(channel.key, frames, symbols * axes).reshape(count, symbols, axes)
    y = gain * _gray_levels(bits) + channel.sigma * z

    labels = np.array(list(itertools.product((0, 1), repeat=depth)))
    distances = y[..., None] - gain[..., None] * _gray_levels(labels)
    scores = -(distances**2) / (2 * channel.sigma**2)
    llr = [_log_ratio(scores[..., bit == 0], scores[..., bit == 1]) for bit in labels.T]
    return np.stack(llr, axis=2).reshape(filled.shape)[:, :n]


def _gray_levels(bits: Array) -> Array:
    """The mapping of TS 38.211, section 5.1, for the bits of an axis along the last dimension."""
    level: Array = np.zeros(bits.shape[:-1])
    for j, bit in enumerate(np.moveaxis(bits, -1, 0)[::-1]):
        level = (1 - 2.0 * bit) * (2**j - level)
    return level


def _log_ratio(zeros: Array, ones: Array) -> Array:
    exact = np.logaddexp.reduce(zeros, axis=-1) - np.logaddexp.reduce(ones, axis=-1)
    gap = zeros.max(axis=-1) - ones.max(axis=-1)
    return np.asarray(np.where(abs(gap) > 60, gap, exact))
