"""Erasing a device's events. Once a wipe is noted, none of them is admitted any more."""

from contextlib import suppress
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import select

from jumpseat.errors import JumpseatError
from jumpseat.fleet.events import tables
from jumpseat.fleet.events.admission import note_wipe
from jumpseat.fleet.events.lake import File, Lake, Snapshot, Unreadable, now_ms
from jumpseat.fleet.events.rows import Wipes
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.storage.database import note
from jumpseat.fleet.storage.tables import AnyRow, devices


def wipe(fleet: Fleet, name: str, by: str) -> int:
    """Returns how many events were erased."""
    lake = Lake(fleet)
    try:
        with lake.rewriting():
            with suppress(Unreadable):
                _erase_pending(lake)  # so that the count is of this wipe alone
            _order(lake, name, by)
            return _erase_pending(lake)
    except Unreadable as error:
        raise JumpseatError(
            f"{name} is wiped from the files that can be read, and the rest waits. {error}"
        ) from error
    finally:
        lake.sweep(patience=10)


def erase_pending(lake: Lake) -> None:
    with lake.rewriting():
        _erase_pending(lake)


def _order(lake: Lake, name: str, by: str) -> None:
    with lake.admitting(), lake.fleet.database.writing() as db:
        if not db.scalar(select(devices.c.name).filter_by(name=name)):
            raise JumpseatError(f"The fleet has no device {name!r}.")
        row = db.execute(select(tables.wipes).filter_by(device=name)).first()
        earlier = Wipes(row.era, row.own_ms) if row else Wipes()
        note_wipe(db, name, replace(earlier, fleet_ms=now_ms()))
        note(db, by, "wipe", name, {})


def _erase_pending(lake: Lake) -> int:
    """One pass over the files serves all the wipes that wait.

    They go on waiting while a file cannot be read, since it may be restored with their events.
    """
    with lake.fleet.database.reading() as db:
        pending = list(db.execute(select(tables.wipes).where(tables.wipes.c.pending)))
    if not pending:
        return 0
    if lake.fleet.database.is_embedded:  # its log still holds what had been set aside
        with lake.fleet.database.reading() as db:
            db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    erased, unreadable = 0, None
    with lake.snapshot() as snapshot:
        for file in snapshot.files:
            try:
                erased += _erase(lake, snapshot, file, pending)
            except Unreadable as error:
                unreadable = error
    if unreadable:
        raise unreadable
    with lake.fleet.database.writing() as db:
        for row in pending:  # unless it has been wiped again meanwhile
            same = {"device": row.device, "era": row.era, "fleet_ms": row.fleet_ms}
            db.execute(tables.wipes.update().filter_by(**same), {"pending": False})
    return erased


def _erase(lake: Lake, snapshot: Snapshot, file: File, wipes: list[AnyRow]) -> int:
    wiped = _wiped(snapshot.read(file, ["device", "era", "asked_ms"]), wipes)
    if count := pc.sum(wiped).as_py():
        lake.add(snapshot.read(file).filter(pc.invert(wiped)), file.day, [file])
    return int(count)


def _wiped(events: pa.Table, wipes: list[AnyRow]) -> pa.ChunkedArray:
    whose = pc.index_in(events["device"], pa.array([row.device for row in wipes]))
    era = pc.take([row.era for row in wipes], whose)
    fleet_ms = pc.take([row.fleet_ms for row in wipes], whose)
    before = pc.or_kleene(pc.less(events["era"], era), pc.less_equal(events["asked_ms"], fleet_ms))
    return before.fill_null(False)
