"""Reads a process's resident or peak memory from Linux's /proc."""

import re
from pathlib import Path

RESIDENT, PEAK = "VmRSS", "VmHWM"


def read_memory_bytes(field: str, process: int | str = "self") -> int:
    status = Path(f"/proc/{process}/status").read_text()
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", status)[0])


def read_memory_mb(field: str, process: int | str = "self") -> int:
    return round(read_memory_bytes(field, process) / 1e6)
