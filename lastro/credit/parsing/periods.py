"""Dates that a statement writes with no year, completed from the period in its title."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta

import pyarrow as pa

from lastro.core.text import fold
from lastro.credit.parsing.cells import PADDING, each_distinct
from lastro.credit.parsing.date_forms import MONTHS

_DAY = r"([0-9]{2})/([0-9]{2})/([0-9]{4})"
_PERIOD = re.compile(rf"{_DAY}\s*(?:a|à|até|e|-)\s*{_DAY}", re.IGNORECASE)
_END = re.compile(
    rf"(?:vencimento|fechamento|emiss[aã]o|emitid[oa] em|gerad[oa] em|^data)\W*{_DAY}",
    re.IGNORECASE | re.MULTILINE,
)
_DAY_AND_MONTH = re.compile(r"([0-9]{1,2})(?:/([0-9]{1,2})|[-/ ](?:de )?([^\W\d]{3,9})\.?)")
_LOOK_BACK = timedelta(days=334)  # a day just past the title's date must not go back a year

Period = tuple[date, date]


def period_in(titles: Iterable[str]) -> Period | None:
    """With no period, the eleven months that end on the latest day that the file is due or was issued."""
    text = "\n".join(titles)
    with suppress(ValueError, OverflowError):
        if found := _PERIOD.search(text):
            parts = list(map(int, found.groups()))
            return date(*parts[2::-1]), date(*parts[:2:-1])
        if ends := [date(*map(int, parts[::-1])) for parts in _END.findall(text)]:
            return max(ends) - _LOOK_BACK, max(ends)
    return None


def with_years(cells: pa.Array, period: Period) -> pa.Array:
    """A day that the period has twice, or not at all, stays as it is and is rejected."""

    def completed(text: str) -> str:
        days = []
        if found := _DAY_AND_MONTH.fullmatch(text.strip(PADDING)):
            month = int(found[2]) if found[2] else MONTHS.get(fold(found[3]), 0)
            for year in range(period[0].year, min(period[1].year, period[0].year + 8) + 1):
                with suppress(ValueError):
                    days.append(date(year, month, int(found[1])))
        days = [day for day in days if period[0] <= day <= period[1]]
        return days[0].isoformat() if len(days) == 1 else text

    return each_distinct(cells, completed, pa.string()).values
