"""Jumpseat's wheel for aarch64: cross-compiles it from the source tree, or checks a given one."""

import hashlib
import json
import sys
import zipfile
from importlib.metadata import Distribution, PathDistribution, distribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

from jumpseat.errors import JumpseatError
from jumpseat.studio.validation.programs import run_program

COMPILER = "aarch64-linux-gnu-g++"
_CMAKE = {"SYSTEM_NAME": "Linux", "SYSTEM_PROCESSOR": "aarch64", "CXX_COMPILER": COMPILER}


def find_source_tree() -> Path:
    """Returns the folder from which pip installed this Jumpseat."""
    origin = json.loads(distribution("jumpseat").read_text("direct_url.json") or "{}")
    folder = Path(unquote(urlsplit(origin.get("url", "")).path))
    if "dir_info" not in origin or not (folder / "native" / "CMakeLists.txt").is_file():
        raise JumpseatError(
            "This Jumpseat has no source tree from which to build its aarch64 wheel. Name that "
            "wheel with --wheel, or install Jumpseat from a clone."
        )
    return folder


def hash_source(source: Path) -> str:
    digest = hashlib.sha256()
    paths = [source / "pyproject.toml", *source.glob("native/**/*"), *source.glob("src/**/*")]
    for path in sorted(paths):
        if path.is_file() and path.suffix != ".pyc":
            digest.update(f"{path.relative_to(source)}\0".encode() + path.read_bytes())
    return digest.hexdigest()


def build_wheel(source: Path, folder: Path) -> None:
    settings = [f"-Ccmake.define.CMAKE_{name}={value}" for name, value in _CMAKE.items()]
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", f"--wheel-dir={folder}"]
    run_program(
        "build the aarch64 wheel",
        [*pip, *settings, source],
        {"_PYTHON_HOST_PLATFORM": "linux-aarch64"},
    )


def read_metadata(wheel: Path) -> Distribution:
    """Returns a wheel's metadata. Raises unless it is this version's wheel for aarch64."""
    version = distribution("jumpseat").version
    wanted = f"Name the wheel of Jumpseat {version} for aarch64 Linux."
    if not wheel.is_file():
        raise JumpseatError(f"{wheel} does not exist. {wanted}")
    if not (wheel.match(f"jumpseat-{version}-*linux*_aarch64.whl") and zipfile.is_zipfile(wheel)):
        raise JumpseatError(f"{wheel} is another file. {wanted}")
    return PathDistribution(zipfile.Path(wheel, f"jumpseat-{version}.dist-info/"))
