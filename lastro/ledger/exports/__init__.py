"""A user's entries as files that other tools open."""

from collections.abc import Callable, Sequence
from typing import Literal

from data_contracts.base import dumps
from data_contracts.ledger import Lancamento
from lastro.ledger.exports import beancount, ofx, spreadsheet

Format = Literal["json", "csv", "excel", "ofx", "beancount"]

_WRITERS: dict[Format, Callable[[Sequence[Lancamento]], str]] = {
    "json": lambda entries: dumps(entries, indent=True).decode() + "\n",
    "csv": spreadsheet.standard,
    "excel": spreadsheet.brazilian,
    "ofx": ofx.statement,
    "beancount": beancount.journal,
}


def export(entries: Sequence[Lancamento], form: Format) -> bytes:
    """Every format is in UTF-8."""
    return _WRITERS[form](entries).encode()
