"""The database's tables for events. The events themselves are Parquet files in the store."""

from sqlalchemy import BigInteger, Boolean, Column, Table, Text

from jumpseat.fleet.storage.tables import metadata

files = Table(
    "event_files",
    metadata,
    Column("name", Text, primary_key=True),
    Column("live", Boolean),  # if not, it is being written, or waits to be deleted
    Column("rows", BigInteger),
    Column("bytes", BigInteger),  # in memory
    Column("first_ms", BigInteger),
    Column("last_ms", BigInteger),
)
seen_ids = Table(  # the ids that have arrived, a bit each
    "event_ids",
    metadata,
    Column("name", Text, primary_key=True),  # DEVICE/RUN/BLOCK
    Column("bits", BigInteger),
    Column("seen_ms", BigInteger, index=True),
)
wipes = Table(
    "event_wipes",
    metadata,
    Column("device", Text, primary_key=True),
    Column("era", BigInteger),  # the device's number for its own latest wipe
    Column("own_ms", BigInteger),  # when the fleet learned of that wipe
    Column("fleet_ms", BigInteger),  # when an operator last wiped it
    Column("pending", Boolean, index=True),  # the files may still hold what was wiped
)
dead_letters = Table(
    "events_aside",
    metadata,
    Column("digest", Text, primary_key=True),  # so that a resent event is kept once
    Column("device", Text, index=True),
    Column("received_ms", BigInteger, index=True),
    Column("reason", Text),
    Column("content", Text),
)
deliveries = Table(  # Firehose's objects that have been read
    "event_deliveries",
    metadata,
    Column("name", Text, primary_key=True),
    Column("bytes", BigInteger),
)
