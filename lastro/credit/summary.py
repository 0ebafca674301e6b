"""A run's result in words and tables, shared by the terminal and the Prefect artifact."""

from collections.abc import Sequence

from data_contracts.base import iso
from data_contracts.credit import ResultadoExecucao
from lastro.core.markdown import section

PARTS = {
    "lidos": "Read",
    "aplicados": "Applied",
    "duplicados": "Duplicate",
    "pendentes": "Pending",
    "adiados": "Deferred",
    "ignorados": "Skipped",
    "rejeitados": "Rejected",
    "retidos": "Held",
    "nao_entregues": "Undelivered",
}


def headline(result: ResultadoExecucao) -> str:
    counts = result.resumo_execucao
    if not counts.total_eventos:
        text = "No rows were read" if result.fontes_falhadas else "Nothing new"
    else:
        text = (
            f"{counts.total_eventos:,} row{'s' * (counts.total_eventos != 1)}: {counts.atualizados:,} applied"
        )
        text += f", {counts.ignorados:,} ignored, {counts.falhas:,} failed"
    if result.desfaz:
        undone = (
            f"Undid run {result.desfaz}"
            if counts.total_eventos
            else f"No event of run {result.desfaz} to undo"
        )
        text = f"{undone}. {text}" if counts.total_eventos else undone
    if changes := result.mudancas_estagio:
        text += f"; {changes:,} record{'s' * (changes != 1)} changed stage"
    return f"{text} (dry run: nothing was stored or sent)." if result.simulacao else f"{text}."


def reconciliation_rows(result: ResultadoExecucao) -> list[tuple[str, str, str, str, str]]:
    """Source, currency, part, rows and amount, for each part that has rows."""
    return [
        (source, currency, PARTS[part], f"{total.linhas:,}", f"{total.valor:,}")
        for source, currencies in result.conciliacao.items()
        for currency, parts in currencies.items()
        for part, total in parts
        if total.linhas
    ]


def markdown(result: ResultadoExecucao) -> str:
    sections: dict[tuple[str, ...], Sequence[tuple[str, ...]]] = {
        ("Reconciliation", "Source", "Currency", "Part", "Rows", "Amount"): reconciliation_rows(result),
        ("Failed sources", "Source", "Reason"): [(f.id_fonte, f.motivo) for f in result.fontes_falhadas],
        ("Needs attention", "Id", "Reason", "Advice"): [
            (item.idempotency_key, item.motivo_falha, item.recomendacao_acao)
            for item in result.resumo_execucao.para_reprocessamento
        ],
        ("Warnings", "Source", "Warning"): [(w.id_fonte, w.mensagem) for w in result.avisos],
        ("Checkpoints", "Source", "Checkpoint"): [(name, iso(at)) for name, at in result.checkpoints.items()],
    }
    lines = [f"**{headline(result)}**"]
    for (title, *columns), rows in sections.items():
        lines += section(title, columns, rows)
    return "\n".join(lines)
