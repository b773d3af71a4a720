"""What `pybp.nn` hands to a back end. csrc/core/network.hpp holds the same records for C++."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Elements after the last parameter, so that the kernels can load whole vectors from any row.
PARAMETER_SLACK = 16


class LayerSpec(NamedTuple):
    kind: str
    width: int
    activation: str = "identity"
    dropout_rate: float = 0.0
    level: int = 0  # what has a row of outputs: 0 a sample, 1 each step, 2 each word of a step
    segment: int = 0  # of the input: its one time axis is cut into steps of this many words

    @property
    def state_size(self) -> int:
        """The numbers that a sample carries from one step to the next: h, and an LSTM's c."""
        return {"rnn": 1, "lstm": 2}.get(self.kind, 0) * self.width if self.level == 1 else 0


class SparseRows(NamedTuple):
    """Compressed sparse rows."""

    values: Array
    columns: NDArray[np.int32]
    starts: NDArray[np.int64]


class Samples(NamedTuple):
    """Checked data. The arrays may be the caller's own, and are never written.

    Sequences are (rows, time axes..., columns). If every step has outputs, the targets and weights
    have a row for each step, padding included.
    """

    inputs: Array | SparseRows
    targets: Array | None = None  # a matrix, or int64 labels
    weights: NDArray[np.float64] | None = None
    mean_weight: float = 1.0
    rows: NDArray[np.int64] | None = None  # the rows to use, in order; None for all
    lengths: NDArray[np.int64] | None = None  # each row's steps; None if all are full
    word_counts: NDArray[np.int64] | None = None  # (rows, steps); likewise

    @property
    def stored(self) -> int:
        inputs = self.inputs
        return len(inputs.starts) - 1 if isinstance(inputs, SparseRows) else len(inputs)

    @property
    def size(self) -> int:
        return self.stored if self.rows is None else len(self.rows)

    def subset(self, rows: Array) -> "Samples":
        """These of the stored rows, in this order, without a copy of the data."""
        rows = np.asarray(rows).astype(np.int64, casting="same_kind")
        if rows.ndim != 1 or not rows.size or rows.min() < 0 or rows.max() >= self.stored:
            raise ValueError(f"rows must be a non-empty list of indices below {self.stored}")
        mean_weight = 1.0 if self.weights is None else float(self.weights[rows].mean())
        return self._replace(rows=rows, mean_weight=mean_weight or 1.0)


def output_steps(source: LayerSpec, samples: Samples) -> int:
    """The size of the outer time axis, padding included. `source` is the input layer."""
    assert not isinstance(samples.inputs, SparseRows)
    return int(-(-samples.inputs.shape[1] // (source.segment or 1)))


class Objective(NamedTuple):
    """A batch's loss is Σ weight · loss / (rows · mean_weight) + l2 / 2 · Σ W².

    With `per_batch`, both sums are divided by the batch's total weight instead.
    """

    l2: float = 0.0
    per_batch: bool = False
    dropout: bool = False
    seed: int = 0
    epoch: int = 0  # with the seed, fixes the order of the rows and the dropout masks
    reported_share: float = 1.0  # a factor on the first sum in the loss, but not in its gradient
    truncate: int = 0  # the steps in a window, across whose edge no gradient flows; or zero


class UpdateRule(NamedTuple):
    method: str  # "sgd", "momentum", "nesterov" or "adam"
    beta1: float = 0.0  # also the momentum
    beta2: float = 0.0
    epsilon: float = 0.0
    weight_decay: float = 0.0
    clip_norm: float = 0.0  # zero for none
    clip_value: float = 0.0


class Training(NamedTuple):
    """A run of epochs. The back end writes the last four arrays."""

    rule: UpdateRule
    batch_size: int
    shuffle: bool
    bfloat16: bool  # mixed precision
    seconds: float  # stops after about this long
    rates: NDArray[np.float64]  # (epochs, parts), each for an equal part of its epoch
    moments: Array  # (moments, parameters)
    counters: NDArray[np.int64]  # updates and epochs so far; an epoch that was cut short counts
    losses: NDArray[np.float64]  # (epochs,)
    gradient_norms: NDArray[np.float64] | None  # (epochs, layers), zeroed
