"""Reads a window of a table or a query, by its cursor column.

The database leaves out only the rows that are surely outside the window. The rest are judged by the parser
that reads every other date, so offsets, bare dates and odd spellings mean here what they mean in a file.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from data_contracts.credit_mapping import Mapeamento
from lastro.core.errors import RefusedError
from lastro.core.masking import quote
from lastro.core.text import fold
from lastro.core.times import DAY, EPOCH, to_micros
from lastro.credit import raw
from lastro.credit.parsing.cells import flags, matches
from lastro.credit.parsing.dates import DateColumn
from lastro.credit.parsing.layout import Layout
from lastro.credit.reading.databases import Database, Kind, identifier

ENDLESS = datetime(9999, 1, 1, tzinfo=UTC)
_MOST_ROWS_AT_ONCE = 20_000  # as Python objects they take far more room than in a table
_SERIAL = r"^\x1e?[1-9][0-9]{0,6}$"  # some would pass for a spreadsheet's dates, and be left out
_NAME_A_TIME = "ele é a hora em que a linha mudou, e a chave da tabela vai em campos.referencia_externa"
_ISO_DAY = r"^(19|2[01])[0-9]{2}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"


@dataclass(frozen=True)
class Window:
    start: datetime
    end: datetime


def cursor_of(columns: Sequence[tuple[str, Kind]], mapping: Mapeamento) -> tuple[str, list[str]]:
    """The field that the cursor is, and its columns. Raises `RefusedError` if the mapping does not fit."""
    names = [name for name, _ in columns]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise RefusedError(f"a coluna {quote(repeated[0])} aparece duas vezes; dê-lhe outro nome com AS")
    wanted = [*mapping.campos.values(), mapping.campo_referencia or ""]
    # A path into a JSON column shows only in the rows.
    paths = [path for path in wanted if "." in path and path.partition(".")[0] in names]
    layout, known = Layout(mapping), [*names, *paths]
    listed = f"as colunas são {quote(', '.join(names), 400)}"
    if missing := layout.missing(known):
        raise RefusedError(f"falta a coluna de {layout.describe(missing)}; {listed}")
    found = layout.locate(known)
    field = "updated_at" if "updated_at" in found else "data_evento"
    if named := mapping.campo_referencia:
        if fold(named) not in map(fold, known):
            raise RefusedError(f"falta a coluna {quote(named)} (campo_referencia); {listed}")
        if fold(named) in map(fold, found.get("data_evento", [])):
            field = "data_evento"
        elif fold(named) not in map(fold, found.get("updated_at", [])):
            raise RefusedError(f"a coluna {quote(named)} não serve de campo_referencia; {_NAME_A_TIME}")
    return field, found.get(field, [])


def read(database: Database, mapping: Mapeamento, window: Window, batch_rows: int) -> Iterator[pa.Table]:
    """Raw tables. A row whose cursor is empty or unreadable is in every window."""
    columns = database.columns()
    field, cursors = cursor_of(columns, mapping)
    kind = dict(columns).get(cursors[0], "other") if cursors else "other"
    condition, values = (
        _condition(identifier(cursors[0]), kind, mapping, window) if cursors else ("1 = 1", [])
    )
    names, line = [name for name, _ in columns], 1
    for batch in database.rows(condition, values, min(batch_rows, _MOST_ROWS_AT_ONCE)):
        table = raw.table([dict(zip(names, row, strict=True)) for row in batch], range(len(batch)))
        table = table.filter(_inside(table, field, mapping, window))
        lines = pa.array(range(line, line + len(table)), pa.int64())
        yield table.drop_columns([raw.LINE]).append_column(raw.LINE, lines)
        line += len(table)


def _condition(column: str, kind: Kind, mapping: Mapeamento, window: Window) -> tuple[str, list[object]]:
    zone = ZoneInfo(mapping.timezone)
    # Two days cover any offset that a text may carry, and a day that began before the window.
    first, last = window.start - timedelta(days=2), window.end + timedelta(days=2)
    if kind in ("instant", "local", "date"):
        bounds: list[object] = [first, last]
        if kind != "instant":
            bounds = [moment.astimezone(zone).replace(tzinfo=None) for moment in (first, last)]
        lower = f"{column} >= $1" if window.start > EPOCH else f"({column} >= $1 OR {column} < $1)"
        endless = f"{column} IN ('infinity', '-infinity')"
        return f"({lower} AND {column} <= $2) OR {column} IS NULL OR {endless}", bounds
    if kind == "other" or not (mapping.formato_data or "%Y-%m-%d").startswith("%Y-%m-%d"):
        return "1 = 1", []
    day = f"substr({column}, 1, 10)"
    days: list[object] = [str(first.date()) if window.start > EPOCH else "", str(last.date())]
    if kind == "text":
        return f'({column} ~ $3 AND {day} COLLATE "C" NOT BETWEEN $1 AND $2) IS NOT TRUE', [*days, _ISO_DAY]
    is_iso = f"{day} GLOB '[12][019]??-??-??' AND date({day}) IS NOT NULL"
    return f"({is_iso} AND {day} NOT BETWEEN $1 AND $2) IS NOT TRUE", days


def _inside(table: pa.Table, field: str, mapping: Mapeamento, window: Window) -> pa.Array:
    """A bare date stands for its whole day."""
    cells = Layout(mapping).column(table, field)
    if field == "updated_at" and not mapping.formato_data and flags(matches(cells, _SERIAL)).any():
        raise RefusedError(f"o cursor (campo_referencia) tem números sequenciais; {_NAME_A_TIME}")
    parsed, timed = DateColumn(lambda: [cells], mapping.timezone, mapping.formato_data).parse(cells)
    begins = np.asarray(parsed.values.fill_null(0))
    ends = np.where(flags(timed), begins, begins + DAY - 1)
    inside = (begins <= to_micros(window.end)) & ((ends >= to_micros(window.start)) | (window.start <= EPOCH))
    return pa.array(inside | flags(parsed.values.is_null()))
