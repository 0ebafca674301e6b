"""Which process is sending each client's updates."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    key = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "credit_claims",
        sa.Column("destination", sa.Text, primary_key=True),
        sa.Column("client", key, primary_key=True),
        sa.Column("worker", sa.Text, nullable=False),
    )
