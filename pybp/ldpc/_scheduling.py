"""Splits a point into batches, and runs them here or on an executor.

Batches are added up in the order of their frames, and a point ends at the very frame that reaches a
limit. So how the frames were split, and who ran them, leaves no trace in the counts.
"""

import dataclasses
import math
import pickle
import time
from collections import deque
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import NamedTuple

from pybp import _config
from pybp.ldpc import _batches
from pybp.ldpc._batches import Batch, Outcome
from pybp.ldpc.curves import Point
from pybp.ldpc.decoder import Decoder

Points = Generator[Point, None, None]

_BATCH_SECONDS = 0.5
# For each thread: enough frames to fill a decoder's lanes, and few enough to need little memory.
_FEWEST_FRAMES, _MOST_FRAMES = 128, 2**18
_FIRST_BITS = 2**22
_MOST_TASKS = 4096
# Dask's scheduler spends about a millisecond on a task.
_TASKS_PER_SECOND = 200
_TRAVEL_SECONDS = 0.05


class Settings(NamedTuple):
    """What all the points of a simulation share."""

    seed: int
    random_messages: bool
    frame_errors: int | None
    max_frames: int
    max_seconds: float

    def is_finished(self, point: Point) -> bool:
        """Whether the point has reached a limit."""
        return point.frames > 0 and (
            point.frame_errors >= (self.frame_errors or math.inf)
            or point.frames >= self.max_frames
            or point.seconds >= self.max_seconds
        )

    def batch(self, point: Point, first: int, frames: int) -> Batch:
        """Up to this many frames from ``first``, which may lie ahead of the point's counts."""
        frames = min(frames, self.max_frames - first)
        wanted = self.frame_errors and self.frame_errors - point.frame_errors
        if wanted and wanted > first + frames - point.frames:
            wanted = None
        record = point.channel._record(point.k / point.n, self.seed)
        seconds = self.max_seconds - point.seconds
        return Batch(record, self.random_messages, first, frames, wanted, seconds)

    def likely_end(self, point: Point) -> int:
        """A guess at the frames that the point will have had when it reaches a count."""
        if self.frame_errors is None:
            return self.max_frames
        return min(point.frames * self.frame_errors // (point.frame_errors + 1), self.max_frames)


def _batch_size(point: Point, last: Outcome | None, seconds: float, threads: int) -> int:
    frames = threads * _FIRST_BITS / point.n
    if last is not None:
        frames = last.frames * seconds / max(last.seconds, 1e-6)
    return int(min(max(frames, threads * _FEWEST_FRAMES), threads * _MOST_FRAMES))


def run_here(decoder: Decoder, point: Point, settings: Settings) -> Points:
    """Yield the point after each batch, until it is finished."""
    outcome = None
    while not settings.is_finished(point):
        threads = _config.current.threads
        size = _batch_size(point, outcome, _BATCH_SECONDS, threads)
        outcome = _batches.run(decoder, settings.batch(point, point.frames, size), threads)
        point = outcome.added_to(point, settings.frame_errors, point.seconds + outcome.seconds)
        yield point


class Dispatcher:
    """Keeps an executor busy.

    An executor does not tell its size, and a cluster's may change. So the number of tasks under way
    rises while they come back promptly, and falls when they have had to queue.
    """

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._window = 2 * _config.current.threads
        self._decoder: Decoder | None = None
        self._pickled = b""

    def run(self, decoder: Decoder, point: Point, settings: Settings) -> Points:
        """Like ``run_here``. Closing the generator cancels the tasks that are left."""
        if decoder is not self._decoder:
            self._decoder, self._pickled = decoder, pickle.dumps(decoder)
        start, last = time.monotonic() - point.seconds, None
        queue: deque[tuple[Batch, Future[Outcome]]] = deque()
        sent_at: dict[Future[Outcome], float] = {}
        try:
            while not settings.is_finished(point):
                # Results wait in the queue for earlier ones, such as a lost worker's.
                while len(sent_at) < self._window and len(queue) < 8 * self._window:
                    batch = self._next_batch(point, settings, queue[-1][0] if queue else None, last)
                    if batch is None:
                        break
                    future = self._executor.submit(_batches.run_pickled, self._pickled, batch)
                    queue.append((batch, future))
                    sent_at[future] = time.monotonic()

                for future in wait(sent_at, _BATCH_SECONDS, FIRST_COMPLETED).done:
                    last = future.result()
                    self._adapt(last, time.monotonic() - sent_at.pop(future))
                seconds = time.monotonic() - start
                while queue and queue[0][1] not in sent_at:
                    batch, future = queue.popleft()
                    # After a batch that stopped early, the later ones no longer join on.
                    errors_wanted = point.frame_errors < (settings.frame_errors or math.inf)
                    if batch.first == point.frames and errors_wanted:
                        point = future.result().added_to(point, settings.frame_errors, seconds)
                if point.frames:
                    point = dataclasses.replace(point, seconds=seconds)
                yield point
        finally:
            for future in sent_at:
                future.cancel()

    def _next_batch(
        self, point: Point, settings: Settings, previous: Batch | None, last: Outcome | None
    ) -> Batch | None:
        """The batch after ``previous``, unless the point will probably not need it."""
        first = previous.first + previous.frames if previous else point.frames
        end = settings.likely_end(point)
        if previous and first >= end:
            return None
        seconds = max(_BATCH_SECONDS, self._window / _TASKS_PER_SECOND)
        share = max((end - point.frames) // self._window + 1, _batch_size(point, None, 0, 1))
        return settings.batch(point, first, min(_batch_size(point, last, seconds, 1), share))

    def _adapt(self, outcome: Outcome, round_trip: float) -> None:
        prompt = round_trip < 2 * outcome.seconds + _TRAVEL_SECONDS
        self._window = min(max(self._window + (1 if prompt else -1), 2), _MOST_TASKS)
