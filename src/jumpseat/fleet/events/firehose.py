"""Reading what Firehose delivers. An object that is read twice only makes duplicates."""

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
from jumpseat.fleet.auth.rate_limit import Allowance
from jumpseat.fleet.events import tables
from jumpseat.fleet.events.admission import MOST_AT_ONCE, admit, put
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.fleet.events.rows import Batch
from jumpseat.fleet.storage.object_store import FolderStore, S3Store, Store
from jumpseat.fleet.transport.messages import DeliveredBatch, parse
from jumpseat.protocol.events import EVENTS_PER_HOUR, MAX_BATCH_EVENTS
from jumpseat.protocol.jobs import MAX_MESSAGE_BYTES, Rejected

MAX_OBJECT_BYTES = 256 << 20  # unpacked: twice Firehose's largest buffer
_SEAM = re.compile(r"\n|(?=\{\s*\"device\")")  # where a record may start after a broken one
_SPACE = re.compile(r"\s*")


def checked_source(source: str) -> str:
    if source.startswith("s3://"):
        return source
    if not Path(source).is_dir():
        raise JumpseatError(f"{source} is neither a folder nor an address such as s3://bucket/raw.")
    return str(Path(source).resolve())


def read(lake: Lake, source: str, allowance: Allowance) -> Counter[str]:
    """Takes in the objects that are new, and returns what became of their events."""
    source = checked_source(source)
    store: Store = S3Store(source) if source.startswith("s3://") else FolderStore(Path(source))
    database, delivered = lake.fleet.database, tables.delivered
    ours = delivered.c.name.startswith(store.address("-").removesuffix("-"), autoescape=True)
    with database.reading() as db:
        known = {row.name: row.bytes for row in db.execute(select(delivered).where(ours))}
    counts = Counter[str]()
    for name, size in sorted(store.sizes().items()):
        if known.pop(store.address(name), None) != size:
            for batches in _gathered(_batches(store, name, size), allowance):
                for receipt in admit(lake, batches):
                    counts += receipt.counts
            with database.writing() as db:
                put(db, delivered, [{"name": store.address(name), "bytes": size}])
    with database.writing() as db:
        for gone in known:
            db.execute(delivered.delete().filter_by(name=gone))
    return counts


def records(text: str) -> Iterator[str]:
    """Firehose joins records with a newline, or with nothing."""
    decoder, start = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, start)) and (start := space.end()) < len(text):
        try:
            end = start + decoder.raw_decode(text[start : start + 2 * MAX_MESSAGE_BYTES])[1]
        except (ValueError, RecursionError):
            seam = _SEAM.search(text, start + 1)
            end = seam.start() if seam else len(text)
        yield text[start:end]
        start = end


def _batches(store: Store, name: str, size: int) -> Iterator[Batch]:
    try:
        text = _text_of(store, name, size)
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        yield Batch("", now_ms(), malformed=[(str(error), store.address(name))])
        return
    for record in records(text):
        try:
            message = parse(DeliveredBatch, record.encode())
        except Rejected as error:
            yield Batch("", now_ms(), malformed=[(error.reply["message"], store.address(name))])
        else:
            now = now_ms()
            batch = Batch(message.device, min(message.received_ms or now, now), message.era)
            batch.extend(message.events)
            yield batch


def _text_of(store: Store, name: str, size: int) -> str:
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


def _gathered(batches: Iterator[Batch], allowance: Allowance) -> Iterator[list[Batch]]:
    """Nobody can send these again, so what is over a device's limit is set aside."""
    gathered, size = [], 0
    for batch in batches:
        if batch.events and not allowance.take(batch.device, batch.size, batch.received_ms / 1000):
            batch.refuse(f"The limit is {EVENTS_PER_HOUR} events an hour.")
        gathered.append(batch)
        if (size := size + batch.size) > MOST_AT_ONCE - MAX_BATCH_EVENTS:
            yield gathered
            gathered, size = [], 0
    if gathered:
        yield gathered
