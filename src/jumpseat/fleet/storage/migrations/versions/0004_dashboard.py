"""The dashboard's users, what they decided, and why a rollout halted."""

from alembic import op
from sqlalchemy import JSON, Column, Double, ForeignKey, Integer, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("rollouts", Column("reason", Text))
    op.add_column("rollouts", Column("weighed", JSON))
    op.create_table("users", Column("name", Text, primary_key=True), Column("password", Text))
    op.create_table(
        "sessions",
        Column("token", Text, primary_key=True),
        Column("name", Text, ForeignKey("users.name")),
        Column("expires", Double),
    )
    op.create_table(
        "corrections",
        Column("id", Integer, primary_key=True),
        *(Column(name, JSON) for name in ("questions", "retired")),
        *(Column(name, Text) for name in ("answer", "release", "by")),
        Column("time", Double),
    )
    op.create_table(
        "verdicts",
        Column("wording", Text, primary_key=True),
        Column("correction", Integer, ForeignKey("corrections.id")),
    )
