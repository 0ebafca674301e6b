"""Stage 2 for a card that has a source of bills and one of transactions: what both list counts once."""

from collections.abc import Collection, Iterator
from datetime import timedelta

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from lastro.core.database import reading
from lastro.core.errors import RefusedError
from lastro.core.spool import Spool
from lastro.core.times import from_micros, local_day
from lastro.credit import raw
from lastro.credit.model import CONFIRMED, IGNORE, WITHDRAWN
from lastro.credit.open_finance import twins
from lastro.credit.open_finance.events import ELSEWHERE
from lastro.credit.open_finance.twins import Movement
from lastro.credit.parsing.rows import RowParser
from lastro.credit.rules.identity import keys_of
from lastro.credit.run import Run
from lastro.credit.source import Read, Source
from lastro.credit.store.tables import events

_FIELDS = ("reference", "type", "date", "amount", "line")


def skip_the_posted(
    run: Run, source: Source, read: Read, alike: Collection[str], others: Collection[str]
) -> None:
    """`alike` are the card's sources of this endpoint, and `others` those of the other one."""
    rows, clients = _movements(read)
    stored = [each for client in clients for each in _stored(run, client, [*alike, *others])]
    posted = [each for each in stored if each.source in others]
    charged, unmatched = twins.charges(rows, posted)
    skipped = twins.payments(rows, posted) | charged
    own = {each.reference for each in stored if each.source in alike}
    news = [row for row in rows if row.line not in skipped and row.reference not in own]
    if doubtful := [charge for charge in unmatched if any(twins.may_hide(charge, row) for row in news)]:
        last = max(doubtful, key=lambda charge: charge.date)
        due = local_day(from_micros(last.date))
        safe = due + timedelta(days=source.config.janela_retroativa.days + 2)
        raise RefusedError(
            f"{last.source} já lançou encargos da fatura de {due:%d/%m/%Y}, e nenhuma transação dela tem o "
            f"mesmo valor; para que não contem duas vezes, leia só de {safe:%d/%m/%Y} em diante, com inicio"
        )
    if skipped:
        before, read.raw = read.raw, Spool(run.folder)
        for table in before.tables():
            owners = pa.array(map(skipped.get, table[raw.LINE].to_pylist()), pa.string())
            kinds = pc.if_else(owners.is_valid(), IGNORE, raw.marks(table, "tipo_evento"))
            marked = raw.with_column(table, ELSEWHERE, pc.coalesce(owners, raw.marks(table, ELSEWHERE)))
            read.raw.append(raw.with_column(marked, "tipo_evento", kinds))
        before.clear()


def _movements(read: Read) -> tuple[list[Movement], set[str]]:
    parser, rows, clients = RowParser(read.mapping, read.raw.tables), [], set()
    for table in read.raw.tables():
        bills = dict(zip(table[raw.LINE].to_pylist(), raw.marks(table, "billId").to_pylist(), strict=True))
        for row in parser.parse(table).events.to_pylist():
            bill = (bills[row["line"]] or "").removeprefix(raw.LITERAL).strip()
            rows.append(Movement(read.source, bill=bill, **{name: row[name] for name in _FIELDS}))
            clients.add(row["client"])
    return rows, clients


def _stored(run: Run, client: str, sources: Collection[str]) -> Iterator[Movement]:
    """The confirmed events. Undone ones are among them, since a replay may bring them back."""
    lowest, highest = keys_of(client)
    query = sa.select(events).where(
        events.c.key >= lowest,
        events.c.key < highest,
        events.c.source.in_(sources),
        events.c.status != WITHDRAWN,
    )
    with reading(run.settings) as connection:
        latest = {(row.key, row.occurrence): row for row in connection.execute(query.order_by(events.c.id))}
    for row in latest.values():
        if row.status == CONFIRMED:
            yield Movement(row.source, row.reference or "", row.type, row.date, row.amount)
