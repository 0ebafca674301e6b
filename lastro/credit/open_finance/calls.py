"""Which endpoint to call for a window, with which dates."""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta

from data_contracts.credit_source_kinds import OpenFinance, Recurso
from data_contracts.credit_sources import Api

_PAGE_SIZE = 1000
_FILTERS = {"conta": "BookingDate", "cartao": "TransactionDate", "faturas": "DueDate"}
_TRANSACTIONS = re.compile(r"^([^?#]*/transactions)(-current)?/?(?=[?#]|$)")
_RECENT, _HISTORY = timedelta(days=6), timedelta(days=364)
_QUOTAS = {"history": 4, "recent": 240, "other": 30}
# A bill is found by its due date, but gains payments from its closing until well after that.
_BILLS_BEFORE, _BILLS_AHEAD = timedelta(days=100), timedelta(days=62)


@dataclass(frozen=True)
class Call:
    """`first` and `last` are the days asked for. An endpoint with no filter has none."""

    url: str
    quota: int | None
    first: date | None = None
    last: date | None = None
    is_recent: bool = False


def choices(
    url: str, preset: OpenFinance, start: date | None, end: date, today: date, earliest: date | None
) -> list[Call]:
    """The calls that can serve a window, best first. With no `start`, it is all that the URL reaches.

    Recent days have their own endpoint, with sixty times the quota. It is asked for all of its week back to
    `earliest`, which costs no more and catches what a bank books late.
    """
    resource = preset.resource_at(url)
    if resource == "faturas":
        first = start - _BILLS_BEFORE if start else end - _HISTORY
        return [Call(url, _quota(preset, "other"), first, end + _BILLS_AHEAD)]
    if resource not in _FILTERS:
        return [Call(url, _quota(preset, "other"))]
    end = min(end, max(today, start or today))
    found = _TRANSACTIONS.match(url)
    whole = Call(url, _quota(preset, "history"), _within(_HISTORY, start, end, today), end)
    if not found:
        return [whole]
    history = replace(whole, url=found[1] + url[found.end() :])
    since = earliest and min(earliest, start or earliest)
    week = _within(_RECENT, since, end, today)
    recent = Call(
        f"{found[1]}-current{url[found.end() :]}", _quota(preset, "recent"), week, end, is_recent=True
    )
    if not start:
        return [recent if found[2] else history]
    if end < today - _RECENT:
        return [history]
    if resource == "cartao" and not found[2]:  # a new instalment may carry its purchase's old date
        return [replace(history, first=_within(_HISTORY, since, end, today)), recent]
    return [recent, history] if start >= today - _RECENT else [history, recent]


def _within(reach: timedelta, start: date | None, end: date, today: date) -> date:
    """A window wholly out of reach is asked as it is, and the bank says what it has."""
    if end < today - reach:
        return min(start or end - reach, end)
    return min(max(start or date.min, today - reach), end)


def _quota(preset: OpenFinance, kind: str) -> int | None:
    key = "cota_mensal_recentes" if kind == "recent" else "cota_mensal"
    quota: int | None = getattr(preset, key) if key in preset.model_fields_set else _QUOTAS[kind]
    return quota


def settings_for(api: Api, resource: Recurso, call: Call) -> Api:
    """The source's `api` keys as the standard wants them. A loan's endpoints have no filter and no pages."""
    if name := _FILTERS.get(resource):
        dates = {f"from{name}": str(call.first), f"to{name}": str(call.last)}
        paging = {"parametro_tamanho": "page-size", "tamanho": api.paginacao.tamanho or _PAGE_SIZE}
    else:
        dates, paging = {}, {"conferir_total": False}
    return api.model_copy(
        update={
            "parametro_inicio": None,
            "parametro_fim": None,
            "parametros": api.parametros | dates,
            "paginacao": api.paginacao.model_copy(update=paging),
        }
    )
