"""Fixes of rejected rows. They are kept beside the discards, under a digest that no row has."""

import json
from dataclasses import asdict, replace
from typing import Any

import sqlalchemy as sa

from data_contracts.service_credit import Correcao
from lastro.credit.fix import Fix
from lastro.credit.source import Read
from lastro.credit.store import reads
from lastro.credit.store.tables import discards, read_parts

_PREFIX = "fix:"
_FIXES = sa.select(discards).where(discards.c.cells_digest.startswith(_PREFIX))


def of_source(connection: sa.Connection, source: str) -> list[Fix]:
    rows = connection.execute(_FIXES.filter_by(source=source).order_by(discards.c.id))
    return [Fix(**json.loads(row.item)["fix"]) for row in rows]


def audits(connection: sa.Connection, before: int | None, limit: int | None) -> list[tuple[int, Correcao]]:
    """Each with its number, the newest first."""
    query = _FIXES.where(discards.c.id < before) if before else _FIXES
    return list(map(_audit, connection.execute(query.order_by(discards.c.id.desc()).limit(limit))))


def audit_of(connection: sa.Connection, item: str) -> Correcao | None:
    rows = connection.execute(_FIXES.where(discards.c.item.contains(item, autoescape=True)))
    return next((audit for _, audit in map(_audit, rows.all()) if audit.original.id == item), None)


def _audit(row: Any) -> tuple[int, Correcao]:
    return row.id, Correcao.model_validate_json(json.loads(row.item)["audit"])


def save(connection: sa.Connection, fix: Fix, audit: Correcao, read: Read) -> None:
    """The row also joins its file's kept rows, so a later version that changes or drops it is noticed."""
    item = json.dumps({"fix": asdict(fix), "audit": audit.model_dump_json()})
    row = {"source": read.source, "item": item, "cells_digest": _PREFIX + fix.digest}
    connection.execute(discards.insert(), row | {"reason": audit.motivo, "discarded_at": audit.corrigido_em})
    if known := reads.known_file(connection, read.source, read.name):
        snapshot = known.snapshot or read.id
        kept = sa.select(sa.func.count()).select_from(read_parts).filter_by(read_id=snapshot, role="events")
        reads.save_parts(connection, snapshot, "events", read.events.tables(), connection.scalars(kept).one())
        reads.save_file(connection, read.source, read.name, replace(known, snapshot=snapshot))
