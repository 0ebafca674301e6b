"""Why a client's balance is what it is."""

from typing import Literal

from pydantic import Field

from data_contracts.base import Contract, Count, Currency, Money, Text, UtcTime
from data_contracts.credit import Cliente, Estagio, TipoEvento

Situacao = Literal["confirmado", "pendente", "cancelado", "retirado", "adiado", "descartado"]


class Entrega(Contract):
    """An update's way to the credit system, and that system's last reply."""

    estado: Literal["na_fila", "entregue", "recusada", "sem_resposta", "descartada"]
    idempotency_key: Text
    tentativas: Count
    codigo_resposta: int | None
    mensagem_resposta: str | None
    id_registro_credito_resultante: str | None


class Passo(Contract):
    """One version of an event. `efeito` is what it added to the balance, and `saldo` the balance then."""

    data: UtcTime
    tipo: TipoEvento
    valor: Money
    situacao: Situacao
    versao: int
    efeito: Money
    saldo: Money
    regra: Text
    id_fonte: Text
    arquivo: Text
    linha: int
    referencia: str | None
    contrato: str | None
    descricao: str | None
    id_execucao: Text
    lancado_em: UtcTime
    entrega: Entrega | None = Field(description="Null if it owed no update to another system.")


class Parcela(Contract):
    """An instalment that has come due and is not wholly paid."""

    vencimento: UtcTime
    contrato: str | None
    valor: Money
    em_aberto: Money
    dias_atraso: Count


class MudancaEstagio(Contract):
    em: UtcTime
    de: Estagio
    para: Estagio
    dias_atraso: Count
    valor_em_atraso: Money
    id_execucao: Text
    entrega: Entrega | None


class RegistroExplicado(Contract):
    """`saldo_anterior` is the sum of the `omitidos` steps before the first one shown."""

    moeda: Currency
    saldo: Money
    total_pago: Money
    limite: Money | None
    dias_atraso: Count
    estagio: Estagio
    valor_em_atraso: Money
    atraso_em: UtcTime = Field(description="The time as of which days late are counted.")
    omitidos: Count
    saldo_anterior: Money
    eventos: list[Passo]
    parcelas_em_aberto: list[Parcela]
    mudancas_estagio: list[MudancaEstagio]


class Explicacao(Contract):
    """A client's records, event by event: all of them, or those dated up to `em`."""

    identificador_cliente: Cliente
    em: UtcTime | None
    registros: list[RegistroExplicado]
