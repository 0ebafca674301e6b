"""The ledger's tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT, BIG = sa.Text(), sa.BigInteger()


def create(name: str, key: dict[str, Any], required: dict[str, Any], **optional: Any) -> None:
    op.create_table(
        name,
        *(sa.Column(column, kind, primary_key=True) for column, kind in key.items()),
        *(sa.Column(column, kind, nullable=False) for column, kind in required.items()),
        *(sa.Column(column, kind) for column, kind in optional.items()),
    )


def upgrade() -> None:
    create(
        "ledger_entries",
        {"position": SERIAL},
        {
            "id": TEXT,
            "user_id": TEXT,
            "turn": TEXT,
            "kind": TEXT,
            "category": TEXT,
            "day": sa.Date(),
            "cents": BIG,
            "instalments": sa.Integer(),
            "said_per_part": sa.Boolean(),
            "description": TEXT,
        },
        subcategory=TEXT,
        method=TEXT,
        reference_month=TEXT,
        merchant=TEXT,
    )
    op.create_index("ix_ledger_entries_id", "ledger_entries", ["id"], unique=True)
    op.create_index("ix_ledger_entries_user", "ledger_entries", ["user_id", "position"])
    create("ledger_parts", {"entry_id": TEXT, "number": sa.Integer()}, {"day": sa.Date(), "cents": BIG})
    create("ledger_dialogues", {"user_id": TEXT, "session_id": TEXT}, {"asked_at": BIG, "content": TEXT})
    create(
        "ledger_rules",
        {"user_id": TEXT, "merchant": TEXT},
        {"kind": TEXT, "category": TEXT},
        subcategory=TEXT,
    )
    create(
        "ledger_messages",
        {"user_id": TEXT, "message_id": TEXT},
        {"digest": TEXT, "reply": TEXT, "created_at": BIG},
    )
    create(
        "ledger_audit",
        {"position": SERIAL},
        {
            "user_id": TEXT,
            "session_id": TEXT,
            "created_at": BIG,
            "action": TEXT,
            "entry_id": TEXT,
            "said": TEXT,
        },
        message_id=TEXT,
        before=TEXT,
        after=TEXT,
    )
    op.create_index("ix_ledger_audit_user", "ledger_audit", ["user_id", "position"])
