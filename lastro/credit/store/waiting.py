"""A source's events that have had no effect yet."""

import pandas as pd
import sqlalchemy as sa

from lastro.core import bulk
from lastro.credit.store.events import is_waiting
from lastro.credit.store.tables import events

_COLUMNS = ("key", "occurrence", "read_id", "client", "date", "reference", "line", "status")


def with_a_reference(connection: sa.Connection, source: str) -> pd.DataFrame:
    query = sa.select(*(events.c[name] for name in _COLUMNS))
    return bulk.select(
        connection, query.where(is_waiting, events.c.source == source, events.c.reference.is_not(None))
    )
