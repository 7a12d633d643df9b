"""What this machine and this install offer a guide."""

import os
import platform
import re
import subprocess
import sys
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from jumpseat.engine.abilities import available_kernels
from jumpseat.engine.cpus import default_threads
from jumpseat.errors import JumpseatError
from jumpseat.extras import MODULES, needs

# Those that decide which kernels run, as Linux and macOS name them.
_FEATURES = re.compile(
    r"\b(?:avx2?|fma|f16c|avx512(?:f|bw|vl|_?vnni)|asimd(?:dp)?|neon|(?:feat_)?(?:dotprod|i8mm))\b"
)


@dataclass(frozen=True)
class Cpu:
    name: str
    architecture: str
    count: int | None
    features: list[str]


@dataclass(frozen=True)
class Memory:
    total_bytes: int
    available_bytes: int | None


@dataclass(frozen=True)
class AudioDeviceInfo:
    name: str
    inputs: int
    outputs: int


@dataclass(frozen=True)
class Audio:
    devices: list[AudioDeviceInfo]
    problem: str | None


@dataclass(frozen=True)
class Machine:
    version: str
    python: str
    system: str
    cpu: Cpu
    kernels: str
    available_kernels: list[str]
    threads: int
    memory: Memory
    audio: Audio
    extras: dict[str, bool]


def examine() -> Machine:
    kernels = available_kernels()
    return Machine(
        version("jumpseat"),
        platform.python_version(),
        platform.platform(),
        cpu_of(_cpu_description()),
        kernels[0],
        kernels,
        default_threads(),
        _memory(),
        _audio(),
        {extra: all(map(find_spec, modules.split())) for extra, modules in MODULES.items()},
    )


def cpu_of(description: str) -> Cpu:
    """From /proc/cpuinfo or the output of sysctl, in which a feature that is absent has a 0."""
    name = re.search(
        r"^(?:model name|Model|machdep\.cpu\.brand_string)\s*: (.+)", description, re.M
    )
    present = re.sub(r".*: 0$", "", description.lower(), flags=re.M)
    features = list(dict.fromkeys(_FEATURES.findall(present)))
    return Cpu(name[1].strip() if name else "unnamed", platform.machine(), os.cpu_count(), features)


def _cpu_description() -> str:
    if sys.platform == "darwin":
        return subprocess.getoutput("/usr/sbin/sysctl machdep.cpu hw.optional")
    return Path("/proc/cpuinfo").read_text()


def _memory() -> Memory:
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if sys.platform == "darwin":
        return Memory(total, None)
    available = re.findall(r"MemAvailable:\s*(\d+)", Path("/proc/meminfo").read_text())
    return Memory(total, 1024 * int(available[0]))


def _audio() -> Audio:
    try:
        with needs("voice"):
            from jumpseat.voice.audio.device import portaudio

            found = portaudio().query_devices()
    except JumpseatError as error:
        return Audio([], str(error))
    devices = [
        AudioDeviceInfo(each["name"], each["max_input_channels"], each["max_output_channels"])
        for each in found
    ]
    return Audio(devices, None if devices else "There is no audio device.")
