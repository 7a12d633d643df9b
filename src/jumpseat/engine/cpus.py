"""The default number of threads, from CPU affinity and the cgroup quota."""

import os
from pathlib import Path

_MAX_DEFAULT_THREADS = 8  # small models are bound by memory well before this


def default_threads(system: Path = Path("/")) -> int:
    """The CPUs that this process may use, within the quota of its container."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(allowed or 1, _MAX_DEFAULT_THREADS, *_read_cgroup_quotas(system)))


def _read_cgroup_quotas(system: Path) -> list[int]:
    """The CPU quota of this process's cgroup and each above it, in whole CPUs (v1 and v2)."""
    root, quotas = system / "sys/fs/cgroup", []
    for line in _read(system / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / controllers / level
            limit = _read(
                folder / "cpu.max", folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us"
            )
            match limit.split():
                case [quota, period] if quota.isdigit():
                    quotas.append(int(quota) // int(period))
    return quotas


def _read(*paths: Path) -> str:
    return "".join(path.read_text() for path in paths if os.access(path, os.R_OK))
