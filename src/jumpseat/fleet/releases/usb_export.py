"""Writes a signed release to a USB stick, for devices that are offline."""

from pathlib import Path

from jumpseat.bundle import manifest
from jumpseat.errors import JumpseatError
from jumpseat.files import write_atomically
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.releases.publishing import advance_order, find_release
from jumpseat.fleet.storage.database import log_action
from jumpseat.fleet.storage.object_store import FolderStore
from jumpseat.progress import Stages, ignore_progress
from jumpseat.protocol.release import RELEASE, STICK, STICK_FILE, Blob


def export(
    fleet: Fleet, version: str, stick: Path, by: str, stages: Stages = ignore_progress
) -> None:
    with fleet.database.reading() as db:
        row = find_release(db, version)
    target = FolderStore(stick)

    def copy(name: str) -> None:
        with write_atomically(target.locate(name)) as partial, partial.open("wb") as file:
            fleet.store.get(name, file)

    def ensure_copied(blob: Blob) -> Path:
        if not target.has_blob(blob):
            copy(blob.name)
            if not target.has_blob(blob):
                raise JumpseatError(f"The fleet's {blob.name} is damaged. Publish {version} again.")
        return target.locate(blob.name)

    release = RELEASE.read(ensure_copied(Blob(row.document, row.document_bytes)))
    with write_atomically(stick / "files" / manifest.NAME) as partial:
        partial.write_bytes(b"".join(ensure_copied(blob).read_bytes() for blob in release.manifest))
    entries = manifest.read_manifest(stick / "files").files.values()
    blobs = [*(Blob(entry.sha256, entry.bytes) for entry in entries), *release.wheels.values()]
    progress = stages(f"Writing {stick}")
    for done, blob in enumerate(blobs, 1):
        ensure_copied(blob)
        progress(done, len(blobs))
    with fleet.lock():
        advance_order(fleet, version)
        for name in fleet.repository.metadata_names():
            copy(name)
    with write_atomically(stick / STICK_FILE) as partial:
        partial.write_bytes(STICK.encode({"release": version}))
    with fleet.database.writing() as db:
        log_action(db, by, "export", version, {})
