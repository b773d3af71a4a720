"""Turns the caller's data into checked `Samples`, copying as little as possible."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pybp import _checks
from pybp._network_records import Array, Samples, SparseRows, output_steps
from pybp.nn._arrays import numeric
from pybp.nn._sequences import checked_sequences, is_within, refuse_non_finite_steps

if TYPE_CHECKING:
    from pybp.nn.network import Sequential

ClassWeight = Mapping[int, float] | ArrayLike | None

_TARGET_RANGES = {
    "sigmoid": (0, 1),
    "softmax": (0, 1),
    "step": (0, 1),
    "tanh": (-1, 1),
    "exp": (0, math.inf),
}
_ELEMENTS_PER_SCAN = 2**20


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
    count = samples.stored
    if count == 0:
        raise ValueError("X must have at least one row; got zero rows")
    if isinstance(samples.inputs, np.ndarray) and samples.inputs.ndim == 2:
        samples = Samples(_with_contiguous_rows(samples.inputs, X, net))
    if net._architecture.has_step_outputs:
        return _with_step_targets(net, samples, y, sample_weight, class_weight, is_one_row)
    targets = _checked_targets(net, y, count, is_one_row)

    weights = None
    if sample_weight is not None:
        weights = _checked_weights("sample_weight", sample_weight, count)
    if class_weight is not None:
        of_class = _weights_by_class(net, targets, class_weight)
        weights = of_class if weights is None else weights * of_class
    if weights is None:
        return samples._replace(targets=targets)
    return samples._replace(targets=targets, weights=weights, mean_weight=_mean_weight(weights))


def _mean_weight(weights: Array) -> float:
    if not weights.any():
        raise ValueError("at least one sample must have a weight above zero; all are zero")
    return float(weights.mean())


def _with_step_targets(
    net: "Sequential",
    samples: Samples,
    y: Any,
    sample_weight: ArrayLike | None,
    class_weight: ClassWeight,
    is_one: bool,
) -> Samples:
    """Adds targets and weights, with a row for each step."""
    shape = (samples.stored, output_steps(net._architecture.specs[0], samples))
    given = numeric("y", y, np.float64)
    targets = given[None] if is_one else given
    takes_one = net.output_activation == "softmax" or net.outputs == 1
    if targets.shape not in [(*shape, net.outputs)] + [shape, (*shape, 1)] * takes_one:
        raise ValueError(
            f"y must have the shape {(*shape, net.outputs)}{f', or {shape}' * takes_one}; got "
            f"{given.shape}. For one output a sequence, put nn.Last() before the Dense layers"
        )
    targets = targets.reshape(*shape, -1)
    real = None if samples.lengths is None else is_within(samples.lengths, shape[1])
    if real is not None:  # The padding may hold anything, so the first step stands in for it.
        targets = np.where(real[..., None], targets, targets[:, :1])
    count = math.prod(shape)
    targets = _checked_targets(net, targets.reshape(count, -1), count, False, shape[1])
    if sample_weight is None and class_weight is None:
        return samples._replace(targets=targets)

    real = np.ones(shape, bool) if real is None else real
    weights = real.astype(np.float64)
    if sample_weight is not None:
        given = numeric("sample_weight", sample_weight, np.float64)
        if given.shape not in (shape, shape[:1]):
            raise ValueError(
                f"sample_weight must have the shape {shape[:1]} or {shape}; got {given.shape}"
            )
        weights = np.where(real, given.reshape(shape[0], -1), 0)
        weights = _checked_weights("sample_weight", weights.ravel(), count, shape[1]).reshape(shape)
    if class_weight is not None:
        weights[real] *= _weights_by_class(net, targets[real.ravel()], class_weight)
    mean = _mean_weight(weights.sum(axis=1) / real.sum(axis=1))
    return samples._replace(targets=targets, weights=weights.ravel(), mean_weight=mean)


def _place(row: Any, steps: int) -> str:
    """Names a row of targets, of which each sample has `steps`, unless that is zero."""
    return f"row {row // steps}, step {row % steps}" if steps else f"row {row}"


def unlabelled_samples(
    net: "Sequential", X: Any, lengths: ArrayLike | None
) -> tuple[Samples, bool]:
    """Also whether X was a single sample, without an axis for rows."""
    if net._architecture.depth:
        return checked_sequences(net, X, lengths)
    if lengths is not None:
        raise ValueError("lengths is for networks with a sequence layer, such as nn.LSTM")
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


def refuse_non_finite(net: "Sequential", samples: Samples) -> None:
    """Raise an error that names the first value that is NaN or infinite in the network's type."""
    architecture = net._architecture
    if architecture.depth:
        refuse_non_finite_steps(net, samples)
    steps = output_steps(architecture.specs[0], samples) if architecture.has_step_outputs else 0
    for name, data in (
        ("X", None if architecture.depth else samples.inputs),
        ("y", samples.targets),
    ):
        values = data.values[:, None] if isinstance(data, SparseRows) else data
        if values is None or values.dtype.kind != "f":
            continue
        step = max(1, _ELEMENTS_PER_SCAN // values.shape[1])
        for start in range(0, len(values), step):
            finite = np.abs(values[start : start + step]) <= np.finfo(net.dtype).max
            if finite.all():
                continue
            row, column = divmod(int(finite.argmin()), values.shape[1])
            row += start
            value = values[row, column]
            if isinstance(data, SparseRows):
                row, column = int(data.starts.searchsorted(row, "right")) - 1, data.columns[row]
            raise ValueError(
                f"{name} must be finite in {net.dtype}; "
                f"got {'NaN' if np.isnan(value) else value} "
                f"in {_place(row, steps)}, column {column}"
            )


def _with_contiguous_rows(array: Array, original: object, net: "Sequential") -> Array:
    """Shuffled rows of a column-major array would miss the cache at every element."""
    if array.shape[1] == 1 or abs(array.strides[1]) < 64 or isinstance(original, np.memmap):
        return array
    narrow = array.dtype if array.itemsize <= net.dtype.itemsize else net.dtype
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(array, narrow)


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


def _checked_targets(
    net: "Sequential", y: Any, count: int, is_one_row: bool, steps: int = 0
) -> Array:
    _checks.sound_if_sparse("y", y)
    targets = numeric("y", y.toarray() if hasattr(y, "toarray") else y, np.float64)
    given = targets.shape
    if targets.ndim < 2:
        targets = targets.reshape((1, -1) if is_one_row else (-1, 1))
    activation = net.output_activation
    if activation == "softmax" and targets.shape == (count, 1):
        return _checked_labels(targets[:, 0], net.outputs, steps)
    if targets.shape != (count, net.outputs):
        other = f", or ({count},)" if activation == "softmax" or net.outputs == 1 else ""
        raise ValueError(f"y must have the shape ({count}, {net.outputs}){other}; got {given}")

    if activation in _TARGET_RANGES:
        low, high = _TARGET_RANGES[activation]
        if not (low <= targets.min() and targets.max() <= high):
            row, column = np.argwhere(~((low <= targets) & (targets <= high)))[0]
            raise ValueError(
                f"targets for a {activation} output must lie between {low} and {high}; got "
                f"{targets[row, column]} in {_place(row, steps)}. "
                "An identity output takes any target"
            )
    if activation == "softmax" and net.loss == "cross_entropy":
        totals = targets @ np.ones(net.outputs, np.float32)
        row = np.abs(totals - 1).argmax()
        if abs(totals[row] - 1) > 1e-3:
            raise ValueError(
                f"each row of targets for a softmax output must add up to 1; got {totals[row]:g} "
                f"in {_place(row, steps)}. A sigmoid output takes several labels at once"
            )
    return _with_contiguous_rows(targets, y, net)


def _checked_labels(labels: Array, classes: int, steps: int) -> Array:
    if labels.dtype.kind == "f" or labels.min() < 0 or labels.max() >= classes:
        valid = (labels >= 0) & (labels < classes) & (labels == np.floor(labels))
        if not valid.all():
            row = valid.argmin()
            raise ValueError(
                f"labels must be whole numbers from 0 to {classes - 1}; "
                f"got {labels[row]} in {_place(row, steps)}"
            )
    return np.require(labels, np.int64, ["C", "A"])


def _checked_weights(name: str, given: ArrayLike, count: int, steps: int = 0) -> Array:
    weights = np.require(numeric(name, given, np.float64), np.float64, ["C", "A"])
    if weights.shape != (count,):
        raise ValueError(f"{name} must have the shape ({count},); got {weights.shape}")
    valid = (weights >= 0) & (weights < math.inf)
    if not valid.all():
        row = valid.argmin()
        raise ValueError(
            f"{name} must be finite and at least 0; got {weights[row]} in {_place(row, steps)}"
        )
    return weights


def _weights_by_class(net: "Sequential", targets: Array, class_weight: ClassWeight) -> Array:
    """Each sample's weight by its class."""
    if net.output_activation == "softmax":
        classes, labels = net.outputs, targets if targets.ndim == 1 else targets.argmax(axis=1)
    elif net.outputs == 1 and net.output_activation in ("sigmoid", "step"):
        classes, labels = 2, (targets[:, 0] > 0.5).astype(np.intp)
    else:
        raise ValueError(
            "class_weight needs a softmax output, or a single sigmoid or step output; "
            f"got {net.outputs} of {net.output_activation}. Use sample_weight"
        )
    if isinstance(class_weight, str):
        _checks.choice("class_weight", class_weight, ("balanced",))
        counts = np.bincount(labels)
        return np.asarray(len(labels) / (np.count_nonzero(counts) * counts[labels]))
    if hasattr(class_weight, "items"):
        table = np.ones(classes)
        for label, weight in class_weight.items():  # type: ignore[union-attr]
            index = _checks.integer("a class in class_weight", label, 0, classes - 1)
            table[index] = _checks.real(f"class_weight[{label}]", weight, 0)
        return np.asarray(table[labels])
    return np.asarray(_checked_weights("class_weight", np.asarray(class_weight), classes)[labels])
