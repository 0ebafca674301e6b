"""The HTTP API's errors, its chat, and the envelope through which agents call the flows."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from data_contracts.base import Contract, Count, Text
from data_contracts.browser import SessionResult
from data_contracts.browser_plan import MAX_INSTRUCTION_CHARS, ExecutorName, Plan
from data_contracts.ledger import Identifier, RespostaLancamento
from data_contracts.research import RespostaPesquisa, Seconds

Prioridade = Literal["CRITICA", "ALTA", "NORMAL", "BAIXA"]
NomeAgente = Literal["agente_pesquisa_externa", "agente_lancador", "agente_navegador", "agente_credito"]
Fluxo = Literal["ledger", "research", "browser"]


class Erro(Contract):
    """The body of every 4xx and 5xx. `campo` is the field at fault, if one is."""

    erro: Text
    campo: str | None = None


class PedidoNavegador(Contract):
    """An instruction or a plan. With a `sessionId` the browser stays open for later commands."""

    instruction: Annotated[str, Field(min_length=1, max_length=MAX_INSTRUCTION_CHARS)] | None = None
    plan: Plan | None = None
    userId: Identifier | None = None  # noqa: N815
    sessionId: Identifier | None = None  # noqa: N815
    message_id: Identifier | None = Field(default=None, description="A repeat runs nothing.")
    allow: list[Text] | None = None
    executor: ExecutorName | None = None
    inline: bool = Field(default=False, description="Give screenshots as data URLs.")
    stream: bool = Field(default=False, description="Reply with server-sent events.")


class ChatLancamento(RespostaLancamento):
    """A chat message that the ledger took."""

    fluxo: Literal["ledger"] = "ledger"


class ChatPesquisa(RespostaPesquisa):
    """A chat message that research took."""

    fluxo: Literal["research"] = "research"
    mensagem: Text
    dialogo_ativo: bool = False


class ChatNavegador(SessionResult):
    """A chat message that the browser took."""

    fluxo: Literal["browser"] = "browser"
    mensagem: Text
    dialogo_ativo: bool = Field(default=False, alias="dialogo_ativo")


RespostaChat = Annotated[ChatLancamento | ChatPesquisa | ChatNavegador, Field(discriminator="fluxo")]


class RecursosEstimados(Contract):
    tokens_estimados: Count = 0
    chamadas_api_estimadas: Count = 0


class Carga(Contract):
    """`objetivo` is the text for the agent, and `parametros` the other keys of its own route."""

    objetivo: str | None = None
    parametros: dict[str, Any] = {}
    contexto_adicional: str | None = None
    callback_esperado: bool = Field(default=True, description="False: do not wait for the answer.")


def _priority(value: object) -> object:
    return value.upper().replace("Í", "I") if isinstance(value, str) else value


class Envelope(Contract):
    """A message from one agent to another. It gets one answer for its sender and `message_id`."""

    message_id: Identifier
    prioridade: Annotated[Prioridade, BeforeValidator(_priority)] = "NORMAL"
    remetente: Identifier
    destinatario: NomeAgente
    tipo_mensagem: Literal["requisicao"] = "requisicao"
    payload: Carga
    timeout: Annotated[float, Field(gt=0, le=3600)] | None = None
    recursos_estimados: RecursosEstimados | None = None


class Recursos(Contract):
    tokens_usados: Count = 0
    chamadas_api_externas: Count = 0


class RespostaEnvelope(Contract):
    """`payload` is the flow's own reply. With `em_andamento`, send the message again to get the answer."""

    response_id: Text
    message_id_original: Text
    status: Literal[
        "sucesso_completo", "sucesso_via_fallback", "falha_parcial", "falha_total", "em_andamento"
    ]
    payload: dict[str, Any] = {}
    tempo_processamento: Seconds = 0
    recursos_consumidos: Recursos = Recursos()
    usando_fallback_por_circuit_breaker: bool = False


class Agente(Contract):
    """What an agent can do, as it registers on the message bus."""

    nome_agente: NomeAgente
    tipo: Literal["executor"] = "executor"
    capacidades: list[Text]
    timeout_padrao: Count
    prioridade_mensagens: Prioridade = "NORMAL"
    fallbacks_disponiveis: bool
