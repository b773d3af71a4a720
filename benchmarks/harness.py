"""Times pybp and its peers in turns, so that the machine's noise falls on all alike."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Job:
    """A call to time, and how many of its row's units one call gets done."""

    run: Callable[[], object]
    amount: float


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
    # What one unit costs at the least, for the share of the machine's limit.
    flops_per_unit: float | None = None
    bytes_per_unit: float | None = None


def _time(job: Job, calls: int) -> float:
    run = job.run
    start = time.perf_counter()
    for _ in range(calls):
        run()
    return time.perf_counter() - start


def _calls_to_fill(job: Job, seconds: float) -> int:
    job.run()  # Compiles, and warms the caches.
    calls = 1
    while (elapsed := _time(job, calls)) < seconds / 4:
        calls *= 4
    return max(1, round(calls * seconds / elapsed))


def measure(
    jobs: Mapping[str, Job], rounds: int, seconds: float, best: bool = False
) -> dict[str, float]:
    """Each job's median, or best, units per second over interleaved turns of about ``seconds``."""
    calls = {name: _calls_to_fill(job, seconds) for name, job in jobs.items()}
    rates: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            rates[name].append(job.amount * calls[name] / _time(job, calls[name]))
    return {
        name: max(values) if best else statistics.median(values) for name, values in rates.items()
    }
