"""Market research, for one question and for many."""

from collections.abc import Mapping, Sequence
from typing import Any

from prefect import get_run_logger
from prefect.runtime import flow_run

from blocks.research import services_with_blocks
from blocks.saved import load_defaults
from blocks.store import settings_with_store
from data_contracts.base import dumps
from data_contracts.research import RespostaPesquisa
from data_contracts.research_plan import Fonte, Profundidade
from flows.base import lastro_flow, leave_artifact
from lastro.core.retry import RetryPolicy
from lastro.core.settings import Settings
from lastro.core.staging import given_or_staged
from lastro.research import batch, inquiry, summary
from lastro.research.session import Session
from lastro.research.store.shared import shared
from tasks import research as tasks

_THREADS = 16


@lastro_flow("market-research", threads=_THREADS)
def research_market(
    objetivo: str = "",
    contexto: str | None = None,
    tickers: list[str] | None = None,
    periodo: str | None = None,
    profundidade: Profundidade = "media",
    priorizar_velocidade: bool = False,
    fontes_preferidas: list[Fonte] | None = None,
    dados_frescos: bool = False,
    memoria: str | list[Any] | dict[str, Any] | None = None,
    timeout: float | None = None,
) -> RespostaPesquisa:
    """Answers a market question with sourced data. A wrong request or a failed source is in the answer.

    Args:
        objetivo: The question, in Portuguese.
        contexto: What may refine it, or the id of staged text. Only market terms are taken from it.
        tickers: Assets to look up besides those in the question, such as PETR4, BTC or USD/BRL.
        periodo: The days in question, such as "ontem", "últimos 6 meses" or "2024".
        profundidade: How much to search. Profunda also adds a company's fundamentals.
        priorizar_velocidade: Take a cache entry of up to 7 days, with a warning, rather than call.
        fontes_preferidas: Use these sources and no others.
        dados_frescos: Ask the sources before the cache.
        memoria: Earlier conversation or results, or the id of staged ones. Used as the context is.
        timeout: The caller's own limit in seconds. The answer takes at most 80% of it.
    """
    settings, session = _open(patient=False)
    with given_or_staged(settings, contexto) as context, given_or_staged(settings, memoria) as memory:
        request = {
            "objetivo": objetivo,
            "contexto": context,
            "tickers": tickers,
            "periodo": periodo,
            "profundidade": profundidade,
            "priorizar_velocidade": priorizar_velocidade,
            "fontes_preferidas": fontes_preferidas,
            "dados_frescos": dados_frescos,
            "memoria": memory,
            "timeout": timeout,
        }
        return _answer(session, [request])[0]


@lastro_flow("market-research-batch", threads=_THREADS)
def research_batch(pedidos: list[str | dict[str, Any]] | str) -> list[RespostaPesquisa]:
    """Answers many questions in order. Equal calls are made once, and rate limits are waited out.

    Args:
        pedidos: Questions, or requests with the parameters of one; or the id of a staged list of them.
    """
    settings, session = _open(patient=True)
    with given_or_staged(settings, pedidos) as given:
        return _answer(session, batch.requests(given))


def _open(*, patient: bool) -> tuple[Settings, Session]:
    defaults, logger = load_defaults(), get_run_logger()
    settings = settings_with_store(defaults)
    return settings, Session(
        name=str(flow_run.get_id()),
        services=services_with_blocks(defaults),
        store=shared(settings),
        retry=RetryPolicy.of(settings),
        start=tasks.start,
        log=lambda record: logger.info(dumps(record).decode()),
        patient=patient,
    )


def _answer(session: Session, requests: Sequence[Mapping[str, object]]) -> list[RespostaPesquisa]:
    answers = inquiry.answer_all(session, requests)
    questions = [str(request.get("objetivo") or "") for request in requests]
    leave_artifact("market-research", summary.markdown(questions, answers), summary.headline(answers))
    return answers
