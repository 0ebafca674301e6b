"""Dates that a statement writes with no year, completed from the period in its title."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

import pyarrow as pa

from lastro.credit.parsing.cells import PADDING, each_distinct

_DAY = r"([0-9]{2})/([0-9]{2})/([0-9]{4})"
_PERIOD = re.compile(rf"{_DAY}\s*(?:a|à|até|e|-)\s*{_DAY}", re.IGNORECASE)

Period = tuple[date, date]


def period_in(titles: Iterable[str]) -> Period | None:
    if found := _PERIOD.search("\n".join(titles)):
        parts = list(map(int, found.groups()))
        with suppress(ValueError):
            return date(*parts[2::-1]), date(*parts[:2:-1])
    return None


def with_years(cells: pa.Array, period: Period) -> pa.Array:
    """A day that the period has twice, or not at all, stays as it is and is rejected."""

    def completed(text: str) -> str:
        days = []
        if found := re.fullmatch(r"([0-9]{1,2})/([0-9]{1,2})", text.strip(PADDING)):
            for year in range(period[0].year, min(period[1].year, period[0].year + 8) + 1):
                with suppress(ValueError):
                    days.append(date(year, int(found[2]), int(found[1])))
        days = [day for day in days if period[0] <= day <= period[1]]
        return days[0].isoformat() if len(days) == 1 else text

    return each_distinct(cells, completed, pa.string()).values
