"""Iterations of the rules that pass bits. Each yields arrays whose signs are the decisions."""

from collections.abc import Iterator

import numpy as np

from pybp._decoder_records import Graph
from pybp._reference.ldpc.frames import CERTAIN
from pybp._reference.ldpc.rules import Array


class Edges:
    """The row and column of each 1 in H."""

    def __init__(self, graph: Graph) -> None:
        z, counts = graph.lifting, np.diff(graph.layer_starts)
        circulant, row = np.divmod(np.delete(np.arange(len(graph.blocks) * z), graph.gaps), z)
        self.rows = np.repeat(np.arange(len(counts)), counts)[circulant] * z + row
        self.columns = graph.blocks[circulant] * z + (row + graph.shifts[circulant]) % z
        self.checks = len(counts) * z

    def over_checks(self, combine: np.ufunc, values: Array, identity: float) -> Array:
        """For each edge, the combination of its whole check's ``values`` (frames, edges)."""
        totals = np.full((self.checks, len(values)), identity, values.dtype)
        combine.at(totals, self.rows, values.T)
        return np.asarray(totals[self.rows].T)

    def failing(self, bits: Array) -> Array:
        """For each edge, whether its check fails on ``bits`` (frames, columns)."""
        return self.over_checks(np.logical_xor, bits[:, self.columns], False)

    def add_to_columns(self, start: Array, values: Array) -> Array:
        totals = start.copy()
        np.add.at(totals.T, self.columns, values.T)
        return totals


def flip_bits(edges: Edges, channel: Array, weighted: bool) -> Iterator[Array]:
    llr, magnitudes = channel, np.abs(channel)
    weights = np.ones((len(llr), len(edges.rows)), llr.dtype)
    if weighted:
        weights = edges.over_checks(np.minimum, magnitudes[:, edges.columns], 1e27)
    unchecked = np.bincount(edges.columns, minlength=llr.shape[1]) == 0
    start = np.where(unchecked | (magnitudes >= llr.dtype.type(CERTAIN)), -np.inf, 0).astype(
        llr.dtype
    )
    while True:
        yield llr
        failing = edges.failing(np.signbit(llr))
        scores = edges.add_to_columns(start, np.where(failing, weights, -weights))
        flip = (scores == scores.max(1, keepdims=True)) & np.isfinite(scores)
        if weighted:
            flip &= flip.cumsum(1) == 1
        llr = np.where(flip & failing.any(1, keepdims=True), -llr, llr)


def pass_votes(edges: Edges, channel: Array, unanimous: bool) -> Iterator[Array]:
    yield channel
    received, free = np.signbit(channel), np.abs(channel) < channel.dtype.type(CERTAIN)
    degrees = np.bincount(edges.columns, minlength=channel.shape[1])
    others = degrees[edges.columns] - 1
    # A needs all other checks to disagree, B a majority of them and the channel.
    needed = np.maximum(others if unanimous else np.minimum((others + 3) // 2, others), 1)
    sent = own = received[:, edges.columns]
    while True:
        disagree = edges.over_checks(np.logical_xor, sent, False) ^ sent ^ own
        against = edges.add_to_columns(np.zeros(channel.shape, int), disagree.astype(int))
        yield np.where(received ^ (free & (2 * against > degrees)), -1.0, 1.0)
        sent = own ^ (free[:, edges.columns] & (against[:, edges.columns] - disagree >= needed))
