"""Each source's profile per currency, and the dates for which the quality gate has held a read."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from lastro.core.database import upsert
from lastro.core.schema import metadata
from lastro.core.spool import as_table
from lastro.credit.rules import profile
from lastro.credit.store import reads as read_store

profiles = sa.Table(
    "credit_profiles",
    metadata,
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("currency", sa.Text, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

# The part of a held read that is far from the history: a currency's rows between two dates.
odd_parts = sa.Table(
    "credit_odd_parts",
    metadata,
    sa.Column("read_id", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("currency", sa.Text, nullable=False),
    sa.Column("first_date", sa.BigInteger, nullable=False),
    sa.Column("last_date", sa.BigInteger, nullable=False),
)

Lessons = list[tuple[dict[str, str], pa.Table]]  # for a source and currency, what to add to its profile

_LEARNT = ["source", "currency", "read_id", "date", "type", "amount", "status", "deferred"]
_LEARNT += ["previous_live", "previous_amount"]


def of_source(connection: sa.Connection, source: str) -> dict[str, pa.Table]:
    rows = connection.execute(sa.select(profiles).filter_by(source=source))
    return {row.currency: read_store.unpacked(row.content) for row in rows}


def lessons(versions: pd.DataFrame, run: int) -> Lessons:
    """Follows the records: what is corrected, cancelled or undone leaves the profile again."""
    changes = profile.changes(as_table(versions, _LEARNT))
    places = changes.group_by(["source", "currency"], use_threads=False).aggregate([]).to_pylist()
    found = []
    for place in places:
        own = pc.and_(*(pc.equal(changes[name], value) for name, value in place.items()))
        found.append((place, profile.cells(changes.filter(own) if len(places) > 1 else changes, run)))
    return found


def learn(connection: sa.Connection, learnt: Lessons, run: int) -> None:
    for place, cells in learnt:
        stored = connection.scalar(sa.select(profiles.c.content).filter_by(**place))
        before = read_store.unpacked(stored) if stored else profile.SCHEMA.empty_table()
        content = {"content": read_store.packed(profile.with_cells(before, cells, run))}
        row = upsert(connection, profiles).values(place | content)
        connection.execute(row.on_conflict_do_update(index_elements=list(place), set_=content))
