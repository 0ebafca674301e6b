"""Cues whose sense depends on their neighbours."""

from collections.abc import Sequence

from lastro.research.language.clauses import Clause
from lastro.research.language.terms import OF, Term, may_name, term_at

_REACH = 10
_QUALIFIED = frozenset({"credito", "emprestimo", "economista", "financas", "acao", "empresa", "mais", "um"})


def _is_a_rate(term: Term) -> bool:
    return any(alias.asset.tipo in ("indicador", "indice", "moeda") for alias in term.aliases)


def _only_dates_a_figure(before: Sequence[Term]) -> bool:
    """In "quanto caiu desde a fraude", the event says when, and is not asked about."""
    asked = Clause(terms=list(before))
    figure = asked.has("metric", "ask") or (asked.says("qual") and any(map(_is_a_rate, before)))
    return figure and Clause(terms=asked.terms[-3:]).says("desde", "apos", "depois", "antes")


def _meaning(terms: Sequence[Term], at: int) -> tuple[str, str] | None:
    term, before, after = terms[at], term_at(terms, at - 1), term_at(terms, at + 1)
    owned = term_at(terms, at + 2) if after.text in ("o", "a", *OF) else after
    match term.text:
        case "resultado" | "leitura" | "previa" | "numeros" if _is_a_rate(owned):
            return "metric", "preco"  # "o resultado do IPCA"
        case "crescimento" | "diferenca entre" if owned.group == "metric":
            return "peers", "compare"  # "o crescimento da receita"
        case "quem e" | "quem foi" if owned.text in ("mais", "menos", "maior", "menor"):
            return "peers", "compare"  # "quem é mais endividada"
        case "fala" | "diz" if before.sense in ("stop", "greeting") or before.text == "e":
            return "plain", "filler"  # "fala o preço"
        case "entender" if (
            owned.group != "metric" and after.text not in ("qual", "quanto") and after.group != "ask"
        ):
            return "why", "cause"  # "entender a queda", but not "entender qual o preço"
        case "anunciado" | "anunciados" if before.group == "metric":
            return "plain", "filler"  # "os proventos anunciados"
        case "pontos" if before.sense == "word" or owned.sense == "event":
            return "plain", "word"  # "os principais pontos"
        case "bom" | "boa" | "bons" | "boas" | "ruim" | "ruins" if before.sense not in ("stop", "greeting"):
            return "judge", "merit"  # "a margem é considerada boa"
        case "quando" if before.group == "asset" and after.text in ("a", "o"):
            return "context", "impact"  # "como fica o dólar quando a Selic cai"
    if term.sense in ("topic", "event", "risk") and _only_dates_a_figure(terms[max(0, at - _REACH) : at]):
        return "plain", "idiom"
    if term.sense == "greeting" and " " not in term.text and (before.text in OF or before.text in _QUALIFIED):
        return "plain", "word"  # "crédito pessoal"
    return None


def settle(terms: Sequence[Term]) -> None:
    """Changes the tags of the terms that do not mean here what they mean alone."""
    for at, term in enumerate(terms):
        term.group, term.sense = _meaning(terms, at) or (term.group, term.sense)


def name_by_figure(numeric: Sequence[Clause]) -> None:
    """Where a figure is asked of nothing else, "os juros" are the Selic and "a bolsa" is the Ibovespa."""
    for clause in numeric:
        if clause.has("asset", "unknown") and not clause.has("compare"):
            continue
        for at, term in enumerate(clause.terms):
            if may_name(term) and not term.asset and term_at(clause.terms, at - 1).text not in ("na", "em"):
                term.group, term.sense, term.asset = "asset", "name", term.aliases[0].asset
