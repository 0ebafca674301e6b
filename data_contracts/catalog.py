"""Every published contract, under the name that `lastro contracts` gives it."""

from data_contracts import credit, credit_reports, credit_sources, doctor
from data_contracts.base import Contract

CONTRACTS: dict[str, type[Contract]] = {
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
    "doctor": doctor.Diagnostico,
}
