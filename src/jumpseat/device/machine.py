"""A description of this machine and installation, for `jumpseat doctor`."""

import os
import platform
import re
import subprocess
import sys
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from jumpseat.engine.capabilities import available_kernels
from jumpseat.engine.cpus import default_threads
from jumpseat.errors import JumpseatError
from jumpseat.extras import EXTRA_MODULES, require_extras

# The CPU features that decide which kernels run, as Linux and macOS name them.
_FEATURES = re.compile(
    r"\b(?:avx2?|fma|f16c|avx512(?:f|bw|vl|_?vnni)|asimd(?:dp)?|neon|(?:feat_)?(?:dotprod|i8mm))\b"
)


@dataclass(frozen=True)
class CpuInfo:
    """The processor, with the instruction set features that matter to the engine."""

    name: str
    architecture: str
    count: int | None
    features: list[str]


@dataclass(frozen=True)
class MemoryInfo:
    """The machine's RAM. Only Linux reports how much is available."""

    total_bytes: int
    available_bytes: int | None


@dataclass(frozen=True)
class AudioDeviceInfo:
    """A sound device, with its numbers of input and output channels."""

    name: str
    inputs: int
    outputs: int


@dataclass(frozen=True)
class AudioInfo:
    """The sound devices, or the reason that there are none."""

    devices: list[AudioDeviceInfo]
    problem: str | None


@dataclass(frozen=True)
class Machine:
    """Everything that `jumpseat doctor` reports."""

    version: str
    python: str
    system: str
    cpu: CpuInfo
    kernels: str
    available_kernels: list[str]
    threads: int
    memory: MemoryInfo
    audio: AudioInfo
    extras: dict[str, bool]


def inspect_machine() -> Machine:
    kernels = available_kernels()
    return Machine(
        version("jumpseat"),
        platform.python_version(),
        platform.platform(),
        parse_cpu(_read_cpu_description()),
        kernels[0],
        kernels,
        default_threads(),
        _read_memory(),
        _query_audio(),
        {extra: all(map(find_spec, modules.split())) for extra, modules in EXTRA_MODULES.items()},
    )


def parse_cpu(description: str) -> CpuInfo:
    """Parses /proc/cpuinfo, or the output of sysctl, in which an absent feature has a 0."""
    name = re.search(
        r"^(?:model name|Model|machdep\.cpu\.brand_string)\s*: (.+)", description, re.M
    )
    present = re.sub(r".*: 0$", "", description.lower(), flags=re.M)
    features = list(dict.fromkeys(_FEATURES.findall(present)))
    return CpuInfo(
        name[1].strip() if name else "unnamed", platform.machine(), os.cpu_count(), features
    )


def _read_cpu_description() -> str:
    if sys.platform == "darwin":
        return subprocess.getoutput("/usr/sbin/sysctl machdep.cpu hw.optional")
    return Path("/proc/cpuinfo").read_text()


def _read_memory() -> MemoryInfo:
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if sys.platform == "darwin":
        return MemoryInfo(total, None)
    available = re.findall(r"MemAvailable:\s*(\d+)", Path("/proc/meminfo").read_text())
    return MemoryInfo(total, 1024 * int(available[0]))


def _query_audio() -> AudioInfo:
    try:
        with require_extras("voice"):
            from jumpseat.voice.audio.device import load_portaudio

            found = load_portaudio().query_devices()
    except JumpseatError as error:
        return AudioInfo([], str(error))
    devices = [
        AudioDeviceInfo(each["name"], each["max_input_channels"], each["max_output_channels"])
        for each in found
    ]
    return AudioInfo(devices, None if devices else "There is no audio device.")
