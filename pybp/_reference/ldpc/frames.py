"""Turns the LLRs of the bits sent into the channel values of a decoder's columns."""

import numpy as np

from pybp._decoder_records import Graph, Settings
from pybp._reference.ldpc.rules import Array

CERTAIN = 1e30


def to_columns(graph: Graph, llr: Array, certain: float) -> Array:
    columns = np.zeros((len(llr), len(graph.places)), llr.dtype)
    left = np.arange(len(graph.sent))
    # Each pass adds one more copy of every column that has one.
    while left.size:
        targets, first = np.unique(graph.sent[left], return_index=True)
        copies = np.clip(llr[:, left[first]], -certain, certain)
        columns[:, targets] = np.clip(columns[:, targets] + copies, -certain, certain)
        left = np.delete(left, first)
    columns[:, graph.shortened] = certain
    return columns


def median_magnitude(frame: Array) -> np.float32:
    """Its power of two exactly and the rest by interpolation, without zeros and infinities."""
    exponents = np.sort(np.frexp(frame[(np.abs(frame) >= 2.0**-95) & (np.abs(frame) < 2.0**65)])[1])
    if not exponents.size:
        return np.float32(0)
    middle = exponents[len(exponents) // 2]
    within = (len(exponents) / 2 - np.sum(exponents < middle)) / np.sum(exponents == middle)
    return np.float32(np.ldexp(1 + within, middle - 1))


def frame_scale(settings: Settings, frame: Array) -> np.float32:
    median, offset = median_magnitude(frame), np.float32(settings.rule.offset)
    scale = np.float32(settings.typical_magnitude) / median if median else np.float32(1)
    steps = np.rint(offset * scale)
    return np.float32(steps / offset) if 1 <= steps <= 127 else scale


def channel_values(settings: Settings, graph: Graph, llr: Array) -> tuple[Array, Array]:
    """The values (frames, columns), and for each frame what an LLR of 1 has become."""
    scales = np.ones((len(llr), 1), np.float32)
    if llr.dtype == np.int8:
        if settings.precision == "int8":
            return to_columns(graph, llr.astype(np.int32), 127), 4 * scales
        llr = np.maximum(llr, -127) / 4
    real = np.float64 if settings.precision == "float64" else np.float32
    with np.errstate(over="ignore"):
        columns = to_columns(graph, llr.astype(real), CERTAIN)
        if settings.precision != "int8":
            return columns, scales
        scales[:, 0] = [frame_scale(settings, frame) for frame in columns]
        return np.rint(np.clip(columns * scales, -127, 127)).astype(np.int32), scales
