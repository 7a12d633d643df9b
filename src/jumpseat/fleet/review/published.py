"""Reads published releases back from the database and the store."""

import fcntl
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sqlalchemy import Connection, select

from jumpseat.bundle import manifest
from jumpseat.bundle.report import ValidationReport, read_reports, report_path
from jumpseat.errors import JumpseatError
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.storage.tables import AnyRow, releases
from jumpseat.protocol.release import RELEASE, Blob
from jumpseat.protocol.stored import lock_path


def list_releases(db: Connection, product: str | None = None) -> list[AnyRow]:
    """Returns the product's releases, or the whole fleet's, the latest first."""
    query = select(releases).filter_by(product=product) if product else select(releases)
    return list(db.execute(query.order_by(releases.c.published.desc())))


def list_versions(db: Connection, product: str | None = None) -> list[str]:
    return [row.version for row in list_releases(db, product)]


def find_latest(db: Connection, product: str) -> AnyRow | None:
    own = select(releases).filter_by(product=product)
    return db.execute(own.order_by(releases.c.published.desc()).limit(1)).first()


def to_document(row: AnyRow) -> Blob:
    return Blob(row.document, row.document_bytes)


def fetch_reports(fleet: Fleet, row: AnyRow, folder: Path) -> dict[str, ValidationReport]:
    """Returns the release's validation reports by device. `folder` is scratch space."""
    check_out(fleet, row, folder, lambda _: False)
    for validation in row.validations:
        with report_path(folder, validation["device"]).open("wb") as file:
            fleet.store.get(f"files/{validation['report']}", file)
    return read_reports(folder)


def fetch_parts(
    fleet: Fleet, row: AnyRow, folder: Path, is_wanted: Callable[[str], bool]
) -> dict[str, Path]:
    """Downloads the release's manifest and some of its parts. Returns their paths, by part."""
    check_out(fleet, row, folder, is_wanted)
    files = manifest.read_manifest(folder).files
    return {part: folder / entry.path for part, entry in files.items() if is_wanted(part)}


def check_out(
    fleet: Fleet,
    row: AnyRow,
    folder: Path,
    is_wanted: Callable[[str], bool] | None = None,
    document: Blob | None = None,
) -> tuple[Path, ...]:
    """Downloads the release's bundle and wheels to `folder`, and returns the wheels' paths.

    With `is_wanted`, it fetches only those parts and the manifest. With `document`, it fetches that
    bundle, which the release was made from.
    """

    def fetch(blob: Blob, name: str) -> Path:
        try:
            with (folder / name).open("wb") as file:
                fleet.store.get(blob.name, file)
        except FileNotFoundError:
            pass  # reported as damage
        if not blob.is_at(folder / name):
            raise JumpseatError(f"The fleet's {blob.name} is damaged. Publish {row.version} again.")
        return folder / name

    folder.mkdir(parents=True, exist_ok=True)
    release = RELEASE.read(fetch(document or to_document(row), manifest.NAME))
    listing = b"".join(fetch(piece, manifest.NAME).read_bytes() for piece in release.manifest)
    (folder / manifest.NAME).write_bytes(listing)
    for part, entry in manifest.read_manifest(folder).files.items():
        if is_wanted is None or is_wanted(part):
            fetch(Blob(entry.sha256, entry.bytes), entry.path)
    wheels = release.wheels if is_wanted is None else {}
    return tuple(fetch(blob, name) for name, blob in wheels.items())


@contextmanager
def open_scratch(fleet: Fleet, name: str, if_busy: str = "") -> Iterator[Path]:
    """Yields an empty folder of this name, under a lock that allows one user at a time.

    It waits for the lock, or with `if_busy` raises that message. The lock ends with its process, so
    the next user clears what a killed one left.
    """
    lock, scratch = fleet.folder / "locks" / name, fleet.folder / name
    lock.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock_path(lock, fcntl.LOCK_EX | fcntl.LOCK_NB * bool(if_busy)))
        except BlockingIOError as error:
            raise JumpseatError(if_busy) from error
        shutil.rmtree(scratch, ignore_errors=True)
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        scratch.mkdir(0o700)
        yield scratch
