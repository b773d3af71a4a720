"""Finds the first bad value in a data set, and names its place."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from pybp._network_records import Array, Samples, SparseRows, output_steps

if TYPE_CHECKING:
    from pybp.nn.network import Sequential

Index = tuple[int, ...]

_ELEMENTS_PER_SCAN = 2**20


def refuse_non_finite(net: "Sequential", samples: Samples) -> None:
    """Raise an error that names the first value that is NaN or infinite in the network's type."""
    architecture, inputs = net._architecture, samples.inputs

    def check(
        name: str, values: Array, lengths: Array | None, place: Callable[[Index], str]
    ) -> None:
        if values.dtype.kind != "f":
            return
        if fault := first_fault(values, lengths, lambda x: np.abs(x) <= np.finfo(net.dtype).max):
            value = "NaN" if np.isnan(values[fault]) else values[fault]
            raise ValueError(f"{name} must be finite in {net.dtype}; got {value} in {place(fault)}")

    if isinstance(inputs, SparseRows):
        rows, columns = inputs.starts[1:].searchsorted, inputs.columns
        check("X", inputs.values, None, lambda i: f"row {rows(i[0], 'right')}, column {columns[i]}")
    else:
        lengths = samples.lengths if samples.word_counts is None else samples.word_counts
        if lengths is not None and architecture.segment:
            lengths = lengths.sum(axis=1)
        check("X", inputs, lengths, lambda i: f"{step_place(i)}, column {i[-1]}")
    if samples.targets is not None:
        steps = output_steps(architecture.specs[0], samples) if architecture.has_step_outputs else 0
        check("y", samples.targets, None, lambda i: f"{target_place(i[0], steps)}, column {i[1]}")


def first_fault(
    values: Array, lengths: Array | None, is_valid: Callable[[Array], Any]
) -> Index | None:
    """The index of the first invalid element that is not padding."""
    rows = max(1, _ELEMENTS_PER_SCAN // math.prod(values.shape[1:]))
    for start in range(0, len(values), rows):
        faulty = ~is_valid(values[start : start + rows])
        if lengths is not None:
            faulty &= is_within(lengths[start : start + rows], values.shape[-2])[..., None]
        if faulty.any():
            row, *rest = map(int, np.unravel_index(faulty.argmax(), faulty.shape))
            return start + row, *rest
    return None


def is_within(lengths: Array, size: int) -> Array:
    return np.asarray(np.arange(size) < lengths[..., None])


def step_place(index: Index) -> str:
    """Names an element of X, but for its column."""
    names = ("row", "sentence", "word") if len(index) == 4 else ("row", "step")
    return ", ".join(f"{name} {i}" for name, i in zip(names, index[:-1], strict=False))


def target_place(row: Any, steps: int) -> str:
    """Names a row of targets, of which each sample has `steps`, unless that is zero."""
    return f"row {row // steps}, step {row % steps}" if steps else f"row {row}"
