"""The part of a read that is far from its source's history."""

from dataclasses import dataclass

import pyarrow.compute as pc


@dataclass(frozen=True)
class OddPart:
    """One currency's rows between two dates."""

    currency: str
    first_date: int
    last_date: int

    @property
    def condition(self) -> pc.Expression:
        date = pc.field("date")
        return (pc.field("currency") == self.currency) & (date >= self.first_date) & (date <= self.last_date)

    def overlaps(self, first_date: int, last_date: int) -> bool:
        return self.first_date <= last_date and first_date <= self.last_date
