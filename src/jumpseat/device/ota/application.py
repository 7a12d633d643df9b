"""The application that a release carries: wheels, unpacked beside the earlier one."""

import importlib.metadata
import secrets
import shutil
import zipfile
from pathlib import Path, PurePosixPath

from packaging.tags import sys_tags
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from jumpseat.device.folder import Device
from jumpseat.errors import JumpseatError
from jumpseat.files import fsync_path
from jumpseat.protocol.release import Blob


class IncompatibleRelease(JumpseatError):
    """A release that this device can never take, so trying again is of no use."""


def select_compatible_wheels(wheels: dict[str, Blob]) -> dict[str, Blob]:
    """Returns the wheels for this processor and Python. Each package must have one."""
    tags = set(sys_tags()) if wheels else set()
    compatible = {
        name: blob for name, blob in wheels.items() if parse_wheel_filename(name)[3] & tags
    }
    if absent := _parse_versions(wheels).keys() - _parse_versions(compatible).keys():
        raise IncompatibleRelease(
            f"It has no wheel of {min(absent)} for this device's processor and Python."
        )
    return compatible


def check_minimum_version(device: Device, wheels: dict[str, Blob], oldest: str) -> None:
    """Refuses a release whose Jumpseat, carried or else installed, is older than `oldest`."""
    version = _parse_versions(wheels).get("jumpseat") or next(
        Version(found.version)
        for found in importlib.metadata.distributions(name="jumpseat")
        if not Path(str(found.locate_file(""))).is_relative_to(device.applications)
    )
    if version < Version(oldest):
        raise IncompatibleRelease(
            f"It needs Jumpseat {oldest}, and this device has {version}. "
            "Publish it with --application."
        )


def count_unpacked_bytes(wheels: list[Path]) -> int:
    total = 0
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            total += sum(member.file_size for member in archive.infolist())
    return total


def unpack(wheels: list[Path], folder: Path) -> None:
    """Unpacks the wheels into `folder`, which appears whole or not at all."""
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            for name in map(PurePosixPath, archive.namelist()):
                if name.is_absolute() or ".." in name.parts:
                    raise IncompatibleRelease(
                        f"{wheel.name} holds a path that leaves its folder: {name}."
                    )
            archive.extractall(partial)
    for path in (*partial.rglob("*"), partial):
        fsync_path(path)
    if folder.exists():  # it is damaged; `remove_unused` removes it once no guide holds it
        folder.rename(folder.with_name(f".{secrets.token_hex(8)}"))
    partial.rename(folder)
    fsync_path(folder.parent)


def _parse_versions(wheels: dict[str, Blob]) -> dict[str, Version]:
    return {name: version for name, version, _, _ in map(parse_wheel_filename, wheels)}
