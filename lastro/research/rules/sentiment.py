"""The tone of a text, by counting words from two lists."""

import re
from typing import Literal

from lastro.core.text import unaccented

_POSITIVE = re.compile(
    r"altas?|sob(e|em)|sub(iu|iram|ida)|dispar(a|am|ou|aram|ada)|avanc(a|am|o|ou|aram)|valoriz\w+|recordes?"
    r"|otimis\w+|positiv[oa]s?|atrativ[oa]s?|cresc(e|em|eu|imento)|super(a|am|ou|aram)|melhor(a|ou)|ganhos?"
    r"|solid[oa]s?|robust[oa]s?|favorave(l|is)|rall(y|ied)|surg(e|es|ed)|soar(s|ed)|gain(s|ed)|rose|bullish"
)
_NEGATIVE = re.compile(
    r"quedas?|ca(i|em|iu|iram)|despenc\w+|desab\w+|tomb(a|o|ou)|recu(a|am|o|ou|aram)|desvaloriz\w+|derret\w+"
    r"|prejuizos?|perdas?|pessimis\w+|negativ[oa]s?|preocup\w+|crises?|fraudes?|escandalos?|rebaix\w+"
    r"|decepcion\w+|pior(a|ou)|frac[oa]s?|temor(es)?|calotes?|fell|drop(s|ped)|plung\w+|loss(es)?|bearish"
)
_NEGATIONS = {"nao", "sem", "nem", "nunca", "not"}


def sentiment(text: str) -> Literal["positivo", "negativo"] | None:
    """A side wins with at least two words, and more than twice the other's. A negated word is left out."""
    words = re.findall(r"[a-z]+", unaccented(text))
    counted = [word for at, word in enumerate(words) if _NEGATIONS.isdisjoint(words[max(0, at - 2) : at])]
    good = sum(bool(_POSITIVE.fullmatch(word)) for word in counted)
    bad = sum(bool(_NEGATIVE.fullmatch(word)) for word in counted)
    if max(good, bad) < 2 or max(good, bad) <= 2 * min(good, bad):
        return None
    return "positivo" if good > bad else "negativo"
