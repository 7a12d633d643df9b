"""The Parquet schema of events. It is flat and plainly typed, so that all engines read it alike."""

from collections.abc import Iterable

import pyarrow as pa

from jumpseat.protocol.events import FlagReason
from jumpseat.protocol.stored import Json

VERSION = 1
REASON_BITS = {reason.value: 1 << place for place, reason in enumerate(FlagReason)}

# A verdict is a row of its own, with the answer's time, release and words. Only the first row that
# flags an answer is `flagged`, so answers and flags are counted with no join.
SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "device": pa.string(),
        "device_group": pa.string(),
        "hardware": pa.string(),
        "release": pa.string(),
        "asked_ms": pa.int64(),
        "received_ms": pa.int64(),
        "dated": pa.bool_(),  # if false, asked_ms is the time of arrival
        "era": pa.int64(),  # the device's latest wipe before it
        "is_answer": pa.bool_(),
        "flagged": pa.bool_(),
        "declined": pa.bool_(),
        "reasons": pa.int32(),
        "origin": pa.string(),
        "relevance": pa.float32(),
        "support": pa.float32(),
        "latency_ms": pa.int32(),
        "spoken": pa.bool_(),
        "question": pa.string(),
        "answer": pa.string(),
        "passage": pa.string(),
        "file": pa.string(),
        "section": pa.string(),
        "page": pa.int32(),
    }
)


def to_table(rows: Iterable[Json]) -> pa.Table:
    """Converts rows to an Arrow table of the schema. A column that a row lacks is null."""
    return pa.Table.from_pylist(list(rows), SCHEMA)
