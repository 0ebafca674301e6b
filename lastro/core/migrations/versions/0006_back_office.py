"""Days late and stages, and runs that were undone."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

_COLUMNS: dict[str, dict[str, Any]] = {
    "credit_runs": {"kind": sa.Text, "as_of": sa.BigInteger, "undone": sa.Boolean},
    "credit_events": {"undone": sa.Boolean},
    "credit_updates": {"of_stage": sa.Boolean, "reverses": sa.BigInteger},
    "credit_records": {"due_source": sa.Text}
    | dict.fromkeys(("unpaid_since", "valid_from", "valid_until"), sa.BigInteger),
}
_PARTIAL_INDEXES = (
    ("ix_credit_events_undone", "credit_events", ["run_id", "source"], "undone"),
    ("ix_credit_updates_reverses", "credit_updates", ["reverses"], "reverses"),
    ("ix_credit_records_scheduled", "credit_records", ["client"], "due_source"),
)


def upgrade() -> None:
    for table, columns in _COLUMNS.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
    for name, start in (("overdue", "0"), ("days_late", "0"), ("stage", "1")):
        op.add_column("credit_records", sa.Column(name, sa.BigInteger, nullable=False, server_default=start))
    for name, table, indexed, present in _PARTIAL_INDEXES:
        where = sa.text(f"{present} IS NOT NULL")
        op.create_index(name, table, indexed, sqlite_where=where, postgresql_where=where)
    op.create_table(
        "credit_stage_changes",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("client", KEY, nullable=False, index=True),
        sa.Column("currency", sa.Text, nullable=False),
        *(
            sa.Column(name, sa.BigInteger, nullable=False)
            for name in ("run_id", "as_of", "previous_stage", "stage", "days_late", "overdue")
        ),
    )
    op.create_table(
        "credit_undos",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("run_id", sa.BigInteger, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("undone_at", sa.BigInteger, nullable=False),
    )
