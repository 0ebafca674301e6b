"""The seven handoffs of the credit update."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from data_contracts.base import Amount, Contract, Count, Currency, Money, Text, UtcTime

FIRST_YEAR, LAST_YEAR = 1900, 2199
MAX_CLIENT_LENGTH = 100
MAX_REFERENCE_LENGTH = 200

TipoFonte = Literal["arquivo", "api", "inline", "sql", "navegador"]
TipoEvento = Literal[
    "pagamento",
    "estorno_pagamento",
    "compra",
    "emprestimo",
    "juros",
    "multa",
    "tarifa",
    "estorno",
    "desconto",
    "alteracao_limite",
    "atraso",
    "vencimento",
    "renegociacao",
]
StatusEvento = Literal["pendente", "confirmado", "cancelado"]
Cliente = Annotated[Text, Field(max_length=MAX_CLIENT_LENGTH)]
Estagio = Annotated[int, Field(ge=1, le=3)]
Score = Annotated[float, Field(ge=0, le=1)]


class Periodo(Contract):
    inicio: UtcTime
    fim: UtcTime


class FiltroIncremental(Contract):
    campo_referencia: Text
    operador: Literal[">="]
    valor: UtcTime


class ParametroBusca(Contract):
    id_fonte: Text
    tipo_fonte: TipoFonte
    endpoint_ou_url: str
    periodo: Periodo
    filtro_incremental: FiltroIncremental
    campos_solicitados: list[Text]
    timezone: Text
    id_execucao: Text


class PlanoBusca(Contract):
    """Stage 1: what to read from each source."""

    parametros_busca: list[ParametroBusca]
    checkpoint_planejado_fim: UtcTime


class LoteColeta(Contract):
    pagina_ou_fatia: Annotated[int, Field(ge=1)]
    registros_brutos: list[dict[str, Any]]


class DadosBrutosFonte(Contract):
    id_fonte: Text
    id_execucao: Text
    lote_coleta: list[LoteColeta]


class DadosBrutos(Contract):
    """Stage 2: the rows as each source gave them."""

    dados_brutos_por_fonte: list[DadosBrutosFonte]


class EventoNormalizado(Contract):
    id_fonte: Text
    id_execucao: Text
    id_evento_composto: Text
    identificador_cliente: Cliente
    data_evento: UtcTime
    tipo_evento_normalizado: TipoEvento
    valor_evento: Amount
    moeda: Currency
    status_evento_normalizado: StatusEvento
    origem: Text
    descricao: str | None = None
    referencia_externa: Annotated[Text, Field(max_length=MAX_REFERENCE_LENGTH)] | None = None
    contrato: str | None = None


class EventosNormalizados(Contract):
    """Stage 3: new events and new versions, in one schema and without duplicates."""

    eventos_financeiros_normalizados: list[EventoNormalizado]


class EventoRelevante(Contract):
    id_evento_composto: Text
    identificador_cliente: Cliente
    categoria_impacto: TipoEvento
    prioridade: Literal["alta", "media", "baixa"]
    score_relevancia: Score
    motivo_relevancia: Text
    gatilho_atualizacao: bool


class EventosRelevantes(Contract):
    """Stage 4: whether each event changes a record, and how urgent it is."""

    eventos_relevantes_para_credito: list[EventoRelevante]


class CamposAtualizados(Contract):
    """`limite`, `dias_atraso` and `estagio` are values, and the others differences.

    `limite` is null when its last change was cancelled.
    """

    pagamento: Money | None = None
    saldo: Money | None = None
    limite: Money | None = None
    atrasos: int | None = None
    vencimentos: int | None = None
    renegociacoes: int | None = None
    dias_atraso: Count | None = None
    estagio: Estagio | None = None


class Metadados(Contract):
    origem_evento: Text
    id_evento_composto: Text
    categoria_impacto: TipoEvento
    score_relevancia: Score


class PayloadAtualizacao(Contract):
    """One update, as the credit system receives it."""

    idempotency_key: Text
    acao: Literal["upsert"]
    identificador_cliente: Cliente
    moeda: Currency = "BRL"
    campos_atualizados: CamposAtualizados
    metadados: Metadados


class PayloadsAtualizacao(Contract):
    """Stage 5: the updates to send. Also the body of a batch request."""

    lista_payloads_atualizacao: list[PayloadAtualizacao]


class RespostaApi(Contract):
    """`codigo_resposta` is null when no HTTP reply was seen."""

    idempotency_key: Text
    status_execucao: Literal["sucesso", "falha"]
    codigo_resposta: Annotated[int, Field(ge=100, le=999)] | None = None
    mensagem_resposta: str | None = None
    id_registro_credito_resultante: str | None = None


class RespostasApi(Contract):
    """Stage 6: what became of each update."""

    respostas_api_por_evento: list[RespostaApi]


class ItemReprocessamento(Contract):
    """For a row that never became an update, `idempotency_key` is its id in the pending list."""

    idempotency_key: Text
    motivo_falha: Text
    recomendacao_acao: Text


class ResumoExecucao(Contract):
    total_eventos: Count
    atualizados: Count
    ignorados: Count
    falhas: Count
    para_reprocessamento: list[ItemReprocessamento]

    @model_validator(mode="after")
    def _adds_up(self) -> "ResumoExecucao":
        if self.total_eventos != self.atualizados + self.ignorados + self.falhas:
            raise ValueError("total_eventos must equal atualizados + ignorados + falhas")
        return self


class Total(Contract):
    linhas: Count
    valor: Money


class Conciliacao(Contract):
    """The rows of one source and currency, and the parts that they fell into."""

    lidos: Total
    aplicados: Total
    duplicados: Total
    pendentes: Total
    adiados: Total
    ignorados: Total
    rejeitados: Total
    retidos: Total
    nao_entregues: Total

    @model_validator(mode="after")
    def _adds_up(self) -> "Conciliacao":
        parts = [total for name, total in self if name != "lidos"]
        if self.lidos != Total(linhas=sum(p.linhas for p in parts), valor=sum(p.valor for p in parts)):
            raise ValueError("the parts must add up to lidos")
        return self


class FonteFalhada(Contract):
    id_fonte: Text
    motivo: Text


class Aviso(Contract):
    id_fonte: Text
    mensagem: Text


class ResultadoExecucao(Contract):
    """Stage 7: the result of a run. `conciliacao` is keyed by source, then by currency."""

    resumo_execucao: ResumoExecucao
    next_checkpoint_timestamp: UtcTime | None
    id_execucao: Text | None = None
    simulacao: bool = False
    checkpoints: dict[str, UtcTime] = {}
    fontes_falhadas: list[FonteFalhada] = []
    conciliacao: dict[str, dict[Currency, Conciliacao]] = {}
    avisos: list[Aviso] = []
    mudancas_estagio: Count = Field(default=0, description="Records that changed stage. They are no rows.")
    desfaz: Text | None = Field(default=None, description="The run that this one undid.")

    @property
    def ok(self) -> bool:
        """No row failed and every source was read."""
        return not (self.resumo_execucao.falhas or self.fontes_falhadas)
