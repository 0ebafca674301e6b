"""A bank's statement or card bill, batch by batch: its events marked with its kind, and its figures noted."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import pyarrow as pa

from lastro.credit import raw
from lastro.credit.parsing import checks, periods, statement_lines
from lastro.credit.parsing.cells import PADDING
from lastro.credit.parsing.layout import BALANCE, CREDIT, DEBIT, Layout
from lastro.credit.parsing.movements import AmountColumns
from lastro.credit.parsing.notes import Notes, Stated
from lastro.credit.parsing.statement_words import FUTURE, LATEST, PAST, Role, role_above_header, words
from lastro.credit.reading.headers import Candidate, Header

_MOST_REMEMBERED = 100_000  # the rows that a later section may repeat
_MOST_SUMMARISED = 100  # the figures over the header that are checked


class Statement:
    """With no `kind`, the rows are one client's events that go by their labels."""

    def __init__(self, layout: Layout, notes: Notes, kind: str | None, indicator: str | None) -> None:
        self._layout, self._notes, self._kind, self._indicator = layout, notes, kind, indicator
        self._header: Header | None = None
        self._period: periods.Period | None = None
        self._is_future, self._futures = False, 0
        self._twins: Counter[tuple[object, ...]] = Counter()
        self._last = checks.Entry(0, None, None)
        self._earlier: list[pa.Table] = []
        self._repeatable: Counter[tuple[object, ...]] | None = None
        self._latest_from, self._repeats = 0, 0

    def events(self, header: Header, rows: pa.Table) -> pa.Table:
        if header is not self._header:
            self._header, self._twins = header, Counter()
            top = header.above[0].line if header.above else header.line
            self._notes.stated += [Stated(top, Role.SECTION), *_summary(header.above, self._layout)]
            self._period = periods.period_in(" ".join(line.cells) for line in header.above) or self._period
        if self._period and (dates := self._layout.locate(rows.column_names).get("data_evento")):
            days = periods.with_years(raw.marks(rows, dates[0]), self._period)
            rows = rows.set_column(rows.column_names.index(dates[0]), dates[0], days)
        for name, value in ((raw.KIND, self._kind), (raw.INDICATOR, self._indicator)):
            rows = raw.with_column(rows, name, value) if value else rows
        asides = list(statement_lines.asides(rows, self._layout))
        rows = self._without_future(rows, asides)
        if stating := [aside for aside in asides if aside.role and not _is_skipped(rows, aside.at)]:
            lines = rows.take([aside.at for aside in stating])
            self._notes.stated += figures_of(lines, [(one.role, one.label) for one in stating], self._layout)
        for aside in asides:
            if not self._latest_from and LATEST.match(words(aside.label)):
                self._latest_from = rows[raw.LINE][aside.at].as_py()
        rows = statement_lines.without(rows, asides)
        self._futures += len(rows) - raw.marks(rows, raw.SKIP).null_count
        if not (self._kind and self._layout.has_one_client):
            return rows
        has_balances = BALANCE in self._layout.locate(header.titles)
        return self._with_twins(rows) if has_balances else self._without_repeats(rows)

    def close(self) -> None:
        if self._futures:
            self._notes.warnings.append(
                f"{self._futures} lançamento(s) futuro(s) ficam de fora até acontecerem"
            )
        if self._repeats:
            self._notes.warnings.append(
                f"{self._repeats} dos últimos lançamentos repete(m) linhas acima; cada um conta uma vez"
            )

    def _without_repeats(self, rows: pa.Table) -> pa.Table:
        """`Últimos lançamentos` lists rows of the period again, and here no balance shows it."""
        above = sum(not 0 < self._latest_from < line for line in rows[raw.LINE].to_pylist())
        if above and sum(map(len, self._earlier)) < _MOST_REMEMBERED:
            self._earlier.append(rows[:above])
        if above == len(rows):
            return rows
        if self._repeatable is None:
            self._repeatable = Counter(one for table in self._earlier for one in self._likenesses(table))
        skipped = raw.marks(rows, raw.SKIP).to_pylist()
        for at, one in enumerate(self._likenesses(rows[above:]), above):
            if self._repeatable[one] and one[0] is not None and not skipped[at]:
                self._repeatable[one] -= 1
                self._repeats += 1
                skipped[at] = "repetido"
        return raw.with_column(rows, raw.SKIP, pa.array(skipped, pa.string()))

    def _likenesses(self, rows: pa.Table) -> Iterator[tuple[object, ...]]:
        cents = AmountColumns(self._layout, lambda: [rows]).movements(rows).cents.values.to_pylist()
        for amount, cells in zip(cents, raw.cells(rows), strict=True):
            yield amount, *filter(None, statement_lines.cells_of(cells))

    def _without_future(self, rows: pa.Table, asides: Sequence[statement_lines.Aside]) -> pa.Table:
        """What is only scheduled may never happen."""
        turns = {
            aside.at: bool(FUTURE.match(title))
            for aside in asides
            if FUTURE.match(title := words(aside.label)) or PAST.search(title)
        }
        if not (self._is_future or any(turns.values())):
            return rows
        skipped = []
        for index in range(len(rows)):
            self._is_future = turns.get(index, self._is_future)
            skipped.append("futuro" if self._is_future else None)
        return raw.with_column(rows, raw.SKIP, pa.array(skipped, pa.string()))

    def _with_twins(self, rows: pa.Table) -> pa.Table:
        """In, out and in again on one day repeats a row and its balance, and the balance proves it real."""
        numbers = {}
        for entry in checks.entries(lambda: [rows], self._layout):
            same = (entry.day, entry.cents, entry.balance)
            if not self._twins[same] or (entry.cents and checks.follows(self._last, entry)):
                self._twins[same] += 1
            if self._twins[same] > 1:
                numbers[entry.line] = str(self._twins[same])
            self._last = entry
        if not numbers:
            return rows
        return raw.with_column(
            rows, raw.TWIN, pa.array(map(numbers.get, rows[raw.LINE].to_pylist()), pa.string())
        )


def _is_skipped(rows: pa.Table, index: int) -> bool:
    return raw.SKIP in rows.column_names and rows[raw.SKIP][index].is_valid


def figures_of(lines: pa.Table, said: Sequence[tuple[Role | None, str]], layout: Layout) -> Iterator[Stated]:
    """What each balance or total line states, given its role and its label."""
    columns = AmountColumns(layout, lambda: [lines])
    sides = [columns.marked(layout.column(lines, field)).cents.values for field in (CREDIT, DEBIT)]
    figures = (lines[raw.LINE], columns.movements(lines).cents.values, columns.balances(lines), *sides)
    rows = zip(said, raw.cells(lines), *(column.to_pylist() for column in figures), strict=True)
    for (role, label), cells, line, amount, balance, credit, debit in rows:
        if raw.PROBLEM in cells or (amount is None and balance is None):
            amount = _beside(label, statement_lines.cells_of(cells), layout)
        if role is Role.COUNT and amount is not None:
            yield Stated(line, role, amount // 100)
        elif role in (Role.OPENING, Role.BALANCE, Role.CLOSING):
            if (figure := amount if balance is None else balance) is not None:
                yield Stated(line, role, figure)
        elif role in (Role.TOTAL, Role.CREDITS, Role.DEBITS):
            found = [(Role.CREDITS, credit), (Role.DEBITS, debit), (Role.CLOSING, balance)]
            found += [(role, amount)] if credit is None and debit is None else []
            yield from (Stated(line, one, figure) for one, figure in found if figure is not None)


def _beside(label: str, cells: Sequence[str], layout: Layout) -> int | None:
    """The one figure on a line: after the label's colon, or in another cell."""
    others = [
        cell
        for cell in (label.partition(":")[2], *cells)
        if cell != label and not statement_lines.DATE.fullmatch(cell)
    ]
    figures = [cents for cents in _cents(others, layout) if cents is not None]
    return figures[0] if len(figures) == 1 else None


def _cents(cells: Sequence[str], layout: Layout) -> list[int | None]:
    column = pa.array([cell.strip(PADDING) for cell in cells], pa.string())
    return list(AmountColumns(layout, list).marked(column).cents.values.to_pylist())


def _summary(above: Sequence[Candidate], layout: Layout) -> Iterator[Stated]:
    for line, role, text in islice(_labelled(above), _MOST_SUMMARISED):
        if (figure := _cents([text], layout)[0]) is not None:
            yield Stated(line, role, figure)


def _labelled(above: Sequence[Candidate]) -> Iterator[tuple[int, Role, str]]:
    """The figures over the header, each to the right of its label or under it."""
    for at, (line, _, cells) in enumerate(above):
        below = above[at + 1].cells if at + 1 < len(above) and above[at + 1].line == line + 1 else []
        for place, label in enumerate(cells):
            role = role_above_header(label)
            if role in (None, Role.ASIDE, Role.COUNT) or re.search(r"\d/\d", label):
                continue
            right = next((cell for cell in cells[place + 1 :] if cell.strip(PADDING)), "")
            near = [label.partition(":")[2], right, *below[place : place + 1]]
            written = [cell for cell in near if statement_lines.MONEY.fullmatch(cell.strip(PADDING))]
            if role and written:
                yield line, role, written[0]
