"""Runs that were undone, by source: what the pending list shows of them, and the marks in the log."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pandas as pd
import sqlalchemy as sa

from lastro.core import bulk
from lastro.core.database import upsert
from lastro.core.times import now
from lastro.credit.model import item_id
from lastro.credit.store.events import of_run
from lastro.credit.store.tables import events, runs, undos

_is_undone = events.c.undone.is_not(None)
_marked = sa.select(events.c.id).where(
    _is_undone, events.c.run_id == undos.c.run_id, events.c.source == undos.c.source
)
STANDING = (
    sa.select(
        undos,
        runs.c.name.label("run_name"),
        _marked.with_only_columns(sa.func.count()).scalar_subquery().label("row_count"),
    )
    .join(runs, runs.c.id == undos.c.run_id)
    .where(_marked.exists())
)


def standing(connection: sa.Connection, sources: Collection[str]) -> Sequence[Any]:
    return connection.execute(STANDING.where(undos.c.source.in_(sources))).all()


def events_of(connection: sa.Connection, run: int, source: str | None, size: int) -> Iterator[pd.DataFrame]:
    """The client and key of each version that a run logged; with a `source`, of its undone ones."""
    query = sa.select(events.c.client, events.c.key).where(of_run(connection, run))
    if source is not None:
        query = query.where(_is_undone, events.c.source == source)
    return bulk.stream(connection, query, size)


def mark(connection: sa.Connection, ids: Sequence[int], *, undone: bool) -> None:
    connection.execute(
        events.update().where(bulk.among(connection, events.c.id, ids)).values(undone=undone or None)
    )


def save(connection: sa.Connection, run: int) -> None:
    marked = sa.select(events.c.source).where(_is_undone, events.c.run_id == run).distinct()
    for source in connection.scalars(marked).all():
        row = {"id": item_id("d", run, source), "run_id": run, "source": source, "undone_at": now()}
        connection.execute(upsert(connection, undos).values(row).on_conflict_do_nothing())


def close(connection: sa.Connection, ids: Collection[str]) -> None:
    """Takes them off the list. Versions that are still marked stay undone for good."""
    connection.execute(undos.delete().where(undos.c.id.in_(ids)))
