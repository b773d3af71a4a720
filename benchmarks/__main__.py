"""Time pybp beside its peers on one core: ``python -m benchmarks [ROW ...]``."""

import argparse
import fnmatch
import importlib
import os
from dataclasses import replace

# NumPy sizes its thread pool as it is imported.
os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import pybp
from benchmarks import everywhere, footprint, limits, report
from benchmarks.comparison import Outcome, compare
from benchmarks.harness import Row

# Each has a list named ROWS.
MODULES = [
    "kernels",
    "decoding",
    "simulation",
    "training",
    "sequences",
    "estimators",
    "codes",
    "everywhere",
    "learned",
]
# The rows with a headline target: training, single kernels and decoding.
NAMED_ROWS = "[TKD][0-9]*"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "rows", nargs="*", help="names or patterns, such as T1 'D*' (default: the T, K and D rows)"
    )
    parser.add_argument("--all", action="store_true", help="every row")
    parser.add_argument("--list", action="store_true", help="name the rows without running them")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--against",
        choices=["peers", "one-thread", "widest-isa", "nothing"],
        default="peers",
        help="one-thread: pybp on several threads against one; widest-isa: AVX2 against AVX-512",
    )
    mode.add_argument("--footprint", action="store_true", help="import time and peak memory")
    mode.add_argument(
        "--report", action="store_true", help="every comparison, written to docs/performance.md"
    )
    parser.add_argument("--rounds", type=int, default=9, help="turns that each side gets")
    parser.add_argument("--seconds", type=float, default=0.05, help="length of a turn")
    parser.add_argument("--best", action="store_true", help="best turn, not median: for tuning")
    return parser.parse_args()


def confine_to_one_core() -> None:
    """Must come before the peers are imported, as they size their thread pools then."""
    pybp.config(threads=1)
    os.environ["OMP_NUM_THREADS"] = "1"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def selected_rows(patterns: list[str]) -> list[Row]:
    rows = [
        row
        for module in MODULES
        for row in importlib.import_module(f"benchmarks.{module}").ROWS
        if any(fnmatch.fnmatchcase(row.name, pattern) for pattern in patterns)
    ]
    if not rows:
        raise SystemExit(f"no row matches {' '.join(patterns)}; try --all --list")
    return rows


def run(title: str, rows: list[Row], arguments: argparse.Namespace) -> list[Outcome]:
    print(f"\n{title}" if rows else f"\n{title}: not measurable here", flush=True)
    return [compare(row, arguments.rounds, arguments.seconds, arguments.best) for row in rows]


def write_report(rows: list[Row], arguments: argparse.Namespace) -> None:
    distinct = [row for row in rows if row.target is not None]
    threads = run("Against one thread", everywhere.on_threads(distinct), arguments)
    confine_to_one_core()
    avx2 = run("AVX2 against AVX-512", everywhere.on_avx2(distinct), arguments)
    other_sizes = run("Other sizes", everywhere.OTHER_SIZES, arguments)
    tenfold = run("Tenfold sizes", everywhere.TENFOLD, arguments)
    costs = list(footprint.costs())
    print("", *costs, sep="\n")
    peaks = limits.summary()
    outcomes = run(f"Against peers. Limits of one core: {peaks}", rows, arguments)
    table = report.everywhere_table(threads, avx2, other_sizes, tenfold, costs)
    report.write(outcomes, table, peaks)


def main() -> None:
    arguments = parse_arguments()
    rows = selected_rows(["*"] if arguments.all else arguments.rows or [NAMED_ROWS])
    if not arguments.all and not arguments.rows:
        rows = [row for row in rows if row.peers]
    if arguments.list:
        print("\n".join(f"{row.name}: {row.work}" for row in rows))
        return
    pybp.show_config()
    if arguments.report:
        write_report(rows, arguments)
    elif arguments.against == "one-thread":
        run("Against one thread", everywhere.on_threads(rows), arguments)
    elif arguments.against == "nothing":
        # Not pinned, so that several runs can share the machine.
        pybp.config(threads=1)
        run("On one thread", [replace(row, peers={}, target=None) for row in rows], arguments)
    else:
        confine_to_one_core()
        if arguments.footprint:
            print(*footprint.costs(), sep="\n")
        elif arguments.against == "widest-isa":
            run("AVX2 against AVX-512", everywhere.on_avx2(rows), arguments)
        else:
            run(f"Against peers. Limits of one core: {limits.summary()}", rows, arguments)


if __name__ == "__main__":
    main()
