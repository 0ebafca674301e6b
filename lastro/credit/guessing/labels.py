"""Type and status labels that the vocabulary lacks. Only a plain one is mapped; the others are doubts."""

import re

import numpy as np
import pyarrow.compute as pc

from lastro.core.masking import quote
from lastro.core.text import fold, unaccented
from lastro.credit.guessing.columns import MOST_LABELS, Column
from lastro.credit.guessing.draft import Draft
from lastro.credit.guessing.fields import AMOUNT, CLIENT, STATUS, TYPE
from lastro.credit.parsing import amounts, vocabulary
from lastro.credit.parsing.cells import flags, plain

GROUPS = {TYPE: ("tipos", vocabulary.TYPES), STATUS: ("status", vocabulary.STATUSES)}
# Words that say how or where, and never reverse what the word before them means.
_NEUTRAL = (
    "de do da com por em no na via pix boleto ted cartao online loja nacional internacional mensal rotativo"
)
_FEWEST_STEPS, _NEARLY_ALL = 5, 0.9


def unknown(draft: Draft, name: str) -> dict[str, int]:
    """A field's labels that would reject their rows, with how many."""
    group, usual = GROUPS[name]
    labels = (
        draft.fields[name].labels if name in draft.fields and not (name == TYPE and draft.by_sign) else {}
    )
    stated = draft.keys.get(group, {})
    return {label: rows for label, rows in labels.items() if fold(label) not in usual and label not in stated}


def settle(draft: Draft) -> None:
    for name, (group, usual) in GROUPS.items():
        for label, rows in list(unknown(draft, name).items())[:MOST_LABELS]:
            key, words = f"{group}.{label}", re.findall(r"[^\W_]+", unaccented(label))
            core = fold(" ".join(word for word in words if word not in _NEUTRAL.split()))
            if core in usual:
                draft.state(key, usual[core], "conteudo", "é um rótulo usual, mais o meio ou o lugar")
                continue
            problem = f"{quote(label)}, em {rows} linha(s), é desconhecido, e elas são rejeitadas"
            clue = _balance_clue(draft, label) if name == TYPE else ""
            alike = dict.fromkeys(usual[word] for word in words if word in usual)
            draft.doubt(key, problem + clue, alike or [*dict.fromkeys(usual.values()), "ignorar"])


def _balance_clue(draft: Draft, label: str) -> str:
    """Only a clue, since the file does not say whether its balance is held or owed."""
    if not {AMOUNT, "saldo_corrente"} <= draft.fields.keys():
        return ""
    amount, balance = (_cents(draft.fields[name]) for name in (AMOUNT, "saldo_corrente"))
    clients = draft.fields[CLIENT].cells.dictionary_encode().indices if CLIENT in draft.fields else amount * 0
    order = np.argsort(clients, kind="stable")
    step, size = np.diff(balance[order]), np.abs(amount[order][1:])
    own = flags(pc.equal(plain(draft.fields[TYPE].cells), label))[order][1:] & (size > 0)
    up, down = (int((own & (step == sign * size)).sum()) for sign in (1, -1))
    if max(up, down) < max(_FEWEST_STEPS, _NEARLY_ALL * (up + down)):
        return ""
    way, meaning = ("sobe", "pagamento") if up > down else ("desce", "compra")
    return f"; o saldo {way} com ele, o que num extrato de conta seria {meaning}"


def _cents(column: Column) -> np.ndarray:
    parsed = amounts.parse_amounts(column.cells, None, lambda: amounts.column_separator([column.cells]))
    return np.asarray(parsed.values.fill_null(0))
