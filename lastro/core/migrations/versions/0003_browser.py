"""The browser's six tables, and the view that joins them."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0003"
down_revision = "0002"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
JSON = sa.JSON().with_variant(JSONB(), "postgresql")
TIME = sa.DateTime(timezone=True)
VIEW = """
CREATE VIEW execution_audit_trail AS
SELECT p.run_id, p.user_id, p.session_id, p.user_message, p.plan, p.planner,
       r.step, r.action, r.params, r.executor, r.success, r.result, r.verification, r.error,
       r.screenshot, r.files, r.execution_time, COALESCE(r.created_at, p.created_at) AS executed_at,
       e.status, e.response AS executor_response
FROM planner_outputs p
LEFT JOIN action_results r ON r.run_id = p.run_id
LEFT JOIN executor_outputs e ON e.run_id = p.run_id
"""


def create(name: str, indexed: str, required: dict[str, Any], **optional: Any) -> None:
    required = {"user_id": sa.Text(), "session_id": sa.Text(), "created_at": TIME} | required
    op.create_table(
        name,
        sa.Column("id", SERIAL, primary_key=True),
        *(sa.Column(column, kind, nullable=False) for column, kind in required.items()),
        *(sa.Column(column, kind) for column, kind in optional.items()),
    )
    op.create_index(f"ix_{name}_{indexed}", name, [indexed])


def upgrade() -> None:
    text, number = sa.Text(), sa.Integer()
    create("ChatMessage", "run_id", {"run_id": text, "role": text, "content": text})
    create(
        "planner_outputs",
        "run_id",
        {"run_id": text, "planner": text, "user_message": text, "tokens": number},
        plan=JSON,
    )
    create(
        "action_results",
        "run_id",
        {
            "run_id": text,
            "step": number,
            "action": text,
            "params": JSON,
            "success": sa.Boolean(),
            "verification": JSON,
        },
        executor=text,
        result=JSON,
        error=text,
        screenshot=text,
        files=JSON,
        execution_time=number,
    )
    create("action_logs", "run_id", {"run_id": text, "step": number, "level": text, "message": text})
    create("executor_outputs", "run_id", {"run_id": text, "status": text, "response": text})
    create(
        "browser_sessions",
        "closed_at",
        {"executor": text, "machine": text, "last_used_at": TIME},
        url=text,
        closed_at=TIME,
    )
    op.execute(VIEW)
