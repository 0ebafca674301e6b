"""Numbers, times and ages as a Brazilian reads them."""

from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from data_contracts.credit_mapping import DEFAULT_ZONE
from lastro.core.text import brazilian_number as number

_SYMBOLS = {"BRL": "R$", "USD": "US$", "EUR": "€"}
_SCALES = (("tri", 10**12), ("bi", 10**9), ("mi", 10**6))


def figure(value: Decimal, unit: str, *, signed: bool = False) -> str:
    currency, _, rest = unit.partition(" ")
    if unit.startswith("%"):
        return f"{'+' if signed and value > 0 else ''}{number(value, 4 if unit == '% a.d.' else 2)}{unit}"
    if currency not in _SYMBOLS:
        return number(value) if unit == "x" else f"{number(value, 0 if unit == 'unidades' else 2)} {unit}"
    places = (
        8 if 0 < abs(value) < Decimal("0.01") else 4 if abs(value) < 10 and value != round(value, 2) else 2
    )
    scaled = (f"{number(value / size)} {name}" for name, size in _SCALES if abs(value) >= size)
    return f"{_SYMBOLS[currency]} {next(scaled, number(value, places))} {rest}".strip()


def stamp(moment: datetime | date) -> str:
    """In Brasília time."""
    if isinstance(moment, datetime):
        return f"{moment.astimezone(ZoneInfo(DEFAULT_ZONE)):%d/%m/%Y %H:%M}"
    return f"{moment:%d/%m/%Y}"


def age(span: timedelta) -> str:
    count, name, _ = _in_units(span)
    return f"{count} {name}{'' if count == 1 else 's'}"


def short_age(span: timedelta) -> str:
    count, _, symbol = _in_units(span)
    return f"{count}{symbol}"


def _in_units(span: timedelta) -> tuple[int, str, str]:
    seconds = max(0, int(span.total_seconds()))
    for least, size, name, symbol in (
        (72 * 3600, 86_400, "dia", "d"),
        (3600, 3600, "hora", "h"),
        (60, 60, "minuto", "min"),
    ):
        if seconds >= least:
            return seconds // size, name, symbol
    return seconds, "segundo", "s"
