"""Stage 3, after a statement is parsed: a warning if its account was also loaded in another format."""

from collections import Counter
from collections.abc import Iterator
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow.compute as pc
import sqlalchemy as sa

from lastro.core.times import DAY, from_micros
from lastro.credit import raw
from lastro.credit.model import CONFIRMED
from lastro.credit.parsing.layout import Layout
from lastro.credit.rules import identity
from lastro.credit.rules.references import Transaction
from lastro.credit.run import Run
from lastro.credit.source import Read
from lastro.credit.store.tables import events

_FIELDS = ("key", "source", "reference", "date", "type", "amount", "currency", "status")
_ENOUGH = 3  # two accounts may share a fee or two, by chance
_SHARE = 0.8

Row = dict[str, Any]


def warn_if_loaded_twice(run: Run, read: Read) -> None:
    """Only a warning: nothing but the rows shows that two files are of one account."""
    names = read.raw.column_names
    if not (raw.UNSTABLE in names or (raw.KIND in names and Layout(read.mapping).has_one_client)):
        return
    by_client: dict[str, list[Row]] = {}
    for table in read.events.tables():
        for row in table.select(["client", *_FIELDS]).to_pylist():
            by_client.setdefault(row["client"], []).append(row)
    zone = ZoneInfo(read.mapping.timezone)
    for client, own in by_client.items():
        is_ofx = bool(_ofx_day(own[0]))
        others = [
            row
            for row in _others(run, read, client)
            if row["status"] == CONFIRMED and bool(_ofx_day(row)) != is_ofx
        ]
        if not others:
            continue
        ours, theirs = (Counter(_likeness(row, zone) for row in rows) for rows in (own, others))
        shared = ours & theirs
        if len(shared) < max(min(_ENOUGH, len(ours)), 2):
            continue
        first, last = min(shared)[0], max(shared)[0]
        if shared.total() >= _SHARE * sum(n for (day, *_), n in ours.items() if first <= day <= last):
            sources = sorted({row["source"] for row in others if _likeness(row, zone) in shared})
            run.warn(
                read.source,
                f"{read.name}: {shared.total()} lançamentos têm o dia, o tipo e o valor de outros lidos "
                f"{'em outro formato' if is_ofx else 'de um OFX'} ({', '.join(sources)}); "
                "se a conta é a mesma, eles contam duas vezes: desfaça a execução e use um só formato",
            )


def _ofx_day(row: Row) -> str | None:
    parts = Transaction(row["reference"] or "", row["date"], row["amount"]).parts
    return parts.day if parts else None


def _likeness(row: Row, zone: ZoneInfo) -> tuple[str, str, int, str]:
    day = _ofx_day(row) or f"{from_micros(row['date']).astimezone(zone):%Y-%m-%d}"
    return day, row["type"], row["amount"], row["currency"]


def _others(run: Run, read: Read, client: str) -> Iterator[Row]:
    """The client's events around these dates: those that stand in the store, and those of this run."""
    first, last = read.first_date - DAY, read.last_date + DAY
    lowest, highest = identity.keys_of(client)
    query = sa.select(*events.c[(*_FIELDS, "occurrence", "undone")]).where(
        events.c.key >= lowest, events.c.key < highest, events.c.date.between(first, last)
    )
    with run.store.reading() as connection:
        latest = {(row.key, row.occurrence): row for row in connection.execute(query.order_by(events.c.id))}
    yield from (row._asdict() for row in latest.values() if not row.undone)
    near = (pc.field("client") == client) & (pc.field("date") >= first) & (pc.field("date") <= last)
    is_ofx = raw.UNSTABLE in read.raw.column_names
    for other in (other for source in run.sources for other in source.reads):
        overlaps = other.first_date <= last and first <= other.last_date
        if overlaps and (raw.UNSTABLE in other.raw.column_names) != is_ofx:
            for table in other.events.tables():
                yield from table.filter(near).select(_FIELDS).to_pylist()
