"""The spellings of one date or time of day."""

import re
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from lastro.core.masking import quote
from lastro.core.text import fold
from lastro.core.times import DAY, EPOCH, SECOND
from lastro.credit.parsing.cells import BadCellError

_MONTH_NAMES = (
    "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    "january february march april may june july august september october november december",
)
MONTHS = {
    form: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for form in (name, name[:3], name[:4])
}
_WEEKDAY = re.compile(r"^(?:seg|ter|qua|qui|sex|s[aá]b|dom|mon|tue|wed|thu|fri|sat|sun)[^\d\s,]*,?\s+", re.I)
_GAP = r"(?:\.?\s+de\s+|[-/.,\s]+)"
YEAR_FIRST = re.compile(r"(?P<y>[0-9]{4})[-/.](?P<m>[0-9]{1,2})[-/.](?P<d>[0-9]{1,2})")
DAY_FIRST = re.compile(r"(?P<d>[0-9]{1,2})[-/.](?P<m>[0-9]{1,2})[-/.](?P<y>[0-9]{4}|[0-9]{2})")
_DAYS = (
    YEAR_FIRST,
    DAY_FIRST,
    re.compile(r"(?P<y>(?:19|20|21)[0-9]{2})(?P<m>0[0-9]|1[0-2])(?P<d>[0-9]{2})"),
    re.compile(r"(?P<d>[0-9]{1,2})(?P<m>[0-9]{2})(?P<y>(?:19|20|21)[0-9]{2})"),
    re.compile(rf"(?P<d>[0-9]{{1,2}})º?{_GAP}?(?P<m>[^\W\d_]+){_GAP}?(?P<y>[0-9]{{4}}|[0-9]{{2}})", re.I),
    re.compile(rf"(?P<m>[^\W\d_]+){_GAP}(?P<d>[0-9]{{1,2}}){_GAP}(?P<y>[0-9]{{4}})"),
)
_CLOCK = re.compile(
    r"(?P<h>[01]?[0-9]|2[0-3])"
    r"(?:[:h](?P<m>[0-5][0-9])(?:min|h|:(?P<s>[0-5][0-9])(?:[.,](?P<f>[0-9]+))?)?|h)"
    r"\s*(?P<half>[AP]M)?\s*(?P<utc>Z|UTC|GMT)?\s*"
    r"(?:(?P<sign>[-+])(?P<oh>[01]?[0-9])(?::?(?P<om>[0-5][0-9]))?)?",
    re.IGNORECASE,
)
EXCEL_SERIAL = re.compile(r"[2-5][0-9]{4}([.,][0-9]+)?")
_EXCEL_EPOCH = 25_569
_UNIX_TIME = re.compile(r"1[0-9]{9}(\.[0-9]+)?|1[0-9]{12}")


class Moment(NamedTuple):
    """Microseconds: since 1970 for a day, since midnight for a time. `zoned` ones are already UTC."""

    micros: int
    timed: bool = False
    zoned: bool = False


def parse_day(text: str) -> Moment:
    """A date, a spreadsheet's serial number, or Unix time in seconds or milliseconds."""
    if not text:
        raise BadCellError("vazio")
    if len(text) < 60:
        if EXCEL_SERIAL.fullmatch(text):
            seconds = round((Decimal(text.replace(",", ".")) - _EXCEL_EPOCH) * 86_400)
            return Moment(seconds * SECOND, timed=not text.isdigit())
        if _UNIX_TIME.fullmatch(text):
            scale = 1000 if len(text) == 13 and text.isdigit() else SECOND
            return Moment(int(Decimal(text) * scale), timed=True, zoned=True)
        bare = _WEEKDAY.sub("", text)
        for form in _DAYS:
            if found := form.fullmatch(bare):
                return _calendar_day(found, text)
    raise BadCellError(f"{quote(text)} não é uma data conhecida; se for, informe formato_data")


def _calendar_day(found: re.Match[str], text: str) -> Moment:
    year = int(found["y"])
    if len(found["y"]) == 2:
        year += 1900 if year >= 69 else 2000  # as strptime's %y
    month = int(found["m"]) if found["m"].isdecimal() else MONTHS.get(fold(found["m"]), 0)
    try:
        return Moment((date(year, month, int(found["d"])) - EPOCH.date()).days * DAY)
    except ValueError:
        hint = "; o dia vem primeiro, salvo com formato_data" if found.re is DAY_FIRST and month > 12 else ""
        raise BadCellError(f"{quote(text)} não existe no calendário{hint}") from None


def parse_clock(text: str) -> Moment:
    """A time of day with its optional offset. An empty one is the start of the day."""
    if not text:
        return Moment(0)
    found = _CLOCK.fullmatch(text)
    if not found or (found["half"] and int(found["h"]) > 12):
        raise BadCellError(f"{quote(text)} não é uma hora")
    hour = int(found["h"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"].upper() == "PM" else 0)
    offset = (int(found["oh"] or 0) * 60 + int(found["om"] or 0)) * (-1 if found["sign"] == "-" else 1)
    seconds = (hour * 60 + int(found["m"] or 0) - offset) * 60 + int(found["s"] or 0)
    fraction = int((found["f"] or "")[:6].ljust(6, "0"))
    return Moment(seconds * SECOND + fraction, timed=True, zoned=bool(found["utc"] or found["sign"]))


def day_format(pattern: str) -> str:
    """A pattern without its time of day, if that is one which `parse_clock` reads."""
    return re.sub(r"[ T]%[HI]:%M(:%S([.,]%f)?)?( ?%p)?( ?%z|Z)?$", "", pattern)


def parse_with_format(text: str, pattern: str) -> Moment:
    digits = EPOCH.strftime(pattern)
    if digits.isdigit() and text.isdigit():
        text = text.zfill(len(digits))  # a spreadsheet drops the zero of 050101
    try:
        moment = datetime.strptime(text, pattern)  # noqa: DTZ007
    except ValueError:
        raise BadCellError(f"{quote(text)} não segue o formato_data {pattern}" if text else "vazio") from None
    micros = (moment.replace(tzinfo=moment.tzinfo or EPOCH.tzinfo) - EPOCH) // timedelta(microseconds=1)
    zoned = moment.tzinfo is not None or pattern.endswith("Z")
    return Moment(micros, timed=bool(re.search(r"%[HIXc]", pattern)), zoned=zoned)
