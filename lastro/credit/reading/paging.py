"""How an API's reply gives its rows, and where its next page is."""

import json
import re
import uuid
from dataclasses import dataclass
from typing import Any

import httpx

from data_contracts.credit_sources import Api, Paginacao
from lastro.core.errors import RefusedError, UnreadableError
from lastro.core.http import URL_ERRORS, Reply, with_parameters
from lastro.credit import raw
from lastro.credit.reading import alike

_DEFAULT_OFFSET_SIZE = 100
_PARAMETERS = {"pagina": "page", "offset": "offset", "cursor": "cursor"}
_ENVELOPES = ("", "meta.", "pagination.", "paging.", "meta.pagination.", "paginacao.")
_LINKS = ("links.next.href", "links.next", "_links.next.href", "next.href", "next", "next_page_url")
_CURSORS = ("next_cursor", "nextCursor", "proximo_cursor", "next_page_token", "nextPageToken")
_NEXT_PAGES = ("next_page", "nextPage", "proxima_pagina", "next_offset")
_TOTALS = ("totalRecords", "total_records", "total_count", "totalCount", "totalElements", "total_registros")
_POSITIONS = ("page", "pagina", "current_page", "per_page", "offset", "limit")
_PAGE_COUNTS = ("totalPages", "total_pages", "total_paginas", "last_page")
_MORE = ("has_more", "hasMore", "has_next")

Rows = list[Any] | alike.Written


@dataclass(frozen=True)
class Page:
    url: httpx.URL
    rows: Rows
    body: Any = None
    header_link: str | None = None
    header_total: str | None = None
    envelopes: tuple[str, ...] = _ENVELOPES  # where the body may speak of its paging
    exact_totals: bool = True
    size: int = 0  # of the reply, in bytes

    def values(self, names: tuple[str, ...]) -> list[Any]:
        found = (_at(self.body, envelope + name) for name in names for envelope in self.envelopes)
        return [value for value in found if value is not None]

    @property
    def has_more(self) -> bool | None:
        return next((flag for flag in self.values(_MORE) if isinstance(flag, bool)), None)

    @property
    def names_a_next_page(self) -> bool:
        """In any form, even one that this kind of paging cannot follow."""
        values = self.values((*_LINKS, *_CURSORS, *_NEXT_PAGES))
        filled = (any(value.values()) if isinstance(value, dict) else value for value in values)
        return bool(self.header_link) or any(filled)

    @property
    def page_count(self) -> int | None:
        return _count(self.values(_PAGE_COUNTS)) if self.exact_totals else None

    @property
    def total(self) -> int | None:
        """A bare `total` could be a sum of money, so it counts only beside a page number or size."""
        bare = (
            _at(self.body, envelope + "total")
            for envelope in self.envelopes
            if any(_at(self.body, envelope + name) is not None for name in _POSITIONS)
        )
        return _count([*self.values(_TOTALS), *bare, self.header_total]) if self.exact_totals else None


def read_page(url: httpx.URL, reply: Reply, api: Api, *, in_bulk: bool) -> Page:
    """With `in_bulk`, rows that are written alike are left as text."""
    if reply.status == httpx.codes.NO_CONTENT:
        return Page(url, [])
    try:
        text = _text(reply.body)
        body, written = (in_bulk and _around_rows(text, api)) or (raw.decoder.decode(text), None)
    except ValueError:
        kind = "HTML" if reply.body.lstrip().startswith(b"<") else "JSON inválido ou incompleto"
        raise UnreadableError(f"a resposta (HTTP {reply.status}) é {kind}, e não os registros") from None
    except RecursionError:
        raise UnreadableError(raw.TOO_DEEP) from None
    path = _path(api)
    rows = _listed(body, api)
    if api.open_finance and isinstance(rows, dict):  # a loan's endpoints give one object
        rows = [rows]
    if not isinstance(rows, list):
        raise UnreadableError(f'a resposta não tem uma lista em "{path}"; indique-a em api.caminho_registros')
    parent = path[: path.rfind(".") + 1]
    places = dict.fromkeys(start + envelope for start in ("", parent) for envelope in _ENVELOPES)
    envelopes = tuple(place for place in places if not place or isinstance(_at(body, place[:-1]), dict))
    total = reply.headers.get("x-total-count")
    exact = api.paginacao.conferir_total
    return Page(url, written or rows, body, reply.next_link, total, envelopes, exact, len(reply.body))


def _path(api: Api) -> str:
    return api.caminho_registros or "data"


def _listed(body: Any, api: Api) -> Any:
    return body if isinstance(body, list) and not api.caminho_registros else _at(body, _path(api))


def _around_rows(text: str, api: Api) -> tuple[Any, alike.Written] | None:
    """The body, with a mark in place of its rows. Where it lands proves that they are the right list."""
    key = re.escape(_path(api).rpartition(".")[2])
    start = re.match(rf"{alike.SPACE}\[{alike.SPACE}", text) or re.search(
        rf'"{key}"{alike.SPACE}:{alike.SPACE}\[{alike.SPACE}', text
    )
    if not (start and (found := alike.list_at(text, start.end()))):
        return None
    (written, end), mark = found, uuid.uuid4().hex
    body = raw.decoder.decode(f'{text[: start.end()]}"{mark}"{text[end:]}')
    return (body, written) if _listed(body, api) == [mark] else None


def _text(body: bytes) -> str:
    try:
        return body.decode(json.detect_encoding(body))
    except UnicodeDecodeError:
        return body.decode("cp1252")


def is_numbered(paging: Paginacao) -> bool:
    return paging.tipo in ("pagina", "offset")


def first_url(address: str, parameters: dict[str, str | int], paging: Paginacao) -> httpx.URL:
    try:
        url = with_parameters(httpx.URL(address), parameters)
        if paging.tamanho or (paging.tipo == "offset" and paging.parametro_tamanho not in url.params):
            url = with_parameters(url, {paging.parametro_tamanho: paging.tamanho or _DEFAULT_OFFSET_SIZE})
        return with_parameters(url, {_parameter(paging): _first(paging)}) if is_numbered(paging) else url
    except URL_ERRORS:
        raise RefusedError("endpoint_ou_url não é uma URL válida") from None


def next_url(page: Page, paging: Paginacao, pages_read: int, rows_read: int) -> httpx.URL | None:
    """A short page is not the end, as servers may give fewer rows than were asked. Nor is a total."""
    try:
        if is_numbered(paging):
            return _next_number(page, paging, pages_read, rows_read)
        following = _next_link(page, paging) if paging.tipo == "link" else _next_cursor(page, paging)
    except URL_ERRORS:
        raise UnreadableError("o link da próxima página é inválido") from None
    if following is None and says_more(page, pages_read, rows_read):
        stated = f" ({page.total}, e vieram {rows_read})" if (page.total or 0) > rows_read else ""
        raise UnreadableError(
            f"a resposta indica mais registros{stated}, mas não a próxima página; veja api.paginacao"
        )
    return following


def says_more(page: Page, pages_read: int, rows_read: int) -> bool | None:
    """Whether the reply says that there are more rows; None when it does not say."""
    if page.has_more is not None:
        return page.has_more
    if page.names_a_next_page:
        return True
    counts = ((page.page_count, pages_read), (page.total, rows_read))
    if short := [read < stated for stated, read in counts if stated is not None]:
        return any(short)
    return False if isinstance(page.body, dict) and page.body.get("next", "") is None else None


def lacks_rows(last: Page, rows_read: int) -> bool:
    """Whether the page that ended a read says that there are rows which the read did not get."""
    return rows_read < (last.total or 0) if last.has_more is None else last.has_more


def _next_number(page: Page, paging: Paginacao, pages_read: int, rows_read: int) -> httpx.URL | None:
    if page.has_more is False:
        return None
    only_a_gap = paging.tipo == "pagina" and (page.has_more or pages_read < (page.page_count or 0))
    if not (page.rows or only_a_gap):
        return None
    step = pages_read if paging.tipo == "pagina" else rows_read
    return with_parameters(page.url, {_parameter(paging): _first(paging) + step})


def _next_link(page: Page, paging: Paginacao) -> httpx.URL | None:
    stated = paging.caminho_proximo
    links = [_at(page.body, stated)] if stated else page.values(_LINKS)
    if link := next((link for link in links if link and isinstance(link, str)), None):
        if not any(mark in link for mark in "/?"):
            raise UnreadableError('o "next" da resposta não é um link; veja api.paginacao')
        return page.url.join(link)
    return page.url.join(page.header_link) if page.header_link else None


def _next_cursor(page: Page, paging: Paginacao) -> httpx.URL | None:
    stated = paging.caminho_proximo
    cursors = [_at(page.body, stated)] if stated else page.values((*_CURSORS, "next", "cursor"))
    if cursors and cursors[0] and isinstance(cursors[0], str) and page.has_more is not False:
        return with_parameters(page.url, {_parameter(paging): cursors[0].removeprefix(raw.LITERAL)})
    return None


def _parameter(paging: Paginacao) -> str:
    return paging.parametro or _PARAMETERS[paging.tipo]


def _first(paging: Paginacao) -> int:
    return int(paging.tipo == "pagina") if paging.primeira is None else paging.primeira


def _count(values: list[Any]) -> int | None:
    texts = (value.removeprefix(raw.LITERAL) for value in values if isinstance(value, str))
    return next((int(text) for text in texts if text.isdecimal() and len(text) < 20), None)


def _at(body: Any, path: str) -> Any:
    for key in path.split("."):
        body = body.get(key) if isinstance(body, dict) else None
    return body
