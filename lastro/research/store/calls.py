"""The log of outside calls, and the refusals that are remembered."""

import zlib
from dataclasses import fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from data_contracts.research_reports import Cota, Recusa
from lastro.core.database import take_turn, upsert
from lastro.research.model import Call, CallError, Fault
from lastro.research.rules import health
from lastro.research.rules.health import Past
from lastro.research.services import Service
from lastro.research.store.tables import calls, refusals

EVERY_CALL = "*"
_PAST = sa.select(*(calls.c[field.name] for field in fields(Past))).order_by(calls.c.started_at.desc())
_ENOUGH_TO_JUDGE = 50
_COUNTED_FOR_LIFE = "serper"


def hold(connection: sa.Connection, service: Service) -> None:
    """Makes this transaction the only one that is admitting a call to the source."""
    take_turn(connection, zlib.crc32(f"research {service.source}".encode()))


def latest(connection: sa.Connection, service: Service) -> list[Past]:
    query = _PAST.filter_by(source=service.source).limit(service.per_minute + _ENOUGH_TO_JUDGE)
    return [Past(*row) for row in connection.execute(query)]


def since(connection: sa.Connection, source: str, start: datetime) -> list[Past]:
    query = _PAST.where(calls.c.source == source, calls.c.started_at >= start, calls.c.ended_at.is_not(None))
    return [Past(*row) for row in connection.execute(query)]


def begin(connection: sa.Connection, service: Service, call: Call, now: datetime, deadline: datetime) -> int:
    insert = calls.insert().values(
        source=call.source,
        account=service.account,
        key=call.key,
        cost=call.cost,
        quota_limit=service.quota,
        started_at=now,
        deadline=deadline,
        outage=False,
    )
    return int(connection.scalars(insert.returning(calls.c.id)).one())


def end(connection: sa.Connection, number: int, **outcome: Any) -> None:
    connection.execute(calls.update().filter_by(id=number).values(outcome))


def remember(
    connection: sa.Connection, service: Service, call: Call, error: CallError, now: datetime
) -> None:
    """A bad key or a spent quota stops the account; a plan or a missing key, only calls of the same scope."""
    scope = EVERY_CALL if error.fault in (Fault.BAD_KEY, Fault.QUOTA) else call.scope or call.route
    values = {"fault": error.fault, "reason": str(error), "until": now + health.REMEMBERED[error.fault]}
    insert = upsert(connection, refusals).values(
        account=service.account, scope=scope, source=call.source, **values
    )
    connection.execute(insert.on_conflict_do_update(index_elements=["account", "scope"], set_=values))


def refusal(connection: sa.Connection, service: Service, call: Call, now: datetime) -> CallError | None:
    query = _in_force(now).where(refusals.c.scope.in_([EVERY_CALL, call.scope or call.route]))
    row = connection.execute(query.filter_by(account=service.account)).first()
    return CallError(Fault(row.fault), row.reason) if row else None


def all_refusals(connection: sa.Connection, source: str, now: datetime) -> list[Recusa]:
    rows = connection.execute(_in_force(now).filter_by(source=source))
    return [Recusa(escopo=row.scope, motivo=row.reason, ate=row.until) for row in rows]


def _in_force(now: datetime) -> sa.Select[*tuple[Any, ...]]:
    return sa.select(refusals).where(refusals.c.until > now).order_by(refusals.c.scope)


def forgive(connection: sa.Connection, source: str) -> None:
    """Forgets a source's refusals, pause and outages. Its calls stay in the figures."""
    connection.execute(refusals.delete().filter_by(source=source))
    held_against = (calls.c.source == source) & (calls.c.outage | calls.c.pause_until.is_not(None))
    connection.execute(calls.update().where(held_against).values(outage=False, pause_until=None))


def _month_start(now: datetime) -> datetime:
    return now.replace(day=1, hour=0, minute=0, second=0, microsecond=0)


def counts_towards_quota(now: datetime) -> sa.ColumnElement[bool]:
    return (calls.c.source == _COUNTED_FOR_LIFE) | (calls.c.started_at >= _month_start(now))


def quota(connection: sa.Connection, source: str, now: datetime) -> Cota | None:
    """Of the key last used: as the service stated it, else our count of the month (on Serper, of all)."""
    counted = [calls.c.source == source]
    counted += [] if source == _COUNTED_FOR_LIFE else [calls.c.started_at >= _month_start(now)]
    if not (last := connection.execute(_PAST.where(*counted, calls.c.quota_limit > 0).limit(1)).first()):
        return None
    counted.append(calls.c.account == last.account)
    stated = connection.execute(_PAST.where(*counted, calls.c.quota_left.is_not(None)).limit(1)).first()
    if stated:
        used, limit = max(0, stated.quota_limit - stated.quota_left), stated.quota_limit
    else:
        used, limit = (
            connection.scalar(sa.select(sa.func.sum(calls.c.cost)).where(*counted)),
            last.quota_limit,
        )
    origin = "fonte" if stated else "contagem"
    return Cota(usada=used, limite=limit, origem=origin, alerta=used > health.QUOTA_ALERT_SHARE * limit)
