"""The event lake: immutable Parquet files, and a catalogue in the database of which are live.

A file is catalogued before it is written, and becomes live in the same transaction as the changes
that depend on it. So a reader sees all of a change or none, and a crash leaves only files that
`delete_dead_files` can find.
"""

import fcntl
import io
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from sqlalchemy import Connection, select

from jumpseat.errors import JumpseatError
from jumpseat.fleet.events import tables
from jumpseat.fleet.events.columns import SCHEMA, VERSION
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.storage.object_store import ObjectStore
from jumpseat.protocol.stored import lock_path

_ROW_GROUP_SIZE = 1 << 16
_SORT_ORDER = [("flagged", "ascending"), ("is_answer", "descending"), ("asked_ms", "ascending")]
_VERSION_KEY = b"jumpseat-events"
_LIVE_FILES = select(tables.files).where(tables.files.c.live).order_by(tables.files.c.name)


class UnreadableFileError(JumpseatError):
    """An event file is damaged, missing or out of reach. Work on the other files goes on."""

    def __init__(self, where: str, cause: object) -> None:
        reason = str(cause).strip().partition("\n")[0].rstrip(".")
        super().__init__(
            f"Cannot read {where}: {reason}. Restore the file, or give up its events with "
            "`jumpseat fleet discard`."
        )


@dataclass(frozen=True)
class EventFile:
    """The catalogue's entry for one Parquet file."""

    name: str  # events/day=DAY/RANDOM.parquet, by the day of arrival
    rows: int
    bytes: int  # in memory
    first_ms: int  # the range of asked_ms
    last_ms: int

    @property
    def day(self) -> date:
        return date.fromisoformat(self.name.split("/")[1].removeprefix("day="))


@dataclass(frozen=True)
class LakeSnapshot:
    """The files that were live at one moment, with the means to read them."""

    files: list[EventFile]
    _store: ObjectStore

    def location(self, file: EventFile) -> str:
        """The file's path or s3:// URL."""
        return self._store.address(file.name)

    def dataset(self, files: Iterable[EventFile] | None = None) -> ds.Dataset:
        chosen = self.files if files is None else files
        paths = [self.location(file).removeprefix("s3://") for file in chosen]
        checked = ds.ParquetFileFormat(page_checksum_verification=True)
        return ds.FileSystemDataset.from_paths(paths, SCHEMA, checked, self._store.filesystem)

    def read(self, file: EventFile, columns: list[str] | None = None) -> pa.Table:
        where, filesystem = self.location(file), self._store.filesystem
        try:
            with pq.ParquetFile(
                where.removeprefix("s3://"), filesystem=filesystem, page_checksum_verification=True
            ) as parquet:
                if int(parquet.metadata.metadata[_VERSION_KEY]) > VERSION:
                    raise JumpseatError(f"A later Jumpseat wrote {where}. Upgrade Jumpseat.")
                return parquet.read(columns, use_threads=False)
        except (OSError, pa.ArrowException, LookupError, TypeError, ValueError) as error:
            raise UnreadableFileError(where, error) from error


class Lake:
    """Reads and changes a fleet's event files. File locks make it safe across processes."""

    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet

    @contextmanager
    def snapshot(self) -> Iterator[LakeSnapshot]:
        """Yields the live files. They hold each event once, and exist until the block ends."""
        with self._lock("files", fcntl.LOCK_SH):
            with self.fleet.database.reading() as db:
                rows = db.execute(_LIVE_FILES).all()
            files = [EventFile(r.name, r.rows, r.bytes, r.first_ms, r.last_ms) for r in rows]
            yield LakeSnapshot(files, self.fleet.store)

    def add(
        self, events: pa.Table, day: date | None = None, replaced: Iterable[EventFile] = ()
    ) -> None:
        """Stores rows as they are, with no check for duplicates."""
        with self.transaction(events, day, replaced):
            pass

    @contextmanager
    def transaction(
        self, events: pa.Table, day: date | None = None, replaced: Iterable[EventFile] = ()
    ) -> Iterator[Connection]:
        """Writes `events` to a file, and yields the transaction that swaps it for `replaced`."""
        catalogue = tables.files
        with self._lock("files", fcntl.LOCK_SH):
            name = self._write(events, day or to_utc_date(now_ms())) if len(events) else None
            with self.fleet.database.writing() as db:
                db.execute(catalogue.update().where(catalogue.c.name == name), {"live": True})
                gone = catalogue.c.name.in_([file.name for file in replaced])
                db.execute(catalogue.update().where(gone), {"live": False})
                yield db

    def delete_dead_files(self, timeout: float = 1) -> None:
        """Deletes the files that are not live.

        It needs a moment with no reader or writer, and gives up after `timeout` seconds.
        """
        deadline = time.monotonic() + timeout
        while self._list_dead_files() and time.monotonic() < deadline:
            with suppress(BlockingIOError):
                with self._lock("files", fcntl.LOCK_EX | fcntl.LOCK_NB):
                    names = self._list_dead_files()
                for name in names:
                    self.fleet.store.remove(name)
                with self.fleet.database.writing(synced=False) as db:
                    for name in names:
                        db.execute(tables.files.delete().filter_by(name=name))
                return
            time.sleep(0.01)

    def ingest_lock(self) -> AbstractContextManager[None]:
        """The lock to hold from deciding which events are new until they are stored."""
        return self._lock("admitting", fcntl.LOCK_EX)

    def rewrite_lock(self) -> AbstractContextManager[None]:
        """The lock to hold while replacing files."""
        return self._lock("rewriting", fcntl.LOCK_EX)

    def _list_dead_files(self) -> list[str]:
        with self.fleet.database.reading() as db:
            return list(db.scalars(select(tables.files.c.name).where(~tables.files.c.live)))

    def _write(self, events: pa.Table, day: date) -> str:
        asked = pc.min_max(events["asked_ms"]).as_py()
        name = f"events/day={day}/{secrets.token_hex(12)}.parquet"
        file = EventFile(name, len(events), events.nbytes, asked["min"], asked["max"])
        with self.fleet.database.writing() as db:
            db.execute(tables.files.insert(), asdict(file) | {"live": False})
        content = io.BytesIO()
        ordered = events.sort_by(_SORT_ORDER).replace_schema_metadata({_VERSION_KEY: str(VERSION)})
        pq.write_table(
            ordered, content, _ROW_GROUP_SIZE, compression="zstd", write_page_checksum=True
        )
        content.seek(0)
        self.fleet.store.put(name, content)
        return name

    def _lock(self, name: str, mode: int) -> AbstractContextManager[None]:
        path = self.fleet.folder / "locks" / name
        path.mkdir(parents=True, exist_ok=True)
        return lock_path(path, mode)


def now_ms() -> int:
    return int(time.time() * 1000)


def to_utc_date(moment_ms: int) -> date:
    return datetime.fromtimestamp(moment_ms // 1000, UTC).date()
