"""Cues whose sense depends on their neighbours."""

import re
from collections.abc import Sequence

from lastro.research.language.clauses import Clause
from lastro.research.language.terms import OF, Term, may_name, term_at

_REACH = 10
_OPENINGS = ("stop", "greeting", "fresh")
_ADJECTIVE = re.compile(
    r"(?!negativ|positiv|disponiv|estav)[a-z]{3,}(?:ve[il]s?|(?:iv|ori|os|ist)[oa]s?|[ae]ntes?)"
)
_WRAPPERS = frozenset({"resumo", "atualizacao", "panorama", "situacao", "leitura"})
_ANY_CURRENCY = frozenset({"cambio", "taxa de cambio", "ptax"})
_QUALIFIED = frozenset({"credito", "emprestimo", "economista", "financas", "acao", "empresa", "mais", "um"})


def _is_a_rate(term: Term) -> bool:
    return any(alias.asset.tipo in ("indicador", "indice", "moeda") for alias in term.aliases)


def _only_dates_a_figure(before: Sequence[Term]) -> bool:
    """In "quanto caiu desde a fraude", the event says when, and is not asked about."""
    asked = Clause(terms=list(before))
    figure = asked.has("metric", "ask") or (asked.says("qual") and any(map(_is_a_rate, before)))
    return figure and Clause(terms=asked.terms[-3:]).says("desde", "apos", "depois", "antes", "ultima")


def _passes_judgement(terms: Sequence[Term], at: int) -> bool:
    """Whether an adjective closes a question about a figure: "a dívida da CSN é administrável?"."""
    if terms[at].sense != "word" or terms[at].aliases or not _ADJECTIVE.fullmatch(terms[at].text):
        return False
    before = Clause(terms=list(terms[max(0, at - _REACH) : at]))
    linked = term_at(terms, at - 1).text in ("e", "esta", "sao", "estao", "parece", "continua", "segue")
    return linked and term_at(terms, at + 1).sense == "stop" and before.has("metric")


def _meaning(terms: Sequence[Term], at: int) -> tuple[str, str] | None:
    term, before, after = terms[at], term_at(terms, at - 1), term_at(terms, at + 1)
    owned = term_at(terms, at + 2) if after.text in ("o", "a", *OF) else after
    match term.text:
        case "resultado" | "leitura" | "previa" | "numeros" | "atualizacao" if _is_a_rate(owned):
            return "metric", "preco"  # "o resultado do IPCA"
        case "crescimento" | "diferenca entre" | "relacao entre" | "razao" if owned.group == "metric" and (
            term.text != "razao" or after.text not in OF
        ):
            return "peers", "compare"  # "o crescimento da receita"
        case "quem e" | "quem foi" if owned.text in ("mais", "menos", "maior", "menor"):
            return "peers", "compare"  # "quem é mais endividada"
        case "fala" | "diz" | "ve" if before.sense in _OPENINGS or before.text in (
            "e",
            "mas",
            "so",
            "ai",
            "entao",
        ):
            return "plain", "filler"  # "fala o preço"
        case "entender" if (
            owned.group != "metric" and after.text not in ("qual", "quanto") and after.group != "ask"
        ):
            return "why", "cause"  # "entender a queda", but not "entender qual o preço"
        case "anunciado" | "anunciados" if before.group == "metric":
            return "plain", "filler"  # "os proventos anunciados"
        case "pontos" if (before.sense == "word" and before.text != "mil") or owned.sense == "event":
            return "plain", "word"  # "os principais pontos"
        case "bom" | "boa" | "bons" | "boas" | "ruim" | "ruins" if before.sense not in ("stop", "greeting"):
            return "judge", "merit"  # "a margem é considerada boa"
        case "como" if (
            after.text in ("fica", "ficam")
            and before.text == ","
            and Clause(terms=list(terms[max(0, at - _REACH) : at])).says("com", "se")
        ):
            return "context", "impact"  # "com a alta do petróleo, como fica a Prio?"
        case "quando" if before.group == "asset" and after.text in ("a", "o"):
            return "context", "impact"  # "como fica o dólar quando a Selic cai"
    if term.text in ("faz sentido", "boa", "bom") and after.text in (".", "!") and before.sense == "stop":
        return "talk", "greeting"
    if term.text == "onde esta" and _is_a_rate(owned):
        return "ask", "figure"  # "onde está o dólar"
    if _passes_judgement(terms, at):
        return "judge", "merit"
    if term.text in _WRAPPERS and after.text in OF and owned.group == "metric":
        return "plain", "filler"  # "um resumo dos indicadores"
    if term.text in ("valorizacao", "desvalorizacao") and (
        owned.sense == "percent" or any(each.group == "why" for each in terms[max(0, at - _REACH) : at])
    ):
        return "shift", "queda" if term.text.startswith("des") else "alta"
    if term.sense in ("topic", "event", "risk", "detail") and _only_dates_a_figure(
        terms[max(0, at - _REACH) : at]
    ):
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
    terms = (term for clause in numeric for term in clause.terms if term.text not in _ANY_CURRENCY)
    currency = any(may_name(term) and term.aliases[0].asset.tipo == "moeda" for term in terms)
    named = any(may_name(term) for clause in numeric if not clause.aside for term in clause.terms)
    for clause in numeric:
        if (clause.aside and named) or (clause.has("asset", "unknown") and not clause.has("compare")):
            continue
        for at, term in enumerate(clause.terms):
            if currency and term.text in _ANY_CURRENCY:
                continue
            if may_name(term) and not term.asset and term_at(clause.terms, at - 1).text not in ("na", "em"):
                term.group, term.sense, term.asset = "asset", "name", term.aliases[0].asset
