"""Random constructions: regular codes, and progressive edge growth."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from pybp import _backend, _checks
from pybp.ldpc._matrix import MAX_SIDE, Array, check_size, from_entries, owners
from pybp.ldpc.code import Code

# Progressive edge growth searches the whole graph for each edge.
MAX_PEG_EDGES = 2**20
# After this many edges for which no exchange was found, 4-cycles are taken to be unavoidable.
_PATIENCE = 50


def regular(n: int, bit_degree: int, check_degree: int, seed: int | None = 0) -> Code:
    """A random code with ``bit_degree`` ones in every column and ``check_degree`` in every row.

    The edges are stacked random permutations of the columns, as in Gallager, "Low-density
    parity-check codes" (1963). Edges are then exchanged to remove 4-cycles, where n leaves room.

    >>> code = regular(1008, 3, 6)
    >>> code.H.shape, code.girth()
    ((504, 1008), 6)
    """
    n = _checks.integer("n", n, 1, MAX_SIDE)
    check_degree = _checks.integer("check_degree", check_degree, 1, n)
    bit_degree = _checks.integer("bit_degree", bit_degree, 1)
    if bit_degree > check_degree:
        raise ValueError(
            f"bit_degree must not exceed check_degree, as in regular(n, 3, 6);"
            f" got {bit_degree} and {check_degree}"
        )
    checks, rest = divmod(n * bit_degree, check_degree)
    if rest:
        raise ValueError(
            f"n × bit_degree must be a multiple of check_degree;"
            f" got {n} × {bit_degree} and {check_degree}"
        )
    check_size(checks, n, n * bit_degree)
    rng = _generator(seed)
    bands = [rng.permutation(n)]
    for band in range(1, bit_degree):
        order = rng.permutation(n)
        # A row that straddles two bands must not meet a column twice.
        if begun := band * n % check_degree:
            first = np.flatnonzero(~np.isin(order, bands[-1][-begun:]))[: check_degree - begun]
            order = np.append(order[first], np.delete(order, first))
        bands.append(order)
    columns_of = np.concatenate(bands).reshape(checks, check_degree)
    # In a denser graph, hardly any exchange avoids closing another 4-cycle.
    if (bit_degree - 1) ** 2 * (check_degree - 1) < 3 * checks:
        _remove_four_cycles(columns_of, n, rng)
    H = from_entries((checks, n), np.arange(checks).repeat(check_degree), columns_of.ravel())
    return Code(H, name=f"regular ({bit_degree}, {check_degree}) {n}")


def _remove_four_cycles(columns_of: Array, n: int, rng: "np.random.Generator") -> None:
    """Exchange the ends of an edge on a 4-cycle and a random edge, if that closes no new one."""
    checks, check_degree = columns_of.shape
    rows_of = np.sort(np.argsort(columns_of.ravel()).reshape(n, -1)) // check_degree
    failures = 0
    while len(suspects := _edges_on_four_cycles(rows_of, checks)):
        for row, column in rng.permutation(suspects).tolist():
            other_rows = rows_of[column][rows_of[column] != row]
            other_columns = columns_of[row][columns_of[row] != column]
            near = columns_of[other_rows]
            if len(other_rows) == rows_of.shape[1] or not _among(near, other_columns, n).any():
                continue
            rows, places = np.divmod(rng.integers(columns_of.size, size=512), check_degree)
            columns = columns_of[rows, places]
            fits = ~_among(rows, rows_of[near], checks)
            fits &= ~_among(columns, columns_of[rows_of[other_columns]], n)
            if not fits.any():
                if (failures := failures + 1) > _PATIENCE:
                    return
                continue
            new_row, new_column = rows[fits.argmax()], columns[fits.argmax()]
            columns_of[row][columns_of[row] == column] = new_column
            columns_of[new_row][columns_of[new_row] == new_column] = column
            rows_of[column][rows_of[column] == row] = new_row
            rows_of[new_column][rows_of[new_column] == new_row] = row
        # Counting each round as a failure bounds their number.
        if (failures := failures + 1) > _PATIENCE:
            return


def _among(numbers: Array, others: Array, count: int) -> Array:
    is_other = np.zeros(count, bool)
    is_other[others] = True
    return is_other[numbers]


def _edges_on_four_cycles(rows_of: Array, checks: int) -> Array:
    """(row, column) of the edges that begin a pair of rows which two columns have in common."""
    rows = np.sort(rows_of)
    first, second = np.triu_indices(rows.shape[1], 1)
    pairs = (rows[:, first] * checks + rows[:, second]).ravel()
    order = np.argsort(pairs)
    is_repeat = np.diff(pairs[order]) == 0
    # Both columns count, as their order after an unstable sort differs between processors.
    repeated = np.union1d(order[1:][is_repeat], order[:-1][is_repeat])
    return np.column_stack([pairs[repeated] // checks, repeated // max(len(first), 1)])


def peg(
    n: int,
    checks: int,
    degrees: int | Mapping[int, float] | ArrayLike,
    seed: int | None = 0,
    *,
    perspective: str = "node",
) -> Code:
    """A code with H (checks, n) built by progressive edge growth, which avoids short cycles.

    ``degrees`` is one degree for all bits, a degree for each bit, or {degree: share}. The shares
    are of the bits, or with ``perspective="edge"`` of the edges (λ); the lightest bits come last.
    Each new edge joins its bit to a farthest check of least degree: Hu, Eleftheriou and Arnold,
    IEEE Transactions on Information Theory 51(1), 2005.

    >>> peg(504, 252, {2: 0.5, 3: 0.25, 6: 0.25}).degree_distributions()[0]
    {2: 0.5, 3: 0.25, 6: 0.25}
    """
    n = _checks.integer("n", n, 1, MAX_PEG_EDGES)
    checks = _checks.integer("checks", checks, 1, n)
    by_edge = _checks.choice("perspective", perspective, ("node", "edge")) == "edge"
    given = _apportion(n, degrees, by_edge) if isinstance(degrees, Mapping) else np.asarray(degrees)
    if given.dtype.kind not in "iu" or given.shape not in ((), (n,)):
        raise ValueError(
            f"degrees must be one whole number, {n} of them, or {{degree: share}};"
            f" got {given.dtype} of shape {given.shape}"
        )
    for extreme in (given.min(), given.max()):
        _checks.integer("a degree", int(extreme), 1, min(checks, 256))
    each = np.broadcast_to(given, n).astype(np.int64)
    edges = _checks.integer("the number of edges", int(each.sum()), 1, MAX_PEG_EDGES)
    order = np.argsort(each[::-1], kind="stable")
    starts = np.append(0, np.cumsum(each[::-1][order])).astype(np.int32)
    draws = _generator(seed).integers(2**31, size=edges, dtype=np.int32)
    rows = _backend.kernels.grow_edges(starts, checks, draws)
    return Code(from_entries((checks, n), rows, n - 1 - order[owners(starts)]), name=f"PEG {n}")


def _apportion(n: int, shares: Mapping[int, float], by_edge: bool) -> Array:
    """n degrees, in falling order, whose counts are nearest to the shares."""
    degrees = np.array([_checks.integer("a degree", degree, 1) for degree in shares], int)
    weights = np.array([_checks.real("a share", share, 0) for share in shares.values()])
    if abs(weights.sum() - 1) > 0.01:
        raise ValueError(f"the shares must add up to 1; got {weights.sum():g}")
    if by_edge:
        weights = weights / degrees
    falling = np.argsort(-degrees)
    ends = np.rint(n * np.cumsum(weights[falling]) / weights.sum()).astype(int)
    return np.repeat(degrees[falling], np.diff(ends, prepend=0))


def _generator(seed: int | None) -> "np.random.Generator":
    return np.random.default_rng(None if seed is None else _checks.integer("seed", seed))
