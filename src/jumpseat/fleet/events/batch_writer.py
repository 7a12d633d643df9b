"""Deduplicates batches and stores them. Their events, ids and wipes commit in one transaction."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from sqlalchemy import Connection, Table, select

from jumpseat.fleet.events import columns, tables
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.fleet.events.rows import EventBatch, WipeMarks, is_wiped, locate_id_bit, to_row
from jumpseat.fleet.storage.tables import AnyRow, devices
from jumpseat.protocol.stored import Json

OUTCOMES = ("stored", "duplicate", "wiped", "malformed")
MAX_EVENTS_PER_WRITE = 20_000  # keeps each query within a database's limit on parameters
_MAX_DEAD_LETTER_CHARACTERS = 8000


@dataclass
class BatchReceipt:
    """What became of one batch's events, with the device's current era."""

    era: int = 0
    counts: Counter[str] = field(default_factory=Counter)  # by outcome


def write_batches(lake: Lake, batches: list[EventBatch]) -> list[BatchReceipt]:
    """Stores the batches' new events as one file, and returns a receipt for each batch."""
    with lake.ingest_lock():
        with lake.fleet.database.reading() as db:
            pending = _PendingWrite(db, batches)
        receipts = [pending.add_batch(batch) for batch in batches]
        with lake.transaction(columns.to_table(pending.rows)) as db:
            pending.write(db)
    return receipts


class _PendingWrite:
    """Sorts events by outcome in memory, and collects the changes that one write will commit."""

    def __init__(self, db: Connection, batches: list[EventBatch]) -> None:
        names = {batch.device for batch in batches}
        id_rows = {
            locate_id_bit(batch.device, event)[0] for batch in batches for event in batch.events
        }
        self._devices = _fetch_by_key(db, devices, names)
        self._seen_bits = {
            name: row.bits for name, row in _fetch_by_key(db, tables.seen_ids, id_rows).items()
        }
        self._wipes = {
            name: WipeMarks(row.era, row.own_ms, row.fleet_ms)
            for name, row in _fetch_by_key(db, tables.wipes, names).items()
        }
        self._newly_wiped: set[str] = set()
        self._dead_letters: list[Json] = []
        self.rows: list[Json] = []

    def add_batch(self, batch: EventBatch) -> BatchReceipt:
        device = self._devices.get(batch.device)
        wipes = self._wipes.get(batch.device, WipeMarks())
        if not (device and device.token):
            batch.reject_all("The device is not enrolled.")
            return BatchReceipt(0, self._dead_letter(batch, keeps_content=False))
        if batch.era > wipes.era:
            wipes = self._wipes[batch.device] = WipeMarks(
                batch.era, batch.received_ms, wipes.fleet_ms
            )
            self._newly_wiped.add(batch.device)
            self._dead_letters = [
                row for row in self._dead_letters if row["device"] != batch.device
            ]
        # A malformed event has no date and may predate a wipe, so then only its reason is kept.
        counts = self._dead_letter(batch, batch.era == wipes.era and not wipes.fleet_ms)
        labels = {"device_group": device.group, "hardware": device.hardware, "era": wipes.era}
        for event in batch.events:
            name, bit = locate_id_bit(batch.device, event)
            bits = self._seen_bits.get(name, 0)
            self._seen_bits[name] = bits | bit
            if bits & bit:
                counts["duplicate"] += 1
            elif is_wiped(event, batch, wipes):
                counts["wiped"] += 1
            else:
                counts["stored"] += 1
                self.rows.append(to_row(event, batch) | labels)
        return BatchReceipt(wipes.era, counts)

    def write(self, db: Connection) -> None:
        now = now_ms()
        seen = (
            {"name": name, "bits": bits, "seen_ms": now} for name, bits in self._seen_bits.items()
        )
        upsert(db, tables.seen_ids, seen)
        for device in self._newly_wiped:
            record_wipe(db, device, self._wipes[device])
        upsert(db, tables.dead_letters, self._dead_letters)

    def _dead_letter(self, batch: EventBatch, keeps_content: bool) -> Counter[str]:
        """Queues the batch's malformed events as dead letters, and returns their count."""
        for reason, content in batch.malformed:
            text = json.dumps(content)[:_MAX_DEAD_LETTER_CHARACTERS]
            digest = hashlib.sha256(f"{batch.device}/{text}".encode()).hexdigest()
            where = {"digest": digest, "device": batch.device, "received_ms": batch.received_ms}
            self._dead_letters.append(where | {"reason": reason, "content": text * keeps_content})
        return +Counter(malformed=len(batch.malformed))


def record_wipe(db: Connection, device: str, wipes: WipeMarks) -> None:
    """Marks a device's wipe as pending for the files, and deletes its dead letters."""
    upsert(db, tables.wipes, [asdict(wipes) | {"device": device, "pending": True}])
    db.execute(tables.dead_letters.delete().filter_by(device=device))


def upsert(db: Connection, table: Table, rows: Iterable[Json]) -> None:
    """Inserts the rows, replacing any that have the same primary key."""
    (key,) = table.primary_key
    if by_key := {row[key.name]: row for row in rows}:
        db.execute(table.delete().where(key.in_(list(by_key))))
        db.execute(table.insert(), list(by_key.values()))


def _fetch_by_key(db: Connection, table: Table, keys: set[str]) -> dict[str, AnyRow]:
    (key,) = table.primary_key
    rows = db.execute(select(table).where(key.in_(list(keys))))
    return {getattr(row, key.name): row for row in rows}
