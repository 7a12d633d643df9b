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
from jumpseat.files import sync
from jumpseat.protocol.release import Blob


class Unfit(JumpseatError):
    """This device can never take the release, so trying again is of no use."""


def wheels_for_here(wheels: dict[str, Blob]) -> dict[str, Blob]:
    tags = set(sys_tags()) if wheels else set()
    fitting = {name: blob for name, blob in wheels.items() if parse_wheel_filename(name)[3] & tags}
    if absent := _versions(wheels).keys() - _versions(fitting).keys():
        raise Unfit(f"It has no wheel of {min(absent)} for this device's processor and Python.")
    return fitting


def check_new_enough(device: Device, wheels: dict[str, Blob], oldest: str) -> None:
    version = _versions(wheels).get("jumpseat") or next(
        Version(found.version)
        for found in importlib.metadata.distributions(name="jumpseat")
        if not Path(str(found.locate_file(""))).is_relative_to(device.applications)
    )
    if version < Version(oldest):
        raise Unfit(
            f"It needs Jumpseat {oldest}, and this device has {version}. "
            "Publish it with --application."
        )


def unpacked_bytes(wheels: list[Path]) -> int:
    total = 0
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            total += sum(member.file_size for member in archive.infolist())
    return total


def unpack(wheels: list[Path], folder: Path) -> None:
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            for name in map(PurePosixPath, archive.namelist()):
                if name.is_absolute() or ".." in name.parts:
                    raise Unfit(f"{wheel.name} holds a path that leaves its folder: {name}.")
            archive.extractall(partial)
    for path in (*partial.rglob("*"), partial):
        sync(path)
    if folder.exists():  # it is damaged; `tidy` removes it once no guide holds it
        folder.rename(folder.with_name(f".{secrets.token_hex(8)}"))
    partial.rename(folder)
    sync(folder.parent)


def _versions(wheels: dict[str, Blob]) -> dict[str, Version]:
    return {name: version for name, version, _, _ in map(parse_wheel_filename, wheels)}
