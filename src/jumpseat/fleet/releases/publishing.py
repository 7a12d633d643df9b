"""Publishes a validated bundle as a release, signs the order of releases, and rotates keys."""

import time
import zipfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from io import BytesIO
from pathlib import Path

from packaging.utils import parse_wheel_filename
from packaging.version import Version
from sqlalchemy import Connection, func, select

from jumpseat.bundle import manifest
from jumpseat.bundle.report import ValidationReport, passing_reports
from jumpseat.errors import JumpseatError
from jumpseat.fleet.folder import Fleet, validate_name
from jumpseat.fleet.storage.database import log_action
from jumpseat.fleet.storage.object_store import FolderStore
from jumpseat.fleet.storage.tables import AnyRow, releases
from jumpseat.progress import Stages, ignore_progress
from jumpseat.protocol.release import (
    DEFAULT_PRODUCT,
    RELEASE,
    VERSION_SIGNS,
    WHEEL_NAME,
    ZIP_ERRORS,
    Blob,
    Release,
    split_manifest,
    to_blob,
)
from jumpseat.protocol.stored import Json


@dataclass(frozen=True)
class PackedRelease:
    """A validated bundle as the files of a release, ready to be stored."""

    release: Release
    document: Blob
    files: dict[Blob, Path | bytes]
    row: Json  # for the table of releases


def publish(
    fleet: Fleet,
    folder: Path,
    version: str,
    by: str,
    wheels: tuple[Path, ...] = (),
    stages: Stages = ignore_progress,
    product: str = DEFAULT_PRODUCT,
) -> int:
    """Stores and signs the bundle in `folder` as it is. Returns the bytes new to the store.

    `review.editions` publishes a maker's bundle with the fleet's corrections.
    """
    return publish_packed(fleet, pack(fleet, folder, wheels, product), version, by, stages)


def pack(fleet: Fleet, folder: Path, wheels: tuple[Path, ...], product: str) -> PackedRelease:
    """Checks the bundle, its validation and the wheels, and lists the release's files."""
    bundle_manifest = manifest.Bundle(folder).manifest
    reports = _require_passing_reports(folder, fleet.settings.require)
    application = _validate_wheels(wheels, bundle_manifest.oldest_application)
    manifest_bytes = (folder / manifest.NAME).read_bytes()
    release = Release(
        [to_blob(piece) for piece in split_manifest(manifest_bytes)],
        {path.name: Blob(manifest.sha256_of(path), path.stat().st_size) for path in sorted(wheels)},
        [asdict(check) | {"application": reports[0].application} for check in reports[0].checks],
        product,
    )
    if to_blob(manifest_bytes).sha256 != reports[0].digest:
        raise JumpseatError(f"{folder} changed while it was being read. Validate it again.")
    document = RELEASE.encode(asdict(release))
    encoded_reports = [report.to_json().encode() for report in reports]
    files: dict[Blob, Path | bytes] = {
        **{
            Blob(entry.sha256, entry.bytes): folder / entry.path
            for entry in bundle_manifest.files.values()
        },
        **{release.wheels[path.name]: path for path in wheels},
        **{
            to_blob(data): data
            for data in (*split_manifest(manifest_bytes), document, *encoded_reports)
        },
    }
    validations = [
        {name: getattr(report, name) for name in ("device", "created", "application", "kernels")}
        | {"report": to_blob(encoded).sha256}
        for report, encoded in zip(reports, encoded_reports, strict=True)
    ]
    row = {
        "product": product,
        "digest": release.digest,
        "bundle_digest": reports[0].digest,
        "application": application,
        "document": to_blob(document).sha256,
        "document_bytes": len(document),
        "validations": validations,
    }
    return PackedRelease(release, to_blob(document), files, row)


def publish_packed(
    fleet: Fleet,
    packed: PackedRelease,
    version: str,
    by: str,
    stages: Stages,
    source: PackedRelease | None = None,
    on_commit: Callable[[Connection], None] = lambda db: None,
) -> int:
    """Stores and signs a release. Returns how many bytes were new to the store.

    Publishing the same content again restores any files that the store has lost. `source` is the
    maker's bundle that it was made from, which is stored too. `on_commit` runs in the transaction
    that adds a new release.
    """
    validate_version(version)
    with fleet.database.reading() as db:
        is_published(db, version, packed)
    added = upload_files(fleet, (source or packed).files | packed.files, stages)
    with fleet.lock():
        with fleet.database.writing() as db:
            if is_published(db, version, packed):
                db.execute(releases.update().where(releases.c.version == version), packed.row)
            else:
                # The latest must sort last, even if the clock has been put back.
                latest = db.scalar(select(func.max(releases.c.published))) or 0
                first = {"version": version, "order": 0, "by": by}
                first["published"] = max(time.time(), latest + 0.001)
                first["source_digest"] = (source or packed).release.digest
                db.execute(releases.insert(), packed.row | first)
                on_commit(db)
            details = {name: packed.row[name] for name in ("product", "digest", "validations")}
            log_action(db, by, "publish", version, details)
        fleet.sign()
    return added


def validate_version(version: str) -> str:
    return validate_name(version, "a version", VERSION_SIGNS)


def is_published(db: Connection, version: str, packed: PackedRelease) -> bool:
    """Whether this version exists. It is an error if it exists with other content."""
    found = db.execute(select(releases).filter_by(version=version)).first()
    if found and found.product != packed.release.product:
        raise JumpseatError(
            f"Release {version} exists, for {found.product}. All products share the fleet's "
            "versions, so name a new one."
        )
    if found and packed.release.digest not in (found.digest, found.source_digest):
        raise JumpseatError(f"Release {version} exists, with other content. Name a new version.")
    return bool(found)


def upload_files(fleet: Fleet, files: dict[Blob, Path | bytes], stages: Stages) -> int:
    """Uploads what the store lacks, and returns its size in bytes."""
    progress, added = stages("Storing files"), 0
    for done, (blob, content) in enumerate(files.items(), 1):
        if not fleet.store.has_blob(blob):
            with content.open("rb") if isinstance(content, Path) else BytesIO(content) as file:
                fleet.store.put(blob.name, file)
            added += blob.bytes
        progress(done, len(files))
    return added


def remove_partial_files(fleet: Fleet) -> None:
    """Deletes what a killed `publish` left in the store. The caller is the only one publishing."""
    if isinstance(fleet.store, FolderStore):
        for path in fleet.store.locate("files").glob(".*.partial"):
            path.unlink()


def find_release(db: Connection, version: str) -> AnyRow:
    if row := db.execute(select(releases).where(releases.c.version == version)).first():
        return row
    latest = db.scalars(select(releases.c.version).order_by(releases.c.published.desc()).limit(5))
    hint = f"The latest are {names}." if (names := ", ".join(latest)) else "Publish it first."
    raise JumpseatError(f"The fleet has no release {version!r}. {hint}")


def advance_order(fleet: Fleet, version: str) -> int:
    """Gives the release a new highest order, signs that, and returns the order.

    Devices never accept a lower order, so a return to an earlier release cannot be forged or
    replayed. The caller holds the lock.
    """
    with fleet.database.writing() as db:
        highest = db.scalar(select(func.max(releases.c.order))) or 0
        # From the clock, so that it passes the orders that a restored fleet knows nothing of.
        highest = max(highest + 1, int(time.time() * 1000))
        db.execute(releases.update().where(releases.c.version == version), {"order": highest})
    fleet.sign()
    return highest


def rotate_keys(fleet: Fleet, root_key: Path | None, new_root_key: Path | None, by: str) -> int:
    """Replaces the signing keys and signs again. Returns the new root's version."""
    with fleet.lock():
        version = fleet.repository.rotate(root_key, new_root_key)
        with fleet.database.writing() as db:
            log_action(db, by, "rotate", version, {"root_key": bool(new_root_key)})
        fleet.sign()
    return version


def _require_passing_reports(folder: Path, required: list[str]) -> list[ValidationReport]:
    passing = passing_reports(folder)
    if missing := [device for device in required if device not in passing] or (
        [] if passing else ["host"]
    ):
        raise JumpseatError(
            f"{folder} has no passing validation report for {missing[0]}, as the bundle is now. "
            f"Run: jumpseat validate {folder} --device {missing[0]}"
        )
    return list(passing.values())


def _validate_wheels(wheels: tuple[Path, ...], oldest: str) -> str | None:
    """Checks the wheels, and returns the version of Jumpseat among them. None if there are none."""
    versions = set()
    for path in wheels:
        try:
            name, version, _, _ = parse_wheel_filename(path.name)
            with zipfile.ZipFile(path) as archive:
                damaged = archive.testzip()
        except (ValueError, *ZIP_ERRORS) as error:
            raise JumpseatError(f"{path} is not a wheel. Make one with `pip wheel`.") from error
        if damaged:
            raise JumpseatError(f"{path} is damaged, at {damaged}. Copy or build it again.")
        if not WHEEL_NAME.fullmatch(path.name):
            raise JumpseatError(
                f"{path} has been renamed. Give it the name that it was built with."
            )
        if name == "jumpseat":
            versions.add(version)
    if wheels and len(versions) != 1:
        raise JumpseatError("The wheels must include Jumpseat's own, in one version.")
    if wheels and min(versions) < Version(oldest):
        raise JumpseatError(
            f"The bundle needs Jumpseat {oldest}, and the wheel is {min(versions)}."
        )
    return str(min(versions)) if wheels else None
