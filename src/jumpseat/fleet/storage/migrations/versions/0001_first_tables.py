"""Devices, releases, rollouts and their records."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Column, Double, ForeignKey, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "devices",
        Column("name", Text, primary_key=True),
        Column("token", Text, unique=True),
        Column("seen", Double),
        *(Column(n, Text) for n in ("group", "hardware", "certificate", "version", "problem")),
    )
    op.create_table(
        "operators", Column("name", Text, primary_key=True), Column("token", Text, unique=True)
    )
    op.create_table(
        "releases",
        Column("version", Text, primary_key=True),
        *(Column(n, Text) for n in ("digest", "bundle_digest", "application", "document", "by")),
        Column("document_bytes", BigInteger),
        Column("order", BigInteger),
        Column("published", Double),
        Column("validations", JSON),
    )
    op.create_table(
        "rollouts",
        Column("id", Integer, primary_key=True),
        Column("version", Text, ForeignKey("releases.version")),
        Column("state", Text),
        *(Column(n, JSON) for n in ("groups", "hardware", "stages")),
        *(Column(n, Double) for n in ("halt_percent", "soak_minutes", "stage_opened")),
        *(Column(n, Integer) for n in ("stage", "offered", "succeeded", "failed", "forgiven")),
    )
    op.create_table(
        "executions",
        Column("device", Text, ForeignKey("devices.name"), primary_key=True),
        Column("rollout", Integer, ForeignKey("rollouts.id"), primary_key=True),
        Column("details", JSON),
        *(Column(n, Integer) for n in ("stage", "number")),
        *(Column(n, Text) for n in ("status", "aws_job")),
        *(Column(n, Double) for n in ("queued", "started", "updated")),
    )
    op.create_index("executions_by_rollout", "executions", ["rollout", "status"])
    op.create_table(
        "history",
        Column("id", Integer, primary_key=True),
        Column("device", Text, ForeignKey("devices.name"), index=True),
        Column("version", Text),
        *(Column(n, Double) for n in ("since", "reported")),
    )
    op.create_table(
        "records",
        Column("id", Integer, primary_key=True),
        Column("time", Double),
        *(Column(n, Text) for n in ("by", "action", "subject")),
        Column("details", JSON),
    )
