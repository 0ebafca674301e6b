"""From a request to its plan, with no network."""

from collections.abc import Mapping
from datetime import date

from pydantic import ValidationError

from data_contracts.research import RespostaPesquisa
from data_contracts.research_plan import Fonte, PlanoPesquisa, RequisicaoPesquisa, TipoInformacao
from lastro.core.errors import UsageError
from lastro.core.masking import mask, quote
from lastro.core.times import local_day, now
from lastro.research.language import analyse

SOURCE_OF: dict[TipoInformacao, Fonte] = {"numerica": "brapi", "qualitativa": "tavily", "factual": "serper"}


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
    if type(present.get("periodo")) is int:
        present["periodo"] = str(present["periodo"])
    try:
        return RequisicaoPesquisa.model_validate(present)
    except ValidationError as error:
        if missing := [problem["loc"][0] for problem in error.errors() if problem["type"] == "missing"]:
            raise InvalidRequestError(f"Parâmetros obrigatórios faltando: {missing}") from None
        first = error.errors()[0]
        raise InvalidRequestError(
            f"Parâmetro inválido: {quote(str(first['loc'][0]))}: {first['msg']}"
        ) from None


def plan(question: str | RequisicaoPesquisa, today: date | None = None) -> PlanoPesquisa:
    """Preferred sources replace those that the question would go to."""
    request = checked({"objetivo": question}) if isinstance(question, str) else question
    analysis = analyse(
        request.model_copy(update={"objetivo": mask(request.objetivo)}), today or local_day(now())
    )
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
