"""How many threads this process should use."""

import contextlib
import math
import os
from pathlib import Path


def default_threads() -> int:
    """The count that the environment asks for, else the cores that the process may use."""
    # joblib and Dask set OMP_NUM_THREADS in their workers, to share the cores between them.
    for variable in ("PYBP_NUM_THREADS", "OMP_NUM_THREADS"):
        value = os.environ.get(variable, "")
        if value.isdecimal() and int(value) > 0:
            return int(value)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, cgroup_quota()))


def cgroup_quota(root: Path = Path("/")) -> float:
    """The cores' worth of time that Linux control groups allow, or infinity."""
    quota = math.inf
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers and "cpu" not in controllers.split(","):
                continue
            # Version 1 names its controllers, and keeps the two numbers in two files.
            files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            own = Path(group.lstrip("/"))
            for level in (own, *own.parents):
                folder = root / "sys/fs/cgroup" / controllers / level
                with contextlib.suppress(OSError):
                    time, period = " ".join((folder / name).read_text() for name in files).split()
                    if time.isdecimal():
                        quota = min(quota, int(time) / int(period))
    return quota
