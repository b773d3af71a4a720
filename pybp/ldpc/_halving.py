"""Solves T p = s over GF(2) in n log n XORs, where T is made of circulants of an even size m.

With the first halves of all blocks ahead of the second halves, T is [[A, B], [B, A]], and A + B is
made of circulants of size m / 2, as x^m + 1 = (x^(m/2) + 1)². So two systems of half the size give
p: (A + B) q = s₀ + s₁, then (A + B) p₁ = s₁ + B q, and p₀ = q + p₁.
"""

from typing import Any, NamedTuple

import numpy as np

from pybp.ldpc import _steps
from pybp.ldpc._elimination import inverse, others
from pybp.ldpc._matrix import Array, circulants_of

# Halving stops at this many rows, below which runs are too short for vectors.
_LEAF_ROWS = 32
# A block is eliminated if that adds at most this many circulants to the other blocks.
_MOST_FILL = 40
# Past these, planning takes long and the program is larger than a dense matrix.
_MOST_BLOCKS, _MOST_LEAF_ROWS = 64, 256


class System(NamedTuple):
    """T p = s for an invertible T, with the slots of s and p. Solving it overwrites s."""

    T: Any
    size: int
    s: Array
    p: Array


def solve(system: System, budget: int) -> Array | None:
    """Instructions that set p, which starts as zeros.

    None if T does not suit the method, or the dense leaves alone take over ``budget`` XORs.
    """
    rows, columns = system.T.shape
    if rows != columns or system.size % 2 or rows > _MOST_BLOCKS * system.size:
        return None
    try:
        circulants_of(system.T, system.size)
    except ValueError:
        return None
    before, after = [], []
    while pivot := _cheap_pivot(system):
        forward, system, back = _eliminate(system, *pivot)
        before.append(forward)
        after.append(back)
    rows = len(system.s)
    leaf_rows = rows // (system.size & -system.size)
    if leaf_rows > _MOST_LEAF_ROWS or rows * leaf_rows // 2 > budget:
        return None
    return np.concatenate([*before, _halve(system)[0], *after[::-1]])


def _cheap_pivot(system: System) -> tuple[int, int] | None:
    """The block that is one shifted identity and causes the least fill (Markowitz's rule)."""
    blocks = len(system.s) // system.size
    rows, columns = system.T[:: system.size].nonzero()
    weights = np.zeros((blocks, blocks), int)
    np.add.at(weights, (rows, columns // system.size), 1)
    fill = np.where(weights == 1, np.outer(weights.sum(1) - 1, weights.sum(0) - 1), np.inf)
    return divmod(int(fill.argmin()), blocks) if blocks > 1 and fill.min() <= _MOST_FILL else None


def _eliminate(system: System, block_row: int, block_column: int) -> tuple[Array, System, Array]:
    """The Schur complement of one block, and the instructions to run before and after its own."""
    T, size, s, p = system
    rows, start = block_row * size + np.arange(size), block_column * size
    columns = start + T[rows][:, start : start + size].indices
    kept_rows, kept_columns = others(rows, len(s)), others(columns, len(p))
    beside, below = T[rows][:, kept_columns], T[kept_rows][:, columns]
    rest = _modulo_two(T[kept_rows][:, kept_columns] + below @ beside)
    forward = _add_product(s[kept_rows], below, s[rows])
    back = [_steps.add(p[columns], s[rows]), _add_product(p[columns], beside, p[kept_columns])]
    return forward, System(rest, size, s[kept_rows], p[kept_columns]), np.concatenate(back)


def _halve(system: System) -> Array:
    """Two rows: the instructions, and the same with every slot one further on."""
    T, size, s, p = system
    if size % 2 or len(s) <= _LEAF_ROWS:
        rows, columns = inverse(T).nonzero()
        return np.array([_steps.sums(p + at, rows, s[columns] + at) for at in (0, 1)])
    half = size // 2
    low = np.flatnonzero(np.arange(len(s)) % size < half)
    high = low + half
    A, B = T[low][:, low], T[high][:, low]
    first = _halve(System(_modulo_two(A + B), half, s[low], p[low]))
    # The second system differs only in where it lies, which spares planning it.
    second = first + half * (first[1] - first[0])
    fold = [_steps.add(s[low] + at, s[high] + at) for at in (0, 1)]
    carry = [_add_product(s[high] + at, B, p[low] + at) for at in (0, 1)]
    join = [_steps.add(p[low] + at, p[high] + at) for at in (0, 1)]
    return np.hstack([np.array(part) for part in (fold, first, carry, second, join)])


def _add_product(targets: Array, matrix: Any, sources: Array) -> Array:
    rows, columns = matrix.nonzero()
    return _steps.add(targets[rows], sources[columns])


def _modulo_two(matrix: Any) -> Any:
    matrix.data %= 2
    matrix.eliminate_zeros()
    return matrix
