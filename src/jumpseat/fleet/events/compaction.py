"""Compaction and retention: merges small event files, and deletes expired ones."""

import logging
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import date
from pathlib import PurePath

import pyarrow as pa
from sqlalchemy import select

from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth.rate_limit import RateLimiter
from jumpseat.fleet.events import columns, firehose, tables, wipes
from jumpseat.fleet.events.lake import EventFile, Lake, UnreadableFileError, now_ms, to_utc_date
from jumpseat.fleet.events.rows import DAY_MS
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.storage.database import log_action
from jumpseat.protocol.events import EVENTS_PER_HOUR

TARGET_FILE_BYTES = 64 << 20  # in memory. Merging stops here, so a file has at most twice this
MAX_DEAD_LETTERS = 10_000
_MERGE_FAN_IN = 8
_SECONDS_BETWEEN_MERGES, _SECONDS_BETWEEN_ROUNDS = 1, 30
_log = logging.getLogger(__name__)


def run_compaction(fleet: Fleet, rate_limiter: RateLimiter | None = None) -> Counter[str]:
    """Runs one round of a server's background work: expiry, Firehose ingest and compaction.

    Returns the counts of Firehose's events, by outcome.
    """
    lake, counts = Lake(fleet), Counter[str]()
    expire(lake, now_ms())
    if source := fleet.settings.firehose:
        counts = firehose.ingest_deliveries(
            lake, source, rate_limiter or RateLimiter(EVENTS_PER_HOUR, 3600)
        )
    compact(lake)
    return counts


def compact_until_stopped(
    lake: Lake, stopped: threading.Event, count: Callable[[Counter[str]], None]
) -> None:
    """The server's compaction loop. It passes each round's Firehose counts to `count`."""
    next_round, rate_limiter = 0.0, RateLimiter(EVENTS_PER_HOUR, 3600)
    while not stopped.wait(_SECONDS_BETWEEN_MERGES):
        try:
            if time.monotonic() > next_round:
                next_round = time.monotonic() + _SECONDS_BETWEEN_ROUNDS
                count(run_compaction(lake.fleet, rate_limiter))
            compact(lake)
        except (JumpseatError, OSError) as error:
            _log.error("%s", error)
            stopped.wait(_SECONDS_BETWEEN_ROUNDS / 3)


def compact(lake: Lake) -> None:
    """Applies pending wipes, merges files and deletes dead ones. A failed step stops no other."""
    with ExitStack() as stack:
        stack.callback(lake.delete_dead_files)
        stack.callback(_merge, lake)
        wipes.erase_pending(lake)


def _merge(lake: Lake) -> None:
    unreadable = None
    with lake.rewrite_lock(), lake.snapshot() as snapshot:
        for group in plan_merges(snapshot.files, to_utc_date(now_ms())):
            read = {}
            for file in group:
                try:
                    read[file] = snapshot.read(file)
                except UnreadableFileError as error:
                    unreadable = error
            if len(read) > 1:
                lake.add(pa.concat_tables(read.values()), group[0].day, read)
    if unreadable:
        raise unreadable


def discard(fleet: Fleet, where: str, by: str) -> int:
    """Drops an unreadable file from the lake, and returns how many events were lost with it."""
    lake, name = Lake(fleet), PurePath(where).name
    with lake.rewrite_lock(), lake.snapshot() as snapshot:
        file = next((file for file in snapshot.files if PurePath(file.name).name == name), None)
        if not file:
            raise JumpseatError(f"The fleet lists no {name}. `fleet report` names a damaged file.")
        with suppress(UnreadableFileError):
            snapshot.read(file)
            raise JumpseatError(f"{snapshot.location(file)} can be read, so it is kept.")
        with lake.transaction(columns.to_table([]), replaced=[file]) as db:
            log_action(db, by, "discard", file.name, {"events": file.rows})
    with suppress(UnreadableFileError):  # another damaged file; the next report names it
        compact(lake)
    return file.rows


def plan_merges(files: list[EventFile], today: date) -> list[list[EventFile]]:
    """Returns the groups of files to merge, each from one day.

    Today's files are size-tiered: they merge only with others of their size, so an event is
    rewritten only a few times.
    """
    tiers = defaultdict[tuple[date, int], list[EventFile]](list)
    for file in files:
        if file.bytes < TARGET_FILE_BYTES:
            tiers[file.day, len(f"{file.rows:o}") if file.day >= today else 0].append(file)
    groups = []
    for (day, _), tier in tiers.items():
        group, size = [], 0
        for file in tier:
            group.append(file)
            if (size := size + file.bytes) >= TARGET_FILE_BYTES:
                groups.append(group)
                group, size = [], 0
        if len(group) >= (_MERGE_FAN_IN if day >= today else 2):
            groups.append(group)
    return groups


def expire(lake: Lake, now: int) -> None:
    """Deletes whole days of events past retention, with old ids and surplus dead letters.

    An id is kept longer than its event, so that a late copy is still seen as a duplicate.
    """
    oldest = now - lake.fleet.settings.keep_days * DAY_MS
    dead_letters = tables.dead_letters
    newest = (
        select(dead_letters.c.digest)
        .order_by(dead_letters.c.received_ms.desc())
        .limit(MAX_DEAD_LETTERS)
    )
    with lake.rewrite_lock(), lake.snapshot() as snapshot:
        old = [file for file in snapshot.files if file.day < to_utc_date(oldest)]
        with lake.transaction(columns.to_table([]), replaced=old) as db:
            db.execute(tables.seen_ids.delete().where(tables.seen_ids.c.seen_ms < oldest - DAY_MS))
            surplus = (dead_letters.c.received_ms < oldest) | dead_letters.c.digest.not_in(newest)
            db.execute(dead_letters.delete().where(surplus))
