"""Iterations of belief propagation. A posterior is the channel value plus the stored messages."""

from collections.abc import Iterator
from itertools import count, pairwise

import numpy as np

from pybp._decoder_records import Graph, Settings, Weights
from pybp._reference.ldpc import rules
from pybp._reference.ldpc.frames import CERTAIN
from pybp._reference.ldpc.rules import Array


def layers_of(graph: Graph) -> Iterator[tuple[Array, Array]]:
    """Each layer's columns (rows, degree), and which of those entries exist."""
    z = graph.lifting
    rows = np.arange(z)[:, None]
    columns = graph.blocks * z + (rows + graph.shifts) % z
    present = ~np.isin(np.arange(len(graph.blocks)) * z + rows, graph.gaps)
    for start, end in pairwise(graph.layer_starts):
        if start < end:
            yield columns[:, start:end], present[:, start:end]


def weight_columns(graph: Graph, weights: Weights) -> list[Array]:
    """For each layer, which weight each entry has. Broadcasts to (rows, degree)."""
    index = weights.choices.reshape(
        -1, 1 if len(weights.choices) == len(graph.blocks) else graph.lifting
    )
    return [index[start:end].T for start, end in pairwise(graph.layer_starts) if start < end]


class FloatArithmetic:
    certain = CERTAIN

    def __init__(self, settings: Settings, scales: Array) -> None:
        self.rule = settings.rule

    def without(self, posterior: Array, old: Array) -> Array:
        return np.asarray(posterior - old)

    def messages(self, incoming: Array) -> Array:
        return rules.apply(self.rule, incoming, 1e27)

    def weighted_messages(self, incoming: Array, scales: Array, offsets: Array) -> Array:
        return rules.min_sum(incoming, scales, offsets, 1e27)

    def update(self, posterior: Array, old: Array, new: Array) -> tuple[Array, Array]:
        """The layered update of a posterior, and the message to store."""
        return posterior - old + new, new

    def replace(self, posterior: Array, old: Array, new: Array) -> tuple[Array, Array]:
        """The same, for a posterior other than the one that the check read."""
        return posterior + (new - old), new


class SaturatingArithmetic(FloatArithmetic):
    """Sums saturate, and the stored message is what was really added."""

    limits: tuple[float, float]

    def replace(self, posterior: Array, old: Array, new: Array) -> tuple[Array, Array]:
        total = np.clip(posterior + (new - old), *self.limits)
        return total, old + (total - posterior)

    update = replace


class RatioArithmetic(SaturatingArithmetic):
    """The limits of likelihood ratios, restated for LLRs."""

    def __init__(self, settings: Settings, scales: Array) -> None:
        self.certain = 58 if settings.precision == "float32" else 400
        self.limits = -self.certain, self.certain

    def messages(self, incoming: Array) -> Array:
        return rules.probability_form(incoming, self.certain / 2)


class IntegerArithmetic(SaturatingArithmetic):
    certain = 127
    limits = -128, 127

    def __init__(self, settings: Settings, scales: Array) -> None:
        self.scale = settings.rule.scale
        offsets = np.minimum(np.rint(np.float32(settings.rule.offset) * scales), 127)
        self.offsets = offsets.astype(np.int32)[..., None]

    def without(self, posterior: Array, old: Array) -> Array:
        return np.asarray(np.clip(posterior - old, -128, 127))

    def messages(self, incoming: Array) -> Array:
        return rules.integer_min_sum(incoming, self.scale, self.offsets)

    def weighted_messages(self, incoming: Array, scales: Array, offsets: Array) -> Array:
        return rules.weighted_integer_min_sum(incoming, scales, offsets, self.offsets)


def iterate(
    settings: Settings, graph: Graph, channel: Array, scales: Array, weights: Weights | None
) -> Iterator[Array]:
    """Yields the posteriors (frames, columns) at the start and after each iteration."""
    kind = RatioArithmetic if settings.rule.name == "sum-product" else FloatArithmetic
    arithmetic = (IntegerArithmetic if settings.precision == "int8" else kind)(settings, scales)
    certain = channel.dtype.type(arithmetic.certain)
    update = arithmetic.replace if settings.flooding else arithmetic.update
    posteriors = np.clip(channel, -certain, certain)
    layers = list(layers_of(graph))
    stored = [np.zeros((len(channel), *columns.shape), channel.dtype) for columns, _ in layers]
    chosen = weight_columns(graph, weights) if weights else []
    for iteration in count():
        yield posteriors
        source = posteriors.copy() if settings.flooding else posteriors
        for layer, ((columns, present), old) in enumerate(zip(layers, stored, strict=True)):
            incoming = arithmetic.without(np.where(present, source[:, columns], certain), old)
            before = np.where(present, posteriors[:, columns], certain)
            if weights is None:
                messages = arithmetic.messages(incoming)
            else:
                current = weights.values[min(iteration, len(weights.values) - 1)]
                messages = arithmetic.weighted_messages(incoming, *current[:, chosen[layer]])
            after, old[...] = update(before, old, messages)
            # A block's first circulant sets its posteriors, and later ones add their changes.
            repeated = np.diff(columns[0] // graph.lifting, prepend=-1) == 0
            first = present & ~repeated
            posteriors[:, columns[first]] = after[:, first]
            for c in np.flatnonzero(repeated):
                rows = present[:, c]
                at = columns[rows, c]
                posteriors[:, at], reached = arithmetic.replace(
                    posteriors[:, at], before[:, rows, c], after[:, rows, c]
                )
                old[:, rows, c] += reached - after[:, rows, c]
