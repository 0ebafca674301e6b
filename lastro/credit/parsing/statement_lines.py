"""The lines among a statement's rows that are no events: titles, balances, totals and footers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lastro.core.text import fold
from lastro.credit import raw
from lastro.credit.parsing.cells import PADDING, flags, matches
from lastro.credit.parsing.layout import AMOUNT, BALANCE, CREDIT, DEBIT, Layout
from lastro.credit.parsing.statement_words import (
    DESCRIPTIONS,
    DIRECTIONS,
    SUMMARY,
    Role,
    role_of,
    role_when_dated,
    words,
)

DATE = re.compile(r"\x1e?(\d{1,4}[-/.]\w{1,4}[-/.]\d{2,4}|\d{8})(\W.{0,30}|T.{0,30})?")
MONEY = re.compile(r"\x1e-?\d+(\.\d+)?|[-+(\u2212R$\s]*\d[\d.,]*[.,]\d\d[-)\sCD]*")
_HOLDER = re.compile(r"[^\W\d]+( [^\W\d]+\.?)+;\d{4}")  # a name and a card's last digits head its rows
_SUSPECT = r"(?i)s ?a ?l ?d ?o|sdo|t ?o ?t ?a ?[li]|soma|balance"


class Aside(NamedTuple):
    """A line that is no event. With no role it is a title, or the rest of a description."""

    at: int
    role: Role | None
    label: str


def asides(rows: pa.Table, layout: Layout) -> Iterator[Aside]:
    names = [name for name in rows.column_names if not name.startswith(raw.LITERAL)]
    found = layout.locate(names)
    money = [name for field in (AMOUNT, CREDIT, DEBIT) for name in found.get(field, [])[:1]]
    figures = [*money, *found.get(BALANCE, [])]
    suspect = ~flags(matches(layout.column(rows, "data_evento"), r"^\x1e?\d"))
    suspect |= flags(raw.marks(rows, raw.PROBLEM).is_valid())
    for name in set(names) - set(money):
        suspect |= flags(matches(rows[name], _SUSPECT))
    if money:
        suspect |= ~np.logical_or.reduce([flags(matches(rows[name], r"\d")) for name in money])
    indices = np.flatnonzero(suspect)
    chosen = rows.take(indices)
    dates = layout.column(chosen, "data_evento").to_pylist()
    for index, row, date in zip(indices.tolist(), chosen.to_pylist(), dates, strict=True):
        if row.get(raw.PROBLEM):
            judged = _of_broken(cells_of(row))
        else:
            named = {name: (row[name] or "").strip(PADDING) for name in names}
            has_amount = not money or any(re.search(r"[^-\s]", named[name]) for name in money)
            has_amount &= not _HOLDER.fullmatch(";".join(filter(None, named.values())))
            judged = _of_whole({n: text for n, text in named.items() if n not in figures}, date, has_amount)
        if judged:
            yield Aside(index, *judged)


def cells_of(row: Mapping[str, str]) -> list[str]:
    """Also of a row that was kept whole because it did not fit the header."""
    if not row.get(raw.PROBLEM):
        return [text.strip(PADDING) for name, text in row.items() if not name.startswith(raw.LITERAL)]
    line = row.get("texto") or ""
    cells = (
        re.split(r"[;\t|]", line) if re.search(r"[;\t|]", line) else re.split(r",(?!\d\d\b(?![-/]))", line)
    )
    return [cell.strip(PADDING + '"') for cell in cells]


def _labels(cells: Sequence[str]) -> list[str]:
    return [
        cell
        for cell in cells
        if len(words(cell)) > 2 and fold(cell) not in DIRECTIONS and not DATE.fullmatch(cell)
    ]


def _of_whole(texts: Mapping[str, str], date: str, has_amount: bool) -> tuple[Role | None, str] | None:
    """Only the first words of a row say what it is. Further on, `Saldo` may be how a purchase was paid."""
    described = [text for name, text in texts.items() if fold(name) in DESCRIPTIONS]
    leading = [*_labels(list(texts.values()))[:1], *_labels(described)[:1]]
    is_dated = bool(re.search(r"\d", date)) and (date[0] in "\x1e0123456789" or has_amount)
    for label in leading:
        if role := role_when_dated(label) if is_dated and label != date else role_of(label):
            return role, label
    if (summary := next(filter(lambda text: SUMMARY.match(words(text)), leading), None)) and not (
        is_dated and has_amount
    ):
        return Role.ASIDE, summary
    return None if is_dated or has_amount else (None, " ".join(texts.values()))


def _of_broken(cells: Sequence[str]) -> tuple[Role | None, str] | None:
    """A line with too few cells or too many stays a rejected row if it may be part of an event."""
    label = next(iter(_labels(cells)), "")
    if role := role_of(label):
        return role, label
    first = next(filter(None, cells), "")
    if first[:1].isdigit() or (
        not cells[0] and any(map(MONEY.fullmatch, cells)) and not SUMMARY.match(words(label))
    ):
        return None
    if any(map(DATE.fullmatch, cells)) and any(map(MONEY.fullmatch, cells)):
        return None
    return None, " ".join(cells)


def without(rows: pa.Table, found: Sequence[Aside]) -> pa.Table:
    kept = np.ones(len(rows), bool)
    kept[[aside.at for aside in found]] = False
    rows = rows.filter(kept) if found else rows
    if raw.PROBLEM in rows.column_names and not pc.any(rows[raw.PROBLEM].is_valid()).as_py():
        unused = [name for name in (raw.PROBLEM, "texto") if name in rows.column_names]
        rows = rows.drop_columns([name for name in unused if rows[name].null_count == len(rows)])
    return rows
