"""The URL that each source delivers to, also where a block gives it."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("credit_sources", sa.Column("address", sa.Text))
