"""The research cache, and the logs of calls, refusals and questions."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "research_cache",
        sa.Column("key", KEY, primary_key=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("data_group", sa.Text(), nullable=False),
        sa.Column("entity", sa.Text()),
        sa.Column("fetched_at", sa.BigInteger(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.Column("invalidated", sa.Text()),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )
    op.create_index("ix_research_cache_entity", "research_cache", ["entity"])
    op.create_table(
        "research_calls",
        sa.Column("id", SERIAL, primary_key=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("cost", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("deadline", sa.BigInteger(), nullable=False),
        sa.Column("ended_at", sa.BigInteger()),
        sa.Column("fault", sa.Text()),
        sa.Column("reason", sa.Text()),
        sa.Column("outage", sa.Boolean(), nullable=False),
        sa.Column("pause_until", sa.BigInteger()),
        sa.Column("concurrency", sa.Integer()),
        sa.Column("quota_limit", sa.Integer()),
        sa.Column("quota_left", sa.Integer()),
    )
    op.create_index("ix_research_calls_source", "research_calls", ["source", "started_at"])
    op.create_table(
        "research_refusals",
        sa.Column("account", sa.Text(), primary_key=True),
        sa.Column("scope", sa.Text(), primary_key=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("fault", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "research_questions",
        sa.Column("id", SERIAL, primary_key=True),
        sa.Column("flow_run", sa.Text(), nullable=False),
        sa.Column("ended_at", sa.BigInteger(), nullable=False),
        sa.Column("seconds", sa.Float(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Integer(), nullable=False),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.Column("tokens", sa.Integer(), nullable=False),
        sa.Column("outage", sa.Boolean()),
        sa.Column("steps", sa.Text(), nullable=False),
    )
    op.create_index("ix_research_questions_ended_at", "research_questions", ["ended_at"])
