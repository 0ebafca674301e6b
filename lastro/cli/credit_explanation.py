"""`lastro credit explain`, for people."""

from collections.abc import Mapping
from datetime import date, datetime
from pathlib import PurePath
from zoneinfo import ZoneInfo

from data_contracts.credit_explanation import Entrega, Explicacao, Passo, RegistroExplicado
from data_contracts.credit_mapping import DEFAULT_ZONE
from lastro.cli.output import paragraph, print_table, say
from lastro.core.masking import mask
from lastro.core.times import local_day
from lastro.credit.explain import source_zones
from lastro.credit.model import DUE


def show_explanation(found: Explicacao) -> None:
    zones = source_zones()
    for position, record in enumerate(found.registros):
        if position:
            say()
        _show_record(mask(found.identificador_cliente), found.em, record, zones)


def _show_record(
    client: str, at: datetime | None, record: RegistroExplicado, zones: Mapping[str, str]
) -> None:
    def day(moment: datetime, source: str) -> date:
        """As its file wrote it: midnight in UTC is the day before in São Paulo."""
        return moment.astimezone(ZoneInfo(zones.get(source, DEFAULT_ZONE))).date()

    schedules = {step.data: step.id_fonte for step in record.eventos if step.tipo == DUE}
    schedule = next(iter(schedules.values()), "")
    when = f" on {local_day(at)}" if at else ""
    limit = "" if record.limite is None else f", limit {record.limite:,}"
    say(f"{client}{when}: balance {record.saldo:,} {record.moeda}, paid {record.total_pago:,}{limit}", "bold")
    if record.dias_atraso:
        late = f"{record.dias_atraso:,} day(s) late on {day(record.atraso_em, schedule)}"
        say(f"{late}: stage {record.estagio}, {record.valor_em_atraso:,} overdue", "bold yellow")
    say()
    if record.omitidos:
        say(f"{record.omitidos:,} earlier step(s) left a balance of {record.saldo_anterior:,}.")
    print_table(
        ["=Date", "=Type", ">Amount", ">Effect", ">Balance", "Origin, rule and reply"],
        ((day(s.data, s.id_fonte), s.tipo, s.valor, s.efeito, s.saldo, _account(s)) for s in record.eventos),
    )
    if record.parcelas_em_aberto:
        say()
        print_table(
            ["=Due", "Contract", ">Instalment", ">Unpaid", ">Days late"],
            (
                (
                    day(due.vencimento, schedules.get(due.vencimento, schedule)),
                    mask(due.contrato or ""),
                    due.valor,
                    due.em_aberto,
                    due.dias_atraso,
                )
                for due in record.parcelas_em_aberto
            ),
        )
    for position, change in enumerate(record.mudancas_estagio):
        if not position:
            say()
        went_back = position and change.em < record.mudancas_estagio[position - 1].em
        when = f"{'Counted again as of ' if went_back else ''}{day(change.em, schedule)}"
        moved = f"{when}: stage {change.de} to {change.para}, {change.dias_atraso} day(s) late"
        paragraph("; ".join(filter(None, [moved, _reply(change.entrega)])))


def _account(step: Passo) -> str:
    file = PurePath(step.arquivo)
    place = f"{step.id_fonte} {file.name if file.is_absolute() else step.arquivo}:{step.linha}"
    return mask("; ".join(filter(None, [place, step.regra, _reply(step.entrega)])))


def _reply(delivery: Entrega | None) -> str:
    if not delivery:
        return ""
    code = f"HTTP {delivery.codigo_resposta}" if delivery.codigo_resposta else None
    message = None if delivery.estado == "entregue" else delivery.mensagem_resposta
    return ", ".join(
        filter(None, [delivery.estado, message or code, delivery.id_registro_credito_resultante])
    )
