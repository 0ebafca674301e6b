"""Reads a window of an API, page by page, and fails rather than return part of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Protocol

import httpx

from data_contracts.base import iso
from data_contracts.credit_sources import Api
from lastro.core import progress
from lastro.core.errors import RefusedError, SourceError, UnavailableError, UnreadableError
from lastro.core.http import URL_ERRORS, Reply, is_transient
from lastro.core.retry import RetryPolicy
from lastro.core.spool import Spool
from lastro.credit.reading import paging
from lastro.credit.reading.api_rows import Batches, Kept, Print, Shape, are_equal

_READS_OF_A_SHIFTING_LIST = 3
_MAX_REDIRECTS = 5
_MAX_EMPTY_PAGES = 1000
_MAX_EQUAL_PAGES = 50  # a few may be real: rows with only a date can be equal and still be separate events
_PAST_THE_END = (200, 400, 404, 416, 422)  # 200 with no list in it, such as {"data": null}
_REPEATS = "a API repete a mesma página: ela ignora o parâmetro de paginação"


@dataclass(frozen=True)
class _Seen:
    url: httpx.URL
    rows: Print
    total: int | None


class _UnsettledError(UnavailableError):
    """The pages do not fit together, which another read may cure."""


class Client(Protocol):
    def request(self, method: str, url: httpx.URL) -> Reply: ...


class ApiReader:
    """`shape` turns each batch of the API's records into the rows that are kept."""

    def __init__(
        self,
        client: Client,
        api: Api,
        retries: RetryPolicy,
        batch_rows: int,
        shape: Shape | None = None,
    ) -> None:
        self._shape = shape
        self._client, self._api, self._retries, self._batch_rows = client, api, retries, batch_rows
        self._numbered = paging.is_numbered(api.paginacao)

    def read(self, address: str, start: datetime, end: datetime, into: Spool) -> None:
        """Page numbers and offsets skip a row when the list shifts, so such a read is checked by a second.

        So is any other whose total changed on the way.
        """
        url = paging.first_url(address, self._api.parametros | self._window(start, end), self._api.paginacao)
        for _ in range(_READS_OF_A_SHIFTING_LIST):
            into.clear()
            try:
                seen = self._read_once(url, into)
                if len(seen) > 1 and (self._numbered or len({page.total for page in seen} - {None}) > 1):
                    self._check_unchanged(seen, Kept(into))
                return
            except _UnsettledError as error:
                reason = str(error)
        raise UnavailableError(f"{reason}, em {_READS_OF_A_SHIFTING_LIST} leituras seguidas")

    def _window(self, start: datetime, end: datetime) -> dict[str, str | int]:
        """The window is widened to whole seconds, which every API accepts."""
        end = (end + timedelta(microseconds=999_999)).replace(microsecond=0)
        times = {self._api.parametro_inicio: start.replace(microsecond=0), self._api.parametro_fim: end}
        return {name: iso(moment) for name, moment in times.items() if name}

    def _read_once(self, url: httpx.URL, into: Spool) -> list[_Seen]:
        seen: list[_Seen] = []
        with Batches(into, self._batch_rows, self._shape) as batches:
            for page in self._pages(url, seen):
                progress.report("Collect", len(page.rows))
                batches.add(page.rows, page.size)
        return seen

    def _pages(self, first: httpx.URL, seen: list[_Seen]) -> Iterator[paging.Page]:
        """Notes each page in `seen`. One that is said not to exist is still asked for, as totals can lie."""
        settings = self._api.paginacao
        visited: set[httpx.URL] = set()
        url: httpx.URL | None = first
        rows = equal_pages = 0
        said_to_end = False
        previous: paging.Rows | None = None
        while url is not None:
            with _naming_page(len(seen) + 1):
                page = self._page(url, may_not_exist=said_to_end)
                repeated, previous = previous is not None and are_equal(previous, page.rows), page.rows
                if said_to_end and repeated and page.rows and equal_pages > 1:
                    raise UnreadableError(_REPEATS)
                if said_to_end and (repeated or not page.rows):  # some servers give their last page again
                    return
                equal_pages = equal_pages + 1 if repeated else 1
                self._check_limits(page, len(seen) + 1, equal_pages)
                seen.append(_Seen(page.url, Print.of(page.rows), page.total))
                visited.add(url)
                rows += len(page.rows)
                url = paging.next_url(page, settings, len(seen), rows)
                if url in visited:
                    raise UnreadableError("a próxima página aponta para uma página já lida")
                if url is None and paging.lacks_rows(page, rows):
                    raise _UnsettledError(f"a API indica mais registros do que os {rows} que entregou")
                said_to_end = self._numbered and paging.says_more(page, len(seen), rows) is False
            yield page

    def _check_limits(self, page: paging.Page, number: int, equal_pages: int) -> None:
        if number > (most := self._api.paginacao.max_paginas) and (page.rows or number > most + 1):
            raise UnreadableError(f"a leitura passa do limite de {most} páginas")
        if page.rows and equal_pages >= _MAX_EQUAL_PAGES:
            raise UnreadableError(_REPEATS)
        if equal_pages > _MAX_EMPTY_PAGES:
            raise UnreadableError(f"a leitura passa do limite de {_MAX_EMPTY_PAGES} páginas vazias")

    def _check_unchanged(self, seen: list[_Seen], kept: Kept) -> None:
        """Rows added at the end shift nothing, so a page needs only to start as it did."""
        above = 0
        for number, page in enumerate(seen, 1):
            with _naming_page(number):
                rows = self._page(page.url, may_not_exist=True).rows if page.rows.count else []
                if not page.rows.starts(rows, partial(kept.cells, above)):
                    raise _UnsettledError("a lista mudou enquanto era lida")
            above += page.rows.count

    def _page(self, url: httpx.URL, *, may_not_exist: bool) -> paging.Page:
        url, reply = self._follow(url)
        try:
            return paging.read_page(url, reply.raise_for_status(), self._api, in_bulk=not self._shape)
        except SourceError:
            if may_not_exist and reply.status in _PAST_THE_END:
                return paging.Page(url, [])
            raise

    def _follow(self, url: httpx.URL) -> tuple[httpx.URL, Reply]:
        for _ in range(_MAX_REDIRECTS + 1):
            reply = self._retries.call(partial(self._get, url))
            if not _redirects(reply):
                return url, reply
            try:
                url = url.join(reply.headers["location"])
            except URL_ERRORS:
                raise UnreadableError("o redirecionamento é inválido") from None
        raise RefusedError(f"mais de {_MAX_REDIRECTS} redirecionamentos")

    def _get(self, url: httpx.URL) -> Reply:
        reply = self._client.request("GET", url)
        return reply.raise_for_status() if is_transient(reply.status) else reply


@contextmanager
def _naming_page(number: int) -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        raise type(error)(f"página {number}: {error}") from None


def _redirects(reply: Reply) -> bool:
    return httpx.codes.is_redirect(reply.status) and "location" in reply.headers
