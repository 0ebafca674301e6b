"""The research tables."""

import sqlalchemy as sa

from lastro.core.schema import Instant, Key, Serial, metadata

cache = sa.Table(
    "research_cache",
    metadata,
    sa.Column("key", Key, primary_key=True),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("data_group", sa.Text, nullable=False),
    sa.Column("entity", sa.Text, index=True),
    sa.Column("fetched_at", Instant, nullable=False),
    sa.Column("expires_at", Instant, nullable=False),
    sa.Column("invalidated", sa.Text),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

# One row per request. Until it ends or its deadline passes, it is also the lease that others wait on.
calls = sa.Table(
    "research_calls",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("account", sa.Text, nullable=False),
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("cost", sa.Integer, nullable=False),
    sa.Column("started_at", Instant, nullable=False),
    sa.Column("deadline", Instant, nullable=False),
    sa.Column("ended_at", Instant),
    sa.Column("fault", sa.Text),
    sa.Column("reason", sa.Text),
    sa.Column("outage", sa.Boolean, nullable=False),  # counts towards the breaker
    sa.Column("pause_until", Instant),
    sa.Column("concurrency", sa.Integer),
    sa.Column("quota_limit", sa.Integer),
    sa.Column("quota_left", sa.Integer),
    sa.Index("ix_research_calls_source", "source", "started_at"),
)

refusals = sa.Table(
    "research_refusals",
    metadata,
    sa.Column("account", sa.Text, primary_key=True),
    sa.Column("scope", sa.Text, primary_key=True),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("fault", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("until", Instant, nullable=False),
)

questions = sa.Table(
    "research_questions",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("flow_run", sa.Text, nullable=False),
    sa.Column("ended_at", Instant, nullable=False, index=True),
    sa.Column("seconds", sa.Float, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("confidence", sa.Integer, nullable=False),
    sa.Column("calls", sa.Integer, nullable=False),
    sa.Column("tokens", sa.Integer, nullable=False),
    sa.Column("outage", sa.Boolean),  # null when the answer says nothing of the sources' health
    sa.Column("steps", sa.Text, nullable=False),
)
