"""The rows under a header, less those that are no events. What those state goes to the file's notes."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from lastro.core.errors import UnreadableError
from lastro.core.text import fold
from lastro.credit import raw
from lastro.credit.parsing import signs, statement_kind, statement_lines
from lastro.credit.parsing.cells import PADDING, matches
from lastro.credit.parsing.filler import TOTAL, totals, without_filler
from lastro.credit.parsing.layout import CLIENT, TYPE, Layout
from lastro.credit.parsing.notes import Notes
from lastro.credit.parsing.statement_words import role_of
from lastro.credit.reading.headers import NAME_THE_CLIENT, Header, shown
from lastro.credit.reading.statements import Statement, figures_of

_SAMPLE = 1000  # the rows that tell what a statement's signs mean

Part = tuple[Header, pa.Table]


class NoEventsError(UnreadableError):
    """The table is whole, but its columns do not make events. Another sheet's may."""


def event_rows(parts: Iterable[Part], layout: Layout, notes: Notes) -> Iterator[pa.Table]:
    rest = ((header, without_filler(rows, header.titles)) for header, rows in parts)
    if not (first := next(rest, None)):
        return
    if not layout.may_be_statement(first[0].titles):
        for header, rows in chain([first], rest):
            yield _without_totals(rows, header, layout, notes)
        return
    held = [first]
    while sum(len(rows) for _, rows in held) < _SAMPLE and (part := next(rest, None)):
        held.append(part)
    statement = Statement(layout, notes, *_judged(held, layout))
    for header, rows in chain(held, rest):
        if len(events := statement.events(header, rows)):
            yield events
    statement.close()


def _without_totals(rows: pa.Table, header: Header, layout: Layout, notes: Notes) -> pa.Table:
    if not (found := totals(rows, header.deciding)).any():
        return rows
    lines = rows.filter(found)
    labels = [
        next(text for cell in cells.values() if re.match(TOTAL, text := cell.strip(PADDING)))
        for cells in raw.cells(lines)
    ]
    notes.stated += figures_of(lines, [(role_of(label.partition(":")[0]), label) for label in labels], layout)
    return rows.filter(~found)


def _judged(held: list[Part], layout: Layout) -> tuple[str | None, str | None]:
    """The statement's kind, and its column of debit or credit."""
    header, room = held[0][0], _SAMPLE
    titles, samples = [" ".join(line.cells) for line in header.above], []
    for _, rows in held:
        rows, room = rows[:room], room - min(room, len(rows))
        asides = list(statement_lines.asides(rows, layout))
        titles += [aside.label for aside in asides if aside.role]
        rows = statement_lines.without(rows, asides)
        samples.append(rows.filter(raw.marks(rows, raw.PROBLEM).is_null()))
    sample = pa.concat_tables(samples, promote_options="permissive").combine_chunks()
    if not len(sample):
        if layout.missing(header.titles.values()) and not layout.has_one_client:
            raise _unclear(header)
        return (None if layout.states_type or TYPE in layout.locate(header.titles) else signs.UNCLEAR), None
    indicator = statement_kind.indicator_column(sample, titles, layout)
    marked = raw.with_column(sample, raw.INDICATOR, indicator) if indicator else sample
    if (kind := statement_kind.kind_of(marked, titles, layout)) is None:
        return None, None
    _check_client(sample, layout)
    if kind == signs.UNCLEAR and layout.missing(header.titles.values()):
        raise _unclear(header)
    return kind, indicator


def _unclear(header: Header) -> NoEventsError:
    return NoEventsError(
        f"nenhum cabeçalho tem a coluna de {TYPE}; a linha {header.line or 1} traz "
        f"{shown(header.titles.values())}; indique-a em campos, ou {signs.ADVICE}"
    )


def _check_client(sample: pa.Table, layout: Layout) -> None:
    """On a statement, `Documento` is the number of a cheque or a transfer, and may by chance pad to a CPF."""
    names = layout.locate(sample.column_names).get(CLIENT, [])
    if names and fold(names[0]) == "documento" and CLIENT not in layout.named and not layout.mapping.clientes:
        whole = matches(layout.column(sample, CLIENT), r"^\x1e?(\d\D?){11}((\d\D?){3})?$")
        if 2 * pc.sum(whole).as_py() <= len(sample):
            raise NoEventsError(f"o extrato não traz o cliente; {NAME_THE_CLIENT}")
