"""What one core can do at the most, measured without pybp: arithmetic, and reading memory."""

import ctypes
import os
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Job, Row, measure

UNITS = {"float32": "GFLOP/s", "bfloat16": "GFLOP/s", "memory": "GB/s read"}
STEPS = 200_000
READ_BYTES = 2**27  # Well past the caches.


@cache
def _peak_loops() -> ctypes.CDLL | None:
    """peak.c compiled for this processor, if there is a compiler."""
    compiler = shlex.split(os.environ.get("CC", "cc"))
    flags = ["-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        source, library = Path(__file__).with_name("peak.c"), Path(folder) / "peak.so"
        try:
            subprocess.run([*compiler, *flags, source, "-o", library], check=True)
            return ctypes.CDLL(str(library))
        except (OSError, subprocess.CalledProcessError):
            return None


@cache
def job(limit: str) -> Job | None:
    """Work that runs at a limit of `UNITS`, or None where that cannot be measured."""
    if limit == "memory":
        return Job(np.ones(READ_BYTES, np.uint8).max, READ_BYTES / 1e9)
    loop = getattr(_peak_loops(), limit, None)
    if loop is None:
        return None
    loop.argtypes, loop.restype = [ctypes.c_long], ctypes.c_double
    return Job(partial(loop, STEPS), loop(STEPS) / 1e9)


@cache
def on_threads(count: int) -> Job | None:
    """The float32 limit on several threads at once. Virtual cores may share a real one."""
    if not (single := job("float32")):
        return None
    pool, repeats = ThreadPoolExecutor(count), 8

    def repeat(_thread: int) -> None:
        for _ in range(repeats):
            single.run()

    return Job(lambda: list(pool.map(repeat, range(count))), count * repeats * single.amount)


def of_row(row: Row) -> tuple[str, float] | None:
    """The limit that bounds a row, and the GFLOP or GB that one unit of the row takes."""
    if row.flops_per_unit:
        # Without a bfloat16 dot product, pybp computes such rows in float32.
        in_bfloat16 = "bf16" in row.name and job("bfloat16")
        return "bfloat16" if in_bfloat16 else "float32", row.flops_per_unit / 1e9
    return ("memory", row.bytes_per_unit / 1e9) if row.bytes_per_unit else None


def summary() -> str:
    rates = measure({limit: work for limit in UNITS if (work := job(limit))}, 9, 0.01)
    return ", ".join(
        f"{limit} {max(rates[limit]):.0f} {unit}" if limit in rates else f"{limit} missing"
        for limit, unit in UNITS.items()
    )
