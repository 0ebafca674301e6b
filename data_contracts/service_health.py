"""The service's health, alerts, logs and clean-up. Rates are percentages, and latencies seconds."""

from typing import Literal

from data_contracts.base import Contract, Count, Text, UtcTime
from data_contracts.credit_reports import EstadoCredito
from data_contracts.research import Seconds
from data_contracts.research_plan import Fonte
from data_contracts.research_reports import EstatisticasPesquisa

TipoAlerta = Literal["falhas", "cota", "disjuntor", "lote_retido", "fonte_silenciosa"]
FluxoMedido = Literal["research", "browser", "credit"]


class Prontidao(Contract):
    """Whether the service can take work now."""

    status: Literal["ok", "indisponivel"]
    banco: bool
    prefect: bool
    parando: bool


class UsoCache(Contract):
    """A source's entries now. `acertos` are the `consultas` of the period that needed no call."""

    fonte: Fonte
    entradas: Count
    frescas: Count
    consultas: Count
    acertos: Count
    taxa_acerto: float | None


class AcaoNavegador(Contract):
    """Only a verified action is a success."""

    acao: Text
    execucoes: Count
    falhas: Count
    taxa_sucesso: float
    latencia_media: Seconds
    latencia_p95: Seconds


class Desfechos(Contract):
    sucessos: Count = 0
    falhas: Count = 0


class Hora(Desfechos):
    """The questions, browser commands and credit runs that ended in the hour from `inicio`."""

    inicio: UtcTime
    por_fluxo: dict[FluxoMedido, Desfechos]


class Fila(Contract):
    nome: Text
    em_execucao: Count
    em_espera: Count


class Saude(Contract):
    """How the last `horas` went. `serie` has every hour, oldest first."""

    horas: float
    gerado_em: UtcTime
    pesquisa: EstatisticasPesquisa
    cache: list[UsoCache]
    navegador: list[AcaoNavegador]
    credito: EstadoCredito
    serie: list[Hora]
    filas: list[Fila]
    prefect_ui: Text


class Alerta(Contract):
    """One episode, open while `fim` is null. `notificado_em` is when a notification block took it."""

    id: Count
    tipo: TipoAlerta
    assunto: Text
    mensagem: Text
    inicio: UtcTime
    fim: UtcTime | None
    notificado_em: UtcTime | None


class Alertas(Contract):
    """Newest first. `recentes` have ended."""

    abertos: list[Alerta]
    recentes: list[Alerta]


class LinhaLog(Contract):
    id: Text
    momento: UtcTime
    nivel: Literal["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"]
    mensagem: str
    fluxo: Text
    flow_run: Text
    url: Text


class Logs(Contract):
    """Oldest first. Send `proximo` as `after`. A line may come again, and its `id` tells."""

    linhas: list[LinhaLog]
    proximo: UtcTime


class Limpeza(Contract):
    """How many of each kind were removed."""

    removidos: dict[str, Count]
