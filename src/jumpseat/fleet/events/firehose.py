"""Ingests the objects that AWS Firehose delivers, and erases wiped events from them.

Reading an object twice only yields duplicates. `firehose_records` has the format.
"""

import gzip
import io
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from sqlalchemy import select

from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth.rate_limit import RateLimiter
from jumpseat.fleet.events import tables
from jumpseat.fleet.events.batch_writer import MAX_EVENTS_PER_WRITE, upsert, write_batches
from jumpseat.fleet.events.firehose_records import read_batches, remove_wiped
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.fleet.events.rows import EventBatch, WipeMarks
from jumpseat.fleet.storage.object_store import FolderStore, ObjectStore, S3Store
from jumpseat.protocol.events import EVENTS_PER_HOUR, MAX_BATCH_EVENTS

MAX_OBJECT_BYTES = 256 << 20  # unpacked: twice Firehose's largest buffer
_ERASING_THREADS = 4
# Where the template puts deliveries, and beside them what could not be delivered.
_DELIVERED, _FAILED = "/raw", ("/failed/rule", "/failed/firehose")


def validate_source(source: str) -> str:
    if source.startswith("s3://"):
        return source
    if not Path(source).is_dir():
        raise JumpseatError(f"{source} is neither a folder nor an address such as s3://bucket/raw.")
    return str(Path(source).resolve())


def ingest_deliveries(lake: Lake, source: str, rate_limiter: RateLimiter) -> Counter[str]:
    """Stores the events of the objects that are new, and returns their counts by outcome."""
    counts = Counter[str]()
    for store in _open_stores(source):
        database, deliveries = lake.fleet.database, tables.deliveries
        ours = deliveries.c.name.startswith(store.address("-").removesuffix("-"), autoescape=True)
        with database.reading() as db:
            known = {row.name: row.bytes for row in db.execute(select(deliveries).where(ours))}
        for name, size in sorted(store.list_sizes().items()):
            if known.pop(store.address(name), None) != size:
                with lake.rewrite_lock():
                    counts += _ingest_object(lake, store, name, size, rate_limiter)
        with database.writing() as db:
            for gone in known:
                db.execute(deliveries.delete().filter_by(name=gone))
    return counts


def erase_wiped(lake: Lake, devices: Collection[str]) -> None:
    """Rewrites each object that holds wiped events of `devices`. The caller holds the lake's
    rewrite lock."""
    if not (source := lake.fleet.settings.firehose):
        return
    wipes = {name: marks for name, marks in _fetch_wipes(lake).items() if name in devices}
    for store in _open_stores(source):
        sizes = store.list_sizes()
        with ThreadPoolExecutor(_ERASING_THREADS) as pool:
            list(pool.map(partial(_erase_from_object, lake, store, wipes), sizes, sizes.values()))
        store.remove_old_versions("")


def _open_stores(source: str) -> list[ObjectStore]:
    source = validate_source(source).rstrip("/")
    places = [source]
    if source.endswith(_DELIVERED) and source != f"s3:/{_DELIVERED}":
        places += [source.removesuffix(_DELIVERED) + failed for failed in _FAILED]
    return [S3Store(one) if one.startswith("s3://") else FolderStore(Path(one)) for one in places]


def _ingest_object(
    lake: Lake, store: ObjectStore, name: str, size: int, rate_limiter: RateLimiter
) -> Counter[str]:
    counts, address = Counter[str](), store.address(name)
    text, damage = _read_text(store, name, size)
    found: Iterable[EventBatch] = read_batches(text, address, now_ms())
    if damage:
        found = [EventBatch("", now_ms(), malformed=[(damage, address)])]
    for batches in _group_for_writing(found, rate_limiter):
        for receipt in write_batches(lake, batches):
            counts += receipt.counts
    wipes = _fetch_wipes(lake)  # events from before a wipe may be delivered after it
    if (new_size := _rewrite(store, name, text, wipes)) is not None:
        store.remove_old_versions(name)
        size = new_size
    with lake.fleet.database.writing() as db:
        upsert(db, tables.deliveries, [{"name": address, "bytes": size}])
    return counts


def _erase_from_object(
    lake: Lake, store: ObjectStore, wipes: dict[str, WipeMarks], name: str, size: int
) -> None:
    if (new_size := _rewrite(store, name, _read_text(store, name, size)[0], wipes)) is not None:
        with lake.fleet.database.writing() as db:  # so that it is not ingested again
            same = tables.deliveries.update().filter_by(name=store.address(name), bytes=size)
            db.execute(same.values(bytes=new_size))


def _rewrite(store: ObjectStore, name: str, text: str, wipes: dict[str, WipeMarks]) -> int | None:
    """Stores the object without its wiped events, if it has any, and returns its new size."""
    if not wipes or (rest := remove_wiped(text, store.address(name), wipes)) is None:
        return None
    data = rest.encode(errors="replace")
    data = gzip.compress(data) if name.endswith(".gz") else data
    store.put(name, io.BytesIO(data))
    return len(data)


def _fetch_wipes(lake: Lake) -> dict[str, WipeMarks]:
    with lake.fleet.database.reading() as db:
        rows = db.execute(select(tables.wipes)).all()
    return {row.device: WipeMarks(row.era, row.own_ms, row.fleet_ms) for row in rows}


def _read_text(store: ObjectStore, name: str, size: int) -> tuple[str, str | None]:
    """Returns as much of an object as can be read, and what is wrong with it, if anything."""
    too_large = f"The limit for an object is {MAX_OBJECT_BYTES} bytes."
    if size > MAX_OBJECT_BYTES:
        return "", too_large
    store.get(name, content := io.BytesIO())
    content.seek(0)
    file = gzip.GzipFile(fileobj=content) if name.endswith(".gz") else content
    data, damage = bytearray(), None
    try:
        while chunk := file.read1(1 << 20):
            data += chunk
            if len(data) > MAX_OBJECT_BYTES:
                return "", too_large
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        damage = str(error)
    return data.decode("utf-8-sig", "replace"), damage


def _group_for_writing(
    batches: Iterable[EventBatch], rate_limiter: RateLimiter
) -> Iterator[list[EventBatch]]:
    """Groups batches into lists that each fit one write, and applies the rate limit.

    A device cannot send these events again, so those over its limit become dead letters.
    """
    group, size = [], 0
    for batch in batches:
        if batch.events and not rate_limiter.take(
            batch.device, batch.size, batch.received_ms / 1000
        ):
            batch.reject_all(f"The limit is {EVENTS_PER_HOUR} events an hour.")
        group.append(batch)
        if (size := size + batch.size) > MAX_EVENTS_PER_WRITE - MAX_BATCH_EVENTS:
            yield group
            group, size = [], 0
    if group:
        yield group
