"""Reads a window of an API, page by page, and fails rather than return part of it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import httpx
import orjson

from data_contracts.base import iso
from data_contracts.credit_sources import Api
from lastro.core import progress
from lastro.core.errors import RefusedError, SourceError, UnavailableError, UnreadableError
from lastro.core.http import HttpClient, Reply
from lastro.core.retry import RetryPolicy
from lastro.core.spool import Spool
from lastro.credit import raw
from lastro.credit.reading import paging

_READS_OF_A_SHIFTING_LIST = 3
_MAX_REDIRECTS = 5
_MAX_BUFFERED_BYTES = 8 * 2**20
_MAX_EMPTY_PAGES = 1000


@dataclass(frozen=True)
class _Seen:
    url: httpx.URL
    size: int
    digest: bytes


class ApiReader:
    def __init__(self, client: HttpClient, api: Api, retries: RetryPolicy, batch_rows: int) -> None:
        self._client, self._api, self._retries, self._batch_rows = client, api, retries, batch_rows
        self._numbered = api.paginacao.tipo in ("pagina", "offset")
        self._buffered_bytes = 0

    def read(self, address: str, start: datetime, end: datetime, into: Spool) -> None:
        """Page numbers and offsets skip a row when the list shifts, so such a read is checked by a second."""
        url = paging.first_url(self._window(address, start, end), self._api.paginacao)
        for _ in range(_READS_OF_A_SHIFTING_LIST):
            into.clear()
            seen = self._read_once(url, into)
            if not self._numbered or len(seen) == 1 or self._unchanged(seen):
                return
        raise UnavailableError(f"a lista mudou durante cada uma das {_READS_OF_A_SHIFTING_LIST} leituras")

    def _window(self, address: str, start: datetime, end: datetime) -> httpx.URL:
        """The window is widened to whole seconds, which every API accepts."""
        end = (end + timedelta(microseconds=999_999)).replace(microsecond=0)
        times = {self._api.parametro_inicio: start.replace(microsecond=0), self._api.parametro_fim: end}
        window = {name: iso(moment) for name, moment in times.items() if name}
        return httpx.URL(address).copy_merge_params({**self._api.parametros, **window})

    def _read_once(self, url: httpx.URL, into: Spool) -> list[_Seen]:
        seen: list[_Seen] = []
        rows: list[Any] = []
        for page in self._pages(url):
            progress.report("Collect", len(page.rows))
            rows += page.rows
            if self._numbered:
                seen.append(_Seen(page.url, len(page.rows), _digest(page.rows)))
                if len(seen) >= 50 and len({earlier.digest for earlier in seen[-50:]}) == 1:
                    raise UnreadableError("a API repete a mesma página: ela ignora o parâmetro de paginação")
            if len(rows) >= self._batch_rows or self._buffered_bytes >= _MAX_BUFFERED_BYTES:
                self._flush(rows, into)
        self._flush(rows, into)
        return seen

    def _flush(self, rows: list[Any], into: Spool) -> None:
        into.append(raw.table(rows, range(into.rows + 1, into.rows + 1 + len(rows))))
        rows.clear()
        self._buffered_bytes = 0

    def _pages(self, first: httpx.URL) -> Iterator[paging.Page]:
        settings = self._api.paginacao
        visited: set[httpx.URL] = set()
        url: httpx.URL | None = first
        rows = empty_pages = 0
        while url is not None:
            try:
                if len(visited) == settings.max_paginas:
                    raise UnreadableError(f"a leitura passa do limite de {settings.max_paginas} páginas")
                page = self._page(url)
                rows += len(page.rows)
                empty_pages = 0 if page.rows else empty_pages + 1
                following = paging.next_url(page, settings, len(visited) + 1, rows)
                if following == url or following in visited:
                    raise UnreadableError("a próxima página aponta para uma página já lida")
                if empty_pages > _MAX_EMPTY_PAGES:
                    raise UnreadableError(f"a leitura passa do limite de {_MAX_EMPTY_PAGES} páginas vazias")
            except SourceError as error:
                raise type(error)(f"página {len(visited) + 1}: {error}") from None
            visited.add(url)
            yield page
            url = following

    def _unchanged(self, seen: list[_Seen]) -> bool:
        """Rows added at the end shift nothing, so a page needs only to start as it did."""
        pages = (earlier for earlier in seen if earlier.size)
        return all(_digest(self._page(page.url).rows[: page.size]) == page.digest for page in pages)

    def _page(self, url: httpx.URL) -> paging.Page:
        for _ in range(_MAX_REDIRECTS):
            reply = self._retries.call(partial(self._get, url))
            if not _redirects(reply):
                self._buffered_bytes += len(reply.body)
                return paging.read_page(url, reply, self._api)
            url = url.join(reply.headers["location"])
        raise RefusedError(f"mais de {_MAX_REDIRECTS} redirecionamentos")

    def _get(self, url: httpx.URL) -> Reply:
        reply = self._client.request("GET", url)
        return reply if _redirects(reply) else reply.raise_for_status()


def _redirects(reply: Reply) -> bool:
    return httpx.codes.is_redirect(reply.status) and "location" in reply.headers


def _digest(rows: list[Any]) -> bytes:
    try:
        text = orjson.dumps(rows, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:  # deeper than orjson goes, or not valid Unicode
        text = ascii(raw.cells(raw.table(rows, range(len(rows))))).encode()
    return hashlib.blake2b(text, digest_size=16).digest()
