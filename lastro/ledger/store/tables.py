"""Amounts are positive cents, and `kind` gives their direction."""

import sqlalchemy as sa

from lastro.core.schema import Instant, Serial, metadata

entries = sa.Table(
    "ledger_entries",
    metadata,
    sa.Column("position", Serial, primary_key=True),  # the order in which they were typed
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("user_id", sa.Text, nullable=False),
    sa.Column("turn", sa.Text, nullable=False),  # shared by the entries of one message
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("category", sa.Text, nullable=False),
    sa.Column("subcategory", sa.Text),
    sa.Column("day", sa.Date, nullable=False),
    sa.Column("cents", sa.BigInteger, nullable=False),
    sa.Column("method", sa.Text),
    sa.Column("instalments", sa.Integer, nullable=False),
    sa.Column("said_per_part", sa.Boolean, nullable=False),
    sa.Column("description", sa.Text, nullable=False),
    sa.Column("reference_month", sa.Text),
    sa.Column("merchant", sa.Text),
    sa.Index("ix_ledger_entries_id", "id", unique=True),
    sa.Index("ix_ledger_entries_user", "user_id", "position"),
)

parts = sa.Table(
    "ledger_parts",
    metadata,
    sa.Column("entry_id", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("day", sa.Date, nullable=False),
    sa.Column("cents", sa.BigInteger, nullable=False),
)

dialogues = sa.Table(
    "ledger_dialogues",
    metadata,
    sa.Column("user_id", sa.Text, primary_key=True),
    sa.Column("session_id", sa.Text, primary_key=True),
    sa.Column("asked_at", Instant, nullable=False),
    sa.Column("content", sa.Text, nullable=False),
)

rules = sa.Table(
    "ledger_rules",
    metadata,
    sa.Column("user_id", sa.Text, primary_key=True),
    sa.Column("merchant", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("category", sa.Text, nullable=False),
    sa.Column("subcategory", sa.Text),
)

messages = sa.Table(
    "ledger_messages",
    metadata,
    sa.Column("user_id", sa.Text, primary_key=True),
    sa.Column("message_id", sa.Text, primary_key=True),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("reply", sa.Text, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
)

audit = sa.Table(
    "ledger_audit",
    metadata,
    sa.Column("position", Serial, primary_key=True),
    sa.Column("user_id", sa.Text, nullable=False),
    sa.Column("session_id", sa.Text, nullable=False),
    sa.Column("message_id", sa.Text),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("entry_id", sa.Text, nullable=False),
    sa.Column("said", sa.Text, nullable=False),
    sa.Column("before", sa.Text),
    sa.Column("after", sa.Text),
    sa.Index("ix_ledger_audit_user", "user_id", "position"),
)
