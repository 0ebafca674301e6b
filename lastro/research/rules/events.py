"""Announcements in search results, and the cached data that each makes out of date."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time

from data_contracts.research_readings import Leitura, Pagina
from lastro.core.text import unaccented
from lastro.core.times import in_utc
from lastro.research.model import Group

_ANNOUNCES = re.compile(r"\b(anunci|divulg|aprov|publica|report|registr|apresent|declar|pagara|vai pagar)")
_EVENTS = {
    "balanço": (
        re.compile(r"\b(balanco|resultados? (trimestr|anua|d[oe] \w+ tri)|lucro|prejuizo|[1-4]t\d\d\b)"),
        (Group.FUNDAMENTAL, Group.ANNUAL, Group.DIVIDEND),
    ),
    "proventos": (
        re.compile(r"\b(dividendo|jcp|juros sobre (o )?capital|provento|rendimento)"),
        (Group.DIVIDEND,),
    ),
    "evento societário": (
        re.compile(r"\b(desdobramento|grupamento|bonificacao|split)\b"),
        (Group.PRICE, Group.HISTORY, Group.ANNUAL, Group.FUNDAMENTAL, Group.DIVIDEND),
    ),
}
_RATE_DECISION = re.compile(r"\b(copom|bc|banco central) (\w+ ){0,2}(cort|reduz|elev|aument|sobe|subiu|baix)")


@dataclass(frozen=True)
class Event:
    """Entries of `entity` in these groups are out of date if they were fetched before `at`."""

    name: str
    entity: str
    groups: tuple[Group, ...]
    at: datetime


def events(search: Leitura, now: datetime) -> Iterator[Event]:
    """An undated result counts as new: asking again costs less than serving what has changed."""
    for page in search.paginas:
        text, at = unaccented(f"{page.titulo}. {page.trecho}"), min(now, _published(page) or now)
        if _RATE_DECISION.search(text):
            yield from (Event("decisão do Copom", rate, (Group.INDICATOR,), at) for rate in ("SELIC", "CDI"))
        if _ANNOUNCES.search(text):
            for name, (words, groups) in _EVENTS.items():
                if words.search(text):
                    yield from (Event(name, entity, groups, at) for entity in page.entidades)


def _published(page: Pagina) -> datetime | None:
    if page.data is None or isinstance(page.data, datetime):
        return page.data
    return in_utc(datetime.combine(page.data, time.max))
