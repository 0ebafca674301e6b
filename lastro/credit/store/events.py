"""The event log."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from lastro.core import bulk
from lastro.core.spool import as_table
from lastro.core.times import from_micros
from lastro.credit.model import LIMIT, NO_STAMP
from lastro.credit.rules.frames import Mask, found_in
from lastro.credit.rules.identity import keys_of
from lastro.credit.store.tables import events, spans

# The values that frames use where the log has null.
_ABSENT = {
    "stamp": NO_STAMP,
    "reference": "",
    "description": "",
    "contract": "",
    "deferred": False,
    "waiting": False,
    "undone": False,
}
_HISTORY = [
    sa.func.coalesce(column, _ABSENT[column.name], type_=column.type).label(column.name)
    if column.name in _ABSENT
    else column
    for column in events.c
    if column.name not in ("balance_change", "paid_change")
]
HISTORY_COLUMNS = [column.name for column in _HISTORY]
is_waiting = events.c.waiting.is_not(None)


def last_id(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(events.c.id))) or 0


def history(connection: sa.Connection, keys: "pd.Series[str]") -> pd.DataFrame:
    """Every stored version of these keys, in the order of the log."""
    wanted = keys.unique().tolist() if last_id(connection) else []
    return _history(connection, bulk.among(connection, events.c.key, wanted))


def are_logged(connection: sa.Connection, rows: pa.Table) -> Mask:
    """Whether a stored version equals each row, in the columns that the rows have. One is `key`."""
    query = sa.select(*(column for column in _HISTORY if column.name in rows.column_names))
    query = query.where(bulk.among(connection, events.c.key, rows["key"].unique().to_pylist()))
    return found_in(bulk.select(connection, query), rows.to_pandas(), rows.column_names)


def limit_history(connection: sa.Connection, clients: Sequence[str]) -> pd.DataFrame:
    """Every version of the events of these clients that have ever been a limit change."""
    is_limit = events.c.type == sa.literal_column(f"'{LIMIT}'")  # a literal, to match the partial index
    keys = sa.select(events.c.key).where(is_limit, bulk.among(connection, events.c.client, clients))
    return _history(connection, events.c.key.in_(keys.correlate(None)))


def of_clients(connection: sa.Connection, clients: Sequence[str], columns: Sequence[str]) -> pd.DataFrame:
    """Some columns of every version of these clients' events, in the order of the log."""
    each = bulk.listed(connection, clients)
    first, beyond = (each.concat(end) for end in keys_of(""))
    query = sa.select(*(column for column in _HISTORY if column.name in ("id", *columns)))
    found = bulk.select(connection, query.join(each.table, (events.c.key >= first) & (events.c.key < beyond)))
    return found.sort_values("id", ignore_index=True)[list(columns)]


def _history(connection: sa.Connection, condition: Any) -> pd.DataFrame:
    return bulk.select(connection, sa.select(*_HISTORY).where(condition)).sort_values("id", ignore_index=True)


def due(connection: sa.Connection, sources: Collection[str], until: int, size: int) -> Iterator[pd.DataFrame]:
    """The client and key of each deferred event whose date has come."""
    query = sa.select(events.c.client, events.c.key).where(
        is_waiting, events.c.source.in_(sources), events.c.deferred == sa.true(), events.c.date <= until
    )
    return bulk.stream(connection, query, size)


def oldest_pending(connection: sa.Connection, source: str) -> datetime | None:
    earliest = sa.select(sa.func.min(events.c.date), sa.func.min(events.c.stamp))
    found = connection.execute(
        earliest.where(is_waiting, events.c.source == source, events.c.deferred.is_(None))
    )
    times = [micros for micros in found.one() if micros is not None]
    return from_micros(min(times)) if times else None


def as_stored(versions: pd.DataFrame) -> pa.Table:
    """The versions in the log's columns, with the id of the waiting row that each `closes`."""
    rows = as_table(versions, [*(c.name for c in events.c if c.name != "undone"), "closes"])
    columns = {
        name: pc.if_else(pc.equal(rows[name], _ABSENT[name]), None, rows[name])
        if name in _ABSENT
        else rows[name]
        for name in rows.column_names
    }
    return pa.table(columns)


def append(connection: sa.Connection, rows: pa.Table) -> None:
    """Takes rows `as_stored`."""
    stop_waiting(connection, rows["closes"].filter(pc.greater(rows["closes"], 0)).to_pylist())
    bulk.insert(connection, events, rows.drop_columns("closes"))
    ends = rows.group_by(["run_id", "source"], use_threads=False).aggregate([("id", "min"), ("id", "max")])
    bulk.insert(connection, spans, ends.rename_columns({"id_min": "first_event", "id_max": "last_event"}))


def of_run(connection: sa.Connection, run: int) -> sa.ColumnElement[bool]:
    """The condition on the versions that a run logged."""
    ends = sa.select(sa.func.min(spans.c.first_event), sa.func.max(spans.c.last_event)).filter_by(run_id=run)
    first, last = connection.execute(ends).one()
    return events.c.id.between(first or 0, last or 0) & (events.c.run_id == run)


def stop_waiting(connection: sa.Connection, ids: Sequence[int]) -> None:
    if ids:
        connection.execute(
            events.update().where(bulk.among(connection, events.c.id, ids)).values(waiting=None)
        )
