"""A card's payments and charges that its other endpoint has already posted. The two share no id."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lastro.core.times import DAY
from lastro.credit.open_finance.events import CHARGE_MARK

_PAYMENT_DRIFT = 5 * DAY  # a slip paid before a long weekend is booked days later
_DEBITS = ("tarifa", "juros", "multa", "emprestimo", "compra")  # the likeliest to be a charge first


@dataclass(frozen=True)
class Movement:
    """A stored event, or a row of this read, which has a `line` and perhaps a `bill`."""

    source: str
    reference: str
    type: str
    date: int
    amount: int
    line: int = 0
    bill: str = ""


def payments(rows: Sequence[Movement], posted: Iterable[Movement]) -> dict[int, str]:
    """Line to source. Each posted payment takes one row of its amount, and the closest pairs go first."""
    pairs = [
        (abs(row.date - theirs.date), row.reference, row.line, theirs.reference, theirs.source)
        for theirs in posted
        if theirs.type == "pagamento"
        for row in rows
        if (row.type, row.amount) == (theirs.type, theirs.amount)
    ]
    twins: dict[int, str] = {}
    matched: set[str] = set()
    for drift, _, line, reference, source in sorted(pairs):
        if drift <= _PAYMENT_DRIFT and line not in twins and reference not in matched:
            twins[line] = source
            matched.add(reference)
    return twins


def charges(rows: Sequence[Movement], posted: Iterable[Movement]) -> tuple[dict[int, str], list[Movement]]:
    """Line to source, and the posted charges that no debit of their bill has the amount of."""
    debits = [row for row in rows if row.type in _DEBITS and row.bill]
    debits.sort(key=lambda row: (_DEBITS.index(row.type), row.reference))  # the same choice in every read
    twins: dict[int, str] = {}
    unmatched = []
    for charge in (each for each in posted if CHARGE_MARK in each.reference):
        alike = (row for row in debits if (row.bill, row.amount) == (bill_of(charge), charge.amount))
        if twin := next((row for row in alike if row.line not in twins), None):
            twins[twin.line] = charge.source
        else:
            unmatched.append(charge)
    return twins, unmatched


def may_hide(charge: Movement, row: Movement) -> bool:
    """Whether the row could be a part of the charge, or its sum with others."""
    return row.type in _DEBITS and row.bill == bill_of(charge)


def bill_of(charge: Movement) -> str:
    return charge.reference.rpartition(CHARGE_MARK)[0]
