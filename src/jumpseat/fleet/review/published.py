"""Reads published releases back from the database and the store."""

from collections.abc import Collection
from pathlib import Path

from sqlalchemy import Connection, select

from jumpseat.bundle import manifest
from jumpseat.bundle.report import ValidationReport, read_reports, report_path
from jumpseat.errors import JumpseatError
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.storage.tables import AnyRow, releases
from jumpseat.protocol.release import RELEASE, Blob


def list_versions(db: Connection) -> list[str]:
    """Returns every release's version, the latest first."""
    return list(db.scalars(select(releases.c.version).order_by(releases.c.published.desc())))


def find_latest(db: Connection) -> AnyRow | None:
    return db.execute(select(releases).order_by(releases.c.published.desc()).limit(1)).first()


def fetch_reports(fleet: Fleet, row: AnyRow, folder: Path) -> dict[str, ValidationReport]:
    """Returns the release's validation reports by device, and writes them to its checkout."""
    for validation in row.validations:
        with report_path(folder, validation["device"]).open("wb") as file:
            fleet.store.get(f"files/{validation['report']}", file)
    return read_reports(folder)


def check_out(
    fleet: Fleet, row: AnyRow, folder: Path, parts: Collection[str] | None = None
) -> tuple[Path, ...]:
    """Downloads the release's bundle and wheels to `folder`, and returns the wheels' paths.

    With `parts`, it fetches only those and the manifest.
    """

    def fetch(blob: Blob, name: str) -> Path:
        with (folder / name).open("wb") as file:
            fleet.store.get(blob.name, file)
        if not blob.is_at(folder / name):
            raise JumpseatError(f"The fleet's {blob.name} is damaged. Publish {row.version} again.")
        return folder / name

    folder.mkdir(parents=True, exist_ok=True)
    release = RELEASE.read(fetch(Blob(row.document, row.document_bytes), manifest.NAME))
    listing = b"".join(fetch(piece, manifest.NAME).read_bytes() for piece in release.manifest)
    (folder / manifest.NAME).write_bytes(listing)
    for part, entry in manifest.read_manifest(folder).files.items():
        if parts is None or part in parts:
            fetch(Blob(entry.sha256, entry.bytes), entry.path)
    wheels = release.wheels if parts is None else {}
    return tuple(fetch(blob, name) for name, blob in wheels.items())
