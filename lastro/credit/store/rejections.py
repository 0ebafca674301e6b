"""Rejected rows, kept until a later read brings them in or someone discards them."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from lastro.core import bulk
from lastro.credit.rules.rejections import UNKNOWN_NUMBER
from lastro.credit.source import Read, fingerprint
from lastro.credit.store.tables import discards, reads, rejections


def names(connection: sa.Connection, source: str) -> set[str]:
    return set(connection.scalars(sa.select(rejections.c.name).filter_by(source=source).distinct()))


def discarded(connection: sa.Connection, source: str, digests: Sequence[str]) -> list[str]:
    query = sa.select(discards.c.cells_digest).filter_by(source=source)
    return list(connection.scalars(query.where(bulk.among(connection, discards.c.cells_digest, digests))))


def kept(
    connection: sa.Connection, source: str, other_than: str | None, size: int
) -> Iterator[Sequence[Any]]:
    """A source's rejections with their cells, less those already tried under the mapping `other_than`."""
    query = sa.select(rejections, reads.c.read_at).join(reads, reads.c.id == rejections.c.read_id)
    query = query.where(rejections.c.source == source).order_by(rejections.c.read_id, rejections.c.line)
    if other_than:
        query = query.where(rejections.c.fingerprint != other_than)
    yield from connection.execute(query.execution_options(yield_per=size)).partitions()


def readable_fields(connection: sa.Connection, source: str, size: int) -> Iterator[pd.DataFrame]:
    """What could be read of each rejection, and the dates that its read covered."""
    absent = dict.fromkeys(("client", "type", "reference"), "") | dict.fromkeys(
        ("date", "amount"), UNKNOWN_NUMBER
    )
    query = sa.select(
        *rejections.c["id", "name", "line"],
        *reads.c["first_date", "last_date"],
        *(sa.func.coalesce(rejections.c[name], value).label(name) for name, value in absent.items()),
    ).join(reads, reads.c.id == rejections.c.read_id)
    query = query.where(rejections.c.source == source).order_by(rejections.c.id).limit(size)
    last = ""
    while not (page := bulk.select(connection, query.where(rejections.c.id > last))).empty:
        last = page["id"].iloc[-1]
        yield page


def clear(connection: sa.Connection, ids: Sequence[str]) -> None:
    if ids:
        connection.execute(rejections.delete().where(bulk.among(connection, rejections.c.id, ids)))


def take_out(connection: sa.Connection, name: str) -> str:
    """Removes one rejection, and returns the digest of its cells."""
    return str(
        connection.scalars(rejections.delete().filter_by(id=name).returning(rejections.c.cells_digest)).one()
    )


def save(connection: sa.Connection, read: Read) -> None:
    """A bad row that comes again, in an overlapping file or read, replaces its earlier copy."""
    constants = {"source": read.source, "name": read.name, "lineage": read.lineage, "read_id": read.id}
    constants["fingerprint"] = fingerprint(read.mapping)
    earlier = rejections.delete().filter_by(source=read.source).where(rejections.c.read_id != read.id)
    if read.mapping.arquivos == "incrementais":
        earlier = earlier.filter_by(lineage=read.lineage)
    for rows in read.rejected.tables():
        digests = rows["cells_digest"].to_pylist()
        connection.execute(earlier.where(bulk.among(connection, rejections.c.cells_digest, digests)))
        clear(connection, rows["id"].to_pylist())
        for name, value in constants.items():
            rows = rows.append_column(name, pa.repeat(value, len(rows)))
        bulk.insert(connection, rejections, rows)
