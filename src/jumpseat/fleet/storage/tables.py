"""The fleet's tables. Times are seconds since 1970. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Row,
    Select,
    Table,
    Text,
)

AnyRow = Row[*tuple[Any, ...]]
Query = Select[*tuple[Any, ...]]

REVISION = "0005"
metadata = MetaData()

devices = Table(
    "devices",
    metadata,
    Column("name", Text, primary_key=True),
    Column("group", Text),
    Column("hardware", Text),
    Column("token", Text, unique=True),  # its hash; null once revoked
    Column("certificate", Text),  # our serial number, or AWS's id
    Column("version", Text),
    Column("problem", Text),
    Column("seen", Double),
    Column("product", Text),  # null until it is named, or a rollout or a stick settles it
)
operators = Table(
    "operators",
    metadata,
    Column("name", Text, primary_key=True),
    Column("token", Text, unique=True),  # its hash
)
releases = Table(
    "releases",
    metadata,
    Column("version", Text, primary_key=True),
    Column("digest", Text),
    Column("bundle_digest", Text),
    Column("application", Text),  # the version of Jumpseat that it carries
    Column("document", Text),  # the release document's hash
    Column("document_bytes", BigInteger),
    Column("order", BigInteger),  # 0 until it is rolled out or exported
    Column("published", Double),
    Column("by", Text),
    Column("validations", JSON),
    Column("product", Text),
    Column("source_digest", Text),  # of what was published, before corrections were carried in
)
release_contents = Table(  # `review.contents` describes these
    "release_contents",
    metadata,
    Column("version", Text, ForeignKey("releases.version"), primary_key=True),
    Column("answers", JSON),
    Column("own", JSON),
    Column("warnings", JSON),
    Column("origin", Text),
    Column("origin_bytes", BigInteger),
)
rollouts = Table(
    "rollouts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("version", Text, ForeignKey("releases.version")),
    Column("groups", JSON),
    Column("hardware", JSON),
    Column("stages", JSON),
    Column("halt_percent", Double),
    Column("soak_minutes", Double),
    Column("state", Text),
    Column("stage", Integer),  # counted from 0
    Column("stage_opened", Double),
    # Counts of its executions, kept here so that a report costs the same in any size of fleet.
    Column("offered", Integer),
    Column("succeeded", Integer),
    Column("failed", Integer),
    Column("forgiven", Integer),  # failures from before an operator resumed it
    Column("order", BigInteger),  # its release's, when it started
    Column("reason", Text),  # for its latest halt
    Column("weighed", JSON),  # the answers and flags at its last halt, which no longer count
)
executions = Table(
    "executions",
    metadata,
    Column("device", Text, ForeignKey("devices.name"), primary_key=True),
    Column("rollout", Integer, ForeignKey("rollouts.id"), primary_key=True),
    Column("stage", Integer),
    Column("status", Text),
    Column("details", JSON),
    Column("number", Integer),  # the protocol's versionNumber
    Column("queued", Double),
    Column("started", Double),
    Column("updated", Double),
    Column("aws_job", Text),
    Index("executions_by_rollout", "rollout", "status"),
)
history = Table(
    "history",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("device", Text, ForeignKey("devices.name"), index=True),
    Column("version", Text),
    Column("since", Double),  # by the device's clock, if it knew the time
    Column("reported", Double),
)
audit_log = Table(
    "records",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Double),
    Column("by", Text),
    Column("action", Text, index=True),
    Column("subject", Text),
    Column("details", JSON),
)
users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("password", Text),  # its Argon2 hash
    Column("role", Text),
)
sessions = Table(
    "sessions",
    metadata,
    Column("token", Text, primary_key=True),  # its hash
    Column("name", Text, ForeignKey("users.name")),
    Column("expires", Double),
)
corrections = Table(
    "corrections",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("product", Text),
    Column("held", Text),  # why a new edition has held it for review
)
correction_texts = Table(  # `review.corrections` describes these
    "correction_texts",
    metadata,
    Column("correction", Integer, ForeignKey("corrections.id"), primary_key=True),
    Column("place", Integer, primary_key=True),
    Column("questions", JSON),
    Column("answer", Text),
    Column("state", Text),
    Column("by", Text),
    Column("time", Double),
    Column("approved_by", Text),
)
dismissals = Table(
    "dismissals",
    metadata,
    Column("product", Text, primary_key=True),
    Column("wording", Text, primary_key=True),  # the question's hash, never its words
    Column("dismissed", Boolean),
    Column("change", Integer),  # the log's entry for the latest decision on it
)
