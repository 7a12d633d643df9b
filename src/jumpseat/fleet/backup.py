"""Writes a whole fleet to one file while its server runs, and makes a fleet from such a file.

A backup is a ZIP file with `backup.json`, which holds the settings, and with the folder of a fleet
that has no services: the keys, a SQLite database, and the store's releases and events. So it can be
restored to other services than it came from.
"""

import re
import shutil
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import BinaryIO, cast

from sqlalchemy import Connection, func, select

from jumpseat.errors import JumpseatError
from jumpseat.files import write_atomically
from jumpseat.fleet import views
from jumpseat.fleet.events import tables as event_tables
from jumpseat.fleet.events.lake import Lake, UnreadableFileError
from jumpseat.fleet.folder import (
    DATABASE_FILE,
    SETTINGS_FILE,
    SETTINGS_FORMAT,
    Fleet,
    FleetSettings,
    open_store,
)
from jumpseat.fleet.releases.signing import TufRepository
from jumpseat.fleet.review.published import open_scratch
from jumpseat.fleet.rollouts import control
from jumpseat.fleet.storage import tables
from jumpseat.fleet.storage.database import Database, log_action
from jumpseat.fleet.storage.object_store import ObjectStore
from jumpseat.progress import Progress, Stages, ignore_progress
from jumpseat.protocol.release import ZIP_ERRORS
from jumpseat.protocol.stored import StoredFormat, pick_known_fields, write_private

_HEADER = "backup.json"
_MAX_SMALL_BYTES = 1 << 20  # of the header, or a key
_KEY = re.compile(r"keys/\w[\w.-]*")
_STORED = re.compile(r"store/(files/\w+|events/day=[\d-]+/\w+\.parquet)")
_ROWS_PER_COPY = 5000
_FORMAT = StoredFormat(
    "jumpseat-backup",
    1,
    lambda content: FleetSettings(**pick_known_fields(FleetSettings, content["settings"])),
)


@dataclass(frozen=True)
class RestoreOptions:
    """Where a restored fleet keeps its data, and how it passes later rotations of its keys."""

    rotations: int
    root_keys: Sequence[Path] = ()
    database: str | None = None
    store: str | None = None


@dataclass(frozen=True)
class RestoreResult:
    """A restored fleet, with what its operator must know."""

    fleet: Fleet
    paused: list[int]  # rollouts
    has_new_roots: bool


def write_backup(fleet: Fleet, path: Path, by: str, stages: Stages = ignore_progress) -> None:
    with (
        open_scratch(fleet, "backing-up") as scratch,
        write_atomically(path) as partial,
        zipfile.ZipFile(partial, "w", strict_timestamps=False) as archive,
    ):
        partial.chmod(0o600)
        archive.writestr(_HEADER, _FORMAT.encode({"settings": asdict(fleet.settings)}))
        # While the lake is held, no file is deleted that the copy of the database may list.
        with Lake(fleet).snapshot():
            stages("Copying the database")
            events = _add_keys_and_database(fleet, archive, scratch)
            _add_stored(fleet.store, archive, events, stages("Copying events"))
        _add_stored(
            fleet.store, archive, fleet.store.list_sizes("files/"), stages("Copying releases")
        )
    with fleet.database.writing() as db:
        log_action(db, by, "backup", path.resolve(), {})


def list_backups(db: Connection) -> list[str]:
    """Returns where the fleet's backups were written."""
    log = tables.audit_log
    written = select(log.c.subject).filter_by(action="backup").order_by(log.c.id)
    return [*dict.fromkeys(db.scalars(written))]


def restore_backup(
    path: Path, folder: Path, by: str, options: RestoreOptions, stages: Stages = ignore_progress
) -> RestoreResult:
    """Makes a fleet in a new or empty folder. Its settings, which make it one, come last."""
    if folder.is_file() or {found.name for found in folder.glob("*")} - {"lost+found"}:
        raise JumpseatError(f"{folder} is in use. Restore into a new or empty folder.")
    if not path.is_file():
        raise JumpseatError(f"{path} is not a file. Name one that `jumpseat fleet backup` wrote.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with ExitStack() as undo:
        undo.callback(_remove_unfinished, folder)
        try:
            with zipfile.ZipFile(path) as archive:
                settings = _FORMAT.decode(_read_small(archive, _HEADER), path)
                settings = replace(settings, database=options.database, store=options.store)
                _extract_keys_and_database(archive, folder)
                repository = TufRepository(folder / "keys")
                has_new_roots = repository.skip_roots(options.rotations + 1, options.root_keys)
                _extract_stored(archive, open_store(folder, settings), stages("Restoring files"))
        except (KeyError, *ZIP_ERRORS) as error:
            raise JumpseatError(f"{path} is damaged, or is not a fleet's backup.") from error
        with closing(Database(folder / DATABASE_FILE)) as restored:
            with restored.writing() as db:
                log_action(db, by, "restore-backup", path.resolve(), {})
                paused = _pause_unfinished(db, by)
            if settings.database:
                _move_to_postgresql(restored, settings.database)
        if settings.database:
            (folder / DATABASE_FILE).unlink()
        SETTINGS_FORMAT.write(folder / SETTINGS_FILE, asdict(settings))
        undo.pop_all()
    fleet = Fleet(folder)
    with fleet.lock():
        fleet.sign()
    return RestoreResult(fleet, paused, has_new_roots)


def _add_keys_and_database(fleet: Fleet, archive: zipfile.ZipFile, scratch: Path) -> list[str]:
    """Returns the names of the event files that the database lists."""
    files = event_tables.files
    with closing(Database(scratch / DATABASE_FILE)) as copy, copy.writing(synced=False) as db:
        with fleet.lock():
            for key in sorted(fleet.keys.iterdir()):
                if _KEY.fullmatch(name := f"keys/{key.name}"):
                    archive.write(key, name)
        with fleet.database.snapshot() as source:
            _copy_tables(source, db)
        db.execute(tables.sessions.delete())
        db.execute(files.delete().where(~files.c.live))
        events = list(db.scalars(select(files.c.name)))
    archive.write(scratch / DATABASE_FILE, DATABASE_FILE)
    return events


def _add_stored(
    store: ObjectStore, archive: zipfile.ZipFile, names: Iterable[str], progress: Progress
) -> None:
    listed = sorted(names)
    for done, name in enumerate(listed, 1):
        try:
            with archive.open(f"store/{name}", "w", force_zip64=True) as member:
                store.get(name, cast(BinaryIO, member))
        except FileNotFoundError as error:
            raise UnreadableFileError(store.address(name), error.strerror) from error
        progress(done, len(listed))


def _copy_tables(source: Connection, target: Connection) -> None:
    for table in tables.metadata.sorted_tables:
        for rows in source.execute(select(table)).mappings().partitions(_ROWS_PER_COPY):
            target.execute(table.insert(), [*map(dict, rows)])


def _read_small(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        return member.read(_MAX_SMALL_BYTES)


def _extract_keys_and_database(archive: zipfile.ZipFile, folder: Path) -> None:
    (folder / "keys").mkdir(0o700)
    for name in {
        "keys/1.root.json",
        "keys/authority.pem",
        *filter(_KEY.fullmatch, archive.namelist()),
    }:
        write_private(folder / name, _read_small(archive, name))
    with write_atomically(folder / DATABASE_FILE) as partial, partial.open("wb") as file:
        partial.chmod(0o600)
        with archive.open(DATABASE_FILE) as member:
            shutil.copyfileobj(member, file)


def _extract_stored(archive: zipfile.ZipFile, store: ObjectStore, progress: Progress) -> None:
    names = [*filter(_STORED.fullmatch, archive.namelist())]
    for done, name in enumerate(names, 1):
        with archive.open(name) as member:
            store.put(name.removeprefix("store/"), cast(BinaryIO, member))
        progress(done, len(names))


def _pause_unfinished(db: Connection, by: str) -> list[int]:
    """Pauses the rollouts that were under way, since they may have been stopped later."""
    rollouts = views.overview(db)["rollouts"]
    numbers = [one["id"] for one in rollouts if one["state"] == "running" and one["devices"]]
    for number in numbers:
        control.apply_action(db, number, control.RolloutAction.PAUSE, by)
    return numbers


def _move_to_postgresql(source: Database, url: str) -> None:
    with closing(Database(url)) as target, target.writing() as db, source.reading() as rows:
        if db.scalar(select(tables.audit_log.c.id).limit(1)):
            raise JumpseatError(f"{target.name} holds a fleet. Name an empty database.")
        _copy_tables(rows, db)
        for table in tables.metadata.sorted_tables:
            if (column := table.autoincrement_column) is not None:
                sequence = func.pg_get_serial_sequence(table.name, column.name)
                db.execute(select(func.setval(sequence, func.max(column))))


def _remove_unfinished(folder: Path) -> None:
    for name in ("keys", "store"):
        shutil.rmtree(folder / name, ignore_errors=True)
    for path in folder.glob(f"{DATABASE_FILE}*"):
        path.unlink()
