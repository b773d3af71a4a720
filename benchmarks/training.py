"""Rows for ``pybp.nn``: shuffled epochs of multilayer perceptrons, and one-row prediction."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import Job, Row
from benchmarks.workloads import MOMENTUM, PERCEPTRONS, Epoch, Perceptron
from pybp import nn

TRAINERS = {"JAX": "jax", "PyTorch": "torch", "FANN": "fann", "scikit-learn": "sklearn"}
UNIT = "k samples/s"


def peer(name: str, function: str, *arguments: Any, **options: Any) -> Callable[[], Job]:
    """Builds a job with a function of `benchmarks.trainers`, importing the peer only then."""

    def build() -> Job:
        module = importlib.import_module(f"benchmarks.trainers.with_{TRAINERS[name]}")
        return getattr(module, function)(*arguments, **options)

    return build


def train(net: nn.Sequential, epoch: Epoch, **options: Any) -> Job:
    """Trains any network."""
    optimizer = nn.Adam(epoch.rate) if epoch.optimizer == "adam" else nn.SGD(epoch.rate, MOMENTUM)
    fit = partial(net.fit, epoch.X, epoch.y, 1, epoch.batch_size, optimizer, progress=False)
    return Job(partial(fit, **options), epoch.thousands)


def _network(work: Perceptron) -> nn.MLP:
    loss = "cross_entropy" if work.output == "softmax" else "squared_error"
    return nn.MLP(work.sizes, work.activation, work.output, loss=loss, seed=0)


def _training_row(name: str, target: float, peers: list[str], precision: str | None = None) -> Row:
    work = PERCEPTRONS[name]
    options = {"precision": precision} if precision else {}
    return Row(
        f"{name}-bf16" if precision else name,
        f"{work}, in {precision} against float32" if precision else str(work),
        UNIT,
        lambda: train(_network(work), work.epoch(), **options),
        {library: peer(library, "train_perceptron", work) for library in peers},
        target,
        flops_per_unit=1000 * work.flops_per_sample,
    )


def _predict_one_row(work: Perceptron) -> Job:
    net, row = _network(work), work.epoch().X[0]
    return Job(lambda: net.predict(row), 1e-3)


def _predict_one_row_by_hand(work: Perceptron) -> Job:
    w0, b0, w1, b1 = _network(work).parameters.values()
    row = work.epoch().X[0]

    def predict() -> np.ndarray:
        z = (1 / (1 + np.exp(-(row @ w0 + b0)))) @ w1 + b1
        powers = np.exp(z - z.max())
        return powers / powers.sum()

    return Job(predict, 1e-3)


_T2, _T6 = PERCEPTRONS["T2"], PERCEPTRONS["T6"]
_PEERS = ["JAX", "PyTorch", "scikit-learn"]

ROWS = [
    _training_row("T1", 3, [*_PEERS, "FANN"]),
    _training_row("T2", 3, _PEERS),
    _training_row("T3", 4, _PEERS),
    _training_row("T4", 1.6, _PEERS),
    _training_row("T5", 1.45, _PEERS),
    _training_row("T6", 1.3, _PEERS),
    _training_row("T5", 2, ["JAX"], "bfloat16"),
    _training_row("T6", 2.3, ["JAX"], "bfloat16"),
    Row(
        "T6-bf16-torch",
        f"{_T6}, both in bfloat16",
        UNIT,
        lambda: train(_network(_T6), _T6.epoch(), precision="bfloat16"),
        {"compiled PyTorch": peer("PyTorch", "train_perceptron", _T6, compiled_bfloat16=True)},
    ),
    Row(
        "K3",
        "predict one row, 64-32-10 sigmoid, softmax output",
        "k rows/s",
        partial(_predict_one_row, _T2),
        {
            "NumPy": partial(_predict_one_row_by_hand, _T2),
            "PyTorch": peer("PyTorch", "predict_one_row", _T2),
        },
        4,
    ),
]
