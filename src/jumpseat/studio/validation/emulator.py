"""The emulator: an arm64 Python with Jumpseat installed, under qemu.

Its parts are kept in the folder `rig` of the user's cache.
"""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from jumpseat.bundle.manifest import sha256_of
from jumpseat.files import get_cache_folder
from jumpseat.progress import Stages
from jumpseat.studio.validation import wheel as wheels
from jumpseat.studio.validation.programs import require_programs, run_program

QEMU = "qemu-aarch64"
_PYTHON, _DEBIAN, _GLIBC = "3.11", "bookworm", 36  # those of Raspberry Pi OS 12


@dataclass(frozen=True)
class Board:
    """A Raspberry Pi model: qemu's name for its CPU, and what its /proc/cpuinfo shows."""

    cpu: str
    kernels: str  # the fastest that the CPU can run
    part: str
    features: str


BOARDS = {
    "pi5": Board(
        "cortex-a76",
        "dotprod",
        "0xd0b",
        "fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc "
        "dcpop asimddp",
    ),
    "pi4": Board("cortex-a72", "neon", "0xd08", "fp asimd evtstrm crc32 cpuid"),
}


@dataclass(frozen=True)
class Emulator:
    """An emulated board that is ready to run Python. `description` goes into the report."""

    board: Board
    python: list[str]  # the command
    environment: dict[str, str]
    description: dict[str, str]


@contextmanager
def open_emulator(board: Board, wheel: Path | None, stages: Stages) -> Iterator[Emulator]:
    """Sets up whichever parts are missing, and locks the emulator for this process."""
    cache = get_cache_folder() / "rig"
    if wheel:
        wheels.read_metadata(wheel)
    source = None if wheel else wheels.find_source_tree()
    fresh = not (cache / f"system-{_DEBIAN}").exists()
    require_programs([QEMU, *["mmdebstrap"] * fresh, *[wheels.COMPILER] * bool(source)])
    cache.mkdir(parents=True, exist_ok=True)

    def get_or_make(name: str, key: str, stage: str, make: Callable[[Path], object]) -> Path:
        """Returns a part's cached folder. Making a new one deletes the part's older versions."""
        folder, partial = cache / f"{name}-{key[:16]}", cache / f"{name}-partial"
        if not folder.exists():
            stages(stage)
            for old in cache.glob(f"{name}-*"):
                shutil.rmtree(old)
            make(partial)
            partial.rename(folder)
        return folder

    with (cache / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            stages("Waiting for another validation to free the rig")
            fcntl.flock(lock, fcntl.LOCK_EX)
        system = get_or_make("system", _DEBIAN, "Fetching an arm64 Python", _fetch_system)
        if source:
            built = get_or_make(
                "wheel",
                wheels.hash_source(source),
                "Building the aarch64 wheel",
                lambda folder: wheels.build_wheel(source, folder),
            )
            wheel = next(built.glob("*.whl"))
        assert wheel
        requirements, sha256 = wheels.read_metadata(wheel).requires or [], sha256_of(wheel)
        libraries = get_or_make(
            "libraries",
            _hash_texts(*(r for r in requirements if "extra" not in r or "voice" in r)),
            "Fetching arm64 libraries",
            lambda folder: _fetch_libraries(wheel, folder),
        )
        application = get_or_make(
            "application",
            sha256,
            "Installing the wheel",
            lambda to: _install(to, "--no-deps", wheel),
        )
        _write_cpuinfo(system, board)
        python = system / "usr" / "bin" / f"python{_PYTHON}"
        yield Emulator(
            board,
            [QEMU, "-cpu", board.cpu, "-L", str(system), str(python), "-S"],
            {"PYTHONPATH": os.pathsep.join(map(str, (application, libraries)))},
            {
                "emulator": run_program("start qemu", [QEMU, "--version"]).splitlines()[0],
                "cpu": board.cpu,
                "wheel": wheel.name,
                "wheel_sha256": sha256,
            },
        )


def _hash_texts(*texts: str) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]


def _fetch_system(folder: Path) -> None:
    """Unpacks Debian's arm64 Python. Nothing is installed, so no privileges are needed."""
    options = ["--variant=extract", "--architectures=arm64"]
    options += ["--mode=chrootless"] if os.geteuid() else []
    packages = f"--include=python{_PYTHON},libstdc++6,libgomp1"
    run_program("fetch an arm64 Python", ["mmdebstrap", *options, packages, _DEBIAN, folder])


def _fetch_libraries(wheel: Path, folder: Path) -> None:
    # For another platform pip takes only wheels, and num2words needs docopt, which has none.
    links = folder / "wheels"
    run_program(
        "fetch docopt", [sys.executable, "-m", "pip", "wheel", f"--wheel-dir={links}", "docopt"]
    )
    _install(folder, f"--find-links={links}", f"{wheel}[voice]")
    for own in folder.glob("jumpseat*"):
        shutil.rmtree(own)


def _install(folder: Path, *arguments: str | Path) -> None:
    tags = ["linux", "manylinux2014", *(f"manylinux_2_{n}" for n in range(17, _GLIBC + 1))]
    target = [f"--platform={tag}_aarch64" for tag in tags]
    target += [f"--python-version={_PYTHON}", "--only-binary=:all:", f"--target={folder}"]
    run_program("install for arm64", [sys.executable, "-m", "pip", "install", *target, *arguments])


def _write_cpuinfo(system: Path, board: Board) -> None:
    """Writes the board's /proc/cpuinfo. qemu 7 shows the host's, on which onnxruntime crashes."""
    cores = [
        f"processor\t: {number}\nFeatures\t: {board.features}\nCPU implementer\t: 0x41\n"
        f"CPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: {board.part}\nCPU revision\t: 1\n\n"
        for number in range(os.cpu_count() or 1)
    ]
    (system / "proc").mkdir(exist_ok=True)
    (system / "proc" / "cpuinfo").write_text("".join(cores))
