"""JSON Lines, and JSON documents of any size: a list of rows, or an object that holds one."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, islice
from typing import Any, TextIO

import numpy as np
import pyarrow as pa

from lastro.core.errors import UnreadableError
from lastro.core.masking import quote
from lastro.core.text import fold
from lastro.credit import raw
from lastro.credit.parsing.cells import PADDING
from lastro.credit.parsing.layout import Layout
from lastro.credit.parsing.vocabulary import LIST_KEYS
from lastro.credit.reading import alike
from lastro.credit.reading.lines import Lines, too_long

_SAMPLE = 100  # the rows of a list that tell whether it holds events
_TRIED = 5
_OBJECT_LINE = re.compile(r"^\{.*\}$", re.MULTILINE)
_START = re.compile(r"""\s*((//|```).*\n\s*)*(\{\s*["'}]|\[\s*[\[\]{]|[\[{]\s*$)""")
_SPACE = re.compile(r"[ \t\n\ufeff\x1a]*")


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
    else:  # later stages tell rows apart by their numbers, so two on one line must not share one
        rows = accumulate(rows, lambda last, row: (max(row[0], last[0] + 1), row[1]))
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
    """Whether the first value is a row on one line or, if it is broken, a line soon after it is."""
    lines = list(islice(filter(None, map(str.strip, head.split("\n", 200))), 5))
    if lines[0].startswith("[") or lines[0].endswith(("[", "{")):
        return False
    try:
        value, end = raw.decoder.raw_decode(head)
    except json.JSONDecodeError as error:
        if len(re.findall(r"\n\s*", head[: error.pos])) > 2:  # it was sound for several lines
            return False
    except RecursionError:
        pass
    else:
        return "\n" not in head[:end] and _is_row(value, layout)
    return any(
        isinstance(row, dict) and raw.PROBLEM not in row and _is_row(row, layout)
        for row in map(_decoded, lines)
    )


def _is_row(value: dict[str, Any], layout: Layout) -> bool:
    """Whether an object stands for itself, and not for a list in it. A purchase may have `items`."""
    lists = list(_lists(value, 1))
    if any(layout.fits(raw.names(items[:_SAMPLE])) for _, items in lists):
        return False
    return not any(fold(key) in LIST_KEYS for key, _ in lists) or layout.fits(raw.names([value]))


def _lists(value: dict[str, Any], depth: int) -> Iterator[tuple[str, list[Any]]]:
    for key, member in value.items():
        if isinstance(member, list):
            yield key, member
        elif isinstance(member, dict) and depth < raw.MAX_DEPTH:
            yield from _lists(member, depth + 1)


def _json_lines(lines: Lines, chunk_size: int) -> Iterator[pa.Table]:
    for first, text in lines.chunks(chunk_size):
        yield lines_table(text, first)


def lines_table(text: str, first: int) -> pa.Table:
    """The lines that are written like one of the first are read in bulk, and the others one by one."""
    if not (model := _model(text)):
        return decoded_lines(enumerate(text.split("\n"), first))
    form, at = model
    # The model's own line is decoded too, which puts its columns in their place among the others'.
    others = list(enumerate(text[:at].split("\n"), first))
    runs, number, at = [], first + len(others), at + 1
    while at < len(text):
        end = form.run(text, at, "\n")
        runs.append(text[at:end])
        number += runs[-1].count("\n") + 1
        at = text.find("\n", end) + 1 or len(text)
        others.append((number - 1, text[end:at].removesuffix("\n")))
    decoded = decoded_lines(others)
    numbers = np.delete(np.arange(first, number), [line - first for line, _ in others])
    if not len(numbers):
        return decoded
    rows = raw.stacked([decoded, form.table("".join(runs).encode(), b"\n", numbers)])
    return rows.sort_by(raw.LINE) if decoded[raw.LINE][-1].as_py() > numbers[0] else rows


def _model(text: str) -> tuple[alike.Form, int] | None:
    """The form of one of the first lines, and where that line ends."""
    for line in islice(_OBJECT_LINE.finditer(text), _TRIED):
        form, end = alike.form_at(text, line.start())
        if form and end == line.end():
            return form, end
    return None


def decoded_lines(lines: Iterable[tuple[int, str]]) -> pa.Table:
    numbered = [(number, line) for number, line in lines if line.strip(PADDING)]
    return raw.table([_decoded(line) for _, line in numbered], [number for number, _ in numbered])


def _decoded(line: str) -> Any:
    try:
        return raw.decoder.decode(line)
    except json.JSONDecodeError as error:
        if (bare := line.strip(PADDING + ",")) != line:  # the BOM of a joined file, or a list's comma
            with suppress(json.JSONDecodeError, RecursionError):
                return raw.decoder.decode(bare)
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

    def preview(self) -> Any:
        """The next value without moving past it, or None if it is large or broken."""
        self.peek()
        with suppress(json.JSONDecodeError, RecursionError):
            return raw.decoder.raw_decode(self._text, self._at)[0]
        return None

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
    """The object as one row, or else the rows in its list."""
    line, whole = cursor.line, cursor.preview()
    if isinstance(whole, dict) and layout.fits(raw.names([whole])) and _is_row(whole, layout):
        yield line, cursor.value()
        return
    found, events = False, None
    for key, items in _streamed_lists(cursor, 1):
        sample = list(islice(items, _SAMPLE))
        if layout.fits(raw.names([row for _, row in sample])):
            if events is not None:
                raise UnreadableError(
                    f"linha {line}: o objeto JSON tem duas listas de eventos, "
                    f"{quote(events)} e {quote(key)}; salve cada uma em um arquivo"
                )
            events = key
        elif fold(key) not in LIST_KEYS:
            continue
        found = True
        yield from sample
        yield from items
    if not found:
        raise UnreadableError(
            f"linha {line}: o objeto JSON não é um evento nem traz uma lista de eventos; "
            "se os campos têm outros nomes, indique-os em campos"
        )


def _streamed_lists(cursor: _Cursor, depth: int) -> Iterator[tuple[str, Iterator[tuple[int, Any]]]]:
    """Each list in an object or in the objects inside it, by its key."""
    if depth > raw.MAX_DEPTH:
        raise UnreadableError(f"linha {cursor.line}: {raw.TOO_DEEP}")
    for _ in cursor.members("{}"):
        key = str(cursor.value())
        cursor.take(":")
        if cursor.peek() == "{":
            yield from _streamed_lists(cursor, depth + 1)
        elif cursor.peek() == "[":
            yield key, (items := _items(cursor))
            for _ in items:
                pass
        else:
            cursor.value()
