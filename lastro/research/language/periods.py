"""The days that a text speaks of."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from data_contracts.research_plan import Periodo
from lastro.research.language.period_forms import IN_A_YEAR, MONTH, ROLLING, YEAR, Days, Reader, forms
from lastro.research.language.spelling import spelled

_LEAD = re.compile(
    r"\b(?:(?P<since>desde|a partir d[eoa])(?: [oa])?(?: (?:inicio|comeco)(?: d[eo])?| dia)?|entre|d[eo]) $"
)
_LONGEST_LEAD = 30
_LINK = re.compile(r" (?:a|ao|e|ate|para)(?: (?:o|dia|de|em))* ")


class _Span(NamedTuple):
    match: re.Match[str]
    reader: Reader


def _spans(text: str) -> list[_Span]:
    taken = bytearray(len(text))
    spans = []
    for form, reader in forms():
        for match in form.finditer(text):
            if not any(taken[match.start() : match.end()]):
                taken[match.start() : match.end()] = b"\1" * len(match[0])
                spans.append(_Span(match, reader))
    return sorted(spans, key=lambda span: span.match.start())


def _spell_ranges(text: str) -> str:
    """Each end of a range written whole, and the 52-week range of prices left out."""
    text = re.sub(rf"\b({YEAR})[-/]({YEAR})\b", r"\1 a \2", text)
    text = re.sub(rf"\b(\d\d?) (a|e|ate) (\d\d?)( de (?:{MONTH})\b|/\d\d?\b)", r"\1\4 \2 \3\4", text)
    if re.search(r"\b(?:m(?:ax|in)(?:im[ao]s?)?|faixa|range|topo|fundo|maior|menor)\b", text):
        return text.replace("52 semanas", "")
    return text


def _range(first: _Span, last: _Span, today: date) -> Days:
    closing = last.reader(last.match, today)
    # In "de janeiro a março de 2024", the first end takes its year from the second.
    yearless = first.reader in IN_A_YEAR and not first.match.groupdict().get("year")
    opening = first.reader(first.match, closing[1] if yearless else today)
    return (opening[0], closing[1]) if opening[0] <= closing[0] else (closing[0], opening[1])


def _candidates(text: str, today: date) -> Iterator[tuple[str, Days, bool]]:
    """Each period of the text: its words, its days, and whether it is a length."""
    pending = _spans(text)[::-1]
    while pending:
        match, reader = span = pending.pop()
        lead = _LEAD.search(text, max(0, match.start() - _LONGEST_LEAD), match.start())
        start = lead.start() if lead else match.start()
        linked = pending and _LINK.fullmatch(text, match.end(), pending[-1].match.start())
        if linked and reader not in ROLLING and pending[-1].reader not in ROLLING:
            last = pending.pop()
            yield text[start : last.match.end()], _range(span, last, today), False
        elif lead and lead["since"]:
            first = reader(match, today)[0]
            yield text[start : match.end()], (first, max(first, today)), reader in ROLLING
        else:
            yield match[0], reader(match, today), reader in ROLLING


def find_period(words: list[str], today: date) -> tuple[str, Periodo] | None:
    """The first period among these words, "today" being the last resort."""
    try:
        found = list(_candidates(_spell_ranges(" ".join(words)), today))
    except (ValueError, OverflowError):
        return None
    if not found:
        return None
    label, (first, last), rolling = next((each for each in found if each[1] != (today, today)), found[0])
    if first > last:
        return None
    return label, Periodo(inicio=first, fim=min(last, today) if first <= today else last, movel=rolling)


def last_closed(found: tuple[str, Periodo], today: date) -> tuple[str, Periodo]:
    """The "último mês" or "último trimestre" as the last one that has ended. Any other period stays."""
    unit = found[0].removeprefix("ultimo ")
    closed = (
        find_period([unit, "passado"], today) if unit in ("mes", "tri", "trimestre", "semestre") else None
    )
    return (found[0], closed[1]) if closed else found


def parse_period(text: str, today: date) -> tuple[str, Periodo] | None:
    """The label of the period that a text speaks of, and its days. An impossible date gives None."""
    return find_period([token.word for token in spelled(text)], today)
