"""The service's tables."""

import sqlalchemy as sa

from lastro.core.schema import Instant, Serial, metadata

# Work that was accepted. Its request is encrypted, and is erased when it ends.
jobs = sa.Table(
    "service_jobs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),  # queued, running, done or failed
    sa.Column("priority", sa.Integer, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("key", sa.Text),
    sa.Column("request", sa.LargeBinary),
    sa.Column("reply", sa.Text),
    sa.Column("error", sa.Text),
    sa.Column("flow_run", sa.Text),
    sa.Column("ended_at", Instant),
    sa.Index("ix_service_jobs_key", "key", unique=True),
    sa.Index("ix_service_jobs_kind", "kind", "created_at"),
)

# One row an episode: from when a condition is first seen until it is no longer.
alerts = sa.Table(
    "service_alerts",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("message", sa.Text, nullable=False),
    sa.Column("started_at", Instant, nullable=False),
    sa.Column("reached", sa.JSON, nullable=False),  # the notification blocks that have taken it
    sa.Column("announced_at", Instant),
    sa.Column("notified_at", Instant),
    sa.Column("ended_at", Instant),
)
