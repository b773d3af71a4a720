"""Checks padded sequences and their lengths. Nothing here looks at what the padding holds."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pybp._network_records import Array, Samples
from pybp.nn._arrays import numeric
from pybp.nn._faults import first_fault, is_within, step_place
from pybp.nn.sequence_layers import MAX_STEPS

if TYPE_CHECKING:
    from pybp.nn.network import Sequential


def pad(sequences: Iterable[Any], *, nested: bool = False) -> tuple[Array, Array]:
    """Pad sequences of different lengths with zeros, and return X and its `lengths`.

    Args:
        sequences: Each holds tokens, or has the shape (time, features).
        nested: Whether each is a list of such sentences instead, for a hierarchical network.

    >>> X, lengths = pad([[5, 6, 7], [8]])
    >>> X.tolist(), lengths.tolist()
    ([[5, 6, 7], [8, 0, 0]], [3, 1])
    >>> pad([[[1, 2], [3]], [[4]]], nested=True)[1].tolist()
    [[2, 1], [1, 0]]
    """
    if nested:
        documents = [list(document) for document in sequences]
        sentences, counts = pad(sentence for document in documents for sentence in document)
        sizes = np.array([len(document) for document in documents])
        return _spread(sentences, sizes), _spread(counts, sizes)
    arrays = [numeric("a sequence", sequence, np.float64) for sequence in sequences]
    if not arrays:
        raise ValueError("pad needs at least one sequence; got none")
    for index, array in enumerate(arrays):
        if not array.ndim or not len(array) or array.shape[1:] != arrays[0].shape[1:]:
            raise ValueError(
                f"every sequence must have at least one step, of the shape {arrays[0].shape[1:]}; "
                f"got the shape {array.shape} for sequence {index}"
            )
    lengths = np.array([len(array) for array in arrays])
    return _spread(np.concatenate(arrays), lengths), lengths


def _spread(steps: Array, lengths: Array) -> Array:
    padded = np.zeros((len(lengths), lengths.max(), *steps.shape[1:]), steps.dtype)
    padded[is_within(lengths, lengths.max())] = steps
    return padded


def require_sequences(net: "Sequential", setting: str) -> None:
    if not net._architecture.depth:
        raise ValueError(f"{setting} is for networks with a sequence layer, such as nn.LSTM")


def checked_sequences(net: "Sequential", X: Any, lengths: ArrayLike | None) -> tuple[Samples, bool]:
    """X as (rows, time axes..., columns) with its lengths, and whether it was a single sequence."""
    architecture = net._architecture
    if hasattr(X, "tocsr"):
        raise ValueError("a network of sequences takes no sparse X; try tokens and nn.Embedding")
    try:
        inputs = numeric("X", X, net.dtype)
    except ValueError as error:
        raise ValueError(f"{error}. nn.pad takes sequences of different lengths") from None
    given = inputs.shape
    if architecture.reads_tokens:
        inputs = inputs[..., None]
    axes = architecture.time_axes
    is_one = inputs.ndim == len(axes) + 1
    if is_one:
        inputs = inputs[None]
    columns = 1 if architecture.reads_tokens else net.inputs
    if inputs.ndim != len(axes) + 2 or inputs.shape[-1] != columns:
        names = ["rows", *axes] + [str(columns)] * (not architecture.reads_tokens)
        hint = ". Use X[..., None] for one input" if net.inputs == 1 else ""
        raise ValueError(f"X must have the shape ({', '.join(names)}); got {given}{hint}")
    if not 1 <= math.prod(inputs.shape[1:-1]) <= MAX_STEPS:
        raise ValueError(f"a sequence must have 1 to {MAX_STEPS:,} steps; got X of shape {given}")

    counts = None if lengths is None else _checked_lengths(lengths, inputs.shape, is_one)
    if architecture.reads_tokens:
        _check_tokens(inputs, counts, net.inputs)
    if architecture.segment:
        counts = _segment_lengths(counts, len(inputs), inputs.shape[1], architecture.segment)
    if counts is None or counts.ndim == 1:
        return Samples(inputs, lengths=counts), is_one
    sentences = np.count_nonzero(counts, axis=1).astype(np.int64)
    return Samples(inputs, lengths=sentences, word_counts=counts), is_one


def _checked_lengths(given: ArrayLike, shape: tuple[int, ...], is_one: bool) -> Array:
    """Always a copy: the kernels trust it, and a callback could change the caller's."""
    lengths = numeric("lengths", given, np.float64)
    if lengths.dtype == bool:
        raise ValueError("lengths must count steps; got booleans. Sum a mask over its last axis")
    expected, most = shape[:-2], shape[-2]
    if lengths.shape != expected and not (is_one and lengths.shape == expected[1:]):
        raise ValueError(f"lengths must have the shape {expected}; got {lengths.shape}")
    lengths = lengths.reshape(expected)
    least = 1 if lengths.ndim == 1 else 0
    valid = (least <= lengths) & (lengths <= most) & (lengths == np.floor(lengths))
    if not valid.all():
        place = tuple(np.argwhere(~valid)[0])
        raise ValueError(
            f"lengths must be whole numbers from {least} to {most}; "
            f"got {lengths[place]} in row {place[0]}"
        )
    if lengths.ndim == 2:
        faulty = (lengths[:, 0] == 0) | ((lengths[:, :-1] == 0) & (lengths[:, 1:] > 0)).any(axis=1)
        if faulty.any():
            raise ValueError(
                "each row of lengths must count the words of at least one sentence, with zeros "
                f"only after the last; got {lengths[faulty.argmax()]} in row {faulty.argmax()}"
            )
    return lengths.astype(np.int64, order="C")


def _segment_lengths(lengths: Array | None, rows: int, time: int, segment: int) -> Array:
    ends = np.full(rows, time) if lengths is None else lengths
    counts = np.clip(ends[:, None] - np.arange(0, time, segment), 0, segment)
    return np.ascontiguousarray(counts, np.int64)


def _check_tokens(tokens: Array, lengths: Array | None, vocabulary: int) -> None:
    if tokens.dtype.kind != "f" and (
        not tokens.size or 0 <= tokens.min() <= tokens.max() < vocabulary
    ):
        return
    fault = first_fault(tokens, lengths, lambda x: (x >= 0) & (x < vocabulary) & (x == x.round()))
    if fault:
        raise ValueError(
            f"tokens must be whole numbers from 0 to {vocabulary - 1}; "
            f"got {tokens[fault]} in {step_place(fault)}"
        )
