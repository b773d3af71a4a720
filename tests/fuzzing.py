"""Runs a reader on many changed files, under caps on memory and time.

PYBP_FUZZ_INPUTS sets the number of inputs for each reader, and PYBP_FUZZ_SEED the series.
"""

import contextlib
import os
import random
import resource
import signal
import time
import traceback
import warnings
from pathlib import Path

import pybp
from tests.support import SLOWDOWN

INPUTS = int(os.environ.get("PYBP_FUZZ_INPUTS", "1000"))
SEED = int(os.environ.get("PYBP_FUZZ_SEED", "0"))


class TooSlow(BaseException):
    """Not an Exception, so that no reader takes it for a damaged file."""


@contextlib.contextmanager
def memory_cap(megabytes=300):
    """On Linux, asking for more than this fails, in Python and C++ alike."""
    earlier, statm = resource.getrlimit(resource.RLIMIT_AS), Path("/proc/self/statm")
    if statm.exists() and earlier[0] == resource.RLIM_INFINITY:
        in_use = int(statm.read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + megabytes * SLOWDOWN * 2**20, earlier[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, earlier)


@contextlib.contextmanager
def time_cap(seconds=2.0):
    """Raises TooSlow after this much processor time. Yields a function that restarts the clock."""

    def expire(*_):
        raise TooSlow(f"more than {seconds} s")

    def restart():
        signal.setitimer(signal.ITIMER_PROF, seconds * SLOWDOWN)

    earlier = signal.signal(signal.SIGPROF, expire)
    try:
        restart()
        yield restart
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, earlier)


def fuzz(reader, make_input, path, errors=ValueError, seconds=2.0):
    """Calls reader(path) on bytes from make_input(rng). It must return, or raise `errors`.

    It may not warn, nor pass the caps, and its message must be of a readable length. The first
    input of each kind of failure is kept beside `path`; one that crashes is still at `path`.
    """
    rng, failures, accepted, start = random.Random(SEED), {}, 0, time.process_time()
    with (
        path.open("wb", buffering=0) as file,
        pybp.config(threads=1),
        warnings.catch_warnings(),
        memory_cap(),
        time_cap(seconds) as restart_clock,
    ):
        warnings.simplefilter("error")
        for index in range(INPUTS):
            restart_clock()
            data = make_input(rng)
            file.truncate(os.pwrite(file.fileno(), data, 0))
            try:
                reader(path)
                accepted += 1
            except (Exception, TooSlow) as error:
                if isinstance(error, errors) and 0 < len(str(error)) < 2000:
                    continue
                if (kind := _kind(error)) not in failures:
                    (kept := path.with_name(f"failure-{index}")).write_bytes(data)
                    failures[kind] = f"{kept}: {error!r:.300} at {kind[1]}"
                    print(failures[kind], flush=True)
    seconds = time.process_time() - start
    print(f"{INPUTS} inputs, seed {SEED}: {accepted} accepted in {seconds:.1f} s")
    assert not failures, "\n".join(failures.values())
    assert 0 < accepted < INPUTS


def _kind(error):
    """The type of an error, and the last line of this project that it passed."""
    places = [
        f"{frame.f_globals['__name__']}:{line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(("pybp", "tests"))
    ]
    return type(error), places[-1]
