"""Whether the rows' types come from a column or from their signs."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from lastro.credit.guessing import fields
from lastro.credit.guessing.draft import Draft
from lastro.credit.guessing.fields import TYPE
from lastro.credit.guessing.sample import ANY_CLIENT
from lastro.credit.guessing.trial import trial
from lastro.credit.parsing import signs, vocabulary
from lastro.credit.parsing.labels import parse_labels

_NEARLY_ALL = 0.9
_OPPOSITES = {"pagamento": "estorno_pagamento", "compra": "estorno"}
_MEANINGS = {
    signs.ACCOUNT: "é um extrato de conta: o que entra é pagamento, e o que sai é compra",
    signs.CARD: "é uma fatura de cartão: o positivo é compra, e o negativo é pagamento",
}


def settle(draft: Draft, path: Path) -> None:
    """A column of labels wins over signs that are all the same, which would make every row a payment."""
    mapping = draft.mapping
    if not draft.has_client:
        constants = mapping.constantes | {"identificador_cliente": ANY_CLIENT}
        mapping = mapping.model_copy(update={"constantes": constants})
    tried = trial(path, mapping)
    has_both_signs = tried.events is not None and len(tried.events["type"].unique()) > 1
    if not (tried.statement in _MEANINGS and has_both_signs):
        fields.by_content(draft, [TYPE])
    if tried.statement not in _MEANINGS or TYPE in draft.keys.get("campos", {}):
        return
    if f"campos.{TYPE}" not in draft.doubts:
        draft.by_sign = True
        draft.guesses.pop(f"campos.{TYPE}", None)
        draft.explain("tipos", "pelo sinal", "conteudo", _MEANINGS[tried.statement])
    if ours := [c.name for c in draft.free if fields.known_share(c, vocabulary.TYPES) >= _NEARLY_ALL]:
        draft.doubt(
            f"campos.{TYPE}", "vale o sinal, mas há uma coluna de tipos; se ela manda, indique-a", ours
        )


def doubt_signs(draft: Draft, events: pa.Table) -> None:
    """A negative amount reverses its type, which a file that signs its amounts by type does not mean."""
    labels = list(draft.fields[TYPE].labels) if TYPE in draft.fields else []
    meanings = parse_labels(pa.array(labels, pa.string()), draft.mapping.tipos, vocabulary.TYPES, "tipos")
    for label, kind in zip(labels, meanings.values.to_pylist(), strict=True):
        amounts = events.filter(pc.equal(events["type"], kind or ""))["amount"]
        if kind in _OPPOSITES and len(amounts) > 1 and pc.mean(pc.less(amounts, 0)).as_py() >= _NEARLY_ALL:
            problem = f"os valores de {kind} são negativos, o que inverte o seu efeito"
            advice = f"se não são estornos, mapeie o rótulo para {_OPPOSITES[kind]}, e o sinal o desinverte"
            draft.doubt(f"tipos.{label}", f"{problem}; {advice}", [_OPPOSITES[kind], kind])
