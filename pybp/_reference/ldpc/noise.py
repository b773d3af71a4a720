"""Counter-based noise: Threefry-4x32 with 13 rounds (Salmon et al., 2011), and Box–Muller."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Key = tuple[int, ...]

NOISE, FADING, MESSAGES = range(3)

_ROTATIONS = [(10, 26), (11, 21), (13, 27), (23, 5), (6, 20), (17, 11), (25, 10), (18, 20)]


def threefry(key: Key, *counter: ArrayLike) -> list[Array]:
    """Four random words for each counter of four words."""
    schedule = np.array([*key, key[0] ^ key[1] ^ key[2] ^ key[3] ^ 0x1BD11BDA], np.uint32)
    x: list[Array] = [np.array(word, np.uint32, ndmin=1) for word in np.broadcast_arrays(*counter)]
    for round in range(13):
        if round % 4 == 0:
            x = [word + schedule[(round // 4 + i) % 5] for i, word in enumerate(x)]
            x[3] += round // 4
        partners = (3, 1) if round % 2 else (1, 3)
        for i, j, turn in zip((0, 2), partners, _ROTATIONS[round % 8], strict=True):
            x[i] += x[j]
            x[j] = (x[j] << turn | x[j] >> (32 - turn)) ^ x[i]
    return x


def random_words(key: Key, frames: Array, purpose: int, count: int) -> Array:
    """At least ``count`` words for each frame, in blocks of 4 outputs by 16 counters."""
    index = np.arange(-(-count // 64) * 16).reshape(-1, 16)
    frame = frames[:, None, None]
    outputs = threefry(key, index, frame & 0xFFFFFFFF, frame >> 32, purpose)
    return np.stack(outputs, axis=2).reshape(len(frames), 4 * index.size)


def exponential(a: Array, b: Array | int) -> Array:
    """−ln u, for a uniform u made of 31 bits of ``a`` and 8 of ``b``."""
    u = ((a >> 1) + (b & 0x1FF | 1) / 2**9) / 2**31
    return np.asarray(-np.log(u.astype(np.float32), dtype=np.float64))


def box_muller(a: Array, b: Array) -> Array:
    """Two standard normal numbers, along a new first axis, from two random words."""
    radius = np.sqrt(2 * exponential(a, b)) * (-1.0) ** (a & 1)
    angle = b.view(np.int32) / 2**31 * np.pi / 2
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)])


def gaussians(key: Key, frames: Array, count: int) -> Array:
    """Standard normal numbers (frames, count)."""
    words = random_words(key, frames, NOISE, count)
    a, b = words.reshape(-1, 2, 16).swapaxes(0, 1)
    return box_muller(a, b).swapaxes(0, 1).reshape(words.shape)[:, :count]
