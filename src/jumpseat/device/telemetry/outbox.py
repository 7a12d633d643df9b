"""The device's queue of unsent events, in SQLite.

It also holds the last few answers, which a later question or complaint may still flag.
"""

import json
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass

from jumpseat.device.folder import OUTBOX_FILE, Device
from jumpseat.device.state import DeviceState
from jumpseat.device.telemetry.clock import Instant, read_clock
from jumpseat.errors import JumpseatError
from jumpseat.protocol.jobs import encode_message
from jumpseat.protocol.stored import Json

MAX_EVENTS, MAX_BYTES = 10_000, 8_000_000
MAX_RECENT, RECENT_MS = 5, 300_000
_VERSION = 1
# `reach` is a running total of bytes, so enforcing MAX_BYTES costs the same however many rows wait.
_TABLES = f"""BEGIN;
CREATE TABLE waiting (number INTEGER PRIMARY KEY, id UNIQUE, reach, at, event);
CREATE INDEX waiting_by_reach ON waiting (reach);
CREATE TABLE recent (memory);
PRAGMA user_version = {_VERSION};
COMMIT;"""
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class QueuedEvent:
    """An unsent event, and when its question was asked."""

    at: Instant
    event: Json


@dataclass(frozen=True)
class RecentAnswer:
    """An answer that is kept for a few minutes, so that it can be flagged afterwards."""

    at: Instant
    event: Json  # with all the reasons that it has been flagged for
    words: list[str]  # hashes of the question's words
    answer: str | None  # its hash, unless it was declined
    asker: str  # tells a server's conversations apart


class Outbox:
    """The queue and the recent answers, within one transaction. `open_outbox` makes it."""

    def __init__(self, db: sqlite3.Connection, state: DeviceState) -> None:
        self._db, self.state, self.now = db, state, read_clock(state)

    def add(self, event: Json, at: Instant) -> None:
        """Queues an event. A full outbox drops its oldest."""
        content = encode_message(event)
        (reach,) = self._db.execute("SELECT coalesce(max(reach), 0) FROM waiting").fetchone()
        row = (event["id"], reach := reach + len(content), json.dumps(asdict(at)), content)
        number = (
            self._db.execute("INSERT INTO waiting VALUES (NULL, ?, ?, ?, ?)", row).lastrowid or 0
        )
        self._db.execute("DELETE FROM waiting WHERE number <= ?", [number - MAX_EVENTS])
        self._db.execute("DELETE FROM waiting WHERE reach <= ?", [reach - MAX_BYTES])

    def peek(self, count: int = MAX_EVENTS) -> list[QueuedEvent]:
        rows = self._db.execute("SELECT at, event FROM waiting ORDER BY number LIMIT ?", [count])
        return [QueuedEvent(Instant(**json.loads(at)), json.loads(event)) for at, event in rows]

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM waiting").fetchone()[0])

    def remove(self, sent: list[QueuedEvent]) -> None:
        self._db.executemany("DELETE FROM waiting WHERE id = ?", ([w.event["id"]] for w in sent))

    def clear(self) -> None:
        self._db.execute("DELETE FROM waiting")
        self.save_recent([])

    def load_recent(self) -> list[RecentAnswer]:
        """Returns the recent answers, oldest first, and deletes those that have grown too old."""
        rows = [json.loads(row) for (row,) in self._db.execute("SELECT memory FROM recent")]
        recents = [RecentAnswer(**row | {"at": Instant(**row["at"])}) for row in rows]
        fresh = [one for one in recents if self.is_within(one.at, RECENT_MS)]
        if fresh != recents:
            self.save_recent(fresh)
        return fresh

    def save_recent(self, recents: list[RecentAnswer]) -> None:
        self._db.execute("DELETE FROM recent")
        rows = [[json.dumps(asdict(one))] for one in recents[-MAX_RECENT:]]
        self._db.executemany("INSERT INTO recent VALUES (?)", rows)

    def is_within(self, earlier: Instant, milliseconds: int) -> bool:
        age = self.now.ms_since(earlier)
        return age is not None and age <= milliseconds


@contextmanager
def open_outbox(device: Device) -> Iterator[Outbox]:
    """Opens the outbox for one transaction, under the state's lock.

    The transaction reaches the disk before the state does. A damaged outbox is deleted.
    """
    path = device.folder / OUTBOX_FILE
    with device.edit_state() as state:
        if not path.exists():
            path.touch(0o600)
        try:
            with closing(sqlite3.connect(path)) as db:
                db.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA;")
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version > _VERSION:
                    raise JumpseatError(f"A later Jumpseat wrote {path}. Upgrade Jumpseat.")
                if not version:
                    db.executescript(_TABLES)
                with db:
                    yield Outbox(db, state)
        except (sqlite3.Error, json.JSONDecodeError, UnicodeDecodeError) as error:
            if not getattr(error, "sqlite_errorname", _DAMAGED[0]).startswith(_DAMAGED):
                raise JumpseatError(f"Cannot use {path}: {error}.") from error
            device.discard_outbox()
            raise JumpseatError(f"{path} was damaged, and starts afresh.") from error


def exists(device: Device) -> bool:
    return (device.folder / OUTBOX_FILE).exists()


def count_waiting(device: Device) -> int | None:
    """Returns the number of unsent events, or None if the outbox cannot be used, as by a user who
    is not its owner."""
    if not exists(device):
        return 0
    try:
        with open_outbox(device) as outbox:
            return outbox.count()
    except (JumpseatError, OSError) as error:
        _log.warning("%s", error)
        return None
