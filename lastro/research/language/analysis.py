"""The analysis of one request."""

from collections.abc import Sequence
from datetime import date
from typing import get_args

from data_contracts.research_plan import (
    AnaliseSemantica,
    Intencao,
    Metrica,
    Periodo,
    RequisicaoPesquisa,
    Setor,
    TipoInformacao,
)
from lastro.research.language import claims, figures, intentions, private
from lastro.research.language.asides import dates_the_figures, set_aside
from lastro.research.language.catalogue import LISTED, asset
from lastro.research.language.clauses import Clause, split
from lastro.research.language.kinds import attach, classify
from lastro.research.language.mentions import assets_of, read
from lastro.research.language.periods import find_period, last_closed, parse_period
from lastro.research.language.queries import search_text
from lastro.research.language.senses import name_by_figure, settle
from lastro.research.language.terms import EDGE, may_name, words_of
from lastro.research.language.unknown import mark_unknown_names, unknown_names


def _classified(whole: Clause, has_subject: bool) -> tuple[list[Clause], Setor | None]:
    clauses = set_aside(split(whole.terms)) or [Clause()]
    classify(clauses, has_subject or whole.has("unknown") or any(map(may_name, whole.terms)))
    if sector := figures.sector(whole, any("numerica" in clause.kinds for clause in clauses)):
        for clause in clauses:
            if not clause.kinds or clause.has("group", "others", "sector"):
                clause.kinds = {"numerica", "qualitativa"}
    attach(clauses)
    return clauses, sector


def _period(
    request: RequisicaoPesquisa, whole: Clause, numeric: Sequence[Clause], today: date
) -> tuple[str, Periodo] | None:
    """The period of the figures, if any are asked for: a date in another clause is not theirs."""
    if request.periodo and (given := parse_period(request.periodo, today)):
        return given
    asked = [clause for clause in numeric if not clause.aside]
    for clauses in (
        asked,
        [clause for clause in numeric if clause.aside and dates_the_figures(clause, asked)],
    ):
        words = [word for clause in clauses for word in (clause.opener, *words_of(clause.terms)) if word]
        if (found := find_period(words, today)) and found[1].inicio <= today:
            return last_closed(found, today) if figures.are_published(numeric) else found
    return None if numeric and not whole.has("why") else find_period(words_of(whole.terms), today)


def analyse(request: RequisicaoPesquisa, today: date) -> AnaliseSemantica:
    """What a request asks for, about what, and for which days."""
    terms = read(request.objetivo)
    settle(terms)
    mark_unknown_names(terms)
    whole = Clause(terms=terms)

    listed = {code: asset(code) for code in request.tickers if code}
    given = [found for found in listed.values() if found]
    refused = [code for code, found in listed.items() if not found]
    background = private.private_text(request)
    if background and not listed and private.needs_an_asset(whole):
        given = private.last_asset(background)

    clauses, sector = _classified(whole, has_subject=bool(given or refused))
    numeric = [clause for clause in clauses if "numerica" in clause.kinds]
    name_by_figure(numeric)
    assets = assets_of(terms, given)
    strangers = unknown_names([term for clause in numeric for term in (*clause.terms, EDGE)])
    label, period = _period(request, whole, numeric, today) or (None, None)
    claim = claims.claim(numeric, explained=whole.has("why"))

    has_issuer = not assets or bool(strangers) or any(found.tipo in LISTED for found in assets)
    metrics: list[Metrica] = figures.metrics(numeric, has_issuer)
    if numeric and not metrics:
        metrics = list(figures.MULTIPLES) if sector else ["preco"]

    past = period is not None and period.inicio < today
    aims: list[Intencao] = list(intentions.of_figures(metrics, assets, claim, past))
    if sector:
        aims.append("comparar_setor")
    elif numeric and len(assets) + len(strangers) > 1 and (whole.has("compare") or whole.says("ou")):
        aims.append("comparar")
    aims += (aim for aim in intentions.of_searches(clauses) if not (sector and aim == "entender_contexto"))

    extras = [*unknown_names(terms), *refused, request.periodo or ""]
    topics = private.topics(background)
    return AnaliseSemantica(
        entidades=[found.codigo for found in assets],
        tipo_informacao=[kind for kind in get_args(TipoInformacao) if any(kind in c.kinds for c in clauses)],
        intencao=list(dict.fromkeys(aims)),
        janela_temporal=label,
        keywords_criticas=intentions.keywords(terms),
        ativos=assets,
        nomes_desconhecidos=list({name.lower(): name for name in (*refused, *strangers)}.values()),
        metricas=metrics,
        periodo=period,
        alegacao=claim,
        setor=sector,
        exige_dado_fresco=whole.has("fresh") or Clause(terms=read(request.periodo or "")).has("fresh"),
        consulta_qualitativa=search_text(clauses, "qualitativa", assets, [*extras, *topics]),
        consulta_factual=search_text(clauses, "factual", assets, extras),
    )
