"""Times a row beside its peers and its limit, and judges the outcome."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import pybp
from benchmarks import limits
from benchmarks.harness import Job, Row, measure


def figure(value: float) -> str:
    """Three digits, or the whole number, and never an exponent for a large one."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


@dataclass(frozen=True)
class Outcome:
    """A row's speeds, in its unit."""

    row: Row
    speed: float
    peers: dict[str, float]
    missing: list[str]
    share_of_limit: str

    @property
    def fastest_peer(self) -> str | None:
        return max(self.peers, key=self.peers.__getitem__, default=None)

    @property
    def ratio(self) -> float | None:
        return self.speed / max(self.peers.values()) if self.peers else None

    @property
    def verdict(self) -> str:
        if self.row.target is None:
            return ""
        if self.ratio is not None and self.ratio < self.row.target:
            return "MISS"
        # A peer that is missing might have been the fastest.
        return "unjudged" if self.missing or not self.peers else "met"

    def __str__(self) -> str:
        parts = [f"pybp {figure(self.speed)} {self.row.unit}"]
        parts += [f"{name} {figure(speed)}" for name, speed in self.peers.items()]
        parts += [f"{name} missing" for name in self.missing]
        if self.ratio is not None:
            parts.append(f"ratio {self.ratio:.2f}x")
        if self.verdict:
            parts.append(f"target {self.row.target:.3g}x {self.verdict}")
        if self.share_of_limit:
            parts.append(self.share_of_limit)
        return f"{self.row.name}: {self.row.work}\n    " + " | ".join(parts)


def compare(row: Row, rounds: int, seconds: float, best: bool) -> Outcome:
    """Measures a row, and prints the outcome."""
    jobs, missing = {"pybp": row.ours()}, []
    for name, build in row.peers.items():
        try:
            jobs[name] = build()
        except ImportError:
            missing.append(name)
    limit, cost = limits.of_row(row) or (None, 0)
    # The limit takes turns too, since a core's clock changes from minute to minute.
    if limit and (at_limit := limits.job(limit)):
        jobs["limit"] = at_limit
    if row.threads > 1 and (cores := limits.on_threads(row.threads)):
        jobs |= {"cores": cores, "core": limits.on_threads(1)}
    turns = measure(jobs, rounds, seconds)
    most = max(turns.pop("limit", [0]))
    rates = {name: max(turn) if best else statistics.median(turn) for name, turn in turns.items()}
    speed = rates.pop("pybp")
    share = "limit missing" if limit else ""
    if "cores" in rates:
        share = f"plain arithmetic gains {rates.pop('cores') / rates.pop('core'):.2f}×"
    elif most:
        share = f"{speed * cost / most:.0%} of {most:.0f} {limits.UNITS[limit]}"
    outcome = Outcome(row, speed, rates, missing, share)
    print(outcome, flush=True)
    return outcome


@lru_cache(maxsize=1)
def _shared(build: Callable[[], Job]) -> Job:
    """One job for both sides, since arrays at other addresses may run at another speed."""
    return build()


def against_itself(
    row: Row, ours: dict[str, Any], name: str, theirs: dict[str, Any], target: float
) -> Row:
    """The row under one ``pybp.config``, with itself under another as its only peer."""

    def build(settings: dict[str, Any]) -> Job:
        return replace(_shared(row.ours), context=partial(pybp.config, **settings))

    peers = {name: partial(build, theirs)}
    return Row(row.name, row.work, row.unit, partial(build, ours), peers, target)
