"""How late each record is, and the log of its changes of stage."""

from collections.abc import Iterator, Sequence

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from lastro.core import bulk
from lastro.credit.model import NEVER, RECORD
from lastro.credit.store.records import parameters
from lastro.credit.store.tables import records, stage_changes

COLUMNS = ["due_source", "unpaid_since", "overdue", "valid_from", "valid_until", "days_late", "stage"]
_OPEN_ENDED = ("unpaid_since", "valid_until")
_tracked = records.c.due_source.is_not(None)


def any_tracked(connection: sa.Connection) -> bool:
    """Whether any record has had an instalment."""
    return connection.scalar(sa.select(records.c.client).where(_tracked).limit(1)) is not None


def moving(connection: sa.Connection, as_of: int, size: int) -> Iterator[pd.DataFrame]:
    """The clients whose standing may differ at `as_of` with no new event."""
    may_differ = records.c.unpaid_since.is_not(None) | (records.c.valid_until <= as_of)
    query = sa.select(records.c.client).where(_tracked, may_differ | (records.c.valid_from > as_of))
    return bulk.stream(connection, query, size)


def of_clients(connection: sa.Connection, clients: Sequence[str]) -> pd.DataFrame:
    columns = (
        sa.func.coalesce(column, NEVER, type_=column.type).label(column.name)
        if column.name in _OPEN_ENDED
        else column
        for column in records.c[(*RECORD, *COLUMNS)]
    )
    query = sa.select(*columns).where(_tracked, bulk.among(connection, records.c.client, clients))
    return bulk.select(connection, query)


def save(connection: sa.Connection, standings: pd.DataFrame) -> None:
    values = {name: sa.bindparam(f"new_{name}", type_=records.c[name].type) for name in (*RECORD, *COLUMNS)}
    connection.execute(
        records.update()
        .where(*(records.c[name] == values[name] for name in RECORD))
        .values({n: sa.func.nullif(values[n], NEVER) if n in _OPEN_ENDED else values[n] for n in COLUMNS}),
        parameters(standings[[*RECORD, *COLUMNS]].add_prefix("new_")),
    )


def last_change(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(stage_changes.c.id))) or 0


def log(connection: sa.Connection, changes: pd.DataFrame) -> None:
    rows = changes.assign(as_of=changes["date"])[list(stage_changes.c.keys())]
    bulk.insert(connection, stage_changes, pa.Table.from_pandas(rows, preserve_index=False))
