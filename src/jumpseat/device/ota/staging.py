"""Filling a release's slot. Every step may be cut, and is simply done again.

Files only ever appear by a link or a rename, so one that a guide has mapped is never written to.
"""

import shutil
from pathlib import Path

from rich.filesize import decimal

from jumpseat.bundle import manifest
from jumpseat.device.folder import Device
from jumpseat.device.ota import application
from jumpseat.device.ota.downloads import Downloads, part_of, size_of
from jumpseat.device.ota.integrity import is_whole, wheels_in
from jumpseat.device.state import Slot
from jumpseat.errors import JumpseatError
from jumpseat.files import replacing, sync
from jumpseat.progress import Stages
from jumpseat.protocol.release import BAD_ARCHIVE, Blob, Release, blob_of, pieces

_SPARE_BYTES = 16 << 20  # so that the state can still be written


def files_of(device: Device, slot: Slot, release: Release, downloads: Downloads) -> dict[str, Blob]:
    """Writes the slot's manifest, and returns the files that the slot needs beside it."""
    folder = device.bundle(slot)
    here = {
        blob_of(piece): piece
        for path in device.releases.glob(f"*/{manifest.NAME}")
        for piece in pieces(path.read_bytes())
    }
    data = b"".join(here.get(b) or downloads.read(b, manifest.NAME) for b in release.manifest)
    if not blob_of(data).is_at(folder / manifest.NAME):
        with replacing(folder / manifest.NAME) as partial:
            partial.write_bytes(data)
    try:
        listed = manifest.read_manifest(folder)  # it lets no name leave the folder
        files = {entry.path: Blob(entry.sha256, entry.bytes) for entry in listed.files.values()}
    except (JumpseatError, ValueError, TypeError) as error:
        raise application.Unfit(f"Its manifest is refused. {error}") from error
    wheels = application.wheels_for_here(release.wheels)
    application.check_new_enough(device, wheels, listed.oldest_application)
    return files | wheels


def fill(
    device: Device, slot: Slot, files: dict[str, Blob], downloads: Downloads, stages: Stages
) -> None:
    folder = device.bundle(slot)
    others = [other for other in device.releases.iterdir() if other != folder]
    lacking = {name: b for name, b in files.items() if not _reuse(folder / name, b, others)}
    device.tidy()
    total = sum(blob.bytes for blob in lacking.values())
    _check_space(folder, total - sum(size_of(part_of(folder / name)) for name in lacking))
    if lacking:
        progress, done = stages(f"Fetching {decimal(total)} of release {slot.version}"), 0

        def advance(within: int) -> None:
            progress(done + within, total)

        for name, blob in lacking.items():
            downloads.fetch(blob, folder / name, advance)
            done += blob.bytes
    wheels = wheels_in(folder)
    if (unpacked := device.application(slot)) and not is_whole(unpacked, wheels):
        try:
            _check_space(folder, application.unpacked_bytes(wheels))
            application.unpack(wheels, unpacked)
        except BAD_ARCHIVE as error:
            raise application.Unfit(f"One of its wheels cannot be unpacked: {error}.") from error
    for path in (folder, device.releases, device.folder):
        sync(path)


def _reuse(target: Path, blob: Blob, others: list[Path]) -> bool:
    if blob.is_at(target):
        return True
    for candidate in (other / target.name for other in others):
        if blob.is_at(candidate):
            target.unlink(missing_ok=True)
            target.hardlink_to(candidate)
            return True
        if size_of(part_of(candidate)) > size_of(part_of(target)):
            part_of(candidate).replace(part_of(target))
    return False


def _check_space(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if needed > 0 and free < needed + _SPARE_BYTES:
        raise JumpseatError(
            f"The update needs {(needed + _SPARE_BYTES) / 1e6:,.0f} MB of space in "
            f"{folder.parent}, and {free / 1e6:,.0f} MB is free. Make room there."
        )
