"""Which figures a question asks for, the move that it takes for a fact, and the sector to compare with."""

from collections.abc import Sequence
from decimal import Decimal
from typing import cast

from data_contracts.research_plan import Alegacao, Metrica, Setor
from lastro.research.language.clauses import Clause
from lastro.research.language.resources import table
from lastro.research.language.terms import Term, words_of

MULTIPLES: tuple[Metrica, ...] = ("pl", "pvp", "roe", "margem", "ev_ebitda", "dividend_yield")

_PERCENT_REACH = 8


def _metrics_of(term: Term, clause: Clause, has_issuer: bool) -> Sequence[Metrica]:
    if term.group in ("move", "shift"):
        return ["variacao"]
    if term.group == "judge" and term.sense == "price" and has_issuer and not clause.has("metric"):
        return ["preco", "pl", "pvp"]
    if term.text in ("rende", "rendendo") and has_issuer:
        return ["dividend_yield"]
    if term.group != "metric":
        return []
    if term.sense == "fundamentos":
        return MULTIPLES if has_issuer else []
    if term.sense == "dividendos" and not has_issuer and not term.text.startswith(("div", "prov", "j")):
        return ["variacao"] if term.text.startswith("rendimento") else []
    # "O valor do dividendo" asks for no price, and "fechou em 100 mil pontos" for nothing but the close.
    vague = term.text in ("valor", "pontos", "em reais")
    if vague and any(other.group == "metric" and other.sense != "preco" for other in clause.terms[:50]):
        return []
    return [cast(Metrica, term.sense)]


def metrics(clauses: Sequence[Clause], has_issuer: bool) -> list[Metrica]:
    """The figures of the numeric clauses, in order. `has_issuer` is false for rates, currencies and coins."""
    asked: list[Metrica] = []
    for clause in clauses:
        named = [metric for term in clause.terms for metric in _metrics_of(term, clause, has_issuer)]
        asked += named or (
            ["preco"] if any(term.sense == "figure" and term.group == "ask" for term in clause.terms) else []
        )
    return list(dict.fromkeys(asked))


def _claim_at(terms: Sequence[Term], at: int, explained: bool) -> Alegacao | None:
    move = terms[at]
    near = terms[at : at + _PERCENT_REACH]
    size = next((step for step, term in enumerate(near) if term.sense == "percent"), None)
    if size is None:
        stated = move.group == "move" or explained
        return (
            Alegacao(texto=move.text, direcao="alta" if move.sense == "alta" else "queda") if stated else None
        )
    percent = abs(_percent(near[size]))
    text = " ".join(words_of(near[: size + 1]))
    if move.sense == "alta":
        return Alegacao(texto=text, direcao="alta", variacao_percentual=percent)
    return Alegacao(texto=text, direcao="queda", variacao_percentual=-percent)


def _percent(term: Term) -> Decimal:
    return Decimal(term.text.removesuffix("%").replace(",", "."))


def claim(clauses: Sequence[Clause], explained: bool) -> Alegacao | None:
    """The move that the numeric clauses state. `explained` says that its cause is asked for."""
    claims = []
    for clause in clauses:
        if clause.has("ask", "compare") and not clause.has("percent") and not explained:
            continue
        for at, term in enumerate(clause.terms):
            if term.group in ("move", "shift") and (found := _claim_at(clause.terms, at, explained)):
                claims.append(found)
            elif term.sense == "percent" and term.text[0] in "+-":
                rise = term.text[0] == "+"
                claims.append(
                    Alegacao(
                        texto=term.text,
                        direcao="alta" if rise else "queda",
                        variacao_percentual=_percent(term),
                    )
                )
    return min(claims, key=lambda found: found.variacao_percentual is None, default=None)


def sector(whole: Clause, numeric: bool) -> Setor | None:
    """The sector whose figures are wanted, alone or beside those of an asset."""
    named = next((term.sense for term in whole.terms if term.group == "sector"), None)
    peers = [
        term for term in whole.terms if term.sense == "group" and not term.text.startswith(("outr", "demais"))
    ]
    if not named and not peers and not (whole.has("group") and whole.has("holding") and whole.has("compare")):
        return None
    compared = whole.has("compare", "average") or (whole.has("judge") and whole.has("group"))
    owned = numeric and whole.has("metric") and not whole.has("asset", "fact", "why")
    if not (
        (numeric and compared)
        or owned
        or (
            whole.has("asset")
            and any(t.text.startswith("compar") for t in whole.terms)
            and not whole.has("context", "opinion")
        )
    ):
        return None
    return Setor(nome=named, referencia=table("market")["sectors"].get(named))
