"""Which figures a question asks for, and the sector to compare them with."""

from collections.abc import Sequence
from typing import cast

from data_contracts.research_plan import Metrica, Setor
from lastro.research.language.claims import moves_a_price
from lastro.research.language.clauses import Clause
from lastro.research.language.resources import table
from lastro.research.language.terms import Term

MULTIPLES: tuple[Metrica, ...] = ("pl", "pvp", "roe", "margem", "ev_ebitda", "dividend_yield")

# "O valor do dividendo" asks for no price, and "fechou em quantos pontos" for nothing but the close.
_VAGUE = frozenset({"valor", "valores", "pontos", "em reais", "que patamar", "que nivel", "patamar atual"})
_ANY_MULTIPLE = frozenset({"multiplo", "numeros", "indicadores"})


def _of_term(term: Term, has_issuer: bool) -> Sequence[Metrica]:
    if term.group in ("move", "shift"):
        return ["variacao"]
    if term.text in ("rende", "rendendo") and has_issuer:
        return ["dividend_yield"]
    if term.group != "metric":
        return []
    if term.sense == "fundamentos":
        return MULTIPLES if has_issuer else []
    if term.sense == "dividendos" and not has_issuer:
        return ["variacao"] if term.text.startswith("rendimento") else []
    return [cast(Metrica, term.sense)]


def _of_clause(clause: Clause, has_issuer: bool) -> list[Metrica]:
    terms = [term for term in clause.terms if term.text not in _VAGUE]
    precise = [term for term in terms if term.text not in _ANY_MULTIPLE]
    if any(term.group == "metric" and term.sense != "preco" for term in precise):
        terms = precise
    named = [metric for term in terms for metric in _of_term(term, has_issuer)]
    if not moves_a_price(clause):
        return [metric for metric in named if metric not in ("variacao", "historico", "acumulado")]
    if named:
        return named
    if clause.has("price") and has_issuer:
        return ["preco", "pl", "pvp"]
    if clause.has("percent") and not clause.has("ask"):
        return ["variacao"]
    return ["preco"] if clause.has("figure", "preco") else []


def metrics(clauses: Sequence[Clause], has_issuer: bool) -> list[Metrica]:
    """The figures that the clauses name, in order. Rates, currencies and coins have no issuer."""
    asked = any(clause.has("metric") and not clause.aside for clause in clauses)
    clauses = [clause for clause in clauses if not clause.aside or (clause.has("asset") and not asked)]
    return list(dict.fromkeys(metric for clause in clauses for metric in _of_clause(clause, has_issuer)))


def are_published(clauses: Sequence[Clause]) -> bool:
    """Whether the figures come out by the closed month or quarter, as accounts and inflation do."""
    assets = (term.asset for clause in clauses for term in clause.terms if term.asset)
    inflation = any(found.codigo in ("IPCA", "IGP-M", "INPC") for found in assets)
    return inflation or any(
        clause.has("lucro", "receita", "ebitda", "margem", "caixa", "divida") for clause in clauses
    )


def sector(whole: Clause, numeric: bool) -> Setor | None:
    """The sector whose figures are wanted, alone or beside those of an asset."""
    named = next((term.sense for term in whole.terms if term.group == "sector"), None)
    assets = sum(term.group == "asset" for term in whole.terms)
    has_peers = whole.has("group") or (whole.has("others") and whole.has("holding", "sector"))
    if not has_peers and not (named and (assets < 2 or whole.has("average"))):
        return None
    if numeric:
        compared = whole.has("compare", "average") or (has_peers and whole.has("judge"))
        wanted = compared or (whole.has("metric") and not whole.has("asset", "unknown", "fact", "why"))
    else:
        compared = any(term.text.startswith("compar") for term in whole.terms)
        wanted = compared and bool(assets) and not whole.has("context", "opinion")
    if not wanted:
        return None
    of_funds = whole.says("fii", "fiis", "fundos", "fundos imobiliarios")
    return Setor(nome=named, referencia=None if of_funds else table("market")["sectors"].get(named))
