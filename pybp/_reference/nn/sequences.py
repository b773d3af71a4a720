"""Which steps of a batch go through the layers together. Padding gets no row."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pybp._network_records import Array, LayerSpec, Samples, output_steps
from pybp._reference.nn.random import derive_key


class Window(NamedTuple):
    """Level 0 has a row for each sample, level 1 for each step, and level 2 for each word."""

    index: Any  # of the deepest level's rows in the inputs
    lengths: list[Array]  # by level: each row's count of rows in the next level
    ids: list[Array]  # by level: each row's number for dropout
    samples: Array  # for each row of outputs, its sample's place in the batch
    steps: Array  # and its step
    has_outputs: bool = True


def windows(
    specs: Sequence[LayerSpec], samples: Samples, rows: Array, start: int, truncate: int = 0
) -> list[Window]:
    """The windows of these rows, which stand at `start` in their epoch."""
    every = np.arange(len(rows))
    if specs[0].level == 0:
        return [Window(rows, [], [start + every], every, 0 * every)]
    steps = output_steps(specs[0], samples)
    lengths = np.full(len(rows), steps) if samples.lengths is None else samples.lengths[rows]
    size = min(truncate or steps, steps)
    count = -(-int(lengths.max()) // size)
    # Where only the last step has an output, windows are counted back from it.
    origin = 0 * lengths if specs[-1].level else lengths - count * size
    edges = [np.clip(origin + i * size, 0, lengths) for i in range(count + 1)]
    found = [_window(specs, samples, rows, start, *edges[i : i + 2]) for i in range(count)]
    if not specs[-1].level:
        found = [
            w._replace(samples=every, steps=0 * every, has_outputs=w is found[-1]) for w in found
        ]
    return found


def _window(
    specs: Sequence[LayerSpec], samples: Samples, rows: Array, start: int, begin: Array, end: Array
) -> Window:
    sample, step = _unrolled(end - begin)
    step += begin[sample]
    lengths, ids = [end - begin], [start + np.arange(len(rows)), derive_key(start + sample, step)]
    if specs[0].level == 1:
        return Window((rows[sample], step), lengths, ids, sample, step)

    if samples.word_counts is None:
        counts = np.full(len(step), np.shape(samples.inputs)[2])
    else:
        counts = samples.word_counts[rows[sample], step]
    parent, word = _unrolled(counts)
    row, segment = rows[sample[parent]], specs[0].segment
    index = (row, step[parent] * segment + word) if segment else (row, step[parent], word)
    return Window(index, [*lengths, counts], [*ids, derive_key(ids[1][parent], word)], sample, step)


def _unrolled(lengths: Array) -> tuple[Array, Array]:
    """For sequences laid end to end, each row's sequence and its place in it."""
    sequence = np.repeat(np.arange(len(lengths)), lengths)
    return sequence, np.arange(len(sequence)) - (np.cumsum(lengths) - lengths)[sequence]
