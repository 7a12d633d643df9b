"""Erases a device's events: from the lake, the database, Firehose's objects, and the old versions
that a bucket keeps of both. Once a wipe is recorded, ingest drops any event that predates it."""

from contextlib import suppress
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import select

from jumpseat.errors import JumpseatError
from jumpseat.fleet.events import firehose, tables
from jumpseat.fleet.events.batch_writer import record_wipe
from jumpseat.fleet.events.lake import EventFile, Lake, LakeSnapshot, UnreadableFileError, now_ms
from jumpseat.fleet.events.rows import WipeMarks
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.storage.database import Database, log_action
from jumpseat.fleet.storage.tables import AnyRow, devices


def wipe(fleet: Fleet, name: str, by: str) -> int:
    """Wipes a device for an operator, and returns how many events were erased."""
    lake = Lake(fleet)
    try:
        with lake.rewrite_lock():
            with suppress(JumpseatError):
                _erase_pending(lake)  # so that the count is of this wipe alone
            _request_wipe(lake, name, by)
            return _erase_pending(lake)
    except UnreadableFileError as error:
        raise JumpseatError(
            f"{name} is wiped from the files that can be read, and the rest waits. {error}"
        ) from error
    finally:
        lake.delete_dead_files(timeout=10)


def erase_pending(lake: Lake) -> None:
    with lake.rewrite_lock():
        _erase_pending(lake)


def _request_wipe(lake: Lake, name: str, by: str) -> None:
    with lake.ingest_lock(), lake.fleet.database.writing() as db:
        if not db.scalar(select(devices.c.name).filter_by(name=name)):
            raise JumpseatError(f"The fleet has no device {name!r}.")
        row = db.execute(select(tables.wipes).filter_by(device=name)).first()
        earlier = WipeMarks(row.era, row.own_ms) if row else WipeMarks()
        record_wipe(db, name, replace(earlier, fleet_ms=now_ms()))
        log_action(db, by, "wipe", name, {})


def _erase_pending(lake: Lake) -> int:
    """Applies all pending wipes in one pass over the files. Returns how many events it erased.

    The wipes stay pending while any file is unreadable, since it may be restored with their events.
    """
    with lake.fleet.database.reading() as db:
        pending = list(db.execute(select(tables.wipes).where(tables.wipes.c.pending)))
    if not pending:
        return 0
    _purge_dead_letters(lake.fleet.database)
    erased, unreadable = 0, None
    with lake.snapshot() as snapshot:
        for file in snapshot.files:
            try:
                erased += _erase_from_file(lake, snapshot, file, pending)
            except UnreadableFileError as error:
                unreadable = error
    try:
        firehose.erase_wiped(lake, {row.device for row in pending})
        lake.fleet.store.remove_old_versions("events/")
    except (JumpseatError, OSError) as error:
        raise JumpseatError(f"A wipe has not reached every copy yet, and waits. {error}") from error
    if unreadable:
        raise unreadable
    with lake.fleet.database.writing() as db:
        for row in pending:  # unless it has been wiped again meanwhile
            same = {"device": row.device, "era": row.era, "fleet_ms": row.fleet_ms}
            db.execute(tables.wipes.update().filter_by(**same), {"pending": False})
    return erased


def _purge_dead_letters(database: Database) -> None:
    """Deleted rows stay in SQLite's WAL, and in PostgreSQL's pages, until these are rewritten."""
    with database.reading() as db:
        if database.is_embedded:
            db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        else:
            with db.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as outside:
                outside.exec_driver_sql(f"VACUUM FULL {tables.dead_letters.name}")


def _erase_from_file(
    lake: Lake, snapshot: LakeSnapshot, file: EventFile, wipes: list[AnyRow]
) -> int:
    wiped = _mask_wiped(snapshot.read(file, ["device", "era", "asked_ms"]), wipes)
    if count := pc.sum(wiped).as_py():
        lake.add(snapshot.read(file).filter(pc.invert(wiped)), file.day, [file])
    return int(count)


def _mask_wiped(events: pa.Table, wipes: list[AnyRow]) -> pa.ChunkedArray:
    wipe_index = pc.index_in(events["device"], pa.array([row.device for row in wipes]))
    era = pc.take([row.era for row in wipes], wipe_index)
    fleet_ms = pc.take([row.fleet_ms for row in wipes], wipe_index)
    before = pc.or_kleene(pc.less(events["era"], era), pc.less_equal(events["asked_ms"], fleet_ms))
    return before.fill_null(False)
