"""Storing batches: the new events, their ids and any wipe count together, or not at all."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from sqlalchemy import Connection, Table, select

from jumpseat.fleet.events import columns, tables
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.fleet.events.rows import Batch, Wipes, is_wiped, place_of, row_of
from jumpseat.fleet.storage.tables import AnyRow, devices
from jumpseat.protocol.stored import Json

FATES = ("stored", "duplicate", "wiped", "malformed")
MOST_AT_ONCE = 20_000  # events, which keeps each query within a database's limit on parameters
_KEPT_CHARACTERS = 8000  # of what is set aside


@dataclass
class Receipt:
    era: int = 0
    counts: Counter[str] = field(default_factory=Counter)  # by fate


def admit(lake: Lake, batches: list[Batch]) -> list[Receipt]:
    with lake.admitting():
        with lake.fleet.database.reading() as db:
            admission = _Admission(db, batches)
        receipts = [admission.take(batch) for batch in batches]
        with lake.changing(columns.table(admission.rows)) as db:
            admission.write(db)
    return receipts


class _Admission:
    def __init__(self, db: Connection, batches: list[Batch]) -> None:
        names = {batch.device for batch in batches}
        places = {place_of(batch.device, event)[0] for batch in batches for event in batch.events}
        self._devices = _found(db, devices, names)
        self._bits = {name: row.bits for name, row in _found(db, tables.seen, places).items()}
        self._wipes = {
            name: Wipes(row.era, row.own_ms, row.fleet_ms)
            for name, row in _found(db, tables.wipes, names).items()
        }
        self._newly_wiped: set[str] = set()
        self._aside: list[Json] = []
        self.rows: list[Json] = []

    def take(self, batch: Batch) -> Receipt:
        device = self._devices.get(batch.device)
        wipes = self._wipes.get(batch.device, Wipes())
        if not (device and device.token):
            batch.refuse("The device is not enrolled.")
            return Receipt(0, self._set_aside(batch, keeps_content=False))
        if batch.era > wipes.era:
            wipes = self._wipes[batch.device] = Wipes(batch.era, batch.received_ms, wipes.fleet_ms)
            self._newly_wiped.add(batch.device)
            self._aside = [row for row in self._aside if row["device"] != batch.device]
        # What is malformed has no date, so it may be from before a wipe.
        counts = self._set_aside(batch, batch.era == wipes.era and not wipes.fleet_ms)
        labels = {"device_group": device.group, "hardware": device.hardware, "era": wipes.era}
        for event in batch.events:
            name, bit = place_of(batch.device, event)
            bits = self._bits.get(name, 0)
            self._bits[name] = bits | bit
            if bits & bit:
                counts["duplicate"] += 1
            elif is_wiped(event, batch, wipes):
                counts["wiped"] += 1
            else:
                counts["stored"] += 1
                self.rows.append(row_of(event, batch) | labels)
        return Receipt(wipes.era, counts)

    def write(self, db: Connection) -> None:
        now = now_ms()
        seen = ({"name": name, "bits": bits, "seen_ms": now} for name, bits in self._bits.items())
        put(db, tables.seen, seen)
        for device in self._newly_wiped:
            note_wipe(db, device, self._wipes[device])
        put(db, tables.aside, self._aside)

    def _set_aside(self, batch: Batch, keeps_content: bool) -> Counter[str]:
        for reason, content in batch.malformed:
            text = json.dumps(content)[:_KEPT_CHARACTERS]
            digest = hashlib.sha256(f"{batch.device}/{text}".encode()).hexdigest()
            where = {"digest": digest, "device": batch.device, "received_ms": batch.received_ms}
            self._aside.append(where | {"reason": reason, "content": text * keeps_content})
        return +Counter(malformed=len(batch.malformed))


def note_wipe(db: Connection, device: str, wipes: Wipes) -> None:
    put(db, tables.wipes, [asdict(wipes) | {"device": device, "pending": True}])
    db.execute(tables.aside.delete().filter_by(device=device))


def put(db: Connection, table: Table, rows: Iterable[Json]) -> None:
    """Adds the rows, in place of any that have their keys."""
    (key,) = table.primary_key
    if by_key := {row[key.name]: row for row in rows}:
        db.execute(table.delete().where(key.in_(list(by_key))))
        db.execute(table.insert(), list(by_key.values()))


def _found(db: Connection, table: Table, keys: set[str]) -> dict[str, AnyRow]:
    (key,) = table.primary_key
    rows = db.execute(select(table).where(key.in_(list(keys))))
    return {getattr(row, key.name): row for row in rows}
