"""Reads, their kept rows, and the files that they came from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from data_contracts.credit_mapping import Mapeamento
from lastro.core import bulk
from lastro.core.database import upsert
from lastro.core.times import to_micros
from lastro.credit.source import KnownFile, Read, definition, fingerprint
from lastro.credit.store.tables import files, read_parts, reads

APPLIED, HELD, SUPERSEDED, DISCARDED = "applied", "held", "superseded", "discarded"


def known_files(connection: sa.Connection, source: str) -> dict[str, KnownFile]:
    rows = connection.execute(sa.select(files).filter_by(source=source))
    return {row.name: KnownFile(row.digest, row.fingerprint, row.lineage, row.snapshot) for row in rows}


def known_contents(connection: sa.Connection, source: str) -> dict[str, KnownFile]:
    """Every content that was ever stored from this source, by digest."""
    query = sa.select(reads).filter_by(source=source, state=APPLIED).where(reads.c.digest.is_not(None))
    return {
        row.digest: KnownFile(row.digest, fingerprint(mapping_of(row)), row.lineage, row.id)
        for row in connection.execute(query.order_by(reads.c.read_at, reads.c.run_id))
    }


def arrival(connection: sa.Connection, read: Read) -> datetime | None:
    """When a file's content came, under its name or as the original of a copy."""
    query = sa.select(sa.func.max(reads.c.read_at)).filter_by(
        source=read.source, state=APPLIED, digest=read.digest, lineage=read.lineage
    )
    moment: datetime | None = connection.scalar(query)
    return moment


def times(connection: sa.Connection, ids: Sequence[int]) -> dict[int, int]:
    query = sa.select(reads.c.id, reads.c.read_at).where(bulk.among(connection, reads.c.id, ids))
    return {row.id: to_micros(row.read_at) for row in connection.execute(query)}


def mapping_of(row: Any) -> Mapeamento:
    return Mapeamento.model_validate_json(row.mapping)


def save_applied(connection: sa.Connection, read: Read, run_id: int, window: tuple[int, int] | None) -> None:
    """A file's rows are kept, to compare its next version with.

    A file of which only a `window` was taken is not marked as seen, and its other dates stay as they were.
    """
    if not read.released:
        insert(connection, read, run_id, state=APPLIED, digest=None if window else read.digest)
    if read.digest is None or (read.released and has_later_version(connection, read)):
        return
    previous = known_file(connection, read.source, read.name)
    snapshot = read.id if read.events.rows else previous.snapshot if previous else None
    rows = read.events.tables()
    if window:
        inside = (pc.field("date") >= window[0]) & (pc.field("date") <= window[1])
        earlier = parts(connection, previous.snapshot, "events") if previous and previous.snapshot else ()
        rows = chain((new.filter(inside) for new in rows), (old.filter(~inside) for old in earlier))
    save_parts(connection, read.id, "events", rows)
    known = KnownFile(read.digest, fingerprint(read.mapping), read.lineage, snapshot)
    if window:
        known = replace(known, digest=read.digest if read.same_text else None, fingerprint="")
    save_file(connection, read.source, read.name, known)
    if previous and previous.snapshot:
        in_use = sa.select(files).filter_by(source=read.source, snapshot=previous.snapshot).exists()
        connection.execute(
            read_parts.delete().filter_by(read_id=previous.snapshot, role="events").where(~in_use)
        )


def has_later_version(connection: sa.Connection, read: Any) -> bool:
    """Whether its file has since had another whole version, applied or discarded."""
    later = sa.select(reads.c.id).filter_by(source=read.source, name=read.name)
    later = later.where(
        reads.c.state.in_([APPLIED, DISCARDED]), reads.c.digest.is_not(None), reads.c.read_at > read.read_at
    )
    return connection.scalar(later.limit(1)) is not None


def known_file(connection: sa.Connection, source: str, name: str) -> KnownFile | None:
    row = connection.execute(sa.select(files).filter_by(source=source, name=name)).first()
    return KnownFile(row.digest, row.fingerprint, row.lineage, row.snapshot) if row else None


def save_file(connection: sa.Connection, source: str, name: str, known: KnownFile) -> None:
    row = upsert(connection, files).values(source=source, name=name, **asdict(known))
    connection.execute(row.on_conflict_do_update(index_elements=["source", "name"], set_=asdict(known)))


def size(read: Read) -> int:
    return read.events.rows + read.tally.rows()


def insert(connection: sa.Connection, read: Read, run_id: int, **values: object) -> None:
    connection.execute(
        reads.insert().values(
            id=read.id,
            source=read.source,
            name=read.name,
            lineage=read.lineage,
            mapping=definition(read.mapping),
            run_id=run_id,
            read_at=read.read_at,
            row_count=size(read),
            first_date=read.first_date,
            last_date=read.last_date,
            **values,
        )
    )


def save_parts(
    connection: sa.Connection, read_id: int, role: str, tables: Iterable[pa.Table], first: int = 0
) -> None:
    for part, table in enumerate(tables, first):
        values = {"read_id": read_id, "role": role, "part": part, "content": packed(table)}
        connection.execute(read_parts.insert(), values)


def parts(connection: sa.Connection, read_id: int, role: str) -> Iterator[pa.Table]:
    query = sa.select(read_parts.c.content).filter_by(read_id=read_id, role=role).order_by(read_parts.c.part)
    yield from map(unpacked, connection.scalars(query.execution_options(yield_per=1)))


def packed(table: pa.Table) -> bytes:
    content = pa.BufferOutputStream()
    with pa.ipc.new_stream(content, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as out:
        out.write_table(table)
    return bytes(content.getvalue())


def unpacked(content: bytes) -> pa.Table:
    return pa.ipc.open_stream(content).read_all()
