"""The cells of an xlsx sheet, as text.

openpyxl's own rows silently leave out a row or a cell that is out of order, and have an object for every
empty column. So this takes the cells from the parser under them.
"""

import re
from collections.abc import Iterator
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from lastro.core.errors import UnreadableError
from lastro.core.masking import quote
from lastro.credit import raw
from lastro.credit.parsing.cells import PADDING

_MAX_ROWS = 2**20  # Excel's own


class _Parser(WorkSheetParser):
    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        if cell["value"] is None and cell["data_type"] != "str" and element.find(FORMULA_TAG) is not None:
            cell["data_type"] = "f"
        return cell


def rows_of(sheet: Any, uncomputed: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that have something, without their trailing empty cells.

    A formula that was saved without its value reads as `uncomputed`.
    """
    book, last, name = sheet.parent, 0, f"aba {quote(sheet.title)}"
    with sheet._get_source() as source:
        formats = book._date_formats, book._timedelta_formats
        for number, found in _Parser(source, sheet._shared_strings, True, book.epoch, *formats).parse():
            if number > _MAX_ROWS:
                raise UnreadableError(f"a {name} passa do limite de {_MAX_ROWS} linhas")
            texts = [
                (cell["column"], uncomputed if cell["data_type"] == "f" else _text(sheet, cell))
                for cell in found
                if cell["value"] is not None or cell["data_type"] == "f"
            ]
            if sum(len(text) for _, text in texts) > raw.MAX_LINE_CHARACTERS:
                raise UnreadableError(
                    f"{name}, linha {number}: passa do limite de {raw.MAX_LINE_CHARACTERS} caracteres"
                )
            if not (width := max((column for column, text in texts if text.strip(PADDING)), default=0)):
                continue
            if width > raw.MAX_COLUMNS:
                raise UnreadableError(f"{name}, linha {number}: passa do limite de {raw.MAX_COLUMNS} colunas")
            if number <= last or len(cells := dict(texts)) < len(texts):
                raise UnreadableError(
                    f"{name}, linha {number}: está fora de ordem ou repete uma célula; "
                    "exporte a planilha de novo"
                )
            yield (last := number), [cells.get(column, "") for column in range(1, width + 1)]


def _text(sheet: Any, cell: dict[str, Any]) -> str:
    value = cell["value"]
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return raw.LITERAL + str(value).lower()
    if isinstance(value, float):  # a spreadsheet has 15 digits, and what lies beyond them is noise
        return f"{raw.LITERAL}{Decimal(f'{round(value, 9) + 0.0:.15g}'):f}"
    shape = ReadOnlyCell(sheet, **cell).number_format or ""
    if isinstance(value, int):
        is_padded = re.fullmatch("00+", shape)  # as an id that shows its zeros
        return str(value).zfill(len(shape)) if is_padded else f"{raw.LITERAL}{value}"
    if isinstance(value, datetime) and value.time() == time() and "h" not in shape.lower():
        return value.date().isoformat()
    return value.isoformat() if isinstance(value, date | time) else str(value)
