"""Where each run's events are in the log."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "credit_spans",
        sa.Column("last_event", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("first_event", sa.BigInteger, nullable=False),
        sa.Column("run_id", sa.BigInteger, nullable=False, index=True),
        sa.Column("source", sa.Text, nullable=False),
    )
    op.execute(
        "INSERT INTO credit_spans (last_event, first_event, run_id, source)"
        " SELECT max(id), min(id), run_id, source FROM credit_events GROUP BY run_id, source"
    )
