"""A batch of a simulation: source, encoder, channel, decoder and counting."""

import time
from typing import Any

import numpy as np

from pybp._reference.codes import encode
from pybp._reference.ldpc import noise
from pybp._reference.ldpc.channels import transmit
from pybp._reference.ldpc.noise import Array


def simulate(
    decoder: Any,
    program: Any,
    message_positions: Array,
    channel: Any,
    random_messages: bool,
    first: int,
    error_limit: int,
    seconds: float,
    threads: int,
    outcomes: Array,
) -> int:
    """Fill in each frame's bit errors, iterations and convergence; return how many were run."""
    deadline, done, errors = time.monotonic() + seconds, 0, 0
    while True:
        bit_errors, iterations, converged = group = outcomes[:, done : done + 256]
        count: int = group.shape[1]
        messages = np.zeros((count, program.k), np.uint8)
        if random_messages:
            messages = draw_messages(channel.key, first + done + np.arange(count), program.k)
        words = np.empty((count, program.n), np.uint8)
        encode(program, messages, words)
        llr = np.empty(words.shape, np.float32)
        transmit(channel, words, llr, first + done)
        decided = np.empty((count, len(decoder.graph.places)), np.uint8)
        decoder.decode(llr, decided, None, iterations, converged, None)
        bit_errors[:] = (decided[:, message_positions] != messages).sum(axis=1)

        done += count
        errors += int(np.count_nonzero(bit_errors))
        if done == outcomes.shape[1] or errors >= error_limit or time.monotonic() >= deadline:
            return done


def draw_messages(key: noise.Key, frames: Array, k: int) -> Array:
    """Messages (frames, k). Each pair of random words holds one message bit of 64 frames."""
    groups, group_of = np.unique(frames // 64, return_inverse=True)
    pairs = noise.random_words(key, groups, noise.MESSAGES, 2 * k).view(np.uint64)[group_of, :k]
    return np.asarray(pairs >> (frames[:, None] % 64).astype(np.uint64) & 1, np.uint8)
