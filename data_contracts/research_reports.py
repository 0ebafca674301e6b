"""The results of `lastro research cache` and `stats`."""

from typing import Literal

from data_contracts.base import Contract, Count, Text, UtcTime
from data_contracts.research import Seconds, Status
from data_contracts.research_plan import Fonte


class EntradaCache(Contract):
    """One entry of the shared cache. A search is keyed by a digest, so no question is kept."""

    chave: Text
    fonte: Fonte
    grupo: Text
    entidade: Text | None
    estado: Literal["fresca", "expirada", "invalidada"]
    timestamp_coleta: UtcTime
    expira_em: UtcTime
    motivo_invalidacao: Text | None


class Disjuntor(Contract):
    estado: Literal["fechado", "aberto", "meio_aberto"]
    falhas_seguidas: Count
    aberto_ate: UtcTime | None = None


class Cota(Contract):
    """`origem` says whether the service stated these figures or we counted our own calls."""

    usada: Count
    limite: Count
    origem: Literal["fonte", "contagem"]
    alerta: bool


class Recusa(Contract):
    escopo: Text
    motivo: Text
    ate: UtcTime


class EstadoFonte(Contract):
    fonte: Fonte
    chamadas: Count
    taxa_sucesso: float | None
    latencia_media: Seconds | None
    latencia_p95: Seconds | None
    timeout: Seconds
    falhas: dict[str, Count]
    cota: Cota | None
    disjuntor: Disjuntor
    pausada_ate: UtcTime | None
    recusas: list[Recusa]


class EstatisticasPesquisa(Contract):
    """How research and each of its sources have done over the last hours. Rates are percentages."""

    horas: float
    perguntas: Count
    por_status: dict[Status, Count]
    taxa_sucesso: float | None
    latencia_media: Seconds | None
    chamadas_api_externas: Count
    tokens_usados: Count
    disjuntor: Disjuntor
    fontes: list[EstadoFonte]
    alertas: list[Text]
