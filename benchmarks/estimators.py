"""Rows for ``pybp.sklearn``: the same calls on our estimators and on scikit-learn's."""

import importlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import Job, Row
from benchmarks.workloads import PERCEPTRONS, Perceptron

EPOCHS = 10
FIT_TARGETS = {"T3": 20, "T4": 8, "T5": 2.5}
# The defaults on a data set like Iris, and on word counts.
TINY = Perceptron((4, 100, 3), "relu", "softmax", 150, "adam", 1)
TEXT = Perceptron((20_000, 100, 10), "relu", "softmax", 200, "adam", 10)
WORDS_PER_ROW = 50

Data = tuple[Any, np.ndarray]
# From an estimator and its data to the job to time.
Call = Callable[[Any, Any, np.ndarray], Job]


def _dense(work: Perceptron, dtype: str) -> Data:
    X, y = work.epoch(dtype)[:2]
    return X, y.squeeze()


def _frame(work: Perceptron, dtype: str) -> Data:
    import pandas as pd

    X, y = _dense(work, dtype)
    return pd.DataFrame(X).add_prefix("x"), pd.Series(y).astype(str)


def _sparse(work: Perceptron, dtype: str) -> Data:
    import scipy.sparse as sp

    rng, rows = np.random.default_rng(0), work.batches * work.batch_size
    density = min(WORDS_PER_ROW / work.sizes[0], 0.2)
    X = sp.random(rows, work.sizes[0], density, "csr", dtype, rng)
    return X, rng.integers(work.sizes[-1], size=rows)


def _fit(model: Any, X: Any, y: np.ndarray) -> Job:
    return Job(lambda: model.fit(X, y), model.fit(X, y).n_iter_ * len(y) / 1000)


def _partial_fit(model: Any, X: Any, y: np.ndarray) -> Job:
    rows = model.batch_size
    model.set_params(max_iter=1).fit(X, y)
    starts = np.random.default_rng(0).integers(len(y) - rows, size=16)
    batches = [(X[start : start + rows], y[start : start + rows]) for start in starts]
    return Job(lambda: [model.partial_fit(*batch) for batch in batches], 16 * rows / 1000)


def _predict(model: Any, X: Any, y: np.ndarray, rows: int | None = None) -> Job:
    model.set_params(max_iter=1).fit(X, y)
    X = X[:rows]
    return Job(lambda: model.predict(X), X.shape[0] / 1000)


def _row(
    name: str,
    call: Call,
    work: Perceptron,
    dtype: str,
    data: Callable[[Perceptron, str], Data] = _dense,
    target: float = 1,
    **settings: Any,
) -> Row:
    def build(library: str) -> Job:
        from benchmarks.trainers.with_sklearn import estimator

        model = estimator(work, importlib.import_module(library), max_iter=EPOCHS)
        return call(model.set_params(**settings), *data(work, dtype))

    return Row(
        f"sklearn-{name}-{dtype}",
        ", ".join([str(work), *(f"{key}={value}" for key, value in settings.items())]),
        "k samples/s",
        partial(build, "pybp.sklearn"),
        {"scikit-learn": partial(build, "sklearn.neural_network")},
        target,
    )


def _rows(dtype: str) -> list[Row]:
    one_row = partial(_predict, rows=1)
    rows = []
    for name, target in FIT_TARGETS.items():
        work = PERCEPTRONS[name]
        rows += [
            _row(f"fit-{name}", _fit, work, dtype, target=target if dtype == "float32" else 1),
            _row(f"predict-{name}", _predict, work, dtype),
            _row(f"one-row-{name}", one_row, work, dtype),
            _row(f"partial-fit-{name}", _partial_fit, work, dtype),
            _row(f"lbfgs-{name}", _fit, replace(work, batches=32), dtype, solver="lbfgs"),
        ]
    small, wide = PERCEPTRONS["T3"], PERCEPTRONS["T5"]
    return [
        *rows,
        _row("fit-tiny", _fit, TINY, dtype, max_iter=200),
        _row("lbfgs-tiny", _fit, TINY, dtype, solver="lbfgs", max_iter=50),
        _row("early-stopping", _fit, PERCEPTRONS["T4"], dtype, early_stopping=True),
        _row("fit-frame", _fit, small, dtype, _frame),
        _row("predict-frame", _predict, wide, dtype, _frame),
        _row("one-row-frame", one_row, small, dtype, _frame),
        _row("fit-sparse", _fit, TEXT, dtype, _sparse, max_iter=3),
        _row("fit-sparse-narrow", _fit, wide, dtype, _sparse),
        _row("predict-sparse", _predict, TEXT, dtype, _sparse),
        _row("predict-200-sparse", partial(_predict, rows=200), TEXT, dtype, _sparse),
        _row("one-row-sparse", one_row, TEXT, dtype, _sparse),
        _row("partial-fit-sparse", _partial_fit, TEXT, dtype, _sparse),
    ]


ROWS = _rows("float32") + _rows("float64")
