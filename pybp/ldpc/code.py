"""A binary linear code: its parity-check matrix, the bits it sends, and its encoder."""

import copy
import hashlib
import operator
import zlib
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pybp import _backend, _checks
from pybp._files import PathLike
from pybp.ldpc import _elimination, _encoder, _matrix, _structure
from pybp.ldpc._matrix import Array, Matrix

_PICKLE_VERSION = 1


class Code:
    """The words x with H x = 0 over GF(2). A code never changes, and threads may share it.

    ``H`` is a dense or SciPy sparse matrix (checks, columns) of 0 and 1, of any rank. ``sent``
    lists the column that each transmitted bit carries, by default all in order: a column left out
    is punctured, and one may repeat. ``shortened`` lists columns that are always 0 and never sent.
    ``lifting`` is the size Z of H's circulants, which makes each run of Z rows a decoding layer;
    ``circulant_order`` is the order of the columns that shows them, if H's own does not.

    >>> hamming = Code([[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]])
    >>> hamming.n, hamming.k
    (7, 4)
    >>> hamming.encode([1, 0, 1, 1])
    array([1, 0, 1, 1, 0, 1, 0], dtype=uint8)
    """

    def __init__(
        self,
        H: Any,
        *,
        sent: ArrayLike | None = None,
        shortened: ArrayLike = (),
        lifting: int = 1,
        circulant_order: ArrayLike | None = None,
        name: str = "",
    ) -> None:
        self._H = _matrix.canonical(H)
        for array in (self._H.data, self._H.indices, self._H.indptr):
            _frozen(array)
        rows, columns = self._H.shape
        self._name = str(name)
        self._lifting = _checks.integer("lifting", lifting, 1)
        if rows % self._lifting or columns % self._lifting:
            raise ValueError(f"lifting must divide H's shape, {rows} × {columns}; got {lifting}")
        self._shortened = _frozen(np.unique(self._columns("shortened", shortened)))
        if sent is None:
            sent = _elimination.others(self._shortened, columns)
        self._sent = self._columns("sent", sent)
        if not 1 <= len(self._sent) <= _matrix.MAX_SIDE:
            raise ValueError(
                f"a code must send from 1 to {_matrix.MAX_SIDE:,} bits; got {len(self._sent):,}"
            )
        if (both := self._sent[np.isin(self._sent, self._shortened)]).size:
            raise ValueError(f"column {both[0]} is shortened, so it cannot be sent")
        self._circulant_order = None
        if circulant_order is not None:
            self._circulant_order = self._columns("circulant_order", circulant_order)
            if not np.array_equal(np.sort(self._circulant_order), np.arange(columns)):
                raise ValueError(f"circulant_order must name each of the {columns} columns once")

    @property
    def H(self) -> Matrix:
        """The parity-check matrix: SciPy CSR, uint8, sorted, with read-only arrays."""
        return copy.copy(self._H)

    @property
    def n(self) -> int:
        """The number of bits sent."""
        return len(self._sent)

    @property
    def k(self) -> int:
        """The number of message bits: H's columns, less its rank and the shortened columns."""
        return len(self._message_positions)

    @property
    def rate(self) -> float:
        """k / n."""
        return self.k / self.n

    @property
    def message_positions(self) -> NDArray[np.int32]:
        """The k columns that carry the message: those that are sums of columns to their right."""
        return self._message_positions

    @property
    def sent(self) -> NDArray[np.int32]:
        """The column of H that each of the n bits sent carries."""
        return self._sent

    @property
    def shortened(self) -> NDArray[np.int32]:
        """The columns that are always 0."""
        return self._shortened

    @property
    def punctured(self) -> NDArray[np.int32]:
        """The columns that are neither sent nor shortened."""
        return _elimination.others(np.append(self._sent, self._shortened), self._H.shape[1])

    @property
    def lifting(self) -> int:
        """The size of H's circulants, or 1."""
        return self._lifting

    @property
    def circulant_order(self) -> NDArray[np.int32] | None:
        """None, or the order of the columns in which H is made of circulants."""
        return self._circulant_order

    @property
    def name(self) -> str:
        """A label for tables and plots. It plays no part in comparisons."""
        return self._name

    @property
    def fingerprint(self) -> str:
        """A digest of H, lifting, sent and shortened, the same on any machine and release."""
        return self._fingerprint

    def encode(self, messages: ArrayLike) -> NDArray[np.uint8]:
        """The bits sent (..., n) for messages (..., k) of 0 and 1."""
        program = self._program
        given = np.asarray(messages)
        if given.shape[-1:] != (program.k,):
            raise ValueError(f"messages must have shape (..., {program.k}); got {given.shape}")
        if given.dtype.kind not in "buif":
            raise TypeError(f"messages must hold the numbers 0 and 1; got {given.dtype}")
        if given.dtype.itemsize == 1:
            bits = given.view(np.uint8)
        else:
            # 2 stands for any wrong value, which the kernel then reports.
            bits = 2 * (given != 0).view(np.uint8) - (given == 1)
        words = np.empty((*given.shape[:-1], program.n), np.uint8)
        if not _backend.kernels.encode(program, np.ascontiguousarray(bits), words):
            at = np.unravel_index(np.argmax(bits > 1), bits.shape)
            raise ValueError(
                f"messages must hold only 0 and 1; got {given[at]} at {[int(i) for i in at]}"
            )
        return words

    def puncture(self, columns: ArrayLike) -> "Code":
        """This code without sending the given columns of H. k stays, and n falls."""
        return self._without(self._columns("columns", columns), self._shortened, "punctured")

    def shorten(self, columns: ArrayLike) -> "Code":
        """This code with the given columns of H fixed at 0 and not sent. k and n both fall."""
        fixed = self._columns("columns", columns)
        return self._without(fixed, np.append(self._shortened, fixed), "shortened")

    def degree_distributions(
        self, perspective: Literal["node", "edge"] = "node"
    ) -> tuple[dict[int, float], dict[int, float]]:
        """The share of H's nodes, or of its edges (λ and ρ), by degree: for bits, and for checks.

        >>> Code([[1, 1, 1, 0], [0, 0, 1, 1]]).degree_distributions()
        ({1: 0.75, 2: 0.25}, {2: 0.5, 3: 0.5})
        """
        by_edge = _checks.choice("perspective", perspective, ("node", "edge")) == "edge"
        return _structure.degree_distributions(self._H, by_edge)

    def girth(self) -> float:
        """The length of the Tanner graph's shortest cycle: an int, or infinity if there is none."""
        return _structure.girth(self._H)

    def write(self, path: PathLike, format: str | None = None) -> None:
        """Save the code, in the format that the suffix names unless ``format`` does.

        The formats are "alist", "qc", "dense" (.txt, .csv), "base", "mtx", "mat" and "npz".
        """
        from pybp.ldpc.files import write

        write(self, path, format)

    def __eq__(self, other: object) -> bool:
        return self.fingerprint == other.fingerprint if isinstance(other, Code) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        # k shows once it is known: printing a large code must not start an elimination.
        known = self._knows_message or self._H.nnz + self._H.shape[0] < 2**15
        parts = [
            self._name,
            f"n={self.n}",
            f"k={self.k}" if known else "",
            f"H {self._H.shape[0]} x {self._H.shape[1]} with {self._H.nnz} ones",
            f"lifting {self._lifting}" if self._lifting > 1 else "",
            f"{len(self.punctured)} punctured" if len(self.punctured) else "",
            f"{len(self._shortened)} shortened" if len(self._shortened) else "",
        ]
        return f"<Code {', '.join(filter(None, parts))}>"

    def __getstate__(self) -> dict[str, Any]:
        state = {"version": _PICKLE_VERSION, "name": self._name, "lifting": self._lifting}
        if self._knows_message:
            state["message_positions"] = _pack(self._message_positions)
        return state | {"shape": self._H.shape, "arrays": self._packed_arrays}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > _PICKLE_VERSION:
            raise ValueError("this code was pickled by a later release of pybp")
        arrays = {name: _unpack(data) for name, data in state["arrays"].items()}
        rows, columns = _matrix.owners(arrays.pop("indptr")), arrays.pop("indices")
        if "circulant_order" in arrays:
            columns = arrays["circulant_order"][columns]
        H = _matrix.from_entries(state["shape"], rows, columns)
        Code.__init__(self, H, lifting=state["lifting"], name=state["name"], **arrays)
        if "message_positions" in state:
            self._with_message(_unpack(state["message_positions"]))

    # Threads that race for one of these values compute the same, so none needs a lock.

    @cached_property
    def _message_positions(self) -> Array:
        free = _elimination.others(self._shortened, self._H.shape[1])
        return _frozen(np.delete(free, _elimination.parity_columns(self._H[:, free])))

    @property
    def _knows_message(self) -> bool:
        return "_message_positions" in vars(self)

    @cached_property
    def _message_runs(self) -> NDArray[np.int32]:
        """The first column and the length of each stretch of neighbouring message bits."""
        positions = self._message_positions
        starts = np.flatnonzero(np.diff(positions, prepend=-2) != 1)
        runs = np.stack([positions[starts], np.diff(starts, append=len(positions))], axis=1)
        return runs.astype(np.int32)

    @cached_property
    def _program(self) -> _encoder.Program:
        message = self._message_positions
        parity = _elimination.others(np.append(message, self._shortened), self._H.shape[1])
        return _encoder.plan(self._H, message, parity, self._sent, self._lifting)

    @cached_property
    def _fingerprint(self) -> str:
        H = self._H
        parts = [
            np.array([*H.shape, self._lifting, self.n]),
            H.indptr,
            H.indices,
            self._sent,
            self._shortened,
        ]
        return hashlib.sha256(np.concatenate(parts).astype("<i4").tobytes()).hexdigest()[:32]

    @cached_property
    def _packed_arrays(self) -> dict[str, bytes]:
        order, indices = self._circulant_order, self._H.indices
        arrays = {
            "indptr": self._H.indptr,
            "indices": indices if order is None else np.argsort(order)[indices],
            "sent": self._sent,
            "shortened": self._shortened,
            "circulant_order": order,
        }
        return {name: _pack(array) for name, array in arrays.items() if array is not None}

    def _with_message(self, positions: Array) -> "Code":
        """Take message positions that are known to be right, and spare the elimination."""
        vars(self)["_message_positions"] = _frozen(positions.astype(np.int32))
        return self

    def _without(self, unsent: Array, shortened: Array, label: str) -> "Code":
        code = Code(
            self._H,
            sent=self._sent[~np.isin(self._sent, unsent)],
            shortened=shortened,
            lifting=self._lifting,
            circulant_order=self._circulant_order,
            name=self._name and f"{self._name.removesuffix(f' {label}')} {label}",
        )
        message = vars(self).get("_message_positions")
        fixed = np.setdiff1d(shortened, self._shortened)
        if message is not None and np.isin(fixed, message).all():
            code._with_message(message[~np.isin(message, fixed)])
        return code

    def _columns(self, name: str, given: ArrayLike) -> Array:
        """A read-only int32 copy of a list of H's columns."""
        if (length := operator.length_hint(given)) > _matrix.MAX_SIDE:
            raise ValueError(
                f"{name} may list at most {_matrix.MAX_SIDE:,} columns; got {length:,}"
            )
        columns, count = np.asarray(given), self._H.shape[1]
        if columns.ndim != 1 or (columns.size and columns.dtype.kind not in "iu"):
            raise ValueError(
                f"{name} must be a list of column numbers, such as range(24) or"
                f" np.flatnonzero(mask); got {columns.dtype} of shape {columns.shape}"
            )
        if (outside := columns[(columns < 0) | (columns >= count)]).size:
            raise ValueError(f"{name} must lie between 0 and {count - 1}; got {outside[0]}")
        return _frozen(columns.astype(np.int32))


def _frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array


def _pack(numbers: Array) -> bytes:
    # Differences repeat from row to row of a circulant, and so compress to almost nothing.
    return zlib.compress(np.diff(numbers, prepend=0).astype("<i4").tobytes(), 3)


def _unpack(data: bytes) -> Array:
    return np.cumsum(np.frombuffer(zlib.decompress(data), "<i4"))
