"""A batch of consecutive frames: the unit of a simulation's work, here or on another machine."""

import dataclasses
import functools
import pickle
import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pybp import _backend
from pybp.ldpc.channels import Record
from pybp.ldpc.curves import COUNTS, Point
from pybp.ldpc.decoder import Decoder


class Batch(NamedTuple):
    """Frames from ``first`` on, which may end early at ``error_limit`` or after ``seconds``."""

    channel: Record
    random_messages: bool
    first: int
    frames: int
    error_limit: int | None
    seconds: float


class Outcome(NamedTuple):
    """``totals`` has a column for each of COUNTS, summed from the batch's first frame.

    If the batch has an error limit, row i runs to its error i + 1. The last row runs to its end.
    """

    totals: NDArray[np.int64]
    seconds: float

    @property
    def frames(self) -> int:
        """How many frames were run."""
        return int(self.totals[-1, 0])

    def added_to(self, point: Point, frame_errors: int | None, seconds: float) -> Point:
        """The point with these frames, up to the one that brings it to ``frame_errors``."""
        totals = self.totals[: frame_errors - point.frame_errors if frame_errors else None]
        added = zip(COUNTS, totals[-1].tolist(), strict=True)
        counts = {name: getattr(point, name) + count for name, count in added}
        return dataclasses.replace(point, seconds=seconds, **counts)


def run(decoder: Decoder, batch: Batch, threads: int) -> Outcome:
    """Simulate the batch."""
    code, engine = decoder.code, decoder._engine()
    outcomes = np.empty((3, batch.frames), np.int32)
    arguments = code._program, code.message_positions, batch.channel, batch.random_messages
    limits = batch.error_limit or batch.frames, batch.seconds, threads
    start = time.monotonic()
    frames = _backend.kernels.simulate(engine, *arguments, batch.first, *limits, outcomes)
    bit_errors, iterations, converged = outcomes[:, :frames]

    failed = np.flatnonzero(bit_errors != 0)
    ends = np.append(failed[: batch.error_limit or 0] + 1, frames)
    errors = np.searchsorted(failed, ends)
    wrong = bit_errors[failed].astype(np.int64)
    columns = {
        "frames": ends,
        "frame_errors": errors,
        "bit_errors": _sums(wrong, errors),
        "undetected_errors": _sums(converged[failed], errors),
        "iterations": _sums(iterations, ends),
        "squared_bit_errors": _sums(wrong**2, errors),
    }
    return Outcome(np.column_stack([columns[name] for name in COUNTS]), time.monotonic() - start)


def _sums(values: NDArray[np.integer], lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    """The sum of the first values, for each length."""
    sums = np.zeros(len(values) + 1, np.int64)
    np.cumsum(values, out=sums[1:])
    return np.asarray(sums[lengths])


def run_pickled(decoder: bytes, batch: Batch) -> Outcome:
    """An executor's task. It takes one thread, as the executor runs as many as it has room for."""
    return run(_unpickled(decoder), batch, 1)


@functools.lru_cache(maxsize=2)
def _unpickled(data: bytes) -> Decoder:
    # Building a long code's decoder and encoder takes as long as a task.
    decoder: Decoder = pickle.loads(data)
    return decoder
