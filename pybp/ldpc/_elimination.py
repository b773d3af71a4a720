"""Sparse linear algebra over GF(2): peeling with inactivation, then a small dense remainder.

After Richardson and Urbanke, "Efficient encoding of low-density parity-check codes", IEEE
Transactions on Information Theory 47(2), 2001. Dense vectors are Python integers, a bit per entry.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from pybp import _backend
from pybp.ldpc._matrix import Array, Matrix

MAX_GAP = 2**15


class Lists:
    """The rows of a CSR matrix, or the columns of a CSC matrix, as lists of indices."""

    def __init__(self, matrix: Any) -> None:
        self._starts = memoryview(matrix.indptr)
        self._items = memoryview(matrix.indices)

    def __getitem__(self, index: int) -> list[int]:
        return self._items[self._starts[index] : self._starts[index + 1]].tolist()

    def sum(self, index: int, values: list[int]) -> int:
        """The XOR of the values that one list names."""
        total = 0
        for item in self[index]:
            total ^= values[item]
        return total


class Triangle:
    """An order in which the rows of a matrix give its columns, one each, by substitution.

    ``chain`` and then ``leaves`` hold (row, column) pairs; no other row needs a leaf's column. The
    ``inactive`` columns must be known first, and the ``spare`` rows give no column.
    """

    def __init__(self, matrix: Matrix) -> None:
        by_column = matrix.tocsc()
        self.shape = matrix.shape
        self.columns_of, self.rows_of = Lists(matrix), Lists(by_column)
        weights = np.diff(by_column.indptr)
        lone = np.flatnonzero(weights == 1)
        leaf_rows, first = np.unique(by_column.indices[by_column.indptr[lone]], return_index=True)
        self.leaves = np.column_stack([leaf_rows, lone[first]])
        unknowns = np.diff(matrix.indptr)
        unknowns[leaf_rows] = 0
        self.chain = np.array(self._peel(unknowns.tolist(), weights.tolist()), int).reshape(-1, 2)
        self.pivots = np.concatenate([self.chain, self.leaves])
        self.spare: list[int] = others(self.pivots[:, 0], self.shape[0]).tolist()
        self.inactive: list[int] = others(self.pivots[:, 1], self.shape[1]).tolist()
        if len(self.spare) > MAX_GAP:
            raise ValueError(
                f"finding k and the encoder of this H takes dense elimination on"
                f" {len(self.spare):,} rows; the limit is {MAX_GAP:,}"
            )

    def _peel(self, unknowns: list[int], weights: list[int]) -> list[int]:
        """Take a row with the fewest unknown columns, and inactivate all but its lightest."""
        waiting: list[list[int]] = [[] for _ in range(max(unknowns) + 1)]
        for row, count in enumerate(unknowns):
            waiting[count].append(row)
        known = bytearray(len(weights))
        chain: list[int] = []
        fewest = 1
        while fewest < len(waiting):
            if not waiting[fewest]:
                fewest += 1
            elif unknowns[row := waiting[fewest].pop()] == fewest:
                columns = [column for column in self.columns_of[row] if not known[column]]
                chain += row, columns[0] if fewest == 1 else min(columns, key=weights.__getitem__)
                unknowns[row] = 0
                for column in columns:
                    known[column] = True
                    for other in self.rows_of[column]:
                        unknowns[other] = count = unknowns[other] - 1
                        if count > 0:
                            waiting[count].append(other)
                            if count < fewest:
                                fewest = count
        return chain

    def row_effects(self, spare_effects: Iterable[int]) -> list[int]:
        """For each row, the total effect of the spare rows that its sum reaches by substitution."""
        effects = [0] * self.shape[0]
        for row, effect in zip(self.spare, spare_effects, strict=True):
            effects[row] = effect
        for row, column in self.chain[::-1].tolist():
            effects[row] = self.rows_of.sum(column, effects)
        return effects

    def inactive_effects(self) -> list[int]:
        """For each inactive column, the spare rows that it changes once substitution is done."""
        effects = self.row_effects(_units(len(self.spare)))
        return [self.rows_of.sum(column, effects) for column in self.inactive]

    def substitute(self, inactive_values: Iterable[int]) -> list[int]:
        """Every column's value, such that all rows but the spare ones sum to zero."""
        values = [0] * self.shape[1]
        for column, value in zip(self.inactive, inactive_values, strict=True):
            values[column] = value
        for row, column in self.pivots.tolist():
            values[column] = self.columns_of.sum(row, values)
        return values


class Basis:
    """A growing basis of vectors of ``bits`` bits. Tags ride along and record each sum taken."""

    def __init__(self, bits: int, tag_bits: int = 0) -> None:
        self._tag_start = bits // 64 + 1
        self._rows = np.zeros((bits, self._tag_start + -(-tag_bits // 64)), np.uint64)
        self.missing = bits

    def add(self, vectors: Sequence[int], tagged: bool = False) -> tuple[Array, Array]:
        """Which vectors were independent, and their tags as bytes. Vector i's own tag is bit i."""
        if tagged:
            vectors = [vector | 1 << 64 * self._tag_start + i for i, vector in enumerate(vectors)]
        packed = _packed(vectors, 8 * self._rows.shape[1])
        independent = _backend.kernels.extend_basis(self._rows, packed.view(np.uint64))
        self.missing -= int(independent.sum())
        return independent, packed[:, 8 * self._tag_start :]

    def complete(self, vectors: Iterator[int]) -> list[int]:
        """Add vectors until the basis is full, and give the positions of the independent ones."""
        chosen: list[int] = []
        seen = 0
        while self.missing and (batch := list(islice(vectors, self.missing + 64))):
            chosen += (seen + np.flatnonzero(self.add(batch)[0])).tolist()
            seen += len(batch)
        return chosen


def others(taken: Array, count: int) -> Array:
    """The numbers below ``count`` that are not taken, in order."""
    free = np.ones(count, bool)
    free[taken] = False
    return np.flatnonzero(free).astype(np.int32)


def _units(bits: int) -> list[int]:
    return [1 << bit for bit in range(bits)]


def _packed(vectors: Sequence[int], width: int) -> Array:
    data = bytearray().join(vector.to_bytes(width, "little") for vector in vectors)
    return np.frombuffer(data, np.uint8).reshape(len(vectors), width)


def _integers(rows: Array) -> list[int]:
    return [int.from_bytes(row.tobytes(), "little") for row in rows]


def _transposed(rows: Array, bits: int) -> Array:
    """The transpose of a matrix whose rows are ``bits`` bits packed into bytes."""
    blocks = [np.zeros((bits, 0), np.uint8)]
    for begin in range(0, len(rows), 512):
        block = np.unpackbits(rows[begin : begin + 512], axis=1, count=bits, bitorder="little")
        blocks.append(np.packbits(block.T, axis=1, bitorder="little"))
    return np.concatenate(blocks, axis=1)


def _dependencies(vectors: list[int], bits: int) -> tuple[int, list[int]]:
    """How many independent sums of the vectors are zero, and which of them each one is in."""
    independent, tags = Basis(bits, len(vectors)).add(vectors, tagged=True)
    sums = tags[~independent]
    return len(sums), _integers(_transposed(sums, len(vectors)))


def parity_columns(H: Matrix) -> Array:
    """Each column that is not a sum of columns to its right. There are rank(H) of them."""
    start = max(H.shape[1] - H.shape[0], 0)
    square = Triangle(H[:, start:])
    if not square.spare:
        return np.arange(start, H.shape[1])
    by_column = square.inactive_effects()
    # Each dependency among the last columns is a codeword on them. The leftmost columns that tell
    # those codewords apart are the ones that are sums of later columns.
    codewords, inactive_values = _dependencies(by_column, len(square.spare))
    dependent = Basis(codewords).complete(iter(square.substitute(inactive_values)))
    # Each dependency among the rows is a check on the earlier columns alone. The rightmost columns
    # that tell those checks apart complete the basis.
    by_row = _integers(
        _transposed(_packed(by_column, -(-len(square.spare) // 8)), len(square.spare))
    )
    checks, spare_effects = _dependencies(by_row, len(by_column))
    effects, rows_of = square.row_effects(spare_effects), Lists(H.tocsc())
    earlier = Basis(checks).complete(rows_of.sum(column, effects) for column in range(start)[::-1])
    return np.concatenate(
        [
            start - 1 - np.array(earlier[::-1], int),
            start + others(np.array(dependent, int), square.shape[1]),
        ]
    )


def _left_inverse(columns: list[int], rows: int) -> Array:
    """For each row, packed into bytes, the unknowns that its sum is a part of."""
    basis = Basis(rows, len(columns))
    basis.add(columns, tagged=True)
    independent, tags = basis.add(_units(rows))
    # A row that was added to the basis is redundant, and its untagged sum counts for nothing.
    tags[independent] = 0
    return tags


def dense_solution(triangle: Triangle) -> Array:
    """The map from the spare rows' sums to the inactive columns, as (groups of 8 rows, columns)."""
    tags = _left_inverse(triangle.inactive_effects(), len(triangle.spare))
    return np.ascontiguousarray(_transposed(tags, len(triangle.inactive)).T)


def inverse(matrix: Matrix) -> Array:
    """The inverse of a small matrix, dense, with a byte for each entry."""
    size = matrix.shape[0]
    tags = _left_inverse(_integers(np.packbits(matrix.T.toarray(), 1, "little")), size)
    return np.unpackbits(tags, axis=1, count=size, bitorder="little").T
