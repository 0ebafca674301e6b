"""Reads the records, the status and the pending list, with no Prefect."""

from collections.abc import Collection, Iterator

import sqlalchemy as sa

from data_contracts.credit_reports import EstadoCredito, EstadoFonte, Pendencia, RegistroCredito
from lastro.core.database import open_store
from lastro.core.masking import printable
from lastro.core.settings import Settings, load
from lastro.credit.store import pending as pending_store
from lastro.credit.store import records as records_store
from lastro.credit.store import runs, sources


def records(
    client: str | None = None, *, late: bool = False, stage: int | None = None
) -> Iterator[RegistroCredito]:
    """Every record, or one client's. A CPF or CNPJ may come with punctuation, or without its zeros.

    With `late`, only those with days late, the latest first.
    """
    with open_store(load(Settings)) as store, store.reading() as connection:
        names = None if client is None else records_store.spellings(printable(client))
        exact = list(records_store.listed(connection, names[:1])) if names else []
        names = names[:1] if names and exact else names
        yield from records_store.listed(connection, names, late, stage)


def pending(source: str | None = None, kinds: Collection[str] = ()) -> Iterator[Pendencia]:
    """What is held, rejected, undelivered, pending, deferred or undone, in that order."""
    with open_store(load(Settings)) as store, store.reading() as connection:
        sources.require(connection, source)
        yield from pending_store.listed(connection, source, kinds)


def status(latest_runs: int = 10) -> EstadoCredito:
    with open_store(load(Settings)) as store, store.reading() as connection:
        return EstadoCredito(fontes=source_states(connection), execucoes=runs.latest(connection, latest_runs))


def source_states(connection: sa.Connection) -> list[EstadoFonte]:
    backlog = pending_store.counts(connection)
    return [
        EstadoFonte(
            id_fonte=row.id,
            tipo_fonte=row.kind,
            checkpoint=row.checkpoint,
            ultima_falha=row.last_failure,
            pendencias=backlog.get(row.id, {}),
        )
        for row in sources.stored(connection).values()
    ]
