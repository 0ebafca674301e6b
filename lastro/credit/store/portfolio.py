"""The records as an analyst looks at them: searched, totalled, and one client's over time."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from heapq import heappush, heappushpop
from itertools import accumulate, groupby
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from data_contracts.base import money
from data_contracts.service_credit import (
    EventoCliente,
    HistoricoRegistro,
    RegistroListado,
    SaldoDoDia,
    TotalCarteira,
)
from lastro.core.masking import printable
from lastro.core.times import from_micros
from lastro.credit.model import PENDING
from lastro.credit.rules.identity import keys_of
from lastro.credit.store.records import fields
from lastro.credit.store.tables import events, records

_HALF = 2**31  # amounts are summed in two halves, so that no sum overflows 64 bits
_LAST_CHARACTER = "\U0010ffff"
_ORDER = (records.c.client, records.c.currency)


def search(
    connection: sa.Connection, client: str, after: Sequence[str] | None, limit: int
) -> list[RegistroListado]:
    """Records whose client starts with this text, or is it once its lost zeros are back."""
    query = sa.select(records).order_by(*_ORDER).limit(limit)
    if typed := printable(client).strip():
        bare = re.sub(r"[-./\s]", "", typed).upper() or typed
        starts = (
            (records.c.client >= start) & (records.c.client < start + _LAST_CHARACTER)
            for start in {typed, bare}
        )
        query = query.where(sa.or_(*starts, records.c.client.in_([bare.zfill(11), bare.zfill(14)])))
    if after:
        query = query.where(sa.tuple_(*_ORDER) > tuple(after))
    return list(map(_listed, connection.execute(query)))


def totals(connection: sa.Connection) -> list[TotalCarteira]:
    halves = (
        sa.func.coalesce(sa.func.sum(column.op(operator)(_HALF)), 0)
        for column in records.c["balance", "paid", "credit_limit"]
        for operator in "/%"
    )
    query = sa.select(records.c.currency, sa.func.count(), *halves).group_by(records.c.currency)
    found = []
    for currency, count, *sums in connection.execute(query.order_by(records.c.currency)):
        balance, paid, limit = (money(int(sums[at]) * _HALF + int(sums[at + 1])) for at in (0, 2, 4))
        found.append(
            TotalCarteira(moeda=currency, clientes=count, saldo=balance, total_pago=paid, limite=limit)
        )
    return found


def largest(connection: sa.Connection, currency: str, count: int) -> list[RegistroListado]:
    query = sa.select(records).filter_by(currency=currency).where(records.c.balance > 0)
    query = query.order_by(records.c.balance.desc(), records.c.id).limit(count)
    return list(map(_listed, connection.execute(query)))


def history(connection: sa.Connection, number: int, zone: ZoneInfo, most: int) -> HistoricoRegistro | None:
    """An event's whole effect falls on the date of its last version in force, so corrections redraw the past.

    It must be the first statement of its transaction.
    """
    if connection.dialect.name != "sqlite":  # or a run could commit between the two queries
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    if not (record := connection.execute(sa.select(records).filter_by(id=number)).first()):
        return None
    changes: Counter[date] = Counter()
    latest: list[tuple[int, int, int, Any]] = []
    for versions in _events(connection, record):
        if effect := sum(version.balance_change for version in versions):
            in_force = next(version for version in reversed(versions) if not version.deferred)
            changes[from_micros(in_force.date).astimezone(zone).date()] += effect
        last = versions[-1]
        (heappush if len(latest) < most else heappushpop)(latest, (last.date, last.id, effect, last))
    days = sorted(changes)
    balances = accumulate(changes[day] for day in days)
    return HistoricoRegistro(
        registro=_listed(record),
        fuso=zone.key,
        saldos=[
            SaldoDoDia(dia=day, variacao=money(changes[day]), saldo=money(balance))
            for day, balance in zip(days, balances, strict=True)
        ],
        eventos=[_event(last, effect) for *_, effect, last in sorted(latest, reverse=True)],
    )


def _events(connection: sa.Connection, record: Any) -> Iterator[list[Any]]:
    first, beyond = keys_of(record.client)
    query = sa.select(events).filter_by(client=record.client, currency=record.currency)
    query = query.where(events.c.key >= first, events.c.key < beyond)
    query = query.order_by(*events.c["key", "occurrence", "version"]).execution_options(yield_per=1000)
    for _, versions in groupby(connection.execute(query), lambda row: (row.key, row.occurrence)):
        yield list(versions)


def _event(row: Any, effect: int) -> EventoCliente:
    no_longer_awaited = (row.deferred or row.status == PENDING) and not row.waiting
    return EventoCliente(
        data=from_micros(row.date),
        tipo=row.type,
        valor=money(row.amount),
        efeito=money(effect),
        situacao="descartado" if no_longer_awaited else "adiado" if row.deferred else row.status,
        versao=row.version,
        id_fonte=row.source,
        referencia=row.reference,
        descricao=row.description,
    )


def _listed(row: Any) -> RegistroListado:
    return RegistroListado(id=row.id, **fields(row))
