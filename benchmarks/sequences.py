"""Rows for recurrent networks: training, ragged batches and prediction."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.harness import Job, Row
from benchmarks.training import UNIT, peer, train
from benchmarks.workloads import Recurrent
from pybp import nn

T7 = Recurrent("LSTM", 8, 64, steps=50, batch_size=32, batches=32)
T8 = Recurrent("LSTM", 64, 256, steps=50, batch_size=64, batches=6)


def _network(work: Recurrent, dtype: str = "float32") -> nn.Sequential:
    layers = [getattr(nn, work.cell)(work.units), nn.Last(), nn.Dense(work.classes, "softmax")]
    return nn.Sequential(work.inputs, layers, dtype=dtype, seed=0)


def _train(work: Recurrent, dtype: str = "float32", shortest: int | None = None) -> Job:
    epoch, lengths = work.epoch(dtype), None
    if shortest is not None:
        lengths = np.random.default_rng(0).integers(shortest, work.steps + 1, len(epoch.X))
    return train(_network(work, dtype), epoch, lengths=lengths)


def _training_row(
    name: str, work: Recurrent, target: float, dtype: str = "float32", jax: bool = False
) -> Row:
    peers = {"PyTorch": peer("PyTorch", "train_recurrent", work, dtype)}
    if jax:
        peers["JAX"] = peer("JAX", "train_lstm", work)
    flops = 1000 * work.flops_per_sample if dtype == "float32" else None
    return Row(name, f"{work}, {dtype}", UNIT, partial(_train, work, dtype), peers, target, flops)


def _ragged_row(name: str, shortest: int) -> Row:
    return Row(
        name,
        f"{T7}, lengths from {shortest} to {T7.steps} against the same batches padded",
        UNIT,
        partial(_train, T7, shortest=shortest),
        {"pybp, padded": partial(_train, T7)},
        1,
    )


def _predict(work: Recurrent) -> Job:
    net, X = _network(work), work.epoch().X
    return Job(lambda: net.predict(X), len(X) / 1000)


def _step(work: Recurrent) -> Job:
    net, x = _network(work), work.epoch().X[: work.batch_size, 0].copy()
    state = None

    def run() -> None:
        nonlocal state
        state = net.step(x, state)[1]

    return Job(run, len(x) / 1000)


def _step_row(name: str, work: Recurrent) -> Row:
    return Row(
        name,
        f"one step with state, LSTM {work.inputs}→{work.units}, batch {work.batch_size}",
        "k steps/s",
        partial(_step, work),
        {"PyTorch": peer("PyTorch", "predict_one_step", work)},
        1,
    )


ROWS = [
    _training_row("T7", T7, 2, jax=True),
    _training_row("T8", T8, 1.6),
    _training_row("rnn", replace(T7, cell="RNN"), 1),
    _training_row("lstm-odd", Recurrent("LSTM", 13, 100, 37, batch_size=50, batches=12), 1),
    _training_row("lstm-online", replace(T7, batch_size=1, batches=128), 1),
    _training_row("lstm-float64", replace(T7, batches=8), 1, "float64"),
    _ragged_row("lstm-ragged", 1),
    _ragged_row("lstm-nearly-full", 45),
    Row(
        "lstm-predict",
        f"predict, LSTM {T7.inputs}→{T7.units}, {T7.steps} steps",
        UNIT,
        partial(_predict, T7),
        {"PyTorch": peer("PyTorch", "predict_sequences", replace(T7, batch_size=128, batches=8))},
        1,
    ),
    _step_row("lstm-step", replace(T7, batch_size=1)),
    _step_row("lstm-step-wide", replace(T8, batch_size=1)),
    _step_row("lstm-step-batch", T8),
]
