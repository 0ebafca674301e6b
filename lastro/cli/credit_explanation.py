"""`lastro credit explain`, for people."""

from datetime import datetime
from pathlib import PurePath

from data_contracts.credit_explanation import Entrega, Explicacao, Passo, RegistroExplicado
from lastro.cli.output import paragraph, print_table, say
from lastro.core.masking import mask
from lastro.core.times import local_day


def show_explanation(found: Explicacao) -> None:
    for position, record in enumerate(found.registros):
        if position:
            say()
        _show_record(mask(found.identificador_cliente), found.em, record)


def _show_record(client: str, at: datetime | None, record: RegistroExplicado) -> None:
    when = f" on {local_day(at)}" if at else ""
    limit = "" if record.limite is None else f", limit {record.limite:,}"
    say(f"{client}{when}: balance {record.saldo:,} {record.moeda}, paid {record.total_pago:,}{limit}", "bold")
    if record.dias_atraso:
        late = f"{record.dias_atraso:,} day(s) late on {local_day(record.atraso_em)}"
        say(f"{late}: stage {record.estagio}, {record.valor_em_atraso:,} overdue", "bold yellow")
    say()
    if record.omitidos:
        say(f"{record.omitidos:,} earlier step(s) left a balance of {record.saldo_anterior:,}.")
    print_table(
        ["=Date", "=Type", ">Amount", ">Effect", ">Balance", "Origin, rule and reply"],
        ((local_day(s.data), s.tipo, s.valor, s.efeito, s.saldo, _account(s)) for s in record.eventos),
    )
    if record.parcelas_em_aberto:
        say()
        print_table(
            ["=Due", "Contract", ">Instalment", ">Unpaid", ">Days late"],
            (
                (
                    local_day(due.vencimento),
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
        moved = (
            f"{local_day(change.em)}: stage {change.de} to {change.para}, {change.dias_atraso} day(s) late"
        )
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
