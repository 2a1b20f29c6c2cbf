"""How many cores this process may use."""

import math
import os
from contextlib import suppress
from pathlib import Path

# A container's quota and its period, under cgroup v2 and v1.
_QUOTA_FILES = ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]


def available_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """os.cpu_count knows nothing of affinity, or of a quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        # With no quota, the first number is `max` or -1.
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in names).split())
            return min(cores, math.ceil(quota / period)) if quota > 0 else cores
    return cores
