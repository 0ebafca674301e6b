"""Deletes old rows without holding other writers back."""

import time

import sqlalchemy as sa

from lastro.core.database import writing
from lastro.core.settings import Settings

ROWS_PER_TRANSACTION = 1000
_SECONDS_FOR_OTHER_WRITERS = 0.05


def sweep(settings: Settings, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> int:
    """Returns how many rows went. A row that is renewed meanwhile stays."""
    some = sa.select(*table.primary_key).where(*conditions).limit(ROWS_PER_TRANSACTION).correlate(None)
    delete, total = table.delete().where(sa.tuple_(*table.primary_key).in_(some), *conditions), 0
    while True:
        with writing(settings) as connection:
            removed = connection.execute(delete).rowcount
        total += removed
        if removed < ROWS_PER_TRANSACTION:
            return total
        time.sleep(_SECONDS_FOR_OTHER_WRITERS)
