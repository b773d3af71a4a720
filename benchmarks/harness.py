"""Times pybp and its peers in turns, so that the machine's noise falls on all alike."""

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Job:
    """A call to time, and how many of its row's units one call gets done."""

    run: Callable[[], object]
    amount: float
    # Entered around each turn, off the clock.
    context: Callable[[], AbstractContextManager[object]] = nullcontext


@dataclass(frozen=True)
class Row:
    """One comparison. The callables build their jobs; a peer that is absent raises ImportError."""

    name: str
    work: str
    unit: str
    ours: Callable[[], Job]
    peers: Mapping[str, Callable[[], Job]] = field(default_factory=dict)
    # The wanted ratio to the fastest peer.
    target: float | None = None
    # What one unit costs at the least, for the share of the machine's limit. A row with "bf16" in
    # its name is held to the bfloat16 peak.
    flops_per_unit: float | None = None
    bytes_per_unit: float | None = None  # read from memory
    # If several threads are compared with one, their number.
    threads: int = 1


def _time(job: Job, calls: int) -> float:
    run = job.run
    with job.context():
        start = time.perf_counter()
        for _ in range(calls):
            run()
        return time.perf_counter() - start


def _calls_to_fill(job: Job, seconds: float) -> int:
    _time(job, 1)  # Compiles, and warms the caches.
    calls = 1
    while (elapsed := _time(job, calls)) < seconds / 4:
        calls *= 4
    return max(1, round(calls * seconds / elapsed))


def measure(jobs: Mapping[str, Job], rounds: int, seconds: float) -> dict[str, list[float]]:
    """Each job's units per second in interleaved turns of about ``seconds``."""
    calls = {name: _calls_to_fill(job, seconds) for name, job in jobs.items()}
    rates: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            rates[name].append(job.amount * calls[name] / _time(job, calls[name]))
    return rates
