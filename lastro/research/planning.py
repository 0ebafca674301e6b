"""From a request to its plan, with no network."""

import re
from collections.abc import Mapping
from datetime import date

from pydantic import ValidationError

from data_contracts.credit import FIRST_YEAR, LAST_YEAR
from data_contracts.research import RespostaPesquisa
from data_contracts.research_plan import (
    MAX_CONTEXT_CHARS,
    MAX_ENTITIES,
    MAX_QUESTION_CHARS,
    Fonte,
    Periodo,
    PlanoPesquisa,
    RequisicaoPesquisa,
    TipoInformacao,
)
from lastro.core.errors import UsageError
from lastro.core.masking import mask, quote
from lastro.core.times import local_day, now
from lastro.research.language import analyse, parse_period

SOURCE_OF: dict[TipoInformacao, Fonte] = {"numerica": "brapi", "qualitativa": "tavily", "factual": "serper"}
_WRITTEN_DATE = re.compile(r"\b(?:\d\d?/\d\d?/\d{2,4}|\d{4}-\d\d-\d\d)\b")
_EXPECTED = {
    "objetivo": f"um texto de até {MAX_QUESTION_CHARS} caracteres",
    "contexto": f"um texto de até {MAX_CONTEXT_CHARS} caracteres",
    "tickers": f"uma lista de até {MAX_ENTITIES} códigos",
    "periodo": 'um texto curto, como "ontem"',
    "profundidade": "basica, media ou profunda",
    "priorizar_velocidade": "true ou false",
    "fontes_preferidas": "uma lista com brapi, tavily, serper ou bcb",
    "dados_frescos": "true ou false",
    "memoria": "um texto, uma lista ou um objeto",
    "timeout": "um número de segundos acima de 0, até 3600",
}


class InvalidRequestError(UsageError):
    """Its message is the `erro` of the answer."""


def refusal(error: InvalidRequestError) -> RespostaPesquisa:
    return RespostaPesquisa(
        status="falha_total", erro=str(error), sugestao="Corrija o pedido e envie de novo"
    )


def checked(given: Mapping[str, object]) -> RequisicaoPesquisa:
    """Empty values count as not given, as a form sends them."""
    present = {k: v for k, v in given.items() if v is not None and not (isinstance(v, str) and not v.strip())}
    for name in ("tickers", "fontes_preferidas"):
        if isinstance(listed := present.get(name), str):
            present[name] = [item for item in listed.replace(",", " ").split() if item]
    if type(present.get("periodo")) in (int, date):
        present["periodo"] = str(present["periodo"])
    if isinstance(question := present.get("objetivo"), str) and not any(map(str.isalnum, question)):
        del present["objetivo"]
    try:
        return RequisicaoPesquisa.model_validate(present)
    except ValidationError as error:
        if missing := [problem["loc"][0] for problem in error.errors() if problem["type"] == "missing"]:
            raise InvalidRequestError(f"Parâmetros obrigatórios faltando: {missing}") from None
        name = str(error.errors()[0]["loc"][0])
        problem = f"deve ser {_EXPECTED[name]}" if name in _EXPECTED else "não existe"
        raise InvalidRequestError(f"Parâmetro inválido: {quote(name)} {problem}") from None


def plan(question: str | RequisicaoPesquisa, today: date | None = None) -> PlanoPesquisa:
    """Preferred sources replace those that the question would go to."""
    request = checked({"objetivo": question}) if isinstance(question, str) else question
    masked = {
        "objetivo": mask(request.objetivo),
        "periodo": request.periodo and mask(request.periodo),
        "tickers": [mask(code) for code in request.tickers],
    }
    analysis = analyse(request.model_copy(update=masked), today or local_day(now()))
    if not _is_plausible(analysis.periodo):
        analysis = analysis.model_copy(update={"periodo": None})
    sources = list(
        dict.fromkeys(request.fontes_preferidas or map(SOURCE_OF.__getitem__, analysis.tipo_informacao))
    )
    in_steps = analysis.setor or analysis.nomes_desconhecidos
    return PlanoPesquisa(
        **dict(analysis),
        objetivo=request.objetivo,
        fontes_planejadas=sources,
        execucao="sequencial" if in_steps else "paralela" if len(sources) > 1 else "unica",
    )


def period_problem(request: RequisicaoPesquisa, plan: PlanoPesquisa, today: date) -> str | None:
    """Why the period that was asked for gets no figures, so that today's are not taken for its own."""
    if request.periodo:
        given = parse_period(request.periodo, today)
        if not (_is_plausible(given[1]) if given else plan.exige_dado_fresco):
            return f"Período não reconhecido e ignorado: {quote(request.periodo)}"
    period = plan.periodo
    if not period and plan.tipo_informacao == ["numerica"]:  # else a date may be another clause's
        if not (written := parse_period(request.objetivo, today)):
            impossible = _WRITTEN_DATE.search(request.objetivo)
            return f"Data inválida e ignorada: {quote(impossible[0])}" if impossible else None
        if not _is_plausible(period := written[1]):
            return f"Período não reconhecido e ignorado: {quote(written[0])}"
    if period and period.inicio > today and set(plan.metricas) - {"dividendos", "dividend_yield"}:
        return f"O período pedido começa em {period.inicio:%d/%m/%Y}, e ainda não há dados dele"
    return None


def _is_plausible(period: Periodo | None) -> bool:
    return period is None or (period.inicio.year >= FIRST_YEAR and period.fim.year <= LAST_YEAR)
