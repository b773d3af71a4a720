"""Time pybp beside its peers on one core: ``python -m benchmarks [ROW ...]``."""

import argparse
import fnmatch
import importlib
import os
from collections.abc import Iterator

from benchmarks.harness import Job, Row, measure

# Each has a list named ROWS.
MODULES = [
    "kernels",
    "decoding",
    "simulation",
    "training",
    "estimators",
    "codes",
]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", default=["*"], help="names or patterns, such as T1 'D*'")
    parser.add_argument("--list", action="store_true", help="name the rows without running them")
    parser.add_argument(
        "--against",
        choices=["peers", "one-thread", "widest-isa", "nothing"],
        default="peers",
        help="one-thread: pybp on all cores against one; widest-isa: AVX2 against the default",
    )
    parser.add_argument("--rounds", type=int, default=9, help="turns that each side gets")
    parser.add_argument("--seconds", type=float, default=0.05, help="length of a turn")
    parser.add_argument("--best", action="store_true", help="best turn, not median: for tuning")
    return parser.parse_args()


def confine_peers_to_one_core() -> None:
    """Must come before the peers are imported, as they size their thread pools then."""
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def selected_rows(patterns: list[str]) -> Iterator[Row]:
    for module in MODULES:
        for row in importlib.import_module(f"benchmarks.{module}").ROWS:
            if any(fnmatch.fnmatch(row.name, pattern) for pattern in patterns):
                yield row


def contenders(row: Row, against: str) -> tuple[dict[str, Job], list[str]]:
    """The jobs to time, pybp's first, and the names of missing peers."""
    import pybp

    ours = row.ours()

    def configured(**settings: object) -> Job:
        def run() -> None:
            with pybp.config(**settings):
                ours.run()

        return Job(run, ours.amount)

    if against == "one-thread":
        return {"pybp": configured(), "one thread": configured(threads=1)}, []
    if against == "widest-isa":
        return {"pybp": configured(isa="avx2"), "widest": configured()}, []
    jobs, missing = {"pybp": ours}, []
    for name, build in row.peers.items() if against == "peers" else ():
        try:
            jobs[name] = build()
        except ImportError:
            missing.append(name)
    return jobs, missing


def report(row: Row, rates: dict[str, float], missing: list[str], judged: bool) -> str:
    ours = rates.pop("pybp")
    parts = [f"pybp {ours:,.4g} {row.unit}"]
    parts += [f"{name} {rate:,.4g}" for name, rate in rates.items()]
    parts += [f"{name} missing" for name in missing]
    if rates:
        ratio = ours / max(rates.values())
        parts.append(f"ratio {ratio:.2f}x")
        if judged and row.target is not None:
            verdict = "MISS" if ratio < row.target else "unjudged" if missing else "met"
            parts.append(f"target {row.target:g}x {verdict}")
    return f"{row.name}: {row.work}\n    " + " | ".join(parts)


def main() -> None:
    arguments = parse_arguments()
    if arguments.against in ("peers", "widest-isa"):
        confine_peers_to_one_core()
    import pybp

    if arguments.against == "nothing":
        pybp.config(threads=1)
    rows = list(selected_rows(arguments.rows))
    if not rows:
        raise SystemExit(f"no row matches {' '.join(arguments.rows)}; try --list")
    if arguments.list:
        print("\n".join(f"{row.name}: {row.work}" for row in rows))
        return
    pybp.show_config()
    for row in rows:
        jobs, missing = contenders(row, arguments.against)
        rates = measure(jobs, arguments.rounds, arguments.seconds, arguments.best)
        print(report(row, rates, missing, arguments.against == "peers"), flush=True)


if __name__ == "__main__":
    main()
