"""Plans an encoder: a program of XORs, whose instructions csrc/core/encoder.hpp describes."""

from typing import NamedTuple

import numpy as np

from pybp.ldpc import _halving, _steps
from pybp.ldpc._elimination import Triangle, dense_solution, others
from pybp.ldpc._matrix import Array, Matrix, owners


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


def plan(H: Matrix, message: Array, parity: Array, sent: Array, lifting: int) -> Program:
    """The program that fills the ``parity`` columns, which must be a basis of H's columns.

    Slots hold H's columns, then each row's sum over the message, then the dense part's input and
    output, and last the message and the bits sent unless they are runs of columns.
    """
    rows, columns = H.shape
    parity_part = H[:, parity]
    triangle = Triangle(parity_part)
    halved = _by_halving(parity_part, triangle, lifting, columns + np.arange(rows), parity)
    needs_dense = halved is None and triangle.inactive
    dense = dense_solution(triangle) if needs_dense else np.zeros((0, 0), np.uint8)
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
        return _steps.sums_onto(targets, columns + row_list, step[kept], sources[kept])

    leaf_of = np.full(rows, -1)
    leaf_of[triangle.leaves[:, 0]] = parity[triangle.leaves[:, 1]]
    edge_rows = owners(H.indptr)
    edge_leaves = leaf_of[edge_rows]
    is_message = np.zeros(columns, bool)
    is_message[message] = True
    early = is_message[H.indices] & (edge_leaves < 0)
    late = (edge_leaves >= 0) & (edge_leaves != H.indices)
    chain = solve(triangle.chain[:, 0], parity[triangle.chain[:, 1]]) if halved is None else halved

    before = [
        _steps.add(message_to, message_from),
        _steps.add(columns + edge_rows[early], H.indices[early]),
    ]
    after = [chain, _steps.add(edge_leaves[late], H.indices[late]), _steps.add(sent_to, sent_from)]
    if gap:
        # With the inactive columns at zero, the spare rows' sums show what those must be.
        spare = np.array(triangle.spare)
        before += [chain, solve(spare, residual_slot + np.arange(len(spare)))]
        after.insert(0, _steps.add(parity[triangle.inactive], solution_slot + np.arange(gap)))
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


def _by_halving(T: Matrix, triangle: Triangle, lifting: int, s: Array, p: Array) -> Array | None:
    """Instructions for all of T p = s but its leaves, if halving beats a dense part."""
    gap = len(triangle.inactive)
    if gap <= lifting:
        return None
    rows, columns = others(triangle.leaves[:, 0], len(s)), others(triangle.leaves[:, 1], len(p))
    system = _halving.System(T[rows][:, columns], lifting, s[rows], p[columns])
    # Each 8 rows of the dense part cost a table of 256 sums, and a look-up for each column.
    return _halving.solve(system, budget=gap // 8 * (256 + gap))
