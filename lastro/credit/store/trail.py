"""A client's postings, each with where it came from and what became of its update."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from data_contracts.credit_explanation import Entrega
from lastro.credit.rules.identity import keys_of
from lastro.credit.store import queue, tables
from lastro.credit.store.tables import events, reads, runs, updates

_STATES: dict[str, Any] = {
    queue.QUEUED: "na_fila",
    queue.DELIVERED: "entregue",
    queue.REFUSED: "recusada",
    queue.EXPIRED: "sem_resposta",
    queue.DISCARDED: "descartada",
}


def hold_still(connection: sa.Connection) -> None:
    """As a transaction's first statement, hides from it the runs that commit between its queries."""
    if connection.dialect.name != "sqlite":
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")


def versions(connection: sa.Connection, client: str) -> Iterator[Any]:
    """By currency, event and version."""
    first, beyond = keys_of(client)
    query = _with_run_and_update(events).add_columns(reads.c.name.label("file"))
    query = query.join(reads, reads.c.id == events.c.read_id).where(
        events.c.key >= first, events.c.key < beyond
    )
    return iter(connection.execute(query.order_by(*events.c["currency", "key", "occurrence", "version"])))


def stage_changes(connection: sa.Connection, client: str, end: int) -> Sequence[Any]:
    changes = tables.stage_changes
    query = _with_run_and_update(changes).where(changes.c.client == client, changes.c.as_of <= end)
    return connection.execute(query.order_by(changes.c.id)).all()


def _with_run_and_update(postings: sa.Table) -> sa.Select[Any]:
    run = runs.c.name.label("run_name"), runs.c.kind.label("run_kind"), runs.c.started_at
    reply = updates.c["state", "attempts", "reply_code", "reply_message", "reply_record"]
    query = sa.select(postings, *run, updates.c.key.label("update_key"), *reply)
    query = query.join_from(postings, runs, runs.c.id == postings.c.run_id)
    return query.outerjoin(updates, updates.c.event_id == postings.c.id)


def delivery(row: Any) -> Entrega | None:
    if row.update_key is None:
        return None
    return Entrega(
        estado=_STATES[row.state],
        idempotency_key=row.update_key,
        tentativas=row.attempts,
        codigo_resposta=row.reply_code,
        mensagem_resposta=row.reply_message,
        id_registro_credito_resultante=row.reply_record,
    )
