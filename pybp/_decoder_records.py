"""What both back ends build a decoder from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pybp._network_records import UpdateRule
from pybp._rules import Rule

Indices = NDArray[np.int32]


class Settings(NamedTuple):
    rule: Rule
    precision: str
    flooding: bool
    early_stop: bool
    max_iter: int
    # int8 scales each frame of float LLRs so that its median magnitude becomes this.
    typical_magnitude: float
    # "frames" or "circulants" forces a way to fill the lanes. Results are the same.
    layout: str = "best"


class Graph(NamedTuple):
    """H as layers of circulants, with its columns in the order that shows them.

    Layer l has the circulants ``layer_starts[l]:layer_starts[l + 1]``, sorted by block. Row r of
    circulant c meets column ``blocks[c] * lifting + (r + shifts[c]) % lifting``, unless
    ``c * lifting + r`` is in ``gaps``. With a lifting of 1, a layer is a row of H.
    """

    lifting: int
    layer_starts: Indices
    blocks: Indices
    shifts: Indices
    gaps: Indices
    # The column here of each bit sent, of each shortened bit, and of each of H's columns.
    sent: Indices
    shortened: Indices
    places: Indices


class Weights(NamedTuple):
    """A trained min-sum's scales and offsets. Later iterations use the last ones again."""

    # (iterations, 2, count). An int8 decoder counts its offsets in units of its rule's offset,
    # which it converts frame by frame, and rounds both numbers to 64ths.
    values: NDArray[np.float32]
    # Which of the `count` belongs to each circulant, or to each edge ``c * lifting + r``.
    choices: Indices


class MessageOutput(NamedTuple):
    """Asks a decoder to gather each frame's message bits as well."""

    # (count, 2): the first column of H, and the length, of each stretch of them.
    runs: Indices
    bits: NDArray[np.uint8]


class Steps(NamedTuple):
    """A run of steps that train a decoder's weights. The back end writes the last four arrays."""

    rule: UpdateRule
    key: tuple[int, ...]
    # The range of Es/N0.
    lowest_db: float
    highest_db: float
    batch_size: int
    # For the scales, and for the offsets: whether they change, and the most that they may be.
    learns: tuple[bool, bool]
    limits: tuple[float, float]
    first_step: int
    # One for each step.
    rates: NDArray[np.float64]
    losses: NDArray[np.float64]
    # Like `Weights.values`, with the count padded to a multiple of 16. There are two moments, and
    # the gradient is the last step's.
    values: NDArray[np.float32]
    moments: NDArray[np.float32]
    gradient: NDArray[np.float32]
