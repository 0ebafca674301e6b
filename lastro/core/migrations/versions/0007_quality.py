"""The quality gate's profiles, and the parts of reads that it has held."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "credit_profiles",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("source", "currency")),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "credit_odd_parts",
        sa.Column("read_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("currency", sa.Text, nullable=False),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("first_date", "last_date")),
    )
