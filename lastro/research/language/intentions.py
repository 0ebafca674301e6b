"""What the asker means to do, and the words that show it."""

from collections.abc import Iterator, Sequence

from data_contracts.research_plan import Alegacao, Ativo, Intencao, Metrica
from lastro.research.language.claims import OF_THE_QUOTE
from lastro.research.language.clauses import Clause
from lastro.research.language.terms import Term

_MOST_KEYWORDS = 12
_KEY_GROUPS = ("metric", "move", "shift", "why", "opinion", "judge", "news", "context", "fact")
_BY_GROUP: dict[str, Intencao] = {
    "why": "entender_causa",
    "opinion": "buscar_opiniao",
    "judge": "buscar_opiniao",
    "hint": "buscar_opiniao",
    "news": "buscar_noticias",
}


def of_figures(
    metrics: Sequence[Metrica], assets: Sequence[Ativo], claim: Alegacao | None, past: bool
) -> Iterator[Intencao]:
    """`past` says that the figures are those of days other than today."""
    if claim:
        yield "validar_alta" if claim.direcao == "alta" else "validar_queda"
    rates = [found.tipo == "indicador" for found in assets]
    for metric in metrics:
        if claim and metric == "variacao":
            continue
        if any(rates):
            yield "obter_indicador"
        if metric == "historico":
            yield "obter_historico"
        elif rates and all(rates):
            continue
        elif metric in ("dividendos", "dividend_yield"):
            yield "obter_dividendos"
        elif metric in OF_THE_QUOTE or metric == "volume":
            yield "obter_historico" if past else "obter_cotacao"
        else:
            yield "obter_fundamentos"


def of_searches(clauses: Sequence[Clause]) -> Iterator[Intencao]:
    groups = [term.group for clause in clauses if "qualitativa" in clause.kinds for term in clause.terms]
    if any("qualitativa" in clause.kinds for clause in clauses):
        named = [_BY_GROUP[group] for group in groups if group in _BY_GROUP]
        if not named:
            yield "entender_contexto"
        yield from named
    if any("factual" in clause.kinds for clause in clauses):
        yield "obter_fato"


def keywords(terms: Sequence[Term]) -> list[str]:
    telling = (term for term in terms if term.group in _KEY_GROUPS or term.sense == "percent")
    written = ("".join(token.gap + token.word for token in term.tokens)[1:] for term in telling)
    return list(dict.fromkeys(written))[:_MOST_KEYWORDS]
