"""Encoding, Gaussian elimination over GF(2), progressive edge growth, and reading numbers."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def encode(program: Any, messages: Array, words: Array) -> bool:
    """Run an encoder's program, and say whether the messages were binary."""
    frames = words.size // program.n
    slots = np.zeros((program.slots, frames), np.uint8)
    slots[program.message_slot :][: program.k] = messages.reshape(frames, program.k).T
    _run_steps(program.steps[: program.dense_at].tolist(), slots)
    residuals = slots[program.residual_slot :][: 8 * program.dense_groups]
    for i, row in enumerate(program.dense.T):
        chosen = np.unpackbits(row, bitorder="little") == 1
        slots[program.solution_slot + i] = np.bitwise_xor.reduce(residuals[chosen])
    _run_steps(program.steps[program.dense_at :].tolist(), slots)
    words[...] = slots[program.sent_slot :][: program.n].T.reshape(words.shape)
    return bool((messages <= 1).all())


def _run_steps(steps: list[int], slots: Array) -> None:
    at = 0
    while at < len(steps):
        target, count = steps[at : at + 2]
        if count >= 0:
            slots[target] = np.bitwise_xor.reduce(slots[steps[at + 2 : at + 2 + count]])
            at += 2 + count
        else:
            slots[target:][:-count] ^= slots[steps[at + 2] :][:-count]
            at += 3


def extend_basis(basis: Array, vectors: Array) -> Array:
    """Reduce each vector by the basis, add what is left of it, and say which ones were added."""
    rows = [int.from_bytes(row.tobytes(), "little") for row in basis]
    independent = np.zeros(len(vectors), bool)
    for i, vector in enumerate(vectors):
        rest = int.from_bytes(vector.tobytes(), "little")
        while 0 <= (lowest := (rest & -rest).bit_length() - 1) < len(rows) and rows[lowest]:
            rest ^= rows[lowest]
        vector[:] = np.frombuffer(rest.to_bytes(vector.nbytes, "little"), np.uint64)
        if 0 <= lowest < len(rows):
            rows[lowest], basis[lowest], independent[i] = rest, vector, True
    return independent


def grow_edges(column_start: Array, rows: int, draws: Array) -> Array:
    """The row of each edge: a farthest row of least degree, with ties broken by the edge's draw."""
    column_rows = np.zeros(len(draws), np.int32)
    degree = np.zeros(rows, int)
    neighbours: list[set[int]] = [set() for _ in range(rows)]
    for begin, end in pairwise(column_start):
        joined: set[int] = set()
        for edge in range(begin, end):
            farthest, reached, level = set(range(rows)) - joined, set(joined), joined
            while level and len(reached) < rows:
                farthest = set(range(rows)) - reached
                level = set().union(*(neighbours[row] for row in level)) - reached
                reached |= level
            lightest = min(degree[row] for row in farthest)
            ties = sorted(row for row in farthest if degree[row] == lightest)
            column_rows[edge] = row = ties[draws[edge] % len(ties)]
            degree[row] += 1
            joined.add(row)
        for row in joined:
            neighbours[row] |= joined
    return column_rows


def scan_numbers(text: str) -> tuple[Array | None, Array]:
    """The words' values if all are short integers, and the count of words up to each line's end."""
    lines = [re.findall("[^ ]+", line) for line in text.split("\n")[:-1]]
    words = [word for line in lines for word in line]
    plain = all(re.fullmatch("-?[0-9]{1,9}", word) for word in words)
    return np.array(words).astype(np.int32) if plain else None, np.cumsum(list(map(len, lines)))
