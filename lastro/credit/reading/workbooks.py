"""xlsx. Every visible sheet that has our columns is read, with its rows numbered on from the last one's."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain, islice, repeat
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from lastro.core.errors import UnreadableError
from lastro.core.masking import quote
from lastro.credit import raw
from lastro.credit.parsing.cells import PADDING
from lastro.credit.parsing.layout import Layout
from lastro.credit.parsing.notes import Notes
from lastro.credit.reading import containers
from lastro.credit.reading.headers import MAX_LINES_ABOVE_HEADER, Candidate, Header, find_header, next_header
from lastro.credit.reading.sheets import NoEventsError, Part, event_rows

MAX_UNPACKED_BYTES = 2**29  # its shared texts are held in memory
_MAX_ROWS = 2**20  # Excel's own
_UNCOMPUTED = re.compile(rb"(</(\w+:)?f>|<(\w+:)?f\b[^<>]*/>)\s*(<(\w+:)?v ?/>|<(\w+:)?v></|</(\w+:)?c>)")
_FORMULA = raw.LITERAL + "fórmula sem valor salvo"
_DAMAGED = "a planilha xlsx ou o zip está cortado ou corrompido; obtenha-o de novo"

Row = tuple[int, list[str]]


def read_workbook(file: IO[bytes], layout: Layout, batch_rows: int, notes: Notes) -> Iterator[pa.Table]:
    passed: list[tuple[str, str]] = []
    above, read = 0, 0
    with ExitStack() as stack:
        with _damage_explained():
            has_bare_formulas = _inspect(file)
            book = stack.enter_context(closing(_open(file, values=True)))
            formulas = stack.enter_context(closing(_open(file, values=False))) if has_bare_formulas else None
            sheets = [(sheet, formulas and formulas[sheet.title]) for sheet in book.worksheets]
        for values, written in sheets:
            if values.sheet_state != "visible":
                passed.append((values.title, "está oculta"))
                continue
            sheet = _Sheet(_rows(values, written), above, values.title if read else None)
            if not sheet.top:
                continue
            try:
                tables = event_rows(sheet.parts(layout, batch_rows), layout, notes)
                yield from (_with_formulas_refused(table, layout) for table in tables)
            except NoEventsError as error:
                passed.append((values.title, str(error)))
            else:
                above, read = sheet.last, read + 1
    if not read:
        reasons = [f"aba {quote(name)}: {why}" for name, why in passed[:3]]
        raise UnreadableError("; ".join(reasons) or "a planilha está vazia")
    notes.warnings += [f"a aba {quote(name)} não foi lida: {why}" for name, why in passed]


def _inspect(file: IO[bytes]) -> bool:
    """Refuses what is no xlsx, or is too large. Tells whether a formula was saved without its value."""
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        names = {member.filename for member in members}
        if "xl/workbook.bin" in names or {"mimetype", "content.xml"} <= names:
            raise UnreadableError("o arquivo é uma planilha xlsb ou ods; salve-a como xlsx ou CSV")
        if "word/document.xml" in names or "ppt/presentation.xml" in names:
            raise UnreadableError(
                "o arquivo é um documento do Word ou do PowerPoint; salve a tabela como xlsx"
            )
        if "[Content_Types].xml" not in names:
            raise UnreadableError("o arquivo é um zip; extraia os arquivos que ele contém")
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:  # no more than this is inflated
            raise containers.too_large(MAX_UNPACKED_BYTES)
        for member in (member for member in members if "sheets/" in member.filename):
            with archive.open(member) as sheet:
                tail = b""
                while block := sheet.read(2**20):
                    text, tail = tail + block, block[-200:]
                    if (b"f>" in text or b"f " in text) and _UNCOMPUTED.search(text):
                        return True
    return False


def _open(file: IO[bytes], *, values: bool) -> Any:
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which hold no cells
    return load_workbook(file, read_only=True, data_only=values, keep_links=False)


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except UnreadableError:
        raise
    except Exception:  # zipfile and openpyxl raise whatever the damage happens to cause
        raise UnreadableError(_DAMAGED) from None


def _rows(values: Any, written: Any) -> Iterator[Row]:
    """The rows that have something, without their trailing empty cells."""
    with _damage_explained():
        for sheet in filter(None, (values, written)):
            sheet.reset_dimensions()  # exporters often state wrong ones, which would cut rows off
        sources = written.iter_rows() if written else repeat(())
        for number, (row, source) in enumerate(zip(values.iter_rows(), sources, strict=False), 1):
            if number > _MAX_ROWS:
                raise UnreadableError(f"a aba {quote(values.title)} passa do limite de {_MAX_ROWS} linhas")
            cells = ["" if cell.value is None else _text(cell) for cell in row]
            for at, cell in enumerate(source):
                if cell.data_type == "f" and row[at].value is None and row[at].data_type != "str":
                    cells[at] = _FORMULA
            while cells and not cells[-1].strip(PADDING):
                cells.pop()
            if len(cells) > raw.MAX_COLUMNS:
                raise UnreadableError(f"linha {number}: passa do limite de {raw.MAX_COLUMNS} colunas")
            if cells:
                yield number, cells


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return raw.LITERAL + str(value).lower()
    if isinstance(value, int):
        padded = re.fullmatch("00+", cell.number_format or "")  # as an id that shows its zeros
        return str(value).zfill(len(padded[0])) if padded else f"{raw.LITERAL}{value}"
    if isinstance(value, float):  # a spreadsheet has 15 digits, and what lies beyond them is noise
        return f"{raw.LITERAL}{Decimal(f'{round(value, 9) + 0.0:.15g}'):f}"
    if isinstance(value, datetime) and value.time() == time() and "h" not in cell.number_format.lower():
        return value.date().isoformat()
    return value.isoformat() if isinstance(value, date | time) else str(value)


class _Sheet:
    """`above` is how many lines the earlier sheets had. Then a row's line needs the sheet's `name` too."""

    def __init__(self, rows: Iterator[Row], above: int, name: str | None) -> None:
        self._rows = ((above + number, cells) for number, cells in rows)
        self._above, self._name = above, name
        self.top = list(islice(self._rows, MAX_LINES_ABOVE_HEADER))
        self.last = above

    def parts(self, layout: Layout, batch_rows: int) -> Iterator[Part]:
        width = max(len(cells) for _, cells in self.top)

        def candidate(line: int, cells: list[str]) -> Candidate:
            return Candidate(line, "", cells + [""] * (width - len(cells)))

        try:
            header = find_header((candidate(*row) for row in self.top), layout)
        except UnreadableError as error:
            if any(not layout.lacks(candidate(*row).titles) for row in self.top):
                raise
            raise NoEventsError(str(error)) from None
        has_sections, batch = layout.may_be_statement(header.titles), list[Row]()
        for line, cells in chain(self.top, self._rows):
            if line <= header.line:
                continue
            self.last = line
            is_text = has_sections and not re.search("[0-9]", "".join(cells))
            following = next_header(candidate(line, cells), layout) if is_text else None
            if not following:
                batch.append((line, cells))
            if batch and (following or len(batch) == batch_rows):
                yield header, self._table(header, batch)
                batch = []
            header = following or header
        if batch:
            yield header, self._table(header, batch)

    def _table(self, header: Header, batch: list[Row]) -> pa.Table:
        """A cell to the right of the header is a note, and shifts no other as it would in a CSV."""
        padding = [""] * len(header.titles)
        rows = [dict(zip(header.titles, cells + padding, strict=False)) for _, cells in batch]
        table = raw.table(rows, [line for line, _ in batch])
        if self._name is None:
            return table
        places = [f"aba {quote(self._name)}, linha {line - self._above}" for line, _ in batch]
        return raw.with_column(table, raw.PLACE, pa.array(places))


def _with_formulas_refused(rows: pa.Table, layout: Layout) -> pa.Table:
    fields = layout.locate(rows.column_names).keys() - {"descricao", "saldo_corrente"}
    lacking = pa.repeat(False, len(rows))
    for field in fields:
        lacking = pc.or_(lacking, pc.equal(layout.column(rows, field), _FORMULA))
    if not pc.any(lacking).as_py():
        return rows
    problem = "uma fórmula foi salva sem o seu valor; abra a planilha, recalcule-a e salve-a"
    return raw.with_column(rows, raw.PROBLEM, pc.if_else(lacking, problem, None))
