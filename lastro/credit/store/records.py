"""The credit records: the sum of the event log, per client and currency."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from data_contracts.base import money
from data_contracts.credit_reports import RegistroCredito
from lastro.core import bulk
from lastro.core.errors import StoreError
from lastro.core.spool import as_table
from lastro.credit.model import RECORD
from lastro.credit.rules.effects import CHANGES, NO_LIMIT
from lastro.credit.store.tables import LARGEST_SUM, records

_SUMS = [name.removesuffix("_change") for name in CHANGES]


class Posting(NamedTuple):
    """By record: the sums of some versions' differences, and the last limit that they set."""

    sums: pa.Table
    limits: list[bulk.Row]


def posting(versions: pd.DataFrame) -> Posting:
    grouping = [versions[name] for name in RECORD]
    if (
        versions["amount"].astype(float).abs().sum() + versions["balance_change"].astype(float).abs().sum()
        > LARGEST_SUM
    ):
        estimate = versions[CHANGES].astype(float).groupby(grouping).sum()
        if (estimate.abs() > LARGEST_SUM).any(axis=None):
            raise StoreError("a client's balance would not fit in 64 bits of cents; nothing was stored")
    sums = versions[CHANGES].groupby(grouping, sort=False).sum().reset_index()
    limits = versions.loc[versions["limit_changed"], [*RECORD, "limit"]].drop_duplicates(RECORD, keep="last")
    rows = [
        {"client": client, "currency": currency, "credit_limit": None if cents == NO_LIMIT else cents}
        for client, currency, cents in limits.itertuples(index=False)
    ]
    return Posting(as_table(sums.set_axis([*RECORD, *_SUMS], axis=1)), rows)


def post(connection: sa.Connection, posted: Posting) -> None:
    bulk.accumulate(connection, records, posted.sums, RECORD, _SUMS)
    bulk.update(connection, records, posted.limits, RECORD)


def ensure(connection: sa.Connection, rows: pd.DataFrame) -> None:
    """Gives each client and currency a record, at zero if it had none."""
    zeros = rows[RECORD].assign(**dict.fromkeys(_SUMS, 0))
    bulk.accumulate(connection, records, as_table(zeros), RECORD, sums=())


def remove(connection: sa.Connection, rows: pd.DataFrame) -> None:
    if len(rows):
        theirs = records.delete().where(*(records.c[name] == sa.bindparam(name) for name in RECORD))
        connection.execute(theirs, parameters(rows[RECORD]))


def parameters(frame: pd.DataFrame) -> list[dict[str, Any]]:
    names = list(frame.columns)
    rows = zip(*(frame[name].tolist() for name in names), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


def ids(connection: sa.Connection, clients: Sequence[str]) -> pd.DataFrame:
    query = sa.select(records.c.id, records.c.client, records.c.currency)
    return bulk.select(connection, query.where(bulk.among(connection, records.c.client, clients)))


def unpunctuated(client: str) -> str:
    return re.sub(r"[-./\s]", "", client).upper()


def spellings(client: str) -> list[str]:
    """An id as typed, then as the CPF and the CNPJ that it may be without punctuation or zeros."""
    bare = unpunctuated(client)
    return list(dict.fromkeys([client, bare.zfill(11), bare.zfill(14)] if bare else [client]))


def listed(
    connection: sa.Connection, clients: Sequence[str] | None, late: bool = False, stage: int | None = None
) -> Iterator[RegistroCredito]:
    """By client; or, when only the `late` ones are asked for, the latest first."""
    query = sa.select(records)
    if late:
        query = query.where(records.c.days_late > 0).order_by(records.c.days_late.desc())
    if stage:
        query = query.filter_by(stage=stage)
    if clients is not None:
        query = query.where(records.c.client.in_(clients))
    query = query.order_by(records.c.client, records.c.currency)
    for row in connection.execute(query.execution_options(yield_per=10_000)):
        yield RegistroCredito(**fields(row))


def fields(row: Any) -> dict[str, Any]:
    return {
        "identificador_cliente": row.client,
        "moeda": row.currency,
        "saldo": money(row.balance),
        "total_pago": money(row.paid),
        "limite": None if row.credit_limit is None else money(row.credit_limit),
        "atrasos": row.late_marks,
        "vencimentos": row.due_marks,
        "renegociacoes": row.renegotiations,
        "dias_atraso": row.days_late,
        "estagio": row.stage,
        "valor_em_atraso": money(row.overdue),
    }
