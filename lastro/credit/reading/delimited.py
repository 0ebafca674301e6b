"""CSV and TSV as people save them. Arrow reads regular chunks; the others are read line by line."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lastro.core.errors import UnreadableError
from lastro.core.masking import mask_client, printable, quote
from lastro.core.text import fold
from lastro.credit import raw
from lastro.credit.parsing.cells import PADDING, matches, trimmed
from lastro.credit.parsing.filler import EVENT_FIELDS, TOTAL, without_filler
from lastro.credit.parsing.layout import Layout
from lastro.credit.reading.lines import Lines

MAX_LINES_ABOVE_HEADER = 100
MAX_LINES_IN_A_ROW = 100
_SEPARATORS = ",;\t|"
_MAY_BE_CUT = ("descricao", "contrato", "saldo_corrente")
_SPLIT_AMOUNT = r"[^,.]*[0-9](\.[0-9]{3})*,[0-9]{1,2}"

csv.field_size_limit(max(csv.field_size_limit(), raw.MAX_LINE_CHARACTERS * MAX_LINES_IN_A_ROW))


@dataclass(frozen=True)
class _Header:
    separator: str
    titles: dict[str, str]  # by column name, which is the title made distinct
    shortest_row: int  # a row may leave out the trailing columns that decide nothing
    deciding: list[str]  # the columns of the client, the date and the type
    amount: int | None  # the amount's position, where a comma in it would split it


def read_delimited(file: TextIO, layout: Layout, chunk_size: int) -> Iterator[pa.Table]:
    lines = Lines(file)
    header = _find_header(lines, layout)
    for first, text in lines.chunks(chunk_size):
        rows = _regular(text, first, header)
        if rows is None:
            rows = _irregular(text, first, header, lines)
        yield without_filler(rows, header.titles, header.deciding)


def _header_candidates(lines: Lines) -> Iterator[tuple[int, str, list[str]]]:
    """Each line under each separator. One that ends inside quotes is also tried with those that follow."""
    unfinished = dict.fromkeys(_SEPARATORS, "")
    while lines.number <= MAX_LINES_ABOVE_HEADER and (line := lines.line()):
        for separator in _SEPARATORS if line.strip() else ():
            above, unfinished[separator] = unfinished[separator], ""
            for text in (above + line, line) if above else (line,):
                fields = _split(text, separator)
                if fields is None:
                    if len(text) < raw.MAX_LINE_CHARACTERS:
                        unfinished[separator] = unfinished[separator] or text
                elif len(fields) > raw.MAX_COLUMNS:
                    raise UnreadableError(
                        f"linha {lines.number - 1}: passa do limite de {raw.MAX_COLUMNS} colunas"
                    )
                else:
                    yield lines.number - 1, separator, [printable(f.strip(PADDING)) for f in fields]


def _find_header(lines: Lines, layout: Layout) -> _Header:
    """The first line that names every field, under whichever separator makes it do so."""
    nearest: tuple[tuple[int, int], int, list[str]] | None = None
    for number, separator, titles in _header_candidates(lines):
        if not (missing := layout.missing(titles)):
            return _header(separator, titles, layout)
        distance = (len(missing), -len(titles))
        if nearest is None or distance < nearest[0]:
            nearest = (distance, number, titles)
    if nearest is None:
        raise UnreadableError(
            f"o arquivo está vazio, ou sem cabeçalho nas primeiras {MAX_LINES_ABOVE_HEADER} linhas"
        )
    _, number, titles = nearest
    raise UnreadableError(
        f"nenhum cabeçalho tem a coluna de {layout.describe(layout.missing(titles))}; "
        f"a linha {number} traz {mask_client(', '.join(quote(title) for title in titles[:20]))}; "
        "indique as colunas em campos"
    )


def _header(separator: str, titles: list[str], layout: Layout) -> _Header:
    located = layout.locate(titles)
    used = {field: columns[0] for field, columns in located.items()}
    for field, title in used.items():
        alike = [other for other in located[field] if fold(other) == fold(title)]
        if (titles.count(title) > 1 or len(alike) > 1) and field not in _MAY_BE_CUT:
            raise UnreadableError(f"o cabeçalho repete a coluna {quote(title)} ({field}); renomeie uma delas")
    names = [
        t if t and titles.index(t) == i else f"{t} (coluna {i + 1})".strip() for i, t in enumerate(titles)
    ]
    if len(set(names)) < len(names):
        raise UnreadableError("o cabeçalho repete colunas; renomeie-as")
    needed = [titles.index(title) + 1 for field, title in used.items() if field not in _MAY_BE_CUT]
    return _Header(
        separator,
        dict(zip(names, titles, strict=True)),
        shortest_row=max(needed, default=1),
        deciding=[used[field] for field in EVENT_FIELDS if field in used],
        amount=titles.index(used["valor_evento"]) if separator == "," and "valor_evento" in used else None,
    )


def _split(line: str, separator: str) -> list[str] | None:
    """A line's fields, or None if it ends inside quotes."""
    reader = csv.reader([line, ""], delimiter=separator, skipinitialspace=True)
    fields = next(reader)
    return fields if reader.line_num == 1 else None


def _regular(text: str, first: int, header: _Header) -> pa.Table | None:
    """The chunk's rows if each is one whole line with every column, else None."""
    if ' "' in text and re.search(f'[{header.separator}\n] +"', "\n" + text):
        return None  # Arrow would keep a quote that follows a space
    text = text if text.endswith("\n") else text + "\n"
    width = len(_split(text[: text.index("\n")], header.separator) or [])
    trailing = [f"{raw.LITERAL}{i}" for i in range(len(header.titles), min(width, raw.MAX_COLUMNS))]
    names = [*header.titles, *trailing]
    try:
        rows = pyarrow.csv.read_csv(
            pa.BufferReader(data := text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(rows) != text.count("\n") or "\n" in rows.columns[-1][-1].as_py() or text[0] == "\ufeff":
        return None
    if any(pc.any(pc.not_equal(trimmed(rows[name]), "")).as_py() for name in trailing):
        return None
    if trailing and header.amount is not None:
        pairs = pc.binary_join_element_wise(*rows.columns[header.amount : header.amount + 2], ",")
        if pc.any(matches(pairs, f"^{_SPLIT_AMOUNT}$")).as_py():
            return None
    return rows.drop_columns(trailing).append_column(raw.LINE, pa.array(np.arange(first, first + len(rows))))


def _irregular(text: str, first: int, header: _Header, more: Lines) -> pa.Table:
    lines = [line + "\n" for line in text.split("\n")]
    lines[-1] = lines[-1][:-1]
    if not lines[-1]:
        lines.pop()
    rows: list[dict[str, str]] = []
    numbers: list[int] = []
    at = 0
    while at < len(lines):
        split = _split(lines[at], header.separator)
        fields, used = _spanning(lines, at, header, more) if split is None else (split, 1)
        written = "".join(lines[at : at + used])
        if fields is None:
            rows.append(raw.broken(written.rstrip("\n"), "as aspas abertas nesta linha não se fecham"))
            numbers.append(first + at)
        elif any(field.strip(PADDING) for field in fields):
            rows.append(_row(fields, written, header))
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
    width = len(header.titles)
    like_rows = sum(
        line.count(header.separator) >= width - 1 > 1 for line in lines[at : at + reader.line_num]
    )
    fits = len(fields) >= width and not any(field.strip(PADDING) for field in fields[width:])
    return (fields, reader.line_num) if fits and like_rows < 2 else (None, 1)


def _row(fields: list[str], written: str, header: _Header) -> dict[str, str]:
    width = len(header.titles)
    if len(fields) > width:
        cents = "" if header.amount is None else ",".join(fields[header.amount : header.amount + 2])
        if re.fullmatch(_SPLIT_AMOUNT, cents):
            return raw.broken(written.rstrip("\n"), "a vírgula do valor parece separar colunas; use aspas")
        fits = not any(field.strip(PADDING) for field in fields[width:])
    else:
        fits = len(fields) >= (header.shortest_row if written.endswith("\n") else width)  # else torn, maybe
        if not fits and len(fields) <= 2 and re.match(TOTAL, fields[0].strip(PADDING)):
            return {}
    if not fits:
        return raw.broken(
            written.rstrip("\n"), f"a linha tem {len(fields)} colunas e o cabeçalho tem {width}"
        )
    return dict(zip(header.titles, fields + [""] * width, strict=False))
