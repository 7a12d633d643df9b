"""Each file's rollups, kept in memory for as long as the file counts.

A file never changes, so only new ones are read. A wipe replaces files, and their rollups go too.
"""

from collections.abc import Iterator

import pyarrow as pa

from jumpseat.errors import JumpseatError
from jumpseat.fleet.events.columns import SCHEMA
from jumpseat.fleet.events.lake import File, Snapshot, Unreadable
from jumpseat.fleet.queries import sql
from jumpseat.fleet.queries.engines import Duck

_REPEATING = {"release", "device_group", "hardware", "answer", "passage", "section"}
_RETRY_MS = 10_000


class Rollups:
    def __init__(self) -> None:
        self._kept: dict[tuple[str, int], dict[str, pa.Table]] = {}
        self._failed: dict[tuple[str, int], tuple[int, str]] = {}  # when, and why
        self._blank = _rolled_up(SCHEMA.empty_table(), 0)

    def follow(self, snapshot: Snapshot, now_ms: int) -> Iterator[File]:
        """Reads the files that are new, the latest first, and yields each. Then drops the old."""
        wanted = {_key(file, now_ms): file for file in snapshot.files}
        self._failed = {
            key: (at, why)
            for key, (at, why) in self._failed.items()
            if key in wanted and now_ms - at < _RETRY_MS
        }
        new = wanted.keys() - self._kept.keys() - self._failed.keys()
        for key in sorted(new, key=lambda key: -wanted[key].last_ms):
            file = wanted[key]
            try:
                self._kept[key] = _of_file(snapshot, file, now_ms)
            except JumpseatError as error:
                self._failed[key] = now_ms, str(error)
            else:
                yield file
        self._kept = {key: own for key, own in self._kept.items() if key in wanted}

    def check(self) -> None:
        """A file that cannot be read is left out of the rollups, and tried again later."""
        if whys := sorted(why for _, why in self._failed.values()):
            raise JumpseatError(f"Files that cannot be read: {len(whys):,}. {whys[0]}")

    def engine(self) -> Duck:
        """It stays as the rollups are now."""
        every = [self._blank, *self._kept.values()]
        return Duck({name: pa.concat_tables(own[name] for own in every) for name in sql.ROLLUPS})


def read_all(snapshot: Snapshot, now_ms: int) -> Duck:
    rollups = Rollups()
    list(rollups.follow(snapshot, now_ms))
    rollups.check()
    return rollups.engine()


def _key(file: File, now_ms: int) -> tuple[str, int]:
    """A file is read again when it has grown old enough for a coarser, smaller rollup."""
    return file.name, sum(now_ms - file.last_ms > age for age in (sql.BY_MINUTE_MS, sql.BY_HOUR_MS))


def _of_file(snapshot: Snapshot, file: File, now_ms: int) -> dict[str, pa.Table]:
    snapshot.read(file, [])  # refuses a later version
    try:
        return _rolled_up(snapshot.dataset([file]), now_ms)
    except JumpseatError as error:
        raise Unreadable(snapshot.location(file), error) from error


def _rolled_up(events: object, now_ms: int) -> dict[str, pa.Table]:
    duck = Duck({"events": events})
    return {name: _packed(duck.table(query, now=now_ms)) for name, query in sql.ROLLUPS.items()}


def _packed(table: pa.Table) -> pa.Table:
    columns = {name: table[name].combine_chunks() for name in table.column_names}
    return pa.table(
        {name: c.dictionary_encode() if name in _REPEATING else c for name, c in columns.items()}
    )
