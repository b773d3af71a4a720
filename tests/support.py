"""Helpers that many tests share."""

import io
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import pytest

import pybp

ROOT = Path(__file__).resolve().parents[1]
SHARED_LDPC = ROOT.parent / "shared" / "ldpc"

# How many times longer than usual a job may take: sanitizers and emulators set this.
SLOWDOWN = int(os.environ.get("PYBP_TEST_SLOWDOWN", "1"))

# Sizes on either side of every vector width.
AWKWARD_SIZES = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65]


def shared_file(name):
    """The path of outside test data; skips the test where there is none."""
    if not SHARED_LDPC.is_dir():
        pytest.skip("needs the outside LDPC data in ../shared/ldpc")
    return SHARED_LDPC / name


def saved(save, *arguments, **options):
    """The bytes that save(file, ...) writes."""
    buffer = io.BytesIO()
    save(buffer, *arguments, **options)
    return buffer.getvalue()


def on_reference(function, *args, **kwargs):
    with pybp.config(backend="reference"):
        return function(*args, **kwargs)


def run_python(source, cwd=ROOT, **environment):
    """Runs code in a new interpreter, which must succeed, and returns the finished process."""
    return _run(["-c", textwrap.dedent(source)], cwd, environment)


def run_script(path, *arguments, cwd):
    """Runs a file likewise, without a screen, on the pybp that is being tested."""
    return _run([path, *arguments], cwd, {"PYTHONPATH": str(ROOT), "MPLBACKEND": "agg"})


def _run(arguments, cwd, environment):
    process = subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert process.returncode == 0, process.stderr
    return process


def assert_answers_ctrl_c(endless_job, after=0.3):
    """Sends SIGINT during the job, which must then stop within 0.2 s of its own running time."""
    # A virtual machine can stall on first touching fresh memory, so one slow try proves nothing.
    assert any(_delay_after_ctrl_c(endless_job, after) < 0.2 * SLOWDOWN for _ in range(3))


def _delay_after_ctrl_c(endless_job, after):
    clock = time.pthread_getcpuclockid(threading.get_ident())
    sent = []

    def press():
        # The job's processor time, unlike the wall clock, does not grow on a busy machine.
        sent.append(time.clock_gettime(clock))
        os.kill(os.getpid(), signal.SIGINT)

    timer = threading.Timer(after, press)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            endless_job()
        return time.clock_gettime(clock) - sent[0]
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, handler)
