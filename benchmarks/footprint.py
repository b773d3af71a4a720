"""Import time and peak memory, each measured in a fresh process."""

import multiprocessing
import os
import re
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import decoding, everywhere
from benchmarks.workloads import PERCEPTRONS
from pybp import ldpc

PROCESS = Path("/proc/self")
TIME_IMPORT = (
    "import time, numpy; start = time.perf_counter(); import pybp; "
    "print(time.perf_counter() - start)"
)
# Memory that is flat may still differ by a huge page or two between runs.
FLAT_MB = 5


class Cost(NamedTuple):
    """A figure that must not pass its bound."""

    check: str
    case: str
    value: float
    bound: float
    unit: str

    @property
    def verdict(self) -> str:
        return "met" if self.value <= self.bound else "MISS"

    def __str__(self) -> str:
        figures = f"{self.value:.1f} {self.unit} | at most {self.bound:.1f} {self.verdict}"
        return f"{self.check}: {self.case}\n    {figures}"


def _megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s*(\d+) kB", (PROCESS / "status").read_text())[1]) * 1024 / 1e6


def _peak_megabytes(run: Callable[[], object]) -> float:
    """What a call needs at its peak, beyond what the process held before."""
    (PROCESS / "clear_refs").write_text("5")  # Resets the peak; see proc(5).
    before = _megabytes("VmRSS")
    run()
    return _megabytes("VmHWM") - before


def _fit_memory(batches: int) -> float:
    return _peak_megabytes(everywhere.training(replace(PERCEPTRONS["T5"], batches=batches)).run)


def _decoder_workspace(name: str, frames: int) -> float:
    code = decoding.CODES[name]()
    decoder = ldpc.Decoder(code, max_iter=10, **decoding.INT8)
    llr = np.random.default_rng(0).integers(-8, 24, (frames, code.n), np.int8)
    # The result has a byte for each bit, and five for each frame's count and flag.
    return _peak_megabytes(lambda: decoder.decode(llr)) - frames * (code.n + 5) / 1e6


def _in_fresh_process(function: Callable[..., float], *arguments: object) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def costs() -> Iterator[Cost]:
    seconds = [
        float(subprocess.check_output([sys.executable, "-c", TIME_IMPORT])) for _ in range(9)
    ]
    yield Cost("Import", "`import pybp` after NumPy", 1000 * statistics.median(seconds), 30, "ms")
    if not PROCESS.exists():
        return
    # Else malloc keeps freed arrays, and their reuse hides what a call needs.
    os.environ["MALLOC_MMAP_THRESHOLD_"] = "65536"

    work = PERCEPTRONS["T5"]
    listed, tenfold = (_in_fresh_process(_fit_memory, k * work.batches) for k in (1, 10))
    data = 10 * work.batches * work.batch_size * work.sizes[0] * 4 / 1e6
    case = f"`fit`, T5 with tenfold samples ({data:.0f} MB); {listed:.1f} MB as listed"
    yield Cost("Memory beyond the data", case, tenfold, listed + FLAT_MB, "MB")

    code, frames = everywhere.D1
    listed = _in_fresh_process(_decoder_workspace, code, frames)
    for change, arguments, bound in [
        ("frames", (code, 10 * frames), listed + FLAT_MB),
        ("edges", ("regular-10080", frames), 10 * listed),
    ]:
        case = f"`decode`, D1-{code} with tenfold {change}; {listed:.1f} MB as listed"
        tenfold = _in_fresh_process(_decoder_workspace, *arguments)
        yield Cost("Memory beyond the data", case, tenfold, bound, "MB")
