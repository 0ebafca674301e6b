"""CSV and TSV as people save them. Arrow reads regular chunks; the others are read line by line."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lastro.core.errors import UnreadableError
from lastro.core.masking import mask_client, printable, quote
from lastro.credit import raw
from lastro.credit.parsing.cells import flags
from lastro.credit.parsing.layout import Layout
from lastro.credit.reading.lines import Lines

MAX_LINES_ABOVE_HEADER = 100
MAX_LINES_IN_A_ROW = 100
_SEPARATORS = ",;\t|"
_MAY_BE_CUT = ("descricao", "contrato", "saldo_corrente")

csv.field_size_limit(max(csv.field_size_limit(), raw.MAX_LINE_CHARACTERS * MAX_LINES_IN_A_ROW))


@dataclass(frozen=True)
class _Header:
    separator: str
    titles: list[str]
    names: list[str]  # the titles, made distinct
    shortest_row: int  # a row may leave out the trailing columns that decide nothing


def read_delimited(file: TextIO, layout: Layout, chunk_size: int) -> Iterator[pa.Table]:
    lines = Lines(file)
    header = _find_header(lines, layout)
    for first, text in lines.chunks(chunk_size):
        rows = _regular(text, first, header)
        yield _without_filler(_irregular(text, first, header, lines) if rows is None else rows, header)


def _find_header(lines: Lines, layout: Layout) -> _Header:
    """The first line that names every field, under whichever separator makes it do so."""
    nearest: tuple[tuple[int, int], int, list[str]] | None = None
    while lines.number <= MAX_LINES_ABOVE_HEADER and (line := lines.line()):
        for separator in _SEPARATORS if line.strip() else ():
            titles = [printable(title).strip("\ufeff ") for title in _split(line, separator)]
            if len(titles) > raw.MAX_COLUMNS:
                raise UnreadableError(
                    f"linha {lines.number - 1}: passa do limite de {raw.MAX_COLUMNS} colunas"
                )
            if not (missing := layout.missing(titles)):
                return _header(separator, titles, layout)
            distance = (len(missing), -len(titles))
            if nearest is None or distance < nearest[0]:
                nearest = (distance, lines.number - 1, titles)
    if nearest is None:
        raise UnreadableError("o arquivo está vazio")
    _, number, titles = nearest
    raise UnreadableError(
        f"nenhum cabeçalho tem a coluna de {layout.describe(layout.missing(titles))}; "
        f"a linha {number} traz {mask_client(', '.join(quote(title) for title in titles[:20]))}; "
        "indique as colunas em campos"
    )


def _header(separator: str, titles: list[str], layout: Layout) -> _Header:
    used = {field: columns[0] for field, columns in layout.locate(titles).items()}
    for field, title in used.items():
        if titles.count(title) > 1 and field not in _MAY_BE_CUT:
            raise UnreadableError(f"o cabeçalho repete a coluna {quote(title)} ({field}); renomeie uma delas")
    names = [
        t if t and titles.index(t) == i else f"{t} (coluna {i + 1})".strip() for i, t in enumerate(titles)
    ]
    needed = [titles.index(title) + 1 for field, title in used.items() if field not in _MAY_BE_CUT]
    return _Header(separator, titles, names, max(needed, default=1))


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _regular(text: str, first: int, header: _Header) -> pa.Table | None:
    """The chunk's rows if each is one whole line with every column, else None."""
    if text.count('"') % 2 or f'{header.separator} "' in text:
        return None
    try:
        rows = pyarrow.csv.read_csv(
            pa.BufferReader(data := text.encode()),
            pyarrow.csv.ReadOptions(column_names=header.names, block_size=len(data) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(header.names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(rows) != text.count("\n") + (not text.endswith("\n")) or "\n" in rows.columns[-1][-1].as_py():
        return None
    return rows.append_column(raw.LINE, pa.array(np.arange(first, first + len(rows))))


def _irregular(text: str, first: int, header: _Header, more: Lines) -> pa.Table:
    lines = [line + "\n" for line in text.split("\n")]
    lines[-1] = lines[-1][:-1]
    if not lines[-1]:
        lines.pop()
    rows: list[dict[str, str]] = []
    numbers: list[int] = []
    at = 0
    while at < len(lines):
        line = lines[at]
        fields: list[str] | None = _split(line, header.separator)
        used = 1
        if fields and fields[-1].endswith("\n"):  # the line ends inside quotes
            fields, used = _spanning(lines, at, header, more)
        if fields is None:
            rows.append(raw.broken(line.rstrip("\n"), "as aspas abertas nesta linha não se fecham"))
        else:
            rows.append(_row(fields, line, header))
        numbers.append(first + at)
        at += used
    return raw.table(rows, numbers)


def _spanning(lines: list[str], at: int, header: _Header, more: Lines) -> tuple[list[str] | None, int]:
    """A row with line breaks in a quoted field. A stray quote must not swallow the rows after it."""

    def following() -> Iterator[str]:
        for index in range(at, at + MAX_LINES_IN_A_ROW):
            if index == len(lines):
                if not (line := more.line()):
                    return
                lines.append(line)
            yield lines[index]

    reader = csv.reader(following(), delimiter=header.separator, skipinitialspace=True, strict=True)
    try:
        fields = next(reader)
    except csv.Error:
        return None, 1
    spanned = lines[at : at + reader.line_num]
    each_is_a_row = all(line.count(header.separator) >= len(header.names) - 1 > 1 for line in spanned)
    return (fields, reader.line_num) if len(fields) == len(header.names) and not each_is_a_row else (None, 1)


def _row(fields: list[str], line: str, header: _Header) -> dict[str, str]:
    expected = len(header.names)
    shortest = header.shortest_row if line.endswith("\n") else expected  # an unfinished last line may be torn
    if any(map(str.strip, fields)) and (len(fields) < shortest or any(map(str.strip, fields[expected:]))):
        problem = f"a linha tem {len(fields)} colunas e o cabeçalho tem {expected}"
        return raw.broken(line.rstrip("\n"), problem) if line.strip("\x1a \t\n") else {}
    return dict(zip(header.names, fields + [""] * expected, strict=False))


def _without_filler(rows: pa.Table, header: _Header) -> pa.Table:
    """Drops empty rows, and the header where joined files repeat it."""
    columns = {name: rows[name] for name in header.names if name in rows.column_names}
    titles = dict(zip(header.names, header.titles, strict=True))
    whole = (
        flags(rows[raw.PROBLEM].is_null()) if raw.PROBLEM in rows.column_names else np.ones(len(rows), bool)
    )
    empty, repeated = whole.copy(), whole.copy()
    for name, column in columns.items():
        if not (empty.any() or repeated.any()):
            return rows
        text = pc.utf8_trim(column.fill_null(""), "\ufeff\xa0\t\x1a ")
        empty &= flags(pc.equal(text, ""))
        repeated &= flags(pc.equal(pc.utf8_trim(text, '"'), titles[name]))
    return rows.filter(~(empty | repeated))
