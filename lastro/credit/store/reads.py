"""Reads, the files that they came from, and the holds among them."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from data_contracts.credit_sources import Mapeamento
from lastro.core.database import upsert
from lastro.credit.model import item_id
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
        row.digest: KnownFile(row.digest, fingerprint(_mapping(row)), row.lineage, row.id)
        for row in connection.execute(query.order_by(reads.c.read_at))
    }


def _mapping(row: Any) -> Mapeamento:
    return Mapeamento.model_validate_json(row.mapping)


def save_applied(connection: sa.Connection, read: Read, run_id: int, *, whole: bool) -> None:
    """A file's rows are kept, to compare its next version with. One read in part is not marked as seen."""
    digest = read.digest if whole else None
    if read.released:
        close_holds(connection, [read.id], APPLIED)
    else:
        _insert(connection, read, run_id, state=APPLIED, digest=digest)
        overlapping = (reads.c.first_date <= read.last_date) & (reads.c.last_date >= read.first_date)
        if whole and not read.retaken:
            supersede_holds(connection, read.source, [read.name], overlapping)
    if read.digest is None or _has_later_version(connection, read):
        return
    previous = _known_file(connection, read.source, read.name)
    snapshot = read.id if read.events.rows else previous.snapshot if previous else None
    _save_parts(connection, read.id, "events", read.events.tables())
    known = KnownFile(digest, fingerprint(read.mapping), read.lineage, snapshot)
    save_file(connection, read.source, read.name, known)
    if previous and previous.snapshot:
        in_use = sa.select(files).filter_by(source=read.source, snapshot=previous.snapshot).exists()
        connection.execute(read_parts.delete().where(read_parts.c.read_id == previous.snapshot, ~in_use))


def _has_later_version(connection: sa.Connection, read: Read) -> bool:
    versions = sa.select(reads.c.id).filter_by(source=read.source, state=APPLIED, name=read.name)
    later = versions.where(reads.c.digest.is_not(None), reads.c.read_at > read.read_at)
    return read.released and connection.scalar(later.limit(1)) is not None


def _known_file(connection: sa.Connection, source: str, name: str) -> KnownFile | None:
    row = connection.execute(sa.select(files).filter_by(source=source, name=name)).first()
    return KnownFile(row.digest, row.fingerprint, row.lineage, row.snapshot) if row else None


def save_file(connection: sa.Connection, source: str, name: str, known: KnownFile) -> None:
    insert = upsert(connection, files).values(source=source, name=name, **asdict(known))
    connection.execute(insert.on_conflict_do_update(index_elements=["source", "name"], set_=asdict(known)))


def hold_id(read: Read) -> str:
    """The same each time that the same content is held."""
    return item_id("h", read.source, read.name, read.digest, fingerprint(read.mapping), read.first_date)


def save_held(connection: sa.Connection, read: Read, run_id: int) -> None:
    """The whole read is kept, since its file may be overwritten before anyone decides."""
    overlapping = (reads.c.first_date <= read.last_date) & (reads.c.last_date >= read.first_date)
    supersede_holds(connection, read.source, [read.name], overlapping | (reads.c.hold_id == hold_id(read)))
    _insert(
        connection, read, run_id, state=HELD, digest=read.digest, hold_id=hold_id(read), hold_reason=read.hold
    )
    for role in ("events", "rejected", "lost"):
        _save_parts(connection, read.id, role, getattr(read, role).tables())


def holds(connection: sa.Connection, sources: Collection[str]) -> list[Any]:
    query = sa.select(reads).where(reads.c.source.in_(sources), reads.c.state == HELD)
    return list(connection.execute(query.order_by(reads.c.read_at)))


def load_held(connection: sa.Connection, hold: Any, folder: Path) -> Read:
    read = Read(hold.source, hold.name, _mapping(hold), folder)
    read.id, read.digest, read.lineage, read.read_at = hold.id, hold.digest, hold.lineage, hold.read_at
    read.first_date, read.last_date = hold.first_date, hold.last_date
    read.released = read.edited = True
    for role in ("events", "rejected", "lost"):
        for table in parts(connection, read.id, role):
            getattr(read, role).append(table)
    return read


def supersede_holds(connection: sa.Connection, source: str, names: Collection[str], *conditions: Any) -> None:
    held = connection.execute(
        sa.select(reads.c.id, reads.c.name).filter_by(source=source, state=HELD).where(*conditions)
    )
    close_holds(connection, [row.id for row in held if row.name in names], SUPERSEDED)


def discard_hold(connection: sa.Connection, hold: Any) -> None:
    """The file counts as seen, and its next version is compared with the last one applied."""
    close_holds(connection, [hold.id], DISCARDED)
    if hold.digest:
        known = _known_file(connection, hold.source, hold.name) or KnownFile(None, "", hold.lineage, None)
        seen = replace(known, digest=hold.digest, fingerprint=fingerprint(_mapping(hold)))
        save_file(connection, hold.source, hold.name, seen)


def close_holds(connection: sa.Connection, ids: Collection[int], state: str) -> None:
    if ids:
        connection.execute(reads.update().where(reads.c.id.in_(ids)).values(state=state))
        connection.execute(read_parts.delete().where(read_parts.c.read_id.in_(ids)))


def _insert(connection: sa.Connection, read: Read, run_id: int, **values: object) -> None:
    connection.execute(
        reads.insert().values(
            id=read.id,
            source=read.source,
            name=read.name,
            lineage=read.lineage,
            mapping=definition(read.mapping),
            run_id=run_id,
            read_at=read.read_at,
            row_count=read.events.rows + read.tally.rows(),
            first_date=read.first_date,
            last_date=read.last_date,
            **values,
        )
    )


def _save_parts(connection: sa.Connection, read_id: int, role: str, tables: Iterable[pa.Table]) -> None:
    for part, table in enumerate(tables):
        content = pa.BufferOutputStream()
        with pa.ipc.new_stream(
            content, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")
        ) as out:
            out.write_table(table)
        values = {"read_id": read_id, "role": role, "part": part, "content": content.getvalue().to_pybytes()}
        connection.execute(read_parts.insert(), values)


def parts(connection: sa.Connection, read_id: int, role: str) -> Iterator[pa.Table]:
    query = sa.select(read_parts.c.content).filter_by(read_id=read_id, role=role).order_by(read_parts.c.part)
    for content in connection.scalars(query.execution_options(yield_per=1)):
        yield pa.ipc.open_stream(content).read_all()
