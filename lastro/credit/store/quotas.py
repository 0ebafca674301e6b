"""The calls made to each endpoint that has a monthly quota, by any source or process."""

from datetime import datetime

import sqlalchemy as sa

from lastro.core.database import upsert
from lastro.core.schema import Instant, metadata

quotas = sa.Table(
    "credit_quotas",
    metadata,
    sa.Column("endpoint", sa.Text, primary_key=True),  # a digest of its host and path
    sa.Column("month", sa.Text, primary_key=True),
    sa.Column("calls", sa.Integer, nullable=False),
    sa.Column("locked_until", Instant),  # after the bank itself refused a call
)


def add(connection: sa.Connection, endpoint: str, month: str, calls: int) -> tuple[int, datetime | None]:
    """The month's calls with these, and its lock. The row is the caller's until the transaction ends."""
    insert = upsert(connection, quotas).values(endpoint=endpoint, month=month, calls=calls)
    counted = insert.on_conflict_do_update(
        index_elements=["endpoint", "month"], set_={"calls": quotas.c.calls + calls}
    )
    row = connection.execute(counted.returning(quotas.c.calls, quotas.c.locked_until)).one()
    return row.calls, row.locked_until


def lock(connection: sa.Connection, endpoint: str, month: str, until: datetime) -> None:
    connection.execute(quotas.update().filter_by(endpoint=endpoint, month=month).values(locked_until=until))
