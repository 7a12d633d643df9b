"""Each rollout's own place in the order. One that has none takes its release's."""

from alembic import op
from sqlalchemy import BigInteger, Column

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("rollouts", Column("order", BigInteger))
