"""Every published contract, under the name that `lastro contracts` gives it."""

from pydantic import BaseModel

from data_contracts import (
    credit,
    credit_reports,
    credit_sources,
    doctor,
    research,
    research_plan,
    research_readings,
    research_replies,
    research_reports,
)

CONTRACTS: dict[str, type[BaseModel]] = {
    "credit.sources": credit_sources.Fontes,
    "credit.1-plan": credit.PlanoBusca,
    "credit.2-collect": credit.DadosBrutos,
    "credit.3-normalise": credit.EventosNormalizados,
    "credit.4-classify": credit.EventosRelevantes,
    "credit.5-payloads": credit.PayloadsAtualizacao,
    "credit.6-send": credit.RespostasApi,
    "credit.7-reconcile": credit.ResultadoExecucao,
    "credit.payload": credit.PayloadAtualizacao,
    "credit.record": credit_reports.RegistroCredito,
    "credit.pending": credit_reports.Pendencia,
    "credit.status": credit_reports.EstadoCredito,
    "credit.discard": credit_reports.Descarte,
    "research.request": research_plan.RequisicaoPesquisa,
    "research.plan": research_plan.PlanoPesquisa,
    "research.reading": research_readings.Leitura,
    "research.response": research.RespostaPesquisa,
    "research.cache": research_reports.EntradaCache,
    "research.stats": research_reports.EstatisticasPesquisa,
    "research.brapi-stocks": research_replies.BrapiResults,
    "research.brapi-coins": research_replies.BrapiCoins,
    "research.brapi-funds": research_replies.BrapiFunds,
    "research.brapi-fund-dividends": research_replies.BrapiFundDividends,
    "research.brapi-rates": research_replies.BrapiRates,
    "research.brapi-series": research_replies.BrapiSeriesList,
    "research.brapi-listing": research_replies.BrapiListing,
    "research.tavily": research_replies.TavilyReply,
    "research.serper": research_replies.SerperReply,
    "research.bcb": research_replies.SgsReply,
    "doctor": doctor.Diagnostico,
}
