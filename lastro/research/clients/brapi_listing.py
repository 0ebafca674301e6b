"""Brapi's open routes: the listing, and the present code of a renamed ticker. They spend no quota."""

from collections.abc import Callable
from functools import partial
from typing import Any

from data_contracts.research_readings import Leitura, Listado
from data_contracts.research_replies import BrapiListed, BrapiListing, BrapiResults
from lastro.research.clients.replies import tidy
from lastro.research.model import Call, CallError, Fault, Group, digest

_ROWS = 40


def last_price(ticker: str) -> Call:
    """Any listed asset's price, with no key and no timestamp."""
    return _listing("lista", ticker, Group.PRICE, {"search": ticker}, partial(_read_price, ticker), ticker)


def search(name: str) -> Call:
    """Assets whose ticker or name has this text, the most traded first."""
    return _listing("lista-busca", digest(name.lower()), Group.FACT, {"search": name}, _read_rows)


def sector_of(member: Listado) -> Call:
    """The most traded stocks of a member's subsector, or else of its sector."""
    query = {"type": "stock", "sector": member.setor or "", "sortBy": "volume", "sortOrder": "desc"}
    query |= {"subsector": member.subsetor} if member.subsetor else {}
    return _listing("lista-setor", digest(query), Group.FACT, query, _read_rows)


def resolve(ticker: str) -> Call:
    return Call(
        source="brapi",
        route="renomeado",
        subject=ticker,
        group=Group.FACT,
        path="/api/v2/tickers/resolve",
        query={"symbols": ticker},
        read=partial(_read_resolved, ticker),
        entity=ticker,
        scope="renomeado",
        anonymous=True,
    )


def _listing(
    route: str,
    subject: str,
    group: Group,
    query: dict[str, str],
    read: Callable[[Any], Leitura],
    entity: str | None = None,
) -> Call:
    return Call(
        source="brapi",
        route=route,
        subject=subject,
        group=group,
        path="/api/quote/list",
        query=query | {"limit": str(_ROWS)},
        read=read,
        entity=entity,
        scope="lista",
        anonymous=True,
    )


def _rows(body: Any) -> list[BrapiListed]:
    return [row for row in BrapiListing.model_validate(body).stocks if row]


def _read_rows(body: Any) -> Leitura:
    if not (rows := _rows(body)):
        raise CallError(Fault.NOT_FOUND, "não encontrado na listagem")
    return Leitura(
        listados=[
            Listado(
                ticker=tidy(row.stock) or "?",
                nome=tidy(row.name),
                setor=tidy(row.sector) or None,
                subsetor=tidy(row.subsector) or None,
            )
            for row in rows[:_ROWS]
        ]
    )


def _read_price(ticker: str, body: Any) -> Leitura:
    if not (row := next((row for row in _rows(body) if row.stock == ticker), None)):
        raise CallError(Fault.NOT_FOUND, "não encontrado na listagem")
    if not row.close or row.close < 0:
        raise CallError(Fault.NO_DATA, "a listagem não traz o preço")
    values = {
        "preco_atual": row.close,
        "variacao_dia": row.change,
        "volume": row.volume,
        "valor_mercado": row.market_cap or None,
    }
    return Leitura(
        nome=tidy(row.name) or None,
        unidade="BRL",
        valores={name: value for name, value in values.items() if value is not None},
        notas=["o preço vem da listagem da Brapi, que não informa o horário"],
    )


def _read_resolved(ticker: str, body: Any) -> Leitura:
    for result in BrapiResults.model_validate(body).results:
        if result.requested_symbol == ticker and result.symbol and result.symbol != ticker:
            return Leitura(simbolo=tidy(result.symbol, 12))
    raise CallError(Fault.NOT_FOUND, "não consta como renomeado")
