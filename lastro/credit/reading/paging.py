"""How an API's reply gives its rows, and where its next page is."""

import json
from dataclasses import dataclass
from typing import Any

import httpx

from data_contracts.credit_sources import Api, Paginacao
from lastro.core.errors import UnreadableError
from lastro.core.http import Reply
from lastro.credit import raw

_DEFAULT_OFFSET_SIZE = 100
_PARAMETERS = {"pagina": "page", "offset": "offset", "cursor": "cursor"}
_ENVELOPES = ("", "meta.", "pagination.", "paging.")
_LINKS = ("links.next.href", "links.next", "_links.next.href", "next")
_CURSORS = ("next_cursor", "nextCursor", "proximo_cursor", "next_page_token", "nextPageToken")
_TOTALS = ("totalRecords", "total_records", "total_count", "totalCount")
_PAGE_COUNTS = ("totalPages", "total_pages", "total_paginas")
_MORE = ("has_more", "hasMore", "has_next")


@dataclass(frozen=True)
class Page:
    url: httpx.URL
    rows: list[Any]
    body: Any
    header_link: str | None


def read_page(url: httpx.URL, reply: Reply, api: Api) -> Page:
    if reply.status == httpx.codes.NO_CONTENT:
        return Page(url, [], {}, None)
    try:
        body = raw.decoder.decode(_text(reply.body))
    except ValueError:
        kind = "HTML" if reply.body.lstrip().startswith(b"<") else "JSON inválido ou incompleto"
        raise UnreadableError(f"a resposta (HTTP {reply.status}) é {kind}, e não os registros") from None
    except RecursionError:
        raise UnreadableError(raw.TOO_DEEP) from None
    path = api.caminho_registros or "data"
    rows = body if isinstance(body, list) and not api.caminho_registros else _at(body, path)
    if not isinstance(rows, list):
        raise UnreadableError(f'a resposta não tem uma lista em "{path}"; indique-a em api.caminho_registros')
    return Page(url, rows, body, reply.next_link)


def _text(body: bytes) -> str:
    try:
        return body.decode(json.detect_encoding(body))
    except UnicodeDecodeError:
        return body.decode("cp1252")


def first_url(url: httpx.URL, paging: Paginacao) -> httpx.URL:
    if paging.tamanho or (paging.tipo == "offset" and paging.parametro_tamanho not in url.params):
        url = url.copy_set_param(paging.parametro_tamanho, paging.tamanho or _DEFAULT_OFFSET_SIZE)
    if paging.tipo in ("pagina", "offset"):
        url = url.copy_set_param(_parameter(paging), _first(paging))
    return url


def next_url(page: Page, paging: Paginacao, pages_read: int, rows_read: int) -> httpx.URL | None:
    """A short page is not the end: servers may give fewer rows than were asked."""
    more = _says_more(page, pages_read, rows_read)
    if paging.tipo in ("pagina", "offset"):
        if not page.rows or more is False:
            return None
        step = pages_read if paging.tipo == "pagina" else rows_read
        return page.url.copy_set_param(_parameter(paging), _first(paging) + step)
    if paging.tipo == "link":
        paths = [paging.caminho_proximo] if paging.caminho_proximo else _LINKS
        links = (_at(page.body, path) for path in paths)
        if link := next((link for link in links if link and isinstance(link, str)), page.header_link):
            return _joined(page.url, link)
        more = more or bool(_envelope(page.body, _CURSORS))
    else:
        stated = paging.caminho_proximo
        cursor = _at(page.body, stated) if stated else _envelope(page.body, (*_CURSORS, "next", "cursor"))
        if cursor and isinstance(cursor, str) and _envelope(page.body, _MORE) is not False:
            return page.url.copy_set_param(_parameter(paging), cursor.removeprefix(raw.LITERAL))
    if more:
        raise UnreadableError(
            "a resposta indica mais registros, mas não a próxima página; veja api.paginacao"
        )
    return None


def _says_more(page: Page, pages_read: int, rows_read: int) -> bool | None:
    """Whether the reply says that there are more rows; None when it does not say."""
    if isinstance(flag := _envelope(page.body, _MORE), bool):
        return flag
    for names, read in ((_PAGE_COUNTS, pages_read), (_TOTALS, rows_read)):
        total = str(_envelope(page.body, names)).removeprefix(raw.LITERAL)
        if total.isdecimal() and len(total) < 20:
            return read < int(total)
    says_last = isinstance(page.body, dict) and page.body.get("next", "") is None
    return False if says_last else None


def _joined(url: httpx.URL, link: str) -> httpx.URL:
    if not any(mark in link for mark in "/?"):
        raise UnreadableError('o "next" da resposta não é um link; veja api.paginacao')
    try:
        return url.join(link)
    except (httpx.InvalidURL, ValueError):
        raise UnreadableError("o link da próxima página é inválido") from None


def _parameter(paging: Paginacao) -> str:
    return paging.parametro or _PARAMETERS[paging.tipo]


def _first(paging: Paginacao) -> int:
    return int(paging.tipo == "pagina") if paging.primeira is None else paging.primeira


def _envelope(body: Any, names: tuple[str, ...]) -> Any:
    values = (_at(body, envelope + name) for name in names for envelope in _ENVELOPES)
    return next((value for value in values if value is not None), None)


def _at(body: Any, path: str) -> Any:
    for key in path.split("."):
        body = body.get(key) if isinstance(body, dict) else None
    return body
