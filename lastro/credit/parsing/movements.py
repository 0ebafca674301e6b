"""A statement's amounts as signed cents, however it writes the side: a sign, a letter or two columns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from lastro.core.masking import quote
from lastro.core.text import fold
from lastro.credit import raw
from lastro.credit.parsing import amounts
from lastro.credit.parsing.cells import BadCellError, Parsed, each_distinct, matches, optional, trimmed
from lastro.credit.parsing.layout import AMOUNT, BALANCE, CREDIT, DEBIT, INDICATOR, Layout
from lastro.credit.parsing.statement_words import DIRECTIONS

_CREDIT_MARK, _DEBIT_MARK = (
    rf"(?i)^(?:(.*[0-9)])[\s\xa0]*\(?(?:{letters})\)?|(?:{letters})[\s\xa0]+(.*[0-9]))$"
    for letters in (r"C|CR|\(\+\)", r"D|DB|\(-\)")
)


@dataclass(frozen=True)
class Movements:
    """A `directed` row says credit or debit in so many words, and its credit is positive."""

    cents: Parsed
    directed: pa.Array
    written: pa.Array


class AmountColumns:
    """Reads the amounts of one file. `whole` gives all of its batches, to decide the decimal separator."""

    def __init__(self, layout: Layout, whole: Callable[[], Iterable[pa.Table]]) -> None:
        self._layout, self._whole = layout, whole
        self._separator = cache(lambda: amounts.column_separator(self._cells()))

    def _cells(self) -> Iterator[pa.Array]:
        for batch in self._whole():
            found = self._layout.locate(batch.column_names)
            for field in (CREDIT, DEBIT) if CREDIT in found or DEBIT in found else (AMOUNT,):
                yield _unmarked(self._layout.column(batch, field))[0]

    def plain(self, cells: pa.Array) -> Parsed:
        return amounts.parse_amounts(cells, self._layout.mapping.separador_decimal, self._separator)

    def marked(self, cells: pa.Array) -> Movements:
        """Amounts that may have a `C` or a `D` beside them."""
        bare, sides = _unmarked(cells)
        return _directed(self.plain(bare), sides, bare)

    def balances(self, batch: pa.Table) -> pa.Array:
        return self.marked(self._layout.column(batch, BALANCE)).cents.values

    def movements(self, batch: pa.Table) -> Movements:
        found = self._layout.locate(batch.column_names)
        if CREDIT in found or DEBIT in found:
            return self._split(batch)
        moved = self.marked(self._layout.column(batch, AMOUNT))
        named = [name for name in pc.unique(raw.marks(batch, raw.INDICATOR)).to_pylist() if name]
        if INDICATOR in found or INDICATOR in self._layout.mapping.constantes:
            return _indicated(moved, self._layout.column(batch, INDICATOR))
        if named and named[0] in batch.column_names:
            return _indicated(moved, trimmed(raw.marks(batch, named[0])).fill_null(""))
        return moved

    def _split(self, batch: pa.Table) -> Movements:
        """Banks write a debit with a minus or without one."""
        cells = [_unmarked(optional(self._layout.column(batch, field)))[0] for field in (CREDIT, DEBIT)]
        empty = [pc.equal(side, "") for side in cells]
        credit, debit = (self.plain(pc.if_else(e, "0", side)) for e, side in zip(empty, cells, strict=True))
        net = Parsed(
            pc.subtract(credit.values, pc.abs(debit.values)), pc.coalesce(credit.problems, debit.problems)
        )
        both = pc.and_(pc.not_equal(credit.values, 0), pc.not_equal(debit.values, 0))
        net = net.refusing(pc.and_(*empty), "vazio").refusing(both, "a linha tem crédito e débito")
        return Movements(net, pa.repeat(True, len(batch)), pc.binary_join_element_wise(*cells, " "))


def _unmarked(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The amounts without their letters, and 1 for each credit and -1 for each debit."""
    sides = pa.nulls(len(cells), pa.int64())
    if pc.any(matches(cells, r"[CDcd]|\([-+]\)")).as_py():
        for side, mark in ((1, _CREDIT_MARK), (-1, _DEBIT_MARK)):
            sides = pc.if_else(matches(cells, mark), side, sides)
            cells = pc.replace_substring_regex(cells, mark, r"\1\2")
    return cells, sides


def _directed(cents: Parsed, sides: pa.Array, written: pa.Array) -> Movements:
    values = pc.if_else(sides.is_valid(), pc.multiply(pc.abs(cents.values), sides), cents.values)
    contradictory = pc.and_(pc.equal(sides, 1), pc.less(cents.values, 0))
    signed = Parsed(values, cents.problems).refusing(
        contradictory, "é negativo, mas está marcado como crédito"
    )
    return Movements(signed, sides.is_valid(), written)


def _indicated(moved: Movements, cells: pa.Array) -> Movements:
    """With no word beside it, only a minus or a zero leaves no doubt."""
    sides = each_distinct(cells, _side, pa.int64())
    found = _directed(moved.cents, sides.values, moved.written)
    unsaid = pc.and_(pc.equal(cells, ""), pc.and_not(pc.greater(moved.cents.values, 0), moved.directed))
    cents = found.cents.refusing(sides.problems.is_valid(), sides.problems)
    cents = cents.refusing(unsaid, "a linha não diz se é débito ou crédito")
    return Movements(cents, pa.repeat(True, len(cells)), moved.written)


def _side(text: str) -> int | None:
    if text and fold(text) not in DIRECTIONS:
        raise BadCellError(f"{quote(text)} não é débito nem crédito")
    return DIRECTIONS.get(fold(text))
