"""The browser's tables. People query them in SQL, so their times and JSON have the database's own types."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from lastro.core.schema import Serial, metadata

_JSON = sa.JSON(none_as_null=True).with_variant(JSONB(none_as_null=True), "postgresql")
_TIME = sa.DateTime(timezone=True)


def _table(name: str, *columns: sa.Column[Any]) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        sa.Column("id", Serial, primary_key=True),
        sa.Column("user_id", sa.Text, nullable=False),
        sa.Column("session_id", sa.Text, nullable=False),
        sa.Column("created_at", _TIME, nullable=False),
        *columns,
    )


def _run() -> sa.Column[str]:
    return sa.Column("run_id", sa.Text, nullable=False, index=True)


messages = _table(
    "ChatMessage",
    _run(),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("content", sa.Text, nullable=False),
)
plans = _table(
    "planner_outputs",
    _run(),
    sa.Column("planner", sa.Text, nullable=False),
    sa.Column("user_message", sa.Text, nullable=False),
    sa.Column("plan", _JSON),
    sa.Column("tokens", sa.Integer, nullable=False),
)
results = _table(
    "action_results",
    _run(),
    sa.Column("step", sa.Integer, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("params", _JSON, nullable=False),
    sa.Column("executor", sa.Text),
    sa.Column("success", sa.Boolean, nullable=False),
    sa.Column("result", _JSON),
    sa.Column("verification", _JSON, nullable=False),
    sa.Column("error", sa.Text),
    sa.Column("screenshot", sa.Text),
    sa.Column("files", _JSON),
    sa.Column("execution_time", sa.Integer),
)
logs = _table(
    "action_logs",
    _run(),
    sa.Column("step", sa.Integer, nullable=False),
    sa.Column("level", sa.Text, nullable=False),
    sa.Column("message", sa.Text, nullable=False),
)
reports = _table(
    "executor_outputs",
    _run(),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("response", sa.Text, nullable=False),
)
sessions = _table(
    "browser_sessions",
    sa.Column("executor", sa.Text, nullable=False),
    sa.Column("machine", sa.Text, nullable=False),
    sa.Column("url", sa.Text),
    sa.Column("last_used_at", _TIME, nullable=False),
    sa.Column("closed_at", _TIME, index=True),
)
sa.Index("ix_action_results_created_at", results.c.created_at)
sa.Index("ix_executor_outputs_created_at", reports.c.created_at)

audit_trail = sa.table(
    "execution_audit_trail",
    *(sa.column(name, sa.Text) for name in ("run_id", "user_id", "session_id", "user_message", "action")),
    *(sa.column(name, sa.Text) for name in ("screenshot", "status", "executor_response")),
    *(sa.column(name, _JSON) for name in ("verification", "files")),
    *(sa.column(name, sa.Integer) for name in ("step", "execution_time")),
    sa.column("success", sa.Boolean),
    sa.column("executed_at", _TIME),
)
