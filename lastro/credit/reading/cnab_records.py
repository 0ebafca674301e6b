"""The records of a CNAB return: whole, of one length, and from a header to a trailer."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TextIO

from lastro.core.errors import UnreadableError
from lastro.credit.reading.cnab_layouts import Span
from lastro.credit.reading.lines import Lines

HEADER, TRAILER = "0", "9"
_BLANKS = " \t\n\0\x1a\ufeff"
_STARTS = {
    400: re.compile(r"0[12](RETORNO|REMESSA)", re.IGNORECASE),
    240: re.compile(r"[0-9]{3}00000 {8}"),
}


class Record(NamedTuple):
    """`length` is the text's before its lost trailing blanks were put back."""

    line: int
    kind: str
    text: str
    length: int

    def at(self, span: Span) -> str:
        return self.text[max(span[0] - 1, 0) : span[1]]

    def number(self, span: Span | None) -> int | None:
        text = self.at(span).lstrip(" ") if span else ""
        return int(text) if text.isascii() and text.isdigit() else None


def width_of(head: str) -> int | None:
    start = head.lstrip(_BLANKS)
    return next((width for width, pattern in _STARTS.items() if pattern.match(start)), None)


def records(file: TextIO, width: int) -> Iterator[Record]:
    """Several returns may be joined in one file."""
    is_open, line = False, 0
    for line, text in _lines(file, width):
        if len(text) > width:
            raise UnreadableError(
                f"linha {line}: tem {len(text)} posições, e um registro deste CNAB tem {width}; "
                "o arquivo foi alterado, mudou de codificação ou é de outro leiaute"
            )
        record = Record(line, text.ljust(8)[7 if width == 240 else 0], text.ljust(width), len(text))
        if not record.kind.isdigit():
            raise UnreadableError(f"linha {line}: não é um registro CNAB {width}; o arquivo está corrompido")
        if is_open == (record.kind == HEADER) or not (is_open or _STARTS[width].match(text)):
            lacking = "o trailer" if is_open else "o header"
            raise UnreadableError(f"linha {line}: o retorno CNAB está cortado: falta {lacking} antes dela")
        if record.kind == HEADER and record.text[142 if width == 240 else 1] == "1":
            raise remittance()
        is_open = record.kind != TRAILER
        yield record
    if is_open:
        raise UnreadableError(
            f"o retorno CNAB está cortado: termina na linha {line}, sem trailer; obtenha-o de novo"
        )


def remittance() -> UnreadableError:
    return UnreadableError("o arquivo é uma remessa CNAB, que não diz o que foi pago; use o retorno do banco")


def _lines(file: TextIO, width: int) -> Iterator[tuple[int, str]]:
    lines, extra = Lines(file), 0
    while text := lines.line():
        text, line = text.lstrip("\ufeff\x1a").rstrip("\n"), lines.number - 1 + extra
        if len(text.rstrip("\x1a")) % width == 0 and len(text) >= 2 * width:  # sent with no line endings
            pieces = [text[start : start + width] for start in range(0, len(text), width)]
            extra += len(pieces) - 1
        elif len(text) < width and len(encoded := text.encode()) == width:  # UTF-8, padded by bytes
            pieces = [encoded.decode("latin-1")]
        else:
            pieces = [text]
        for number, piece in enumerate(pieces, line):
            if piece := piece.rstrip(_BLANKS):
                yield number, piece
