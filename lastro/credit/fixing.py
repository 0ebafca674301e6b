"""Checks a correction of a rejected row, and refuses one that could lose or double money."""

import json
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from data_contracts.service_credit import Correcao, PedidoCorrecao
from lastro.core.errors import ConflictError, UnreadableError, UsageError
from lastro.core.masking import printable
from lastro.core.times import now
from lastro.credit import raw
from lastro.credit.fix import Fix, parse_alone
from lastro.credit.rules import identity
from lastro.credit.source import Source
from lastro.credit.store import events, fixes, pending, rejections

_CLUES = ("reference", "client", "date", "type", "amount")
_INSTEAD = "correct it in its file or API, or discard it"


@dataclass(frozen=True)
class Checked:
    """`rejection` is the stored row that `fix` replaces."""

    rejection: Any
    fix: Fix
    audit: Correcao


def check(connection: sa.Connection, source: Source, item: str, asked: PedidoCorrecao) -> Checked | None:
    """None if this very correction has been made."""
    author, reason = printable(asked.autor).strip(), printable(asked.motivo).strip()
    for field, text in (("autor", author), ("motivo", reason)):
        if not text:
            raise UsageError(f"{field}: it is kept with the fix, and must not be blank")
    edits = _flat(asked.registro)
    row, original = rejections.one(connection, item), pending.find(connection, item)
    if not (row and original):
        done = fixes.audit_of(connection, item)
        if done and done.autor == author and edits.items() <= _flat(done.registro).items():
            return None
        raise ConflictError("id: the row has been fixed, discarded or read again meanwhile")
    cells = {name: text for name, text in json.loads(row.cells).items() if name != raw.PROBLEM} | edits
    parsed = parse_alone(cells, row.line, source.mapping)
    if len(parsed.rejected):
        raise UsageError(f"registro: {parsed.rejected['reason'][0].as_py()}")
    if not len(parsed.events):
        raise UsageError("registro: its label is one that the source ignores; discard the row instead")
    event = identity.identify(parsed.events, source.id, source.mapping, row.lineage).to_pandas()
    if not events.history(connection, event["key"]).empty:
        raise ConflictError(f"registro: the source has this event already, so {_INSTEAD}")
    earlier = [fix for fix in fixes.of_source(connection, source.id) if fix.digest == row.cells_digest]
    if rejections.twins(connection, row) or any(fix.reaches(row.lineage) for fix in earlier):
        raise ConflictError(f"id: another row has the very same cells, so {_INSTEAD}")
    key, client, date = event["key"][0], event["client"][0], int(event["date"][0])
    clues = {name: value for name in _CLUES if (value := getattr(row, name)) not in (None, "")}
    if "reference" not in clues and len(clues) < 2:
        clues |= {"client": client}
    first, last = min(row.first_date, date), max(row.last_date, date)
    audit = Correcao(
        original=original, registro=raw.restore(cells), autor=author, motivo=reason, corrigido_em=now()
    )
    return Checked(row, Fix(row.cells_digest, cells, key, row.lineage, clues, first, last), audit)


def _flat(record: dict[str, Any]) -> dict[str, str]:
    """A null empties its cell."""
    try:
        if any(name.startswith(raw.LITERAL) for name in raw.names([record])):
            raise UsageError("registro: it is nested too deeply, or a name starts with a control character")
        table = raw.table([record], [1]).drop_columns([raw.LINE])
    except UnreadableError as error:
        raise UsageError(f"registro: {error}") from None
    return {name: table[name][0].as_py() or "" for name in table.column_names}
