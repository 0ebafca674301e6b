"""Which worker is sending each client's updates to a destination."""

from collections.abc import Sequence

import sqlalchemy as sa

from lastro.core import bulk
from lastro.core.schema import Key, metadata

claims = sa.Table(
    "credit_claims",
    metadata,
    sa.Column("destination", sa.Text, primary_key=True),
    sa.Column("client", Key, primary_key=True),
    sa.Column("worker", sa.Text, nullable=False),
)


def clients(url: str) -> sa.Select[str]:
    return sa.select(claims.c.client).filter_by(destination=url)


def taken(connection: sa.Connection, url: str, wanted: Sequence[str]) -> set[str]:
    return set(connection.scalars(clients(url).where(bulk.among(connection, claims.c.client, wanted))))


def workers(connection: sa.Connection, url: str) -> set[str]:
    return set(connection.scalars(sa.select(claims.c.worker).filter_by(destination=url).distinct()))


def add(connection: sa.Connection, url: str, worker: str, wanted: Sequence[str]) -> None:
    rows = sa.select(sa.literal(url), bulk.listed(connection, wanted), sa.literal(worker))
    connection.execute(claims.insert().from_select(claims.c.keys(), rows))


def drop(connection: sa.Connection, url: str, worker: str, only: Sequence[str] | None = None) -> set[str]:
    """Returns the clients that were still this worker's."""
    own = claims.delete().filter_by(destination=url, worker=worker)
    if only is not None:
        own = own.where(bulk.among(connection, claims.c.client, only))
    return set(connection.scalars(own.returning(claims.c.client)))
