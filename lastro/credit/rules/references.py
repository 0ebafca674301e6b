"""The reference of an OFX transaction, and how it is known again after its bank has made new ids."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import count
from typing import NamedTuple

from lastro.core.times import DAY

DRIFT = 7 * DAY  # how far a bank may move a transaction's date


class Reference(NamedTuple):
    """Its text is part of an event's key, and so of the store's format."""

    day: str
    account: str
    side: str
    fitid: str

    def text(self, nth: int = 1) -> str:
        return "/".join(self) + (f"#{nth}" if nth > 1 else "")


class Transaction(NamedTuple):
    reference: str
    date: int
    amount: int

    @property
    def parts(self) -> Reference | None:
        found = re.fullmatch(r"([-0-9]{10})/(\w*-\w*)/([-+])/(.*?)(?:#\d+)?", self.reference)
        return Reference(*found.groups()) if found else None


def aliases(read: Sequence[Transaction], known: Sequence[Transaction]) -> dict[str, str]:
    """The references of one client's `read` transactions that must change, so that none counts twice.

    A row is a known transaction if they agree in everything; else in account, day, side and amount; else in
    account, side, id and amount, on a near day that the file covers and no longer has it on.
    """
    rows = {one.reference: (one, parts) for one in read if (parts := one.parts)}
    free = {one.reference: (one, parts) for one in known if (parts := one.parts)}
    used, found = {*rows, *free}, dict[str, str]()
    days = sorted(parts.day for _, parts in rows.values())

    def pair(clue: Callable[[Transaction, Reference], Hashable], *, covered: bool = False) -> None:
        candidates = defaultdict(list)
        for one, parts in free.values():
            if not covered or (days[0] <= parts.day <= days[-1] and one.reference not in rows):
                candidates[clue(one, parts)].append(one)
        for reference, (row, parts) in rows.items():
            alike = [] if reference in found else candidates[clue(row, parts)]
            if match := next((one for one in alike if abs(one.date - row.date) <= DRIFT), None):
                found[reference] = match.reference
                alike.remove(match)
                del free[match.reference]

    if rows:
        pair(lambda one, _: (one.reference, one.amount))
        pair(lambda one, parts: (parts[:3], one.amount))
        pair(lambda one, parts: (parts[1:], one.amount), covered=True)
    for reference in sorted(set(found.values()) & rows.keys() - found.keys()):  # another row took its name
        found[reference] = next(
            text for nth in count(2) if (text := rows[reference][1].text(nth)) not in used
        )
        used.add(found[reference])
    return {old: new for old, new in found.items() if old != new}
