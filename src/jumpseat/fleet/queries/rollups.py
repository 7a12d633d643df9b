"""An in-memory cache of each event file's rollups.

A file never changes, so only new ones are read. A wipe replaces files, which evicts their rollups
too.
"""

from collections.abc import Iterator

import pyarrow as pa

from jumpseat.errors import JumpseatError
from jumpseat.fleet.events.columns import SCHEMA
from jumpseat.fleet.events.lake import EventFile, LakeSnapshot, UnreadableFileError
from jumpseat.fleet.queries import sql
from jumpseat.fleet.queries.engines import DuckDbEngine

_DICTIONARY_COLUMNS = {"release", "device_group", "hardware", "answer", "passage", "section"}
_RETRY_MS = 10_000


class RollupCache:
    """The rollups of the live event files, by file."""

    def __init__(self) -> None:
        self._cached: dict[tuple[str, int], dict[str, pa.Table]] = {}
        self._failed: dict[tuple[str, int], tuple[int, str]] = {}  # when, and why
        self._empty = _roll_up(SCHEMA.empty_table(), 0)

    def refresh(self, snapshot: LakeSnapshot, now_ms: int) -> Iterator[EventFile]:
        """Rolls up the new files, the latest first, and yields each. Then evicts stale entries."""
        wanted = {_cache_key(file, now_ms): file for file in snapshot.files}
        self._failed = {
            key: (at, reason)
            for key, (at, reason) in self._failed.items()
            if key in wanted and now_ms - at < _RETRY_MS
        }
        new = wanted.keys() - self._cached.keys() - self._failed.keys()
        for key in sorted(new, key=lambda key: -wanted[key].last_ms):
            file = wanted[key]
            try:
                self._cached[key] = _roll_up_file(snapshot, file, now_ms)
            except JumpseatError as error:
                self._failed[key] = now_ms, str(error)
            else:
                yield file
        self._cached = {key: tables for key, tables in self._cached.items() if key in wanted}

    def raise_if_unreadable(self) -> None:
        """Reports the files that `refresh` could not read. It skips those, and retries later."""
        if errors := sorted(reason for _, reason in self._failed.values()):
            raise JumpseatError(f"Files that cannot be read: {len(errors):,}. {errors[0]}")

    def to_engine(self) -> DuckDbEngine:
        """Returns an engine over the rollups as they are now. Later refreshes do not affect it."""
        all_tables = [self._empty, *self._cached.values()]
        return DuckDbEngine(
            {name: pa.concat_tables(tables[name] for tables in all_tables) for name in sql.ROLLUPS}
        )


def read_all(snapshot: LakeSnapshot, now_ms: int) -> DuckDbEngine:
    """Rolls up a whole snapshot, and returns an engine over it. An unreadable file is an error."""
    rollups = RollupCache()
    list(rollups.refresh(snapshot, now_ms))
    rollups.raise_if_unreadable()
    return rollups.to_engine()


def read_latest(snapshot: LakeSnapshot, now_ms: int, rows: int) -> DuckDbEngine:
    """Rolls up the latest files that can be read, until they hold `rows` events."""
    rollups = RollupCache()
    for file in rollups.refresh(snapshot, now_ms):
        if (rows := rows - file.rows) <= 0:
            break
    return rollups.to_engine()


def _cache_key(file: EventFile, now_ms: int) -> tuple[str, int]:
    """The file's name and age tier, so that an ageing file gets a coarser, smaller rollup."""
    return file.name, sum(now_ms - file.last_ms > age for age in (sql.BY_MINUTE_MS, sql.BY_HOUR_MS))


def _roll_up_file(snapshot: LakeSnapshot, file: EventFile, now_ms: int) -> dict[str, pa.Table]:
    snapshot.read(file, [])  # refuses a later version
    try:
        return _roll_up(snapshot.dataset([file]), now_ms)
    except JumpseatError as error:
        raise UnreadableFileError(snapshot.location(file), error) from error


def _roll_up(events: object, now_ms: int) -> dict[str, pa.Table]:
    duck = DuckDbEngine({"events": events})
    return {
        name: _dictionary_encode(duck.fetch_table(query, now=now_ms))
        for name, query in sql.ROLLUPS.items()
    }


def _dictionary_encode(table: pa.Table) -> pa.Table:
    columns = {name: table[name].combine_chunks() for name in table.column_names}
    return pa.table(
        {
            name: c.dictionary_encode() if name in _DICTIONARY_COLUMNS else c
            for name, c in columns.items()
        }
    )
