"""Which entries an undo or a correction is about."""

import re
from collections.abc import Sequence

from data_contracts.ledger_reading import Leitura, Rascunho
from lastro.core.text import unaccented
from lastro.ledger.model import Kept
from lastro.ledger.rules.entries import reopened

REACH = 50


def meant(reading: Leitura, recent: Sequence[Kept]) -> list[Kept]:
    """The latest entry that fits what the message names, or all those of its message."""
    if reading.alvo_ultimos:
        return list(reversed(recent[: reading.alvo_ultimos]))
    if reading.alvo_posicao:
        last = [kept for kept in reversed(recent) if kept.turn == recent[0].turn]
        placed = last[reading.alvo_posicao - 1 : reading.alvo_posicao] if len(last) > 1 else []
        return [kept for kept in placed if _fits(reading, reopened(kept))]
    found = next((kept for kept in recent if _fits(reading, reopened(kept))), None)
    if found and reading.alvo_todos:
        return [kept for kept in reversed(recent) if kept.turn == found.turn]
    return [found] if found else []


def among(reading: Leitura, drafts: Sequence[Rascunho]) -> int | None:
    fitting = (index for index, draft in enumerate(drafts) if _fits(reading, draft))
    return next((index for index in fitting if reading.alvo_posicao in (None, index + 1)), None)


def _fits(reading: Leitura, draft: Rascunho) -> bool:
    names = filter(None, (draft.descricao, draft.categoria, draft.subcategoria, draft.estabelecimento))
    words = set(re.findall(r"[^\W_]+", unaccented(" ".join(names))))
    return (
        words.issuperset(reading.alvo)
        and reading.alvo_valor in (None, draft.valor, draft.valor_da_parcela)
        and reading.alvo_data in (None, draft.data)
    )
