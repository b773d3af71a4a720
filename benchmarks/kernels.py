"""Rows for ``pybp.ops``."""

from functools import partial

import numpy as np

from benchmarks.harness import Job, Row
from pybp import ops


def _arrays(size: int, dtype: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    return rng.random(size, dtype), rng.standard_normal(size, dtype), np.zeros(size, dtype)


def _pybp(backward: bool, size: int, dtype: str) -> Job:
    y, x, out = _arrays(size, dtype)
    if backward:
        return Job(lambda: ops.sigmoid_backward(y, x, out=out), size / 1e9)
    return Job(lambda: ops.sigmoid(x, out=out), size / 1e9)


def _torch(backward: bool, size: int, dtype: str) -> Job:
    import torch

    y, x, out = map(torch.from_numpy, _arrays(size, dtype))
    if backward:
        kernel = torch.ops.aten.sigmoid_backward.grad_input
        return Job(lambda: kernel(x, y, grad_input=out), size / 1e9)
    return Job(lambda: torch.sigmoid(x, out=out), size / 1e9)


def _row(name: str, backward: bool, size: int, dtype: str, target: float | None) -> Row:
    direction = "backward" if backward else "forward"
    return Row(
        f"{name}-{direction}",
        f"sigmoid {direction}, {size:,} {dtype} elements, out=",
        "G elements/s",
        partial(_pybp, backward, size, dtype),
        {"PyTorch": partial(_torch, backward, size, dtype)},
        target,
        bytes_per_unit=1e9 * np.dtype(dtype).itemsize * (1 + backward) if size > 1e7 else None,
    )


ROWS = [
    _row(name, backward, size, dtype, target)
    for name, size, dtype, target in [
        ("K1", 4096, "float32", 3),
        ("K2", 2**24, "float32", 1),
        ("sigmoid64", 4096, "float64", None),
    ]
    for backward in (False, True)
]
