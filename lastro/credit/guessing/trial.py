"""Reads the sample under a mapping, as a run would."""

import re
from pathlib import Path

from data_contracts.credit_init import Conferencia, Rejeicao
from data_contracts.credit_mapping import Mapeamento
from lastro.core.errors import UnreadableError
from lastro.credit.guessing import sample
from lastro.credit.parsing.layout import Layout
from lastro.credit.parsing.rows import RowParser

_MOST_REASONS = 10


def trial(path: Path, mapping: Mapeamento) -> Conferencia:
    try:
        read = sample.read(path, Layout(mapping))
    except UnreadableError as error:
        return Conferencia(erro=str(error))
    if not read.rows:
        return Conferencia()
    parts = RowParser(mapping, lambda: [read.rows]).parse(read.rows)
    alike: dict[str, list[tuple[int, str]]] = {}
    for line, reason in zip(*(parts.rejected[name].to_pylist() for name in ("line", "reason")), strict=True):
        kind = reason if "rótulo" in reason else re.sub(r'".*?"', "", reason)
        alike.setdefault(kind, []).append((line, reason))
    commonest = sorted(alike.values(), key=len, reverse=True)[:_MOST_REASONS]
    return Conferencia(
        linhas=len(read.rows),
        lidas=len(parts.events),
        ignoradas=len(parts.skipped),
        rejeitadas=len(parts.rejected),
        arquivo_inteiro=read.whole,
        rejeicoes=[
            Rejeicao(motivo=rows[0][1], linhas=len(rows), primeira_linha=rows[0][0]) for rows in commonest
        ],
    )
