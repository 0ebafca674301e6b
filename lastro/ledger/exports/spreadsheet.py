"""CSV, with a row an entry."""

import csv
import io
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal

from data_contracts.ledger import Lancamento
from lastro.core.text import inert

_COLUMNS = [name for name in Lancamento.model_fields if name != "partes"]


def standard(entries: Sequence[Lancamento]) -> str:
    return _table(entries, ",", inert)


def brazilian(entries: Sequence[Lancamento]) -> str:
    """As Excel in Portuguese opens it on a double click."""
    return "\ufeff" + _table(entries, ";", _local)


def _local(cell: object) -> object:
    if isinstance(cell, Decimal):
        return str(cell).replace(".", ",")
    return f"{cell:%d/%m/%Y}" if isinstance(cell, date) else inert(cell)


def _table(entries: Sequence[Lancamento], separator: str, shown: Callable[[object], object]) -> str:
    file = io.StringIO()
    file.write(separator.join(_COLUMNS) + "\r\n")
    # Quoted, so that a spreadsheet that splits on the other separator finds no formula inside a text.
    writer = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL)
    writer.writerows([shown(getattr(entry, name)) for name in _COLUMNS] for entry in entries)
    return file.getvalue()
