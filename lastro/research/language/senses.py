"""Cues whose sense depends on their neighbours."""

from collections.abc import Sequence

from lastro.research.language.clauses import Clause
from lastro.research.language.terms import OF, Term, may_name, term_at

_READINGS = frozenset({"resultado", "leitura", "previa", "numeros"})


def _is_a_rate(term: Term) -> bool:
    return any(alias.asset.tipo in ("indicador", "indice", "moeda") for alias in term.aliases)


def settle(terms: Sequence[Term]) -> None:
    """Changes the tags of the terms that do not mean here what they mean alone."""
    for at, term in enumerate(terms):
        before, after = term_at(terms, at - 1), term_at(terms, at + 1)
        owned = term_at(terms, at + 2) if after.text in OF else after
        if term.text in _READINGS and _is_a_rate(owned):
            term.group, term.sense = "metric", "preco"  # "o resultado do IPCA"
        elif term.text in ("crescimento", "diferenca entre") and "metric" in (
            owned.group,
            term_at(terms, at + 2).group,
        ):
            term.group, term.sense = "peers", "compare"  # "o crescimento da receita"
        elif term.text in ("fala", "diz") and (before.sense in ("stop", "greeting") or before.text == "e"):
            term.group, term.sense = "plain", "filler"  # "fala o preço"
        elif term.text.startswith(("anunciad", "divulgad")) and before.group == "metric":
            term.group, term.sense = "plain", "filler"  # "os proventos anunciados"
        elif term.text == "pontos" and (before.sense == "word" or owned.sense == "event"):
            term.group, term.sense = "plain", "word"  # "os principais pontos"
        elif term.text in ("quem e", "quem foi") and after.text in ("mais", "menos"):
            term.group, term.sense = "peers", "compare"  # "quem é mais endividada"
        elif (
            term.sense == "greeting"
            and " " not in term.text
            and (before.sense == "word" or before.text in OF)
        ):
            term.group, term.sense = "plain", "word"  # "crédito pessoal"
        elif term.text == "quando" and before.sense in ("name", "code") and after.text in ("a", "o"):
            term.group, term.sense = "context", "impact"  # "o que faz o dólar quando a Selic cai"


def name_by_figure(numeric: Sequence[Clause]) -> None:
    """Where a figure is asked of nothing else, "os juros" are the Selic and "a bolsa" is the Ibovespa."""
    for clause in numeric:
        if clause.has("asset", "unknown") and not clause.has("compare"):
            continue
        for at, term in enumerate(clause.terms):
            if may_name(term) and not term.asset and term_at(clause.terms, at - 1).text not in ("na", "em"):
                term.group, term.sense, term.asset = "asset", "name", term.aliases[0].asset
