"""Checks the targets and weights of samples."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pybp import _checks
from pybp._network_records import Array, Samples, output_steps
from pybp.nn._arrays import numeric, with_contiguous_rows
from pybp.nn._faults import is_within, target_place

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
_FOR_TEXT = ". Number text labels with np.unique(y, return_inverse=True), or use pybp.sklearn"


def with_targets(
    net: "Sequential",
    samples: Samples,
    y: Any,
    sample_weight: ArrayLike | None,
    class_weight: ClassWeight,
    is_one_row: bool,
) -> Samples:
    count = samples.stored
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
    given = numeric("y", y, np.float64, _FOR_TEXT)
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


def _checked_targets(
    net: "Sequential", y: Any, count: int, is_one_row: bool, steps: int = 0
) -> Array:
    _checks.sound_if_sparse("y", y)
    targets = numeric("y", y.toarray() if hasattr(y, "toarray") else y, np.float64, _FOR_TEXT)
    given = targets.shape
    if targets.ndim < 2:
        targets = targets.reshape((1, -1) if is_one_row else (-1, 1))
    activation = net.output_activation
    if activation == "softmax" and targets.shape == (count, 1):
        return _checked_labels(targets[:, 0], net.outputs, steps)
    if targets.shape != (count, net.outputs):
        other = f", or ({count},)" if activation == "softmax" or net.outputs == 1 else ""
        hint = '. Integer labels need output="softmax"' if given == (count,) and not other else ""
        raise ValueError(
            f"y must have the shape ({count}, {net.outputs}){other}; got {given}{hint}"
        )

    if activation in _TARGET_RANGES:
        low, high = _TARGET_RANGES[activation]
        if not (low <= targets.min() and targets.max() <= high):
            row, column = np.argwhere(~((low <= targets) & (targets <= high)))[0]
            raise ValueError(
                f"targets for a {activation} output must lie between {low} and {high}; got "
                f"{targets[row, column]} in {target_place(row, steps)}. "
                "An identity output takes any target"
            )
    if activation == "softmax" and net.loss == "cross_entropy":
        totals = targets @ np.ones(net.outputs, np.float32)
        row = np.abs(totals - 1).argmax()
        if abs(totals[row] - 1) > 1e-3:
            raise ValueError(
                f"each row of targets for a softmax output must add up to 1; got {totals[row]:g} "
                f"in {target_place(row, steps)}. A sigmoid output takes several labels at once"
            )
    return with_contiguous_rows(targets, y, net.dtype)


def _checked_labels(labels: Array, classes: int, steps: int) -> Array:
    if labels.dtype.kind == "f" or labels.min() < 0 or labels.max() >= classes:
        valid = (labels >= 0) & (labels < classes) & (labels == np.floor(labels))
        if not valid.all():
            row = valid.argmin()
            raise ValueError(
                f"labels must be whole numbers from 0 to {classes - 1}; "
                f"got {labels[row]} in {target_place(row, steps)}"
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
            f"{name} must be finite and at least 0; "
            f"got {weights[row]} in {target_place(row, steps)}"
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
