"""What the credit commands report from the store."""

from typing import Any, Literal

from data_contracts.base import Contract, Count, Currency, Money, Text, UtcTime
from data_contracts.credit import Aviso, Cliente, Estagio, ItemReprocessamento, TipoFonte

TipoPendencia = Literal["rejeitado", "retido", "nao_entregue", "pendente", "adiado", "desfeito"]


class RegistroCredito(Contract):
    """A client's position in one currency. `saldo` is what the client owes."""

    identificador_cliente: Cliente
    moeda: Currency
    saldo: Money
    total_pago: Money
    limite: Money | None
    atrasos: int
    vencimentos: int
    renegociacoes: int
    dias_atraso: Count
    estagio: Estagio
    valor_em_atraso: Money


class Pendencia(Contract):
    """Something that waits or was rejected. `replay` and `discard` take its `id`."""

    id: Text
    tipo: TipoPendencia
    id_fonte: Text
    motivo: Text
    linhas: Count = 1
    arquivo: str | None = None
    linha: int | None = None
    identificador_cliente: str | None = None
    valor: Money | None = None
    moeda: Currency | None = None
    idempotency_key: str | None = None
    registro: dict[str, Any] | None = None


class EstadoFonte(Contract):
    id_fonte: Text
    tipo_fonte: TipoFonte
    checkpoint: UtcTime | None
    ultima_falha: str | None
    pendencias: dict[TipoPendencia, Count]


class Execucao(Contract):
    """The counts are null for a run that has not ended."""

    id_execucao: Text
    estado: Literal["em_andamento", "concluida", "com_falhas", "interrompida"]
    fontes: list[Text]
    inicio: UtcTime
    fim: UtcTime | None
    total_eventos: Count | None = None
    atualizados: Count | None = None
    ignorados: Count | None = None
    falhas: Count | None = None
    desfeita: bool = False
    desfaz: str | None = None


class EstadoCredito(Contract):
    """Each source's checkpoint and backlog, and the latest runs, newest first."""

    fontes: list[EstadoFonte]
    execucoes: list[Execucao]


class ResultadoEntrega(Contract):
    """What `deliver` did, in updates.

    `na_fila` were undelivered when it began, and `nao_entregues` of those still are. It got the receiver's
    acceptance for `entregues` itself; other runs may have delivered more.
    """

    id_execucao: Text
    na_fila: Count
    entregues: Count
    nao_entregues: Count
    para_reprocessamento: list[ItemReprocessamento]
    avisos: list[Aviso]

    @property
    def ok(self) -> bool:
        return not self.nao_entregues


class Descarte(Contract):
    """What `discard` dropped."""

    descartados: list[Pendencia]
    motivo: Text
