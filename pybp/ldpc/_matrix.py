"""Parity-check matrices in their one canonical form, and the limits on their size."""

from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from pybp import _checks

if TYPE_CHECKING:
    import scipy.sparse

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = "scipy.sparse.csr_matrix[np.uint8]"

MAX_SIDE = 2**22
MAX_EDGES = 2**25

BASE_MATRIX_HINT = (
    "if this is a base matrix of shifts, give its lifting size to ldpc.codes.quasi_cyclic"
    " or as ldpc.read(path, lifting=...)"
)


class Checked(NamedTuple):
    """Hands over an H that this module made, so that ``canonical`` need not check or copy it."""

    H: Matrix


def check_size(rows: int, columns: int, edges: int = 0) -> None:
    """Refuse a matrix past the limits, before anything of its size is allocated."""
    if not (1 <= rows <= MAX_SIDE and 1 <= columns <= MAX_SIDE):
        raise ValueError(
            f"H must have from 1 to {MAX_SIDE:,} rows and columns; got {rows:,} × {columns:,}"
        )
    if edges > MAX_EDGES:
        raise ValueError(f"H may have at most {MAX_EDGES:,} ones; got {edges:,}")


def from_entries(
    shape: tuple[int, int], rows: Array, columns: Array, values: Array | None = None
) -> Matrix:
    """The canonical H with these entries, which are ones by default. Repeated entries add up."""
    import scipy.sparse

    check_size(*shape, len(rows))
    values = np.ones(len(rows), np.uint8) if values is None else _values(values)
    if not len(rows) == len(columns) == len(values):
        raise ValueError(
            "a sparse matrix needs a row, a column and a value for each entry;"
            f" got {len(rows)}, {len(columns)} and {len(values)}"
        )
    rows, columns = _indices(rows, shape[0]), _indices(columns, shape[1])
    if (rows[1:] < rows[:-1]).any():
        return _binary(scipy.sparse.coo_matrix((values, (rows, columns)), shape).tocsr())
    starts = np.zeros(shape[0] + 1, np.int32)
    np.bincount(rows, minlength=shape[0]).cumsum(out=starts[1:])
    return _binary(scipy.sparse.csr_matrix((values, columns, starts), shape))


def from_lists(
    shape: tuple[int, int], layout: str, starts: Array, items: Array, values: Array
) -> Matrix:
    """The canonical H from the arrays of a "csr" or "csc" matrix, which need not be sound."""
    import scipy.sparse

    check_size(*shape, len(items))
    lists, bound = shape if layout == "csr" else shape[::-1]
    if len(starts) != lists + 1 or starts[0] != 0 or (starts[1:] < starts[:-1]).any():
        raise ValueError(f"a sparse matrix needs {lists + 1} index pointers that rise from 0")
    if min(len(items), len(values)) < (count := int(starts[-1])):
        raise ValueError(f"a sparse matrix lacks some of its {count} entries")
    arrays = _values(values[:count]), _indices(items[:count], bound), starts.astype(np.int32)
    kind: Any = scipy.sparse.csr_matrix if layout == "csr" else scipy.sparse.csc_matrix
    return _binary(kind(arrays, shape).tocsr())


def _values(values: Array) -> Array:
    """A copy in a type that SciPy can add."""
    if values.dtype.kind not in "biuf":
        raise ValueError(f"H must hold the numbers 0 and 1; got {values.dtype}")
    if values.dtype.itemsize == 1:
        return values.copy()
    with np.errstate(over="ignore", invalid="ignore"):
        return values.astype(np.float64)


def _indices(indices: Array, bound: int) -> Array:
    if len(indices) and not 0 <= indices.min() <= indices.max() < bound:
        raise ValueError(f"an index lies outside the matrix: it must be from 0 to {bound - 1}")
    return indices.astype(np.int32)


def _binary(matrix: Any) -> Matrix:
    matrix.sum_duplicates()
    if (matrix.data != 1).any():
        matrix.eliminate_zeros()
        if (wrong := np.flatnonzero(matrix.data != 1)).size:
            at = wrong[0]
            raise ValueError(
                f"H must hold only 0 and 1; got {matrix.data[at]:g} in row"
                f" {owners(matrix.indptr)[at]}, column {matrix.indices[at]}; {BASE_MATRIX_HINT}"
            )
    matrix.data = np.ones(matrix.nnz, np.uint8)
    return cast(Matrix, matrix)


def canonical(H: Any) -> Matrix:
    """A copy of a dense or sparse binary matrix: CSR, uint8, sorted, with no stored zeros."""
    import scipy.sparse

    if isinstance(H, Checked):
        return H.H
    matrix: Any = H if scipy.sparse.issparse(H) else np.asarray(H)
    if matrix.ndim != 2:
        hint = "; ldpc.read opens a file" if matrix.ndim == 0 else ""
        raise ValueError(f"H must be a matrix (checks, bits); got shape {matrix.shape}{hint}")
    check_size(*matrix.shape)
    if isinstance(matrix, np.ndarray):
        with np.errstate(invalid="ignore"):
            present = matrix != 0
        check_size(len(matrix), matrix.shape[1], int(np.count_nonzero(present)))
        rows, columns = np.divmod(np.flatnonzero(present), matrix.shape[1])
        return from_entries(matrix.shape, rows, columns, matrix[rows, columns])
    if matrix.format in ("csr", "csc"):
        return from_lists(matrix.shape, matrix.format, matrix.indptr, matrix.indices, matrix.data)
    entries = _checks.sound_if_sparse("H", matrix).tocoo()
    return from_entries(matrix.shape, entries.row, entries.col, entries.data)


def owners(starts: Array) -> Array:
    """For lists stored end to end, the list that each item belongs to."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def lift(blocks: tuple[int, int], circulants: Array, lifting: int) -> Matrix:
    """Expand lines of (block row, block column, shift) into identities shifted right."""
    shape = blocks[0] * lifting, blocks[1] * lifting
    check_size(*shape, len(circulants) * lifting)
    block_rows, block_columns, shifts = circulants.astype(np.int32).T[:, :, None]
    offsets = np.arange(lifting, dtype=np.int32)
    rows = block_rows * lifting + offsets
    columns = offsets + shifts % lifting
    columns += block_columns * lifting - np.int32(lifting) * (columns >= lifting)
    return from_entries(shape, rows.ravel(), columns.ravel())


def expand(base: Array, lifting: int) -> Matrix:
    """H from shifts that are known to be below ``lifting``. A third axis lists shifts to add up."""
    present = base >= 0
    check_size(
        len(base) * lifting, base.shape[1] * lifting, int(np.count_nonzero(present)) * lifting
    )
    circulants = np.array([*np.nonzero(present)[:2], base[present]]).T
    return lift((len(base), base.shape[1]), circulants, lifting)


def circulants_of(H: Matrix, lifting: int) -> Array:
    """The inverse of ``lift``. Refuses a matrix that is not made of circulants of this size."""
    if H.shape[0] % lifting == H.shape[1] % lifting == 0:
        first_rows = H[::lifting].tocoo()
        circulants = np.column_stack([first_rows.row, *np.divmod(first_rows.col, lifting)])
        blocks = H.shape[0] // lifting, H.shape[1] // lifting
        if len(circulants) * lifting == H.nnz:
            lifted = lift(blocks, circulants, lifting)
            if np.array_equal(lifted.indptr, H.indptr) and (lifted.indices == H.indices).all():
                return circulants
    raise ValueError(f"H is not made of {lifting} × {lifting} circulants")
