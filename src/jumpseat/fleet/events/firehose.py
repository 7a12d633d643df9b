"""Ingests the objects that AWS Firehose delivers. Reading one twice only yields duplicates."""

import gzip
import io
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import select

from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth.rate_limit import RateLimiter
from jumpseat.fleet.events import tables
from jumpseat.fleet.events.batch_writer import MAX_EVENTS_PER_WRITE, upsert, write_batches
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.fleet.events.rows import EventBatch
from jumpseat.fleet.storage.object_store import FolderStore, ObjectStore, S3Store
from jumpseat.fleet.transport.messages import FirehoseRecord, parse_message
from jumpseat.protocol.events import EVENTS_PER_HOUR, MAX_BATCH_EVENTS
from jumpseat.protocol.jobs import MAX_MESSAGE_BYTES, RequestRejected

MAX_OBJECT_BYTES = 256 << 20  # unpacked: twice Firehose's largest buffer
_RECORD_BOUNDARY = re.compile(
    r"\n|(?=\{\s*\"device\")"
)  # where a record may start after a broken one
_SPACE = re.compile(r"\s*")


def validate_source(source: str) -> str:
    if source.startswith("s3://"):
        return source
    if not Path(source).is_dir():
        raise JumpseatError(f"{source} is neither a folder nor an address such as s3://bucket/raw.")
    return str(Path(source).resolve())


def ingest_deliveries(lake: Lake, source: str, rate_limiter: RateLimiter) -> Counter[str]:
    """Stores the events of the objects that are new, and returns their counts by outcome."""
    source = validate_source(source)
    store: ObjectStore = (
        S3Store(source) if source.startswith("s3://") else FolderStore(Path(source))
    )
    database, deliveries = lake.fleet.database, tables.deliveries
    ours = deliveries.c.name.startswith(store.address("-").removesuffix("-"), autoescape=True)
    with database.reading() as db:
        known = {row.name: row.bytes for row in db.execute(select(deliveries).where(ours))}
    counts = Counter[str]()
    for name, size in sorted(store.list_sizes().items()):
        if known.pop(store.address(name), None) != size:
            for batches in _group_for_writing(_read_batches(store, name, size), rate_limiter):
                for receipt in write_batches(lake, batches):
                    counts += receipt.counts
            with database.writing() as db:
                upsert(db, deliveries, [{"name": store.address(name), "bytes": size}])
    with database.writing() as db:
        for gone in known:
            db.execute(deliveries.delete().filter_by(name=gone))
    return counts


def split_records(text: str) -> Iterator[str]:
    """Yields an object's JSON records, which Firehose joins with a newline or with nothing."""
    decoder, start = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, start)) and (start := space.end()) < len(text):
        try:
            end = start + decoder.raw_decode(text[start : start + 2 * MAX_MESSAGE_BYTES])[1]
        except (ValueError, RecursionError):
            boundary = _RECORD_BOUNDARY.search(text, start + 1)
            end = boundary.start() if boundary else len(text)
        yield text[start:end]
        start = end


def _read_batches(store: ObjectStore, name: str, size: int) -> Iterator[EventBatch]:
    try:
        text = _read_text(store, name, size)
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        yield EventBatch("", now_ms(), malformed=[(str(error), store.address(name))])
        return
    for record in split_records(text):
        try:
            message = parse_message(FirehoseRecord, record.encode())
        except RequestRejected as error:
            yield EventBatch(
                "", now_ms(), malformed=[(error.reply["message"], store.address(name))]
            )
        else:
            now = now_ms()
            batch = EventBatch(message.device, min(message.received_ms or now, now), message.era)
            batch.extend(message.events)
            yield batch


def _read_text(store: ObjectStore, name: str, size: int) -> str:
    content = io.BytesIO()
    if size <= MAX_OBJECT_BYTES:
        store.get(name, content)
    content.seek(0)
    data = (gzip.GzipFile(fileobj=content) if name.endswith(".gz") else content).read(
        MAX_OBJECT_BYTES + 1
    )
    if max(size, len(data)) > MAX_OBJECT_BYTES:
        raise ValueError(f"The limit for an object is {MAX_OBJECT_BYTES} bytes.")
    return data.decode("utf-8-sig", "replace")


def _group_for_writing(
    batches: Iterator[EventBatch], rate_limiter: RateLimiter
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
