"""Rows and cents by source, currency and outcome."""

import threading
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa

from data_contracts.base import money
from data_contracts.credit import Conciliacao, Total
from lastro.credit.model import Outcome
from lastro.credit.rules.frames import codes

_PLACE = ("source", "currency", "outcome")
_HALF = 2**31  # amounts are summed in two halves, so that no sum overflows 64 bits


class Tally:
    """Any thread may add to it."""

    def __init__(self) -> None:
        self._adding = threading.Lock()
        self._rows: Counter[tuple[str, str, Outcome]] = Counter()
        self._cents: Counter[tuple[str, str, Outcome]] = Counter()

    def add(self, source: str, currency: str, outcome: Outcome, rows: int, cents: int) -> None:
        with self._adding:
            self._rows[source, currency, outcome] += rows
            self._cents[source, currency, outcome] += cents

    def count(self, frame: pd.DataFrame) -> None:
        """Counts rows by their `source`, `currency` and `outcome`, leaving out those with no outcome."""
        (groups,) = codes(_PLACE, frame)
        order = np.argsort(groups, kind="stable")
        starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        halves = np.divmod(frame["amount"].to_numpy(np.int64)[order], _HALF)
        places = (frame[name].array[order[starts]] for name in _PLACE)
        sums = (np.add.reduceat(values, starts) for values in (np.ones_like(groups), *halves))
        for source, currency, outcome, rows, high, low in zip(*places, *sums, strict=True):
            if outcome:
                self.add(source, currency, Outcome(outcome), int(rows), int(high) * _HALF + int(low))

    def count_parsed(self, source: str, rows: pa.Table, outcome: Outcome) -> None:
        """An amount that could not be read counts as zero, and a currency as BRL."""
        if len(rows):
            known = {"currency": rows["currency"].fill_null("BRL"), "amount": rows["amount"].fill_null(0)}
            self.count(pa.table(known).to_pandas().assign(source=source, outcome=outcome.value))

    def merge(self, other: "Tally", outcome: Outcome | None = None) -> None:
        """Adds another tally, all of it under `outcome` if that is given."""
        for place, rows in other._rows.items():
            self.add(place[0], place[1], outcome or place[2], rows, other._cents[place])

    def rows(self, outcomes: Collection[Outcome] = tuple(Outcome)) -> int:
        return sum(rows for (*_, outcome), rows in self._rows.items() if outcome in outcomes)

    def reconciliation(self) -> dict[str, dict[str, Conciliacao]]:
        found: dict[str, dict[str, Conciliacao]] = {}
        for source, currency in sorted({place[:2] for place, rows in self._rows.items() if rows}):
            rows, cents = (
                [sums[source, currency, part] for part in Outcome] for sums in (self._rows, self._cents)
            )
            parts = {
                part.value: Total(linhas=count, valor=money(value))
                for part, count, value in zip(Outcome, rows, cents, strict=True)
            }
            read = Total(linhas=sum(rows), valor=money(sum(cents)))
            found.setdefault(source, {})[currency] = Conciliacao(lidos=read, **parts)
        return found
