"""JAX, with the whole shuffled epoch compiled into one call."""

import os
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.harness import Job
from benchmarks.workloads import MOMENTUM, Epoch, Perceptron, Recurrent

# Makes XLA compile a small loop into one function, where it would dispatch every operation.
# It is read when JAX first computes.
os.environ.setdefault(
    "XLA_FLAGS", "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000"
)
ACTIVATIONS = {"sigmoid": jax.nn.sigmoid, "relu": jax.nn.relu}


def _momentum(rate: float, state: tuple, gradient: Any) -> tuple:
    parameters, velocity = state
    velocity = jax.tree.map(lambda v, g: MOMENTUM * v - rate * g, velocity, gradient)
    return jax.tree.map(jnp.add, parameters, velocity), velocity


def _adam(rate: float, state: tuple, gradient: Any) -> tuple:
    parameters, mean, square, count = state
    count += 1
    mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
    square = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, square, gradient)
    size = rate * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
    parameters = jax.tree.map(
        lambda w, m, v: w - size * m / (jnp.sqrt(v) + 1e-8), parameters, mean, square
    )
    return parameters, mean, square, count


def train(
    forward: Callable[[Any, jax.Array], jax.Array], parameters: Any, epoch: Epoch, unroll: int = 1
) -> Job:
    """Trains any model. `forward(parameters, X)` gives logits for labels, else outputs."""

    def loss(parameters: Any, X: jax.Array, y: jax.Array) -> jax.Array:
        outputs = forward(parameters, X)
        if epoch.has_labels:
            chosen = jax.nn.one_hot(y, outputs.shape[-1])
            return -jnp.sum(chosen * jax.nn.log_softmax(outputs)) / len(X)
        return jnp.sum((outputs - y) ** 2) / (2 * len(X))

    def zeros() -> Any:
        return jax.tree.map(jnp.zeros_like, parameters)

    if epoch.optimizer == "adam":
        update, state = _adam, (parameters, zeros(), zeros(), jnp.float32(0))
    else:
        update, state = _momentum, (parameters, zeros())

    def whole_epoch(state: tuple, order: jax.Array, X: jax.Array, y: jax.Array) -> tuple:
        def step(state: tuple, rows: jax.Array) -> tuple:
            return update(epoch.rate, state, jax.grad(loss)(state[0], X[rows], y[rows])), None

        return jax.lax.scan(step, state, order, unroll=unroll)[0]

    compiled = jax.jit(whole_epoch, donate_argnums=0)
    X, y, rng = jnp.asarray(epoch.X), jnp.asarray(epoch.y), np.random.default_rng(0)

    def run() -> None:
        nonlocal state
        # NumPy's permutation is many times faster than JAX's, which sorts.
        order = rng.permutation(len(X)).astype(np.int32).reshape(-1, epoch.batch_size)
        state = jax.block_until_ready(compiled(state, order, X, y))

    return Job(run, epoch.thousands)


def train_perceptron(work: Perceptron) -> Job:
    rng = np.random.default_rng(0)
    layers = [
        (jnp.float32(rng.uniform(-1, 1, shape) * (6 / sum(shape)) ** 0.5), jnp.zeros(shape[1]))
        for shape in work.shapes
    ]

    def forward(layers: list, x: jax.Array) -> jax.Array:
        for weight, bias in layers[:-1]:
            x = ACTIVATIONS[work.activation](x @ weight + bias)
        weight, bias = layers[-1]
        return ACTIVATIONS.get(work.output, lambda z: z)(x @ weight + bias)

    unroll = 4 if work.batch_size == 1 and work.output == "softmax" else 1
    return train(forward, layers, work.epoch(), unroll)


def train_lstm(work: Recurrent) -> Job:
    rng, n = np.random.default_rng(0), work.units
    shapes = [(work.inputs, 4 * n), (n, 4 * n), (4 * n,), (n, work.classes), (work.classes,)]
    parameters = [jnp.float32(rng.uniform(-1, 1, shape) / n**0.5) for shape in shapes]

    def forward(parameters: list, X: jax.Array) -> jax.Array:
        weight, recurrent_weight, bias, output_weight, output_bias = parameters

        def step(state: tuple, from_input: jax.Array) -> tuple:
            h, c = state
            i, f, g, o = jnp.split(from_input + h @ recurrent_weight, 4, axis=1)
            c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
            return (jax.nn.sigmoid(o) * jnp.tanh(c), c), None

        zeros = jnp.zeros((len(X), n))
        (h, _), _ = jax.lax.scan(step, (zeros, zeros), X.swapaxes(0, 1) @ weight + bias)
        return h @ output_weight + output_bias

    return train(forward, parameters, work.epoch())
