"""Reads the sample under a mapping, as a run would."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from data_contracts.credit_init import Conferencia, Rejeicao
from data_contracts.credit_mapping import Mapeamento
from lastro.core.errors import UnreadableError
from lastro.core.masking import mask, printable
from lastro.credit.guessing import sample
from lastro.credit.parsing import checks
from lastro.credit.parsing.layout import Layout
from lastro.credit.parsing.rows import RowParser

_MOST_REASONS = 10


@dataclass(frozen=True)
class Trial:
    """`statement` is the kind of statement that gives the rows their types, if their signs do."""

    counts: Conferencia
    events: pa.Table | None = None
    statement: str | None = None
    warnings: list[str] = field(default_factory=list)


def trial(path: Path, mapping: Mapeamento) -> Trial:
    try:
        read = sample.read(path, layout := Layout(mapping))
        warnings = [*read.notes.warnings, *checks.mismatches(lambda: [read.rows], read.notes.stated, layout)]
    except UnreadableError as error:
        return Trial(Conferencia(erro=str(error)))
    if not read.rows:
        return Trial(Conferencia())
    parts = RowParser(mapping, lambda: [read.rows]).parse(read.rows)
    counts = Conferencia(
        linhas=len(read.rows),
        lidas=len(parts.events),
        ignoradas=len(parts.skipped),
        rejeitadas=len(parts.rejected),
        arquivo_inteiro=read.whole,
        rejeicoes=_commonest(parts.rejected),
    )
    return Trial(counts, parts.events, read.statement, [printable(mask(warning)) for warning in warnings])


def _commonest(rejected: pa.Table) -> list[Rejeicao]:
    alike: dict[str, list[tuple[int, str]]] = {}
    for line, reason in zip(*(rejected[name].to_pylist() for name in ("line", "reason")), strict=True):
        kind = reason if "rótulo" in reason else re.sub(r'".*?"', "", reason)
        alike.setdefault(kind, []).append((line, reason))
    commonest = sorted(alike.values(), key=len, reverse=True)[:_MOST_REASONS]
    return [Rejeicao(motivo=rows[0][1], linhas=len(rows), primeira_linha=rows[0][0]) for rows in commonest]
