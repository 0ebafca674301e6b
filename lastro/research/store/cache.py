"""The shared cache: one row per call, kept past its expiry so that it can stand in after a failure."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime

import sqlalchemy as sa

from data_contracts.research_reports import EntradaCache
from lastro.core.database import upsert
from lastro.research.model import Entry
from lastro.research.rules.events import Event
from lastro.research.store.tables import cache


def find(connection: sa.Connection, key: str) -> Entry | None:
    row = connection.execute(sa.select(cache).filter_by(key=key)).mappings().first()
    return Entry(**row) if row else None


def save(connection: sa.Connection, entry: Entry) -> None:
    values = asdict(entry)
    connection.execute(
        upsert(connection, cache).values(values).on_conflict_do_update(index_elements=["key"], set_=values)
    )


def outdate(connection: sa.Connection, event: Event, now: datetime) -> int:
    outdated = (
        (cache.c.entity == event.entity)
        & cache.c.data_group.in_(event.groups)
        & (cache.c.fetched_at < event.at)
    )
    return invalidate(connection, outdated, event.name, now)


def invalidate(connection: sa.Connection, which: sa.ColumnElement[bool], reason: str, now: datetime) -> int:
    ended = sa.case(
        (cache.c.expires_at < now, cache.c.expires_at), else_=sa.literal(now, cache.c.expires_at.type)
    )
    change = cache.update().where(which, cache.c.invalidated.is_(None))
    return connection.execute(change.values(invalidated=reason, expires_at=ended)).rowcount


def delete(connection: sa.Connection, which: sa.ColumnElement[bool]) -> int:
    return connection.execute(cache.delete().where(which)).rowcount


def named(names: Sequence[str]) -> sa.ColumnElement[bool]:
    """The entries with one of these keys, entities, groups or sources; all of them, if none is given."""
    columns = (cache.c.key, cache.c.entity, cache.c.data_group, cache.c.source)
    return sa.or_(*(column.in_(names) for column in columns)) if names else sa.true()


def listed(connection: sa.Connection, which: sa.ColumnElement[bool], now: datetime) -> list[EntradaCache]:
    columns = (column for column in cache.c if column is not cache.c.content)
    return [
        EntradaCache(
            chave=row.key,
            fonte=row.source,
            grupo=row.data_group,
            entidade=row.entity,
            estado="invalidada" if row.invalidated else "fresca" if now < row.expires_at else "expirada",
            timestamp_coleta=row.fetched_at,
            expira_em=row.expires_at,
            motivo_invalidacao=row.invalidated,
        )
        for row in connection.execute(sa.select(*columns).where(which).order_by(cache.c.key))
    ]
