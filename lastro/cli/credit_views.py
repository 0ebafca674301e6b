"""The credit commands' output for people. CPFs are masked everywhere but in the records themselves."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import PurePath

from data_contracts.base import iso
from data_contracts.credit import ResultadoExecucao
from data_contracts.credit_reports import Descarte, EstadoCredito, Pendencia, RegistroCredito
from lastro.cli.output import print_table, say
from lastro.core.masking import mask
from lastro.credit import summary

_FIRST_ITEMS = 10


def show_result(result: ResultadoExecucao, *, hints: bool = True) -> None:
    say(summary.headline(result), "bold green" if result.ok else "bold yellow")
    if rows := summary.reconciliation_rows(result):
        say()
        shown = (
            row if row[2] == summary.PARTS["lidos"] else ("", "", f"  {row[2]}", *row[3:]) for row in rows
        )
        print_table(["Source", "Currency", "=Part", ">Rows", ">Amount"], shown)
    say()
    for failure in result.fontes_falhadas:
        say(f"Source {failure.id_fonte} failed: {failure.motivo}", "red")
    for item in result.resumo_execucao.para_reprocessamento[:_FIRST_ITEMS]:
        say(
            f"Needs attention ({mask(item.idempotency_key)}): {item.motivo_falha}. {item.recomendacao_acao}.",
            "yellow",
        )
    for warning in result.avisos[:_FIRST_ITEMS]:
        say(f"Warning from {warning.id_fonte}: {warning.mensagem}")
    if len(result.avisos) > _FIRST_ITEMS:
        say(f"And {len(result.avisos) - _FIRST_ITEMS} more warnings, which --json lists.")
    for source, checkpoint in result.checkpoints.items():
        say(f"Checkpoint of {source}: {_time(checkpoint)}")
    if hints and result.resumo_execucao.falhas and not result.simulacao:
        say("Nothing was lost: `lastro credit pending` lists every failure.")


def show_records(records: Iterable[RegistroCredito]) -> None:
    columns = ["=Client", "Currency", ">Balance", ">Paid", ">Limit", ">Late", ">Due", ">Renegotiated"]
    if not print_table(columns, (list(dict(record).values()) for record in records)):
        say("No records.")


def show_status(status: EstadoCredito) -> None:
    if not status.fontes:
        say("No source has been read yet.")
        return
    print_table(
        ["Source", "Kind", "=Checkpoint", "Waiting", "Last failure"],
        (
            (
                s.id_fonte,
                s.tipo_fonte,
                _time(s.checkpoint),
                ", ".join(f"{n:,} {kind}" for kind, n in s.pendencias.items()),
                s.ultima_falha,
            )
            for s in status.fontes
        ),
    )
    say()
    print_table(
        ["Run", "=Started", "=State", ">Rows", ">Applied", ">Ignored", ">Failed"],
        (
            (r.id_execucao, _time(r.inicio), r.estado, r.total_eventos, r.atualizados, r.ignorados, r.falhas)
            for r in status.execucoes
        ),
    )


def show_pending(items: Iterator[Pendencia], limit: int) -> None:
    rows = (
        (
            item.id,
            item.tipo,
            _place(item),
            mask(item.identificador_cliente or ""),
            item.valor,
            mask(item.motivo),
        )
        for item in islice(items, limit)
    )
    if not print_table(["=Id", "=Kind", "Where", "=Client", ">Amount", "Reason"], rows):
        say("Nothing is waiting.")
    elif next(items, None):
        say(f"These are the first {limit}; see --limit, --kind and --source.")


def show_discarded(dropped: Descarte) -> None:
    say(f"Discarded {len(dropped.descartados):,} item(s).")
    if any(item.tipo == "nao_entregue" for item in dropped.descartados):
        say("A discarded update stays in Lastro's records, and is not sent again.", "yellow")


def _place(item: Pendencia) -> str:
    line = f":{item.linha}" if item.linha else ""
    name = PurePath(item.arquivo or "")
    return mask(f"{item.id_fonte} {name.name if name.is_absolute() else item.arquivo or ''}{line}".strip())


def _time(moment: datetime | None) -> str:
    return iso(moment.replace(microsecond=0)) if moment else "none"
