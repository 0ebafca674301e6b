"""The rows of an API's pages, decoded or still as text: how they are kept, and how they are compared."""

import hashlib
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any, Self

import numpy as np
import orjson
import pyarrow as pa

from lastro.core.spool import Spool
from lastro.credit import raw
from lastro.credit.reading.alike import Written
from lastro.credit.reading.paging import Rows

_MAX_BUFFERED_BYTES = 8 * 2**20

Shape = Callable[[list[Any]], list[Any]]
Cells = list[dict[str, str]]


class Batches:
    """Another thread makes and stores each batch, while the pages of the next are fetched.

    At most two batches are in memory. Leaving the block waits for that thread, and raises what it raised.
    """

    def __init__(self, into: Spool, batch_rows: int, shape: Shape | None) -> None:
        self._into, self._batch_rows, self._shape = into, batch_rows, shape or list
        self._pages: list[Rows] = []
        self._rows = self._bytes = 0
        self._thread = ThreadPoolExecutor(1)
        self._storing: Future[None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        with self._thread:
            if not error:
                self._wait()
                self._store(self._pages)

    def add(self, rows: Rows, size: int) -> None:
        self._pages.append(rows)
        self._rows, self._bytes = self._rows + len(rows), self._bytes + size
        if self._rows >= self._batch_rows or self._bytes >= _MAX_BUFFERED_BYTES:
            self._wait()
            self._storing = self._thread.submit(self._store, self._pages)
            self._pages, self._rows, self._bytes = [], 0, 0

    def _wait(self) -> None:
        if self._storing:
            self._storing.result()

    def _store(self, pages: list[Rows]) -> None:
        tables, line = [], self._into.rows + 1
        for _, group in groupby(pages, lambda rows: isinstance(rows, Written) and (rows.form, rows.between)):
            tables.append(self._table(list(group), line))
            line += len(tables[-1])
        if tables:
            self._into.append(raw.stacked(tables))

    def _table(self, pages: list[Any], line: int) -> pa.Table:
        if isinstance(first := pages[0], Written):
            lines = np.arange(line, line + sum(map(len, pages)))
            return first.form.table(b"".join(page.text for page in pages), first.between, lines)
        rows = self._shape(list(chain.from_iterable(pages)))
        return raw.table(rows, range(line, line + len(rows)))


class Kept:
    """Goes once through the stored rows, and only as far as it is asked."""

    def __init__(self, spool: Spool) -> None:
        self._tables, self._table, self._above = spool.tables(), raw.table([], []), 0

    def cells(self, above: int, count: int) -> Cells:
        """Those of a page, which lies in one batch."""
        while above >= self._above + len(self._table):
            self._above, self._table = self._above + len(self._table), next(self._tables)
        return raw.cells(self._table.slice(above - self._above, count))


@dataclass(frozen=True)
class Print:
    """Enough of a page to know it again. `length` is that of its text, if it was not decoded."""

    count: int
    digest: bytes
    length: int = 0

    @classmethod
    def of(cls, rows: Rows) -> Self:
        if isinstance(rows, Written):
            return cls(len(rows), hashlib.sha256(rows.text).digest(), len(rows.text))
        return cls(len(rows), _digest(rows))

    def starts(self, rows: Rows, kept: Callable[[int], Cells]) -> bool:
        """Another text may hold the same rows, with other spacing or order of keys. What was `kept` tells."""
        if not self.length:
            return _digest(_decoded(rows)[: self.count]) == self.digest
        if isinstance(rows, Written) and hashlib.sha256(rows.text[: self.length]).digest() == self.digest:
            return True
        start = _decoded(rows)[: self.count]
        return raw.cells(raw.table(start, range(len(start)))) == kept(self.count)


def are_equal(these: Rows, those: Rows) -> bool:
    """The count or the first row nearly always tells, and then nothing else is decoded."""
    return len(these) == len(those) and all(
        _digest(part(these)) == _digest(part(those)) for part in (_first, _decoded)
    )


def _first(rows: Rows) -> list[Any]:
    return [rows.first()] if isinstance(rows, Written) else rows[:1]


def _decoded(rows: Rows) -> list[Any]:
    return rows.decoded() if isinstance(rows, Written) else rows


def _digest(rows: list[Any]) -> bytes:
    try:
        text = orjson.dumps(rows, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:  # deeper than orjson goes, or not valid Unicode
        text = ascii(raw.cells(raw.table(rows, range(len(rows))))).encode()
    return hashlib.sha256(text).digest()
