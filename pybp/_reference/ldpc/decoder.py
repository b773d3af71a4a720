"""Runs a rule's iterations, and takes each frame's result when it is done."""

from collections.abc import Iterator

import numpy as np

from pybp._decoder_records import Graph, MessageOutput, Settings, Weights
from pybp._reference.ldpc import frames, hard_decisions, message_passing
from pybp._reference.ldpc.rules import Array

# Bounds the messages held at once.
EDGES_AT_ONCE = 2**22


class Decoder:
    def __init__(self, settings: Settings, graph: Graph, weights: Weights | None) -> None:
        self.settings, self.graph, self.weights = settings, graph, weights
        self.edges = hard_decisions.Edges(graph)

    def decode(
        self,
        llr: Array,
        codewords: Array,
        soft: Array | None,
        iterations: Array,
        converged: Array,
        messages: MessageOutput | None,
    ) -> bool:
        """Fills the outputs, or returns False if an LLR is NaN."""
        if np.isnan(llr).any():
            return False
        places = self.graph.places
        llr = llr.reshape(-1, len(self.graph.sent))
        step = 1 + EDGES_AT_ONCE // (len(self.edges.rows) + len(places))
        for start in range(0, len(llr), step):
            part = slice(start, start + step)
            posteriors, iterations.reshape(-1)[part], converged.reshape(-1)[part] = self._decode(
                llr[part]
            )
            codewords.reshape(-1, len(places))[part] = np.signbit(posteriors[:, places])
            if soft is not None:
                soft.reshape(-1, len(places))[part] = posteriors[:, places]
        if messages is not None:
            runs = [codewords[..., first : first + count] for first, count in messages.runs]
            np.concatenate(runs, axis=-1, out=messages.bits)
        return True

    def _decode(self, llr: Array) -> tuple[Array, Array, Array]:
        settings = self.settings
        channel, scales = frames.channel_values(settings, self.graph, llr)
        final = np.empty(
            channel.shape, np.float64 if settings.precision == "float64" else np.float32
        )
        iterations, converged = np.zeros(len(llr), int), np.zeros(len(llr), bool)
        running = np.ones(len(llr), bool)
        for iteration, posteriors in enumerate(self._iterate(channel, scales)):
            last = iteration == settings.max_iter
            if last or (settings.early_stop and iteration > 0):
                final[running], iterations[running] = posteriors[running], iteration
                converged[running] = ~self.edges.failing(np.signbit(final[running])).any(1)
                running &= ~converged
                if last or not running.any():
                    break
        return final / scales, iterations, converged

    def _iterate(self, channel: Array, scales: Array) -> Iterator[Array]:
        rule = self.settings.rule.name
        if rule in ("bit-flipping", "weighted-bit-flipping"):
            return hard_decisions.flip_bits(self.edges, channel, weighted=rule != "bit-flipping")
        if rule in ("gallager-a", "gallager-b"):
            return hard_decisions.pass_votes(self.edges, channel, unanimous=rule == "gallager-a")
        return message_passing.iterate(self.settings, self.graph, channel, scales, self.weights)
