"""Back-propagation through weighted min-sum, and the steps of training."""

import numpy as np

from pybp._decoder_records import Graph, Steps, Weights
from pybp._reference.ldpc import frames, noise
from pybp._reference.ldpc.decoder import Decoder
from pybp._reference.ldpc.message_passing import layers_of, weight_columns
from pybp._reference.ldpc.rules import Array, min_sum
from pybp._reference.nn import optimizers


def received(steps: Steps, step: int, n: int) -> Array:
    """A batch of LLRs for the all-zero word. The golden ratio spreads it over the range."""
    numbers = step * steps.batch_size + np.arange(steps.batch_size)
    place = numbers.astype(np.uint32) * np.uint32(0x9E3779B9) / 2**32
    decibels = steps.lowest_db + place * (steps.highest_db - steps.lowest_db)
    mean = 4 * 10 ** (decibels[:, None] / 10)
    return np.asarray(mean + np.sqrt(2 * mean) * noise.gaussians(steps.key, numbers, n))


def add_at(totals: Array, columns: Array, terms: Array) -> None:
    """``totals[:, columns] += terms``, where columns may repeat."""
    np.add.at(totals.T, columns, np.moveaxis(terms, 0, -1))


def check_backward(incoming: Array, weights: Array, by_message: Array) -> tuple[Array, Array]:
    """The gradients by a layer's inputs (frames, rows, degree), and by its scales and offsets."""
    scales, offsets = weights
    plain = min_sum(incoming, 1, 0, 1e27)
    by_size = np.where(abs(plain) * scales > offsets, by_message * np.sign(plain), 0)
    # The smallest input decides every message but its own, which the second smallest decides.
    rank = abs(incoming).argsort(-1, kind="stable").argsort(-1)
    by_second = (by_size * scales * (rank == 0)).sum(-1, keepdims=True)
    by_least = (by_size * scales * (rank > 0)).sum(-1, keepdims=True)
    by_input = np.sign(incoming) * ((rank == 0) * by_least + (rank == 1) * by_second)
    return by_input * (abs(incoming) < 1e27), np.stack([by_size * abs(plain), -by_size]).sum(1)


def loss_and_gradient(
    graph: Graph, weights: Weights, flooding: bool, iterations: int, llr: Array
) -> tuple[float, Array]:
    """The mean cross-entropy over frames, iterations and bits, if the all-zero word was sent."""
    layers = list(zip(layers_of(graph), weight_columns(graph, weights), strict=True))
    rows = np.minimum(np.arange(iterations), len(weights.values) - 1)
    posteriors = frames.to_columns(graph, llr, frames.CERTAIN)
    messages = [np.zeros((len(llr), *columns.shape)) for (columns, _), _ in layers]
    inputs, outputs = [], []
    for row in rows:
        source = posteriors.copy() if flooding else posteriors
        for ((columns, present), chosen), old in zip(layers, messages, strict=True):
            inputs.append(np.where(present, source[:, columns], frames.CERTAIN) - old)
            scales, offsets = weights.values[row][:, chosen]
            new = min_sum(inputs[-1], scales, offsets, 1e27) * present
            add_at(posteriors, columns, new - old)
            old[...] = new
        outputs.append(posteriors.copy())

    gradient = np.zeros(weights.values.shape)
    by_posterior = np.zeros(posteriors.shape)
    by_messages = [np.zeros(old.shape) for old in messages]
    for row, output in zip(rows[::-1], outputs[::-1], strict=True):
        by_posterior -= np.exp(-np.logaddexp(0, output))
        by_source = by_posterior.copy() if flooding else by_posterior
        for ((columns, present), chosen), by_old in zip(
            layers[::-1], by_messages[::-1], strict=True
        ):
            by_sum = by_posterior[:, columns] * present
            by_input, by_weights = check_backward(
                inputs.pop(), weights.values[row][:, chosen], by_sum + by_old
            )
            add_at(gradient[row], np.broadcast_to(chosen, columns.shape), by_weights)
            add_at(by_source, columns, by_input)
            by_old[...] = -(by_sum + by_input)
        by_posterior = by_source
    terms = iterations * len(llr) * (len(graph.places) - len(graph.shortened))
    return float(np.logaddexp(0, -np.array(outputs)).sum() / terms), gradient / terms


def train_decoder(decoder: Decoder, steps: Steps) -> None:
    assert decoder.weights is not None
    settings, graph = decoder.settings, decoder.graph
    weights = decoder.weights._replace(values=steps.values)
    for i, rate in enumerate(steps.rates):
        step = steps.first_step + i
        llr = received(steps, step, len(graph.sent))
        steps.losses[i], gradient = loss_and_gradient(
            graph, weights, settings.flooding, settings.max_iter, llr
        )
        for kind in np.flatnonzero(steps.learns):
            steps.gradient[:, kind] = gradient[:, kind]
            change = optimizers.change(
                steps.rule, rate, step + 1, steps.gradient[:, kind], steps.moments[:, :, kind]
            )
            kept = steps.values[:, kind] * (1 - rate * steps.rule.weight_decay)
            steps.values[:, kind] = np.clip(kept + change, 0, steps.limits[kind])
