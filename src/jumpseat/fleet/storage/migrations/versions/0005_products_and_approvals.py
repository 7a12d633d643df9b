"""Roles, products, what each release answers, and every text of a correction with its approval."""

from alembic import op
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    MetaData,
    Table,
    Text,
    text,
)

from jumpseat.fleet.review.flagged_questions import hash_question

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for table in ("devices", "releases", "corrections"):
        op.add_column(table, Column("product", Text))
    op.add_column("releases", Column("source_digest", Text))
    op.add_column("corrections", Column("held", Text))
    op.add_column("users", Column("role", Text))
    op.create_index("ix_records_action", "records", ["action"])
    op.execute("UPDATE users SET role = 'admin'")
    op.execute("UPDATE releases SET product = 'default', source_digest = digest")
    op.execute("UPDATE corrections SET product = 'default'")
    op.execute(
        "UPDATE devices SET product = 'default' "
        "WHERE version IS NOT NULL OR name IN (SELECT device FROM executions)"
    )
    op.create_table(
        "release_contents",
        Column("version", Text, ForeignKey("releases.version"), primary_key=True),
        *(Column(name, JSON) for name in ("answers", "own", "warnings")),
        Column("origin", Text),
        Column("origin_bytes", BigInteger),
    )
    op.create_table(
        "dismissals",
        *(Column(name, Text, primary_key=True) for name in ("product", "wording")),
        Column("dismissed", Boolean),
        Column("change", Integer),
    )
    op.execute(
        "INSERT INTO dismissals (product, wording, dismissed, change) "
        "SELECT 'default', wording, true, 0 FROM verdicts WHERE correction IS NULL"
    )
    op.drop_table("verdicts")
    _move_texts()


def _move_texts() -> None:
    """A text counts as approved if it has shipped, or if there is no second person to ask."""
    texts = op.create_table(
        "correction_texts",
        Column("correction", Integer, ForeignKey("corrections.id"), primary_key=True),
        Column("place", Integer, primary_key=True),
        Column("questions", JSON),
        *(Column(name, Text) for name in ("answer", "state", "by", "approved_by")),
        Column("time", Double),
    )
    db = op.get_bind()
    alone = db.scalar(text("SELECT count(*) FROM users")) < 2
    for old in db.execute(Table("corrections", MetaData(), autoload_with=db).select()).all():
        common = {"correction": old.id, "answer": old.answer, "by": old.by, "time": old.time}
        approved = alone or old.release or not old.questions
        current = ("approved", old.by) if approved else ("proposed", None)
        # Place 1 is left for a shipped text that only a release still holds.
        for place, questions, (state, approver) in (
            (0, old.retired + old.questions, ("imported", None)),
            (2, old.questions, current),
        ):
            row = {"place": place, "state": state, "approved_by": approver}
            keyed = {hash_question(question): question for question in questions}
            db.execute(texts.insert(), common | row | {"questions": keyed})
    for name in ("questions", "answer", "retired", "release", "by", "time"):
        op.drop_column("corrections", name)
