"""Plain answers to compare codes with."""

import numpy as np

from pybp import ldpc

HAMMING = np.array([[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]])


def same_matrix(a, b):
    return a.shape == b.shape and (a != b).nnz == 0


def random_messages(code, frames, seed=0):
    return np.random.default_rng(seed).integers(2, size=(frames, code.k), dtype=np.uint8)


def message_columns(dense):
    """The columns that are sums of columns to their right, by textbook elimination."""
    basis, dependent = {}, []
    for index in reversed(range(dense.shape[1])):
        column = int("".join(map(str, dense[:, index].astype(int))), 2)
        while column.bit_length() in basis:
            column ^= basis[column.bit_length()]
        if column:
            basis[column.bit_length()] = column
        else:
            dependent.append(index)
    return dependent[::-1]


def assert_encodes(code, frames=3):
    """The words satisfy every check, carry the message, and are sent as the code says."""
    messages = random_messages(code, frames)
    whole = ldpc.Code(code.H, shortened=code.shortened)
    assert np.array_equal(whole.message_positions, code.message_positions)
    words = np.zeros((frames, code.H.shape[1]), np.uint8)
    words[:, whole.sent] = (code if np.array_equal(whole.sent, code.sent) else whole).encode(
        messages
    )
    assert not (code.H @ words.T % 2).any()
    assert np.array_equal(words[:, code.message_positions], messages)
    assert np.array_equal(code.encode(messages), words[:, code.sent])
