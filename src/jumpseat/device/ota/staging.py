"""Filling a release's slot. Any step may be interrupted, and is then simply done again.

Files only ever appear by a link or a rename, so one that a guide has mapped is never written to.
"""

import shutil
from pathlib import Path

from rich.filesize import decimal

from jumpseat.bundle import manifest
from jumpseat.device import watchdog
from jumpseat.device.folder import Device
from jumpseat.device.ota import application
from jumpseat.device.ota.downloads import Downloader, read_size, to_part_path
from jumpseat.device.ota.integrity import is_intact, list_wheels
from jumpseat.device.state import Slot
from jumpseat.errors import JumpseatError
from jumpseat.files import fsync_path, write_atomically
from jumpseat.progress import Stages
from jumpseat.protocol.release import ZIP_ERRORS, Blob, Release, split_manifest, to_blob

_SPARE_BYTES = 16 << 20  # so that the state can still be written
_UNPACK_SECONDS = 600


def stage_manifest(
    device: Device, slot: Slot, release: Release, downloader: Downloader
) -> dict[str, Blob]:
    """Writes the slot's manifest, and returns the files that the slot needs beside it."""
    folder = device.bundle(slot)
    here = {
        to_blob(piece): piece
        for path in device.releases.glob(f"*/{manifest.NAME}")
        for piece in split_manifest(path.read_bytes())
    }
    data = b"".join(here.get(b) or downloader.read(b, manifest.NAME) for b in release.manifest)
    if not to_blob(data).is_at(folder / manifest.NAME):
        with write_atomically(folder / manifest.NAME) as partial:
            partial.write_bytes(data)
    try:
        listed = manifest.read_manifest(folder)  # it lets no name leave the folder
        files = {entry.path: Blob(entry.sha256, entry.bytes) for entry in listed.files.values()}
    except (JumpseatError, ValueError, TypeError) as error:
        raise application.IncompatibleRelease(f"Its manifest is refused. {error}") from error
    _check_keeps_voice(device, slot, listed)
    wheels = application.select_compatible_wheels(release.wheels)
    application.check_minimum_version(device, wheels, listed.oldest_application)
    return files | wheels


def fill_slot(
    device: Device, slot: Slot, files: dict[str, Blob], downloader: Downloader, stages: Stages
) -> None:
    """Links or downloads each of `files`, unpacks the application, and syncs it all to the disk."""
    folder = device.bundle(slot)
    others = [other for other in device.releases.iterdir() if other != folder]
    missing = {name: b for name, b in files.items() if not _link_existing(folder / name, b, others)}
    device.remove_unused()
    total = sum(blob.bytes for blob in missing.values())
    _check_space(folder, total - sum(read_size(to_part_path(folder / name)) for name in missing))
    if missing:
        progress, done = stages(f"Fetching {decimal(total)} of release {slot.version}"), 0

        def advance(within: int) -> None:
            progress(done + within, total)

        for name, blob in missing.items():
            downloader.fetch(blob, folder / name, advance)
            done += blob.bytes
    wheels = list_wheels(folder)
    watchdog.allow_seconds(_UNPACK_SECONDS if wheels else 0)
    if (unpacked := device.application(slot)) and not is_intact(unpacked, wheels):
        try:
            _check_space(folder, application.count_unpacked_bytes(wheels))
            application.unpack(wheels, unpacked)
        except ZIP_ERRORS as error:
            raise application.IncompatibleRelease(
                f"One of its wheels cannot be unpacked: {error}."
            ) from error
    for path in (folder, device.releases, device.folder):
        fsync_path(path)


def _check_keeps_voice(device: Device, slot: Slot, listed: manifest.Manifest) -> None:
    """Refuses a release that would leave a speaking guide mute, unless it is a return."""
    state = device.state()
    is_return = state.previous and state.previous.digest == slot.digest
    if manifest.Part.VOICE in listed.files or not state.active or is_return:
        return
    try:
        speaks = manifest.Part.VOICE in manifest.read_manifest(device.bundle(state.active)).files
    except JumpseatError:  # a damaged release must stay replaceable
        return
    if speaks:
        raise application.IncompatibleRelease(
            f"It has no voice, and release {state.active.version} has, so the guide would fall "
            "silent. Build it again with --voice."
        )


def _link_existing(target: Path, blob: Blob, others: list[Path]) -> bool:
    """Returns whether `target` is in place, after hard-linking it from another slot if one has it.

    If none does, it takes over the longest partial download.
    """
    watchdog.allow_disk_bytes(blob.bytes * (1 + len(others)))
    if blob.is_at(target):
        return True
    for candidate in (other / target.name for other in others):
        if blob.is_at(candidate):
            target.unlink(missing_ok=True)
            target.hardlink_to(candidate)
            return True
        if read_size(to_part_path(candidate)) > read_size(to_part_path(target)):
            to_part_path(candidate).replace(to_part_path(target))
    return False


def _check_space(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if needed > 0 and free < needed + _SPARE_BYTES:
        raise JumpseatError(
            f"The update needs {(needed + _SPARE_BYTES) / 1e6:,.0f} MB of space in "
            f"{folder.parent}, and {free / 1e6:,.0f} MB is free. Make room there."
        )
