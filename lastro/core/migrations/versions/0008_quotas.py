"""The calls made to each endpoint that has a monthly quota."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "credit_quotas",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("endpoint", "month")),
        sa.Column("calls", sa.Integer, nullable=False),
        sa.Column("locked_until", sa.BigInteger),
    )
