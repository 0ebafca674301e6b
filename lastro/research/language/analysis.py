"""The analysis of one request."""

from collections.abc import Sequence
from datetime import date
from typing import get_args

from data_contracts.research_plan import (
    AnaliseSemantica,
    Ativo,
    Intencao,
    Metrica,
    Periodo,
    RequisicaoPesquisa,
    TipoInformacao,
)
from lastro.research.language import figures, intentions, private
from lastro.research.language.catalogue import LISTED, asset
from lastro.research.language.clauses import Clause, split
from lastro.research.language.kinds import attach, classify, may_name
from lastro.research.language.mentions import assets_of, read
from lastro.research.language.periods import find_period, parse_period
from lastro.research.language.queries import search_text
from lastro.research.language.resources import word_set
from lastro.research.language.senses import settle
from lastro.research.language.terms import EDGE, Term, words_of
from lastro.research.language.unknown import mark_unknown_names, unknown_names


def _needs_an_asset(whole: Clause) -> bool:
    """Whether the question leans on an earlier one: "e o P/L dela?", "por que caiu?"."""
    if whole.has("unknown", "asset") or any(map(may_name, whole.terms)):
        return False
    if not word_set("words", "pointers").isdisjoint(words_of(whole.terms)):
        return True
    if whole.has("sector") and not whole.has("compare"):
        return False
    return (
        not whole.has("word", "thing", "define", "idiom")
        and whole.has(
            "metric",
            "ask",
            "move",
            "why",
            "opinion",
            "judge",
            "news",
            "context",
            "office",
            "person",
            "compare",
        )
    ) or (not whole.has("word", "thing", "fact", "greeting") and whole.has("time"))


def _name_by_figure(clauses: Sequence[Clause]) -> None:
    """In a numeric clause with no other subject, "os juros" are the Selic and "a bolsa" is the Ibovespa."""
    for clause in clauses:
        kinds = {term.asset.tipo for term in clause.terms if term.asset}
        compared = clause.has("compare")
        for at, term in enumerate(clause.terms):
            if term.asset or not may_name(term):
                continue
            found = term.aliases[0].asset
            place = at > 0 and clause.terms[at - 1].text in ("na", "em")
            if not place and (
                compared
                or not kinds
                or (found.tipo == "moeda" and term.text.endswith("s") and kinds <= {"moeda"})
            ):
                term.group, term.sense, term.asset = "asset", "name", found


def _period(
    request: RequisicaoPesquisa,
    terms: Sequence[Term],
    numeric: Sequence[Clause],
    explained: bool,
    today: date,
) -> tuple[str, Periodo] | None:
    """The period of the figures, if any are asked for: a date in another clause is not theirs."""
    if request.periodo and (given := parse_period(request.periodo, today)):
        return given
    words = [word for clause in numeric for word in (clause.opener, *words_of(clause.terms)) if word]
    found = find_period(words, today) if numeric else None
    return found or (find_period(words_of(terms), today) if explained or not numeric else None)


def analyse(request: RequisicaoPesquisa, today: date) -> AnaliseSemantica:
    """What a request asks for, about what, and for which days."""
    terms = read(request.objetivo)
    settle(terms)
    mark_unknown_names(terms)
    whole = Clause(terms=terms)
    known = {code: asset(code) for code in request.tickers if code}
    given: list[Ativo] = [found for found in known.values() if found]
    background = private.private_text(request)
    if background and not known and _needs_an_asset(whole) and (last := private.last_asset(background)):
        given.append(last)

    clauses = split(terms) or [Clause()]
    classify(clauses, has_subject=bool(known or given) or whole.has("unknown") or any(map(may_name, terms)))
    sector = figures.sector(whole, any("numerica" in clause.kinds for clause in clauses))
    if sector:
        for clause in clauses:
            if not clause.kinds or clause.has("group", "sector"):
                clause.kinds = {"numerica", "qualitativa"}
    attach(clauses)
    kinds = [kind for kind in get_args(TipoInformacao) if any(kind in clause.kinds for clause in clauses)]
    numeric = [clause for clause in clauses if "numerica" in clause.kinds]
    _name_by_figure(numeric)

    assets = assets_of(terms, given)
    strangers = unknown_names([term for clause in numeric for term in (*clause.terms, EDGE)])
    label, period = _period(request, terms, numeric, whole.has("why"), today) or (None, None)
    claim = figures.claim(numeric, explained=whole.has("why"))
    has_issuer = not assets or bool(strangers) or any(found.tipo in LISTED for found in assets)
    usual: list[Metrica] = list(figures.MULTIPLES) if sector else ["variacao"] if claim else ["preco"]
    metrics = figures.metrics(numeric, has_issuer) or usual if numeric else []

    aims: list[Intencao] = list(
        intentions.of_figures(metrics, assets, claim, bool(period and period.inicio < today))
    )
    if sector:
        aims.append("comparar_setor")
    elif numeric and len(assets) + len(strangers) > 1 and (whole.has("compare") or "ou" in words_of(terms)):
        aims.append("comparar")
    aims += [aim for aim in intentions.of_searches(clauses) if not (sector and aim == "entender_contexto")]

    extras = [*unknown_names(terms), request.periodo or ""]
    return AnaliseSemantica(
        entidades=[found.codigo for found in assets],
        tipo_informacao=kinds,
        intencao=list(dict.fromkeys(aims)),
        janela_temporal=label,
        keywords_criticas=intentions.keywords(terms),
        ativos=assets,
        nomes_desconhecidos=list(dict.fromkeys([*(code for code in known if not known[code]), *strangers])),
        metricas=metrics,
        periodo=period,
        alegacao=claim,
        setor=sector,
        exige_dado_fresco=whole.has("fresh")
        or any(term.sense == "fresh" for term in read(request.periodo or "")),
        consulta_qualitativa=search_text(
            clauses, "qualitativa", assets, [*extras, *private.topics(background)]
        ),
        consulta_factual=search_text(clauses, "factual", assets, extras),
    )
