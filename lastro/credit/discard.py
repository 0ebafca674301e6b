"""Drops entries of the pending list, and keeps each one with the reason."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import sqlalchemy as sa

from data_contracts.credit_reports import Descarte, Pendencia
from lastro.core.database import Store, open_store
from lastro.core.errors import UsageError
from lastro.core.masking import printable
from lastro.core.settings import Settings, load
from lastro.core.times import now
from lastro.credit.store import events, holds, pending, queue, rejections, sources, undos
from lastro.credit.store.locks import delivery_lock, source_lock
from lastro.credit.store.tables import discards


def discard(
    ids: Sequence[str] = (), *, reason: str, source: str | None = None, kinds: Collection[str] = ()
) -> Descarte:
    """Drops the items in `ids`, or else all of `kinds`, in one source or in all.

    A discarded update stays in our records, and the credit system never gets it.
    """
    reason, ids = printable(reason), list(map(printable, ids))
    if not reason.strip():
        raise UsageError("reason: say why, since it is kept with what is dropped")
    if bool(ids) == bool(kinds) or (ids and source):
        raise UsageError("name the items by their ids, or all of a kind with --kind (and --source)")
    settings = load(Settings)

    def chosen(connection: sa.Connection) -> list[Pendencia]:
        if kinds:
            return list(pending.listed(connection, source, kinds))
        return list({item.id: item for item in (_existing(connection, name) for name in ids)}.values())

    with open_store(settings) as store, ExitStack() as locks:
        with store.reading() as connection:
            sources.require(connection, source)
            owners = sorted({item.id_fonte for item in chosen(connection)})
        for owner in owners:
            locks.enter_context(source_lock(store, owner, settings))
        locks.enter_context(_nothing_in_flight(store, owners))
        with store.writing() as connection:
            items = [item for item in chosen(connection) if item.id_fonte in owners]
            for item in items:
                digest = _drop(connection, item)
                row = {"source": item.id_fonte, "item": item.model_dump_json(), "cells_digest": digest}
                connection.execute(discards.insert(), row | {"reason": reason, "discarded_at": now()})
    return Descarte(descartados=items, motivo=reason)


@contextmanager
def _nothing_in_flight(store: Store, owners: Collection[str]) -> Iterator[None]:
    """A worker may move these sources' updates to another address, until the lock of the old one is held."""
    urls: list[str] = []
    while True:
        with ExitStack() as held:
            for url in urls:
                held.enter_context(delivery_lock(store, url))
            with store.reading() as connection:
                found = queue.destinations(connection, owners)
            if set(found) <= set(urls):
                yield
                return
        urls = found


def _existing(connection: sa.Connection, name: str) -> Pendencia:
    if item := pending.find(connection, name):
        return item
    raise UsageError(f"{name}: nothing in the pending list has this id")


def _drop(connection: sa.Connection, item: Pendencia) -> str | None:
    """Returns a rejected row's digest, by which it is skipped when read again."""
    match item.tipo:
        case "rejeitado":
            return rejections.take_out(connection, item.id)
        case "retido":
            holds.discard(connection, item.id_fonte, item.id)
        case "nao_entregue":
            queue.discard(connection, pending.number(item.id))
        case "pendente" | "adiado":
            events.stop_waiting(connection, [pending.number(item.id)])
        case "desfeito":
            undos.close(connection, [item.id])
    return None
