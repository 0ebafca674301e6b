"""Entries, their parts and the audit log. Every change to an entry goes through `apply`."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from data_contracts.base import money
from data_contracts.ledger import Lancamento, MensagemLancamento, Parcela
from data_contracts.ledger_state import RegistroAuditoria
from lastro.core.masking import mask
from lastro.core.times import now
from lastro.ledger.model import Kept
from lastro.ledger.rules.entries import cents
from lastro.ledger.store.tables import audit, entries, parts

_COLUMNS = {
    "id": "id",
    "kind": "tipo",
    "category": "categoria",
    "subcategory": "subcategoria",
    "day": "data",
    "method": "forma_pagamento",
    "instalments": "parcelas",
    "description": "descricao",
    "reference_month": "competencia",
}


def latest(connection: sa.Connection, user: str, count: int) -> list[Kept]:
    chosen = entries.select().filter_by(user_id=user).order_by(entries.c.position.desc()).limit(count)
    return list(_with_parts(connection, chosen.subquery(), "position"))[::-1]


def by_date(connection: sa.Connection, user: str, month: str | None) -> Iterator[Lancamento]:
    chosen = entries.select().filter_by(user_id=user)
    if month:
        year, number = map(int, month.split("-"))
        chosen = chosen.where(
            sa.extract("year", entries.c.day) == year, sa.extract("month", entries.c.day) == number
        )
    return (kept.entry for kept in _with_parts(connection, chosen.subquery(), "day", "position"))


def _with_parts(connection: sa.Connection, chosen: sa.Subquery, *order: str) -> Iterator[Kept]:
    query = (
        sa.select(chosen, parts.c.number, parts.c.day.label("part_day"), parts.c.cents.label("part_cents"))
        .join(parts, parts.c.entry_id == chosen.c.id)
        .order_by(*(chosen.c[name] for name in order), parts.c.number)
    )
    for _, group in groupby(connection.execute(query), lambda row: row.id):
        rows = list(group)
        entry = Lancamento(
            **{key: getattr(rows[0], column) for column, key in _COLUMNS.items()},
            valor=money(rows[0].cents),
            partes=[Parcela(numero=r.number, data=r.part_day, valor=money(r.part_cents)) for r in rows],
        )
        yield Kept(entry, rows[0].turn, rows[0].merchant, rows[0].said_per_part)


def apply(
    connection: sa.Connection,
    message: MensagemLancamento,
    action: str,
    changes: Sequence[tuple[Kept | None, Kept | None]],
) -> None:
    for before, after in changes:
        entry_id = next(kept.entry.id for kept in (before, after) if kept)
        if before:
            connection.execute(parts.delete().filter_by(entry_id=entry_id))
        if not after:
            connection.execute(entries.delete().filter_by(id=entry_id))
        else:
            write = entries.update().filter_by(id=entry_id) if before else entries.insert()
            connection.execute(write, _row(after) | {"user_id": message.userId})
            rows = [
                {"entry_id": entry_id, "number": part.numero, "day": part.data, "cents": cents(part.valor)}
                for part in after.entry.partes
            ]
            connection.execute(parts.insert(), rows)
        logged = {
            "user_id": message.userId,
            "session_id": message.sessionId,
            "message_id": message.message_id,
            "created_at": now(),
            "action": action,
            "entry_id": entry_id,
            "said": mask(message.query_original),
            "before": _snapshot(before),
            "after": _snapshot(after),
        }
        connection.execute(audit.insert(), logged)


def _row(kept: Kept) -> dict[str, Any]:
    return {column: getattr(kept.entry, key) for column, key in _COLUMNS.items()} | {
        "cents": cents(kept.entry.valor),
        "turn": kept.turn,
        "merchant": kept.merchant,
        "said_per_part": kept.said_per_part,
    }


def _snapshot(kept: Kept | None) -> str | None:
    if not kept:
        return None
    return kept.entry.model_copy(update={"descricao": mask(kept.entry.descricao)}).model_dump_json()


def trail(connection: sa.Connection, user: str) -> Iterator[RegistroAuditoria]:
    for row in connection.execute(audit.select().filter_by(user_id=user).order_by(audit.c.position)):
        yield RegistroAuditoria(
            momento=row.created_at,
            acao=row.action,
            id=row.entry_id,
            sessionId=row.session_id,
            message_id=row.message_id,
            texto=row.said,
            antes=row.before and Lancamento.model_validate_json(row.before),
            depois=row.after and Lancamento.model_validate_json(row.after),
        )
