"""JSON Lines, and JSON documents of any size: a list of rows, or an object that holds one."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

import pyarrow as pa

from lastro.core.errors import UnreadableError
from lastro.credit import raw
from lastro.credit.parsing.layout import Layout
from lastro.credit.reading.lines import Lines, too_long

_LIST_KEYS = ("data", "dados", "registros", "eventos", "events", "items", "results")
_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{]|[\[{]\s*$)')
_SPACE = re.compile(r"[ \t\n]*")


def looks_like_json(head: str) -> bool:
    return bool(_START.match(head))


def read_json(file: TextIO, layout: Layout, chunk_size: int) -> Iterator[pa.Table]:
    head = file.read(raw.MAX_LINE_CHARACTERS).strip()
    file.seek(0)
    if _is_json_lines(head, layout):
        yield from _json_lines(Lines(file), chunk_size)
        return
    cursor = _Cursor(file)
    rows = _document_rows(cursor, layout)
    if "\n" not in head:  # on a single line, a row's position says more than its line
        rows = ((position, row) for position, (_, row) in enumerate(rows, 1))
    while True:
        end, batch = cursor.consumed + chunk_size, []
        for row in rows:
            batch.append(row)
            if cursor.consumed >= end:
                break
        if not batch:
            return
        yield raw.table([row for _, row in batch], [line for line, _ in batch])


def _is_json_lines(head: str, layout: Layout) -> bool:
    lines = list(islice(filter(None, map(str.strip, head.split("\n", 200))), 5))
    if lines[0].startswith("[") or lines[0].endswith(("[", "{")):
        return False
    return any(
        raw.PROBLEM not in row
        and not any(isinstance(v, list) and _holds_rows(k, v[:1], layout) for k, v in row.items())
        for row in map(_decoded, lines)
        if isinstance(row, dict)
    )


def _holds_rows(key: str, first: list[Any], layout: Layout) -> bool:
    return key in _LIST_KEYS or (bool(first) and layout.fits(raw.table(first, [0]).column_names))


def _json_lines(lines: Lines, chunk_size: int) -> Iterator[pa.Table]:
    for first, text in lines.chunks(chunk_size):
        numbered = [(number, line) for number, line in enumerate(text.split("\n"), first) if line.strip()]
        yield raw.table([_decoded(line) for _, line in numbered], [number for number, _ in numbered])


def _decoded(line: str) -> Any:
    try:
        return raw.decoder.decode(line)
    except json.JSONDecodeError as error:
        return raw.broken(line, f"JSON inválido na coluna {error.colno}")
    except RecursionError:
        return raw.broken(line, raw.TOO_DEEP)


class _Cursor:
    """Walks a document, decoding one value at a time from a buffer of bounded size."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._text, self._at, self._ended = file, "", 0, False
        self.line, self.consumed = 1, 0

    def peek(self) -> str:
        while True:
            if not self._ended and len(self._text) - self._at <= raw.MAX_LINE_CHARACTERS:
                more = self._file.read(2 * raw.MAX_LINE_CHARACTERS)
                self._text, self._at, self._ended = self._text[self._at :] + more, 0, not more
            elif (space := _SPACE.match(self._text, self._at)) and space.end() > self._at:
                self._advance(space.end())
            else:
                return self._text[self._at : self._at + 1]

    def take(self, expected: str) -> str:
        if not (found := self.peek()) or found not in expected:
            raise self._invalid(self._at)
        self._advance(self._at + 1)
        return found

    def value(self) -> Any:
        self.peek()
        try:
            value, end = raw.decoder.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            cut = error.msg.startswith("Unterminated") or error.pos - self._at > raw.MAX_LINE_CHARACTERS - 8
            raise too_long(self.line) if cut and not self._ended else self._invalid(error.pos) from None
        except RecursionError:
            raise UnreadableError(f"linha {self.line}: {raw.TOO_DEEP}") from None
        if end - self._at > raw.MAX_LINE_CHARACTERS:
            raise too_long(self.line)
        self._advance(end)
        return value

    def members(self, brackets: str) -> Iterator[None]:
        """Stops before each member of a list or object, for the caller to consume."""
        self.take(brackets[0])
        while self.peek() != brackets[1]:
            yield
            if self.peek() != brackets[1]:
                self.take(",")
        self.take(brackets[1])

    def _advance(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self.consumed += to - self._at
        self._at = to

    def _invalid(self, at: int) -> UnreadableError:
        line = self.line + self._text.count("\n", self._at, at)
        return UnreadableError(f"linha {line}: JSON inválido ou incompleto")


def _items(cursor: _Cursor) -> Iterator[tuple[int, Any]]:
    for _ in cursor.members("[]"):
        yield cursor.line, cursor.value()


def _document_rows(cursor: _Cursor, layout: Layout) -> Iterator[tuple[int, Any]]:
    while start := cursor.peek():
        yield from _items(cursor) if start == "[" else _object_rows(cursor, layout)


def _object_rows(cursor: _Cursor, layout: Layout) -> Iterator[tuple[int, Any]]:
    """The rows in an object's lists, or else the object as one row."""
    line, fields, found = cursor.line, {}, False
    for _ in cursor.members("{}"):
        key = str(cursor.value())
        cursor.take(":")
        if cursor.peek() != "[":
            fields[key] = cursor.value()
            continue
        items = _items(cursor)
        first = list(islice(items, 1))
        if _holds_rows(key, [row for _, row in first], layout):
            found = True
            yield from first
            yield from items
        for _ in items:
            pass
    if not found:
        if not layout.fits(raw.table([fields], [0]).column_names):
            raise UnreadableError(
                f"linha {line}: o objeto JSON não é um evento nem traz uma lista de eventos"
            )
        yield line, fields
