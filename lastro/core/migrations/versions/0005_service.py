"""The service's accepted work and its alerts."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "service_jobs",
        sa.Column("id", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("kind", "owner", "state", "digest")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("priority", "attempts")),
        *(sa.Column(name, sa.Text) for name in ("key", "reply", "error", "flow_run")),
        sa.Column("request", sa.LargeBinary),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("ended_at", sa.BigInteger),
    )
    op.create_index("ix_service_jobs_key", "service_jobs", ["key"], unique=True)
    op.create_index("ix_service_jobs_kind", "service_jobs", ["kind", "created_at"])
    op.create_table(
        "service_alerts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("kind", "subject", "message")),
        sa.Column("started_at", sa.BigInteger, nullable=False),
        *(sa.Column(name, sa.BigInteger) for name in ("announced_at", "notified_at", "ended_at")),
        sa.Column("reached", sa.JSON, nullable=False),
    )
    for table in ("action_results", "executor_outputs"):
        op.create_index(f"ix_{table}_created_at", table, ["created_at"])
