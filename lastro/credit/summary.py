"""A run's result in words and tables, shared by the terminal and the Prefect artifact."""

from collections.abc import Sequence

from data_contracts.base import iso
from data_contracts.credit import Aviso, ItemReprocessamento, ResultadoExecucao
from data_contracts.credit_reports import ResultadoEntrega
from lastro.core.markdown import section

Sections = dict[tuple[str, ...], Sequence[tuple[str, ...]]]  # a title and its columns, and their rows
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
    sections: Sections = {
        ("Reconciliation", "Source", "Currency", "Part", "Rows", "Amount"): reconciliation_rows(result),
        ("Failed sources", "Source", "Reason"): [(f.id_fonte, f.motivo) for f in result.fontes_falhadas],
        **_troubles(result.resumo_execucao.para_reprocessamento, result.avisos),
        ("Checkpoints", "Source", "Checkpoint"): [(name, iso(at)) for name, at in result.checkpoints.items()],
    }
    return _document(headline(result), sections)


def delivery_headline(result: ResultadoEntrega) -> str:
    if not result.na_fila:
        return "Nothing to deliver."
    queued = f"{result.na_fila:,} update{'s' * (result.na_fila != 1)} in the queue"
    return (
        f"{queued}: {result.entregues:,} delivered by this run, {result.nao_entregues:,} still undelivered."
    )


def delivery_markdown(result: ResultadoEntrega) -> str:
    return _document(delivery_headline(result), _troubles(result.para_reprocessamento, result.avisos))


def _troubles(items: Sequence[ItemReprocessamento], warnings: Sequence[Aviso]) -> Sections:
    return {
        ("Needs attention", "Id", "Reason", "Advice"): [
            (item.idempotency_key, item.motivo_falha, item.recomendacao_acao) for item in items
        ],
        ("Warnings", "Source", "Warning"): [(w.id_fonte, w.mensagem) for w in warnings],
    }


def _document(first_line: str, sections: Sections) -> str:
    lines = [f"**{first_line}**"]
    for (title, *columns), rows in sections.items():
        lines += section(title, columns, rows)
    return "\n".join(lines)
