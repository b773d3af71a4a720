"""Rows that hold pybp to its own speed: on more threads, on AVX2, at other and larger sizes."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from benchmarks import decoding, learned, sequences
from benchmarks.comparison import against_itself
from benchmarks.harness import Job, Row
from benchmarks.training import train
from benchmarks.workloads import PERCEPTRONS, Perceptron
from pybp import _config, nn

# Rows with enough work for two threads. D6 is one frame.
PARALLEL = re.compile(r"(T[568]|D[1-578])\b")
# Equal speeds, but for the noise of two timings.
NO_SLOWER = 0.95
# An operation may cost half as much again as at the listed size.
SIMILAR = 1 / 1.5


def on_threads(rows: list[Row]) -> list[Row]:
    """Parallel rows on two threads, and the others on the default count, against one thread."""
    default = _config.current.threads

    def threaded(row: Row) -> Row:
        if not PARALLEL.match(row.name):
            return against_itself(
                row, {"threads": default}, "one thread", {"threads": 1}, NO_SLOWER
            )
        on_two = against_itself(row, {"threads": 2}, "one thread", {"threads": 1}, 1.8)
        return replace(on_two, threads=2)

    return list(map(threaded, rows)) if default > 1 else []


def on_avx2(rows: list[Row]) -> list[Row]:
    if not {"avx2", "avx512"} <= _config.ISAS.keys():
        return []
    # AVX2 has no bfloat16 kernels to compare.
    return [
        against_itself(row, {"isa": "avx2"}, "AVX-512", {"isa": "avx512"}, 0.4)
        for row in rows
        if "bf16" not in row.name
    ]


def training(work: Perceptron) -> Job:
    """An epoch, counted in the GFLOP of its matrix products."""
    job = train(nn.MLP(work.sizes, work.activation, work.output, seed=0), work.epoch())
    return replace(job, amount=job.amount * work.flops_per_sample / 1e6)


def int8_decoding(code: str, frames: int) -> Job:
    """A batch, counted in the G edges of its frames."""
    job = decoding.decode(code, frames, True, **decoding.INT8)
    return replace(job, amount=frames * decoding.CODES[code]().H.nnz / 1e9)


def _beside(
    listed: str, change: str, unit: str, ours: Callable[[], Job], base: Callable[[], Job]
) -> Row:
    name = f"{listed}-{change}".replace(" ", "-")
    return Row(f"size-{name}", f"{listed} with {change}", unit, ours, {listed: base}, SIMILAR)


def _training_beside(listed: str, change: str, **changes: object) -> Row:
    work = PERCEPTRONS[listed]
    changed = partial(training, replace(work, **changes))
    return _beside(listed, change, "GFLOP/s", changed, partial(training, work))


def _decoding_beside(listed: str, change: str, ours: tuple[str, int], base: tuple[str, int]) -> Row:
    jobs = partial(int8_decoding, *ours), partial(int8_decoding, *base)
    return _beside(listed, change, "G edges/s", *jobs)


def _row_beside(rows: list[Row], listed: str, change: str, other: str) -> Row:
    """Two rows of one module, in GFLOP where they give a count, else in their own unit."""

    def build(row: Row) -> Job:
        job = row.ours()
        return replace(job, amount=job.amount * (row.flops_per_unit or 1e9) / 1e9)

    named = {row.name: row for row in rows}
    unit = "GFLOP/s" if named[listed].flops_per_unit else named[listed].unit
    return _beside(
        listed, change, unit, partial(build, named[other]), partial(build, named[listed])
    )


D1 = ("mackay", 4096)
OTHER_SIZES = [
    _training_beside("T2", "width 100", sizes=(64, 100, 10)),
    _training_beside("T3", "width 100", sizes=(64, 100, 10)),
    _training_beside("T4", "width 100", sizes=(20, 100, 100, 1)),
    _training_beside("T5", "width 100", sizes=(784, 100, 10)),
    *(_training_beside(name, "batch 50", batch_size=50) for name in ("T3", "T4", "T5")),
    _row_beside(sequences.ROWS, "T7", "width 100 and batch 50", "lstm-odd"),
    _decoding_beside("D1-mackay", "check degree 23", ("regular-23", 4096), D1),
    _decoding_beside("D1-mackay", "50 frames", ("mackay", 50), D1),
    _decoding_beside("D1-wimax2304", "3 frames", ("wimax2304", 3), ("wimax2304", 1792)),
    _decoding_beside("D5", "3 frames", ("dvbs2", 3), ("dvbs2", 128)),
    _decoding_beside("D6", "3 frames", ("nr", 3), ("nr", 1)),
    _row_beside(learned.ROWS, "D8", "batch 50", "D8-batch-50"),
]
TENFOLD = [
    *(
        _training_beside(name, "tenfold samples", batches=10 * PERCEPTRONS[name].batches)
        for name in ("T3", "T5")
    ),
    _decoding_beside("D1-mackay", "tenfold frames", ("mackay", 40960), D1),
    _decoding_beside("D1-mackay", "tenfold edges", ("regular-10080", 384), D1),
]
ROWS = OTHER_SIZES + TENFOLD
