"""The credit tables. Money is in cents, and times are microseconds since 1970 in UTC."""

from typing import Any

import sqlalchemy as sa

from lastro.core.schema import Instant, Key, Serial, metadata

LARGEST_SUM = 9 * 10**18


def _column(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _partial_index(name: str, *columns: str, where: str) -> sa.Index:
    return sa.Index(name, *columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


# Each source as the latest run defined it, which is what `replay` runs.
sources = sa.Table(
    "credit_sources",
    metadata,
    _column("id", sa.Text, primary_key=True),
    _column("kind", sa.Text),
    _column("document", sa.Text),  # a sources document with this source and its destination
    _column("folder", sa.Text),
    sa.Column("path", sa.Text),
    _column("group_rank", sa.Integer),
    _column("delivers", sa.Boolean),
    _column("known_since", Instant),
    sa.Column("planned_end", Instant),
    sa.Column("checkpoint", Instant),
    sa.Column("last_failure", sa.Text),
    sa.Column("address", sa.Text),  # its destination's URL, as last looked up
)

# The mappings under which a source's events were stored, and the dates that each has covered.
mappings = sa.Table(
    "credit_mappings",
    metadata,
    _column("source", sa.Text, primary_key=True),
    _column("fingerprint", sa.Text, primary_key=True),
    _column("definition", sa.Text),
    _column("first_date", sa.BigInteger),
    _column("last_date", sa.BigInteger),
    _column("used_at", Instant),
)

runs = sa.Table(
    "credit_runs",
    metadata,
    _column("id", Serial, primary_key=True),
    _column("name", sa.Text, index=True),
    _column("sources", sa.JSON),
    _column("state", sa.Text, index=True),
    _column("relevance_rules", sa.Text),
    _column("started_at", Instant),
    sa.Column("ended_at", Instant),
    sa.Column("result", sa.Text),
    sa.Column("kind", sa.Text),  # update, backfill, replay or undo
    sa.Column("as_of", Instant),  # the time as of which it counted days late, once it has committed
    sa.Column("undone", sa.Boolean),  # true or null
)

# One version of a file, or one read of an API.
reads = sa.Table(
    "credit_reads",
    metadata,
    _column("id", sa.BigInteger, primary_key=True, autoincrement=False),
    _column("source", sa.Text),
    _column("name", sa.Text),
    sa.Column("digest", sa.Text),
    _column("lineage", sa.Text),
    _column("mapping", sa.Text),
    _column("state", sa.Text),  # applied, held, superseded or discarded
    _column("run_id", sa.BigInteger),
    _column("read_at", Instant),
    _column("row_count", sa.BigInteger),
    _column("first_date", sa.BigInteger),
    _column("last_date", sa.BigInteger),
    sa.Column("hold_id", sa.Text),
    sa.Column("hold_reason", sa.Text),
    sa.Index("ix_credit_reads_source", "source", "state"),
)

# A read's rows as compressed Arrow streams: a file's latest version, all of a held read, and the
# accepted rows that a kept rejection may share its identity with.
read_parts = sa.Table(
    "credit_read_parts",
    metadata,
    _column("read_id", sa.BigInteger, primary_key=True),
    _column("role", sa.Text, primary_key=True),
    _column("part", sa.Integer, primary_key=True),
    _column("content", sa.LargeBinary),
)

files = sa.Table(
    "credit_files",
    metadata,
    _column("source", sa.Text, primary_key=True),
    _column("name", sa.Text, primary_key=True),
    sa.Column("digest", sa.Text),
    _column("fingerprint", sa.Text),
    _column("lineage", sa.Text),
    sa.Column("snapshot", sa.BigInteger),  # the read whose rows the next version is compared with
)

# The event log: one row per version. Only `waiting` and `undone` are ever updated.
events = sa.Table(
    "credit_events",
    metadata,
    _column("id", Serial, primary_key=True, autoincrement=False),
    _column("key", Key),
    _column("occurrence", sa.Integer),
    _column("version", sa.Integer),
    _column("source", sa.Text),
    _column("run_id", sa.BigInteger),
    _column("read_id", sa.BigInteger),
    _column("line", sa.BigInteger),
    _column("client", Key),
    _column("type", sa.Text),
    _column("date", sa.BigInteger),
    _column("amount", sa.BigInteger),
    _column("currency", sa.Text),
    _column("status", sa.Text),
    sa.Column("stamp", sa.BigInteger),
    sa.Column("reference", sa.Text),
    sa.Column("description", sa.Text),
    sa.Column("contract", sa.Text),
    sa.Column("deferred", sa.Boolean),  # true or null: logged before its date, with no effect
    sa.Column("waiting", sa.Boolean),  # true or null: still pending or deferred
    _column("balance_change", sa.BigInteger),
    _column("paid_change", sa.BigInteger),
    sa.Column("undone", sa.Boolean),  # true or null: taken back by an undo, and kept out when read again
    sa.Index("ix_credit_events_identity", "key", "occurrence", "version", unique=True),
    _partial_index("ix_credit_events_waiting", "source", "deferred", "date", where="waiting IS NOT NULL"),
    _partial_index("ix_credit_events_undone", "run_id", "source", where="undone IS NOT NULL"),
    _partial_index("ix_credit_events_limits", "client", where="type = 'alteracao_limite'"),
)

# Where a run put a source's events in the log, which has no index by run. It may have several spans.
spans = sa.Table(
    "credit_spans",
    metadata,
    _column("last_event", sa.BigInteger, primary_key=True, autoincrement=False),
    _column("first_event", sa.BigInteger),
    _column("run_id", sa.BigInteger, index=True),
    _column("source", sa.Text),
)

records = sa.Table(
    "credit_records",
    metadata,
    _column("id", Serial, primary_key=True),
    _column("client", Key),
    _column("currency", sa.Text),
    _column("balance", sa.BigInteger),
    _column("paid", sa.BigInteger),
    sa.Column("credit_limit", sa.BigInteger),
    _column("late_marks", sa.BigInteger),
    _column("due_marks", sa.BigInteger),
    _column("renegotiations", sa.BigInteger),
    _column("overdue", sa.BigInteger, server_default="0"),
    _column("days_late", sa.BigInteger, server_default="0"),
    _column("stage", sa.BigInteger, server_default="1"),
    # The rest of its standing, as `rules/lateness.py` defines it; null until it has had an instalment.
    sa.Column("due_source", sa.Text),
    *(sa.Column(name, sa.BigInteger) for name in ("unpaid_since", "valid_from", "valid_until")),
    _partial_index("ix_credit_records_scheduled", "client", where="due_source IS NOT NULL"),
    sa.UniqueConstraint("client", "currency", name="uq_credit_records_client"),
    # Past 64 bits SQLite would carry on in floating point.
    sa.CheckConstraint(
        f"abs(balance) <= {LARGEST_SUM} AND abs(paid) <= {LARGEST_SUM}", name="sums_fit_64_bits"
    ),
)

# Ids are of one sequence with the event log's, which orders a client's updates of both kinds.
stage_changes = sa.Table(
    "credit_stage_changes",
    metadata,
    _column("id", sa.BigInteger, primary_key=True, autoincrement=False),
    _column("client", Key, index=True),
    _column("currency", sa.Text),
    *(
        _column(name, sa.BigInteger)
        for name in ("run_id", "as_of", "previous_stage", "stage", "days_late", "overdue")
    ),
)

# A source's part of an undone run, while `replay` may still bring it back.
undos = sa.Table(
    "credit_undos",
    metadata,
    _column("id", sa.Text, primary_key=True),
    _column("run_id", sa.BigInteger),
    _column("source", sa.Text),
    _column("undone_at", Instant),
)

# Rejected rows, with their cells and whichever fields could be read.
rejections = sa.Table(
    "credit_rejections",
    metadata,
    _column("id", Key, primary_key=True),
    _column("source", sa.Text),
    _column("name", sa.Text),
    _column("lineage", sa.Text),
    _column("read_id", sa.BigInteger),
    _column("line", sa.BigInteger),
    _column("reason", sa.Text),
    _column("cells", sa.Text),
    _column("cells_digest", sa.Text),
    _column("fingerprint", sa.Text),
    sa.Column("client", sa.Text),
    sa.Column("date", sa.BigInteger),
    sa.Column("type", sa.Text),
    sa.Column("amount", sa.BigInteger),
    sa.Column("currency", sa.Text),
    sa.Column("reference", sa.Text),
    sa.Column("status", sa.Text),
    sa.Column("stamp", sa.BigInteger),
    _column("shared", sa.Boolean),  # an accepted row of its read has its reference, client and stamp
    sa.Index("ix_credit_rejections_source", "source", "cells_digest"),
)

# The queue of updates for an HTTP credit system. A closed row stays, with the receiver's reply.
updates = sa.Table(
    "credit_updates",
    metadata,
    _column("event_id", Serial, primary_key=True, autoincrement=False),
    _column("key", Key, unique=True),
    _column("body", sa.Text),
    _column("destination", sa.Text),
    _column("source", sa.Text),
    _column("run_id", sa.BigInteger),
    _column("client", Key),
    _column("currency", sa.Text),
    _column("amount", sa.BigInteger),
    _column("score", sa.Float),
    _column("state", sa.Text),  # queued, refused, expired, delivered or discarded
    _column("attempts", sa.Integer),
    sa.Column("unknown_since", Instant),  # the first send that may have been applied
    sa.Column("reply_code", sa.Integer),
    sa.Column("reply_message", sa.Text),
    sa.Column("reply_record", sa.Text),
    sa.Column("closed_at", Instant),
    sa.Column("of_stage", sa.Boolean),  # true or null: `event_id` is a change of stage
    sa.Column("reverses", sa.BigInteger),  # the first of the updates that this compensates
    _partial_index("ix_credit_updates_reverses", "reverses", where="reverses IS NOT NULL"),
    _partial_index("ix_credit_updates_open", "destination", "client", "event_id", where="closed_at IS NULL"),
)

discards = sa.Table(
    "credit_discards",
    metadata,
    _column("id", Serial, primary_key=True),
    _column("source", sa.Text),
    _column("item", sa.Text),  # its entry in the pending list, as JSON
    sa.Column("cells_digest", sa.Text),
    _column("reason", sa.Text),
    _column("discarded_at", Instant),
    sa.Index("ix_credit_discards_source", "source", "cells_digest"),
)
