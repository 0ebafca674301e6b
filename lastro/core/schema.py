"""The metadata that every part's tables join, and the tables that they share."""

import secrets
from datetime import datetime

import sqlalchemy as sa

from lastro.core.database import upsert
from lastro.core.times import from_micros, to_micros

metadata = sa.MetaData()

Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
# Compared byte by byte, so that both databases sort alike and prefixes are ranges.
Key = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


class Instant(sa.TypeDecorator[datetime]):
    """A time stored as microseconds since 1970."""

    impl = sa.BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else to_micros(value)

    def process_result_value(self, value: int | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else from_micros(value)


kept_secrets = sa.Table(
    "lastro_secrets",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.LargeBinary, nullable=False),
)

staged_inputs = sa.Table(
    "lastro_staged_inputs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
)


def kept_secret(connection: sa.Connection, name: str) -> bytes:
    """Random bytes made at first use, and shared by every process on this store."""
    insert = upsert(connection, kept_secrets).values(name=name, value=secrets.token_bytes(32))
    connection.execute(insert.on_conflict_do_nothing())
    return bytes(connection.scalars(sa.select(kept_secrets.c.value).filter_by(name=name)).one())
