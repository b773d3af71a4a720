"""Plans an encoder: a program of XORs, whose instructions csrc/core/encoder.hpp describes."""

from typing import NamedTuple

import numpy as np

from pybp.ldpc._elimination import Triangle, dense_solution
from pybp.ldpc._matrix import Array, Matrix, owners

# The kernel moves at least 8 slots at a time.
_SHORTEST_RUN = 8


class Program(NamedTuple):
    """The fields of ``EncoderProgram``, in the order in which the extension reads them."""

    steps: Array
    dense: Array
    dense_at: int
    dense_groups: int
    gap: int
    residual_slot: int
    solution_slot: int
    slots: int
    message_slot: int
    k: int
    sent_slot: int
    n: int


def plan(H: Matrix, message: Array, parity: Array, sent: Array) -> Program:
    """The program that fills the ``parity`` columns, which must be a basis of H's columns.

    Slots hold H's columns, then each row's sum over the message, then the dense part's input and
    output, and last the message and the bits sent unless they are runs of columns.
    """
    rows, columns = H.shape
    parity_part = H[:, parity]
    triangle = Triangle(parity_part)
    dense = dense_solution(triangle)
    groups, gap = dense.shape
    residual_slot = columns + rows
    solution_slot = residual_slot + 8 * groups
    slots = solution_slot + gap

    def place(positions: Array) -> tuple[int, Array, Array]:
        """Where a vector of these columns starts, and the slots and columns to copy between."""
        nonlocal slots
        if len(positions) and (np.diff(positions) == 1).all():
            return int(positions[0]), positions[:0], positions[:0]
        slots += len(positions)
        return slots - len(positions), np.arange(slots - len(positions), slots), positions

    message_slot, message_from, message_to = place(message)
    sent_slot, sent_to, sent_from = place(sent)

    def solve(row_list: Array, targets: Array) -> Array:
        """Set each target to the sum of its row's message part and other parity columns."""
        chosen = parity_part[row_list]
        step, sources = owners(chosen.indptr), parity[chosen.indices]
        kept = sources != targets[step]
        return _sums(targets, columns + row_list, step[kept], sources[kept])

    leaf_of = np.full(rows, -1)
    leaf_of[triangle.leaves[:, 0]] = parity[triangle.leaves[:, 1]]
    edge_rows = owners(H.indptr)
    edge_leaves = leaf_of[edge_rows]
    is_message = np.zeros(columns, bool)
    is_message[message] = True
    early = is_message[H.indices] & (edge_leaves < 0)
    late = (edge_leaves >= 0) & (edge_leaves != H.indices)
    chain = solve(triangle.chain[:, 0], parity[triangle.chain[:, 1]])

    before = [_add(message_to, message_from), _add(columns + edge_rows[early], H.indices[early])]
    if gap:
        # With the inactive columns at zero, the spare rows' sums show what those must be.
        spare = np.array(triangle.spare)
        before += [chain, solve(spare, residual_slot + np.arange(len(spare)))]
    after = [
        _add(parity[triangle.inactive], solution_slot + np.arange(gap)),
        chain,
        _add(edge_leaves[late], H.indices[late]),
        _add(sent_to, sent_from),
    ]
    return Program(
        steps=np.concatenate(before + after, dtype=np.int32),
        dense=dense,
        dense_at=sum(map(len, before)),
        dense_groups=groups,
        gap=gap,
        residual_slot=residual_slot,
        solution_slot=solution_slot,
        slots=slots,
        message_slot=message_slot,
        k=len(message),
        sent_slot=sent_slot,
        n=len(sent),
    )


def _sums(targets: Array, first_sources: Array, step: Array, sources: Array) -> Array:
    """Instructions that set targets[i] to first_sources[i] plus sources[step == i]; step rises."""
    counts = np.bincount(step, minlength=len(targets))
    starts = np.cumsum(counts + 3) - counts - 3
    words = np.empty(3 * len(targets) + len(sources), np.int32)
    words[starts], words[starts + 1], words[starts + 2] = targets, counts + 1, first_sources
    words[np.arange(len(sources)) + 3 * (step + 1)] = sources
    return words


def _add(targets: Array, sources: Array) -> Array:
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
    return np.concatenate([runs.ravel(), _sums(distinct, distinct, step, sources)])


def _sorted_pairs(major: Array, minor: Array) -> tuple[Array, Array]:
    keys = np.sort((major << 32) + minor)
    return keys >> 32, keys & 0xFFFFFFFF
