"""Turns the caller's data into checked `Samples`, copying as little as possible."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pybp import _checks
from pybp._network_records import Array, Samples, SparseRows
from pybp.nn._arrays import numeric, with_contiguous_rows
from pybp.nn._sequences import checked_sequences, require_sequences
from pybp.nn._targets import ClassWeight, with_targets

if TYPE_CHECKING:
    from pybp.nn.network import Sequential


def checked_samples(
    net: "Sequential",
    X: Any,
    y: Any,
    sample_weight: ArrayLike | None = None,
    class_weight: ClassWeight = None,
    lengths: ArrayLike | None = None,
) -> Samples:
    """Check all but the finiteness of X and y, which only a failed job has to look into."""
    samples, is_one_row = unlabelled_samples(net, X, lengths)
    if samples.stored == 0:
        raise ValueError("X must have at least one row; got zero rows")
    if isinstance(samples.inputs, np.ndarray) and samples.inputs.ndim == 2:
        samples = Samples(with_contiguous_rows(samples.inputs, X, net.dtype))
    return with_targets(net, samples, y, sample_weight, class_weight, is_one_row)


def unlabelled_samples(
    net: "Sequential", X: Any, lengths: ArrayLike | None
) -> tuple[Samples, bool]:
    """Also whether X was a single sample, without an axis for rows."""
    if lengths is not None:
        require_sequences(net, "lengths")
    if net._architecture.depth:
        return checked_sequences(net, X, lengths)
    inputs, is_one_row = checked_inputs(net, X)
    return Samples(inputs), is_one_row


def checked_inputs(net: "Sequential", X: Any) -> tuple[Array | SparseRows, bool]:
    """X as rows, and whether it was a single one-dimensional row."""
    is_sparse = hasattr(X, "tocsr")
    if not is_sparse:
        X = numeric("X", X, net.dtype)
    if X.ndim not in (1, 2) or X.shape[-1] != net.inputs:
        hint = ". Use X.reshape(-1, 1) for one input" if net.inputs == 1 and X.ndim == 1 else ""
        raise ValueError(f"X must have the shape (rows, {net.inputs}); got {X.shape}{hint}")
    if is_sparse and getattr(X, "format", None) != "csr":
        _checks.sound_if_sparse("X", X)
    is_one_row = X.ndim == 1
    if is_one_row:
        X = X.reshape(1, -1)
    return _sparse_rows(net, X.tocsr()) if is_sparse else X, is_one_row


def _sparse_rows(net: "Sequential", X: Any) -> SparseRows:
    if net.layers[0].kind != "dense":
        raise ValueError(f"sparse X needs a Dense first layer; got {net.layers[0]}")
    starts = np.array(X.indptr, np.int64)
    values, columns = X.data[: starts[-1]], X.indices[: starts[-1]]
    if (
        starts[0] != 0
        or (starts[1:] < starts[:-1]).any()
        or not len(values) == len(columns) == starts[-1]
        or (len(columns) and not 0 <= columns.min() <= columns.max() < net.inputs)
    ):
        raise ValueError("X is a damaged sparse matrix: its indices do not fit its shape")
    with np.errstate(over="ignore"):
        values = np.require(numeric("X", values, net.dtype), net.dtype, ["C", "A"])
    return SparseRows(values, np.require(columns, np.int32, ["C", "A"]), starts)
