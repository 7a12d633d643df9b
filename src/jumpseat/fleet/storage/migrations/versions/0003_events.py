"""The catalogue of events' files, and what keeps duplicates and wiped events out of them."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "event_files",
        Column("name", Text, primary_key=True),
        Column("live", Boolean),
        *(Column(n, BigInteger) for n in ("rows", "bytes", "first_ms", "last_ms")),
    )
    op.create_table(
        "event_ids",
        Column("name", Text, primary_key=True),
        Column("bits", BigInteger),
        Column("seen_ms", BigInteger, index=True),
    )
    op.create_table(
        "event_wipes",
        Column("device", Text, primary_key=True),
        *(Column(n, BigInteger) for n in ("era", "own_ms", "fleet_ms")),
        Column("pending", Boolean, index=True),
    )
    op.create_table(
        "events_aside",
        Column("digest", Text, primary_key=True),
        Column("device", Text, index=True),
        Column("received_ms", BigInteger, index=True),
        *(Column(n, Text) for n in ("reason", "content")),
    )
    op.create_table(
        "event_deliveries", Column("name", Text, primary_key=True), Column("bytes", BigInteger)
    )
