"""What the ledger keeps between messages."""

from typing import Literal

from pydantic import Field

from data_contracts.base import Contract, UtcTime
from data_contracts.ledger import Lancamento
from data_contracts.ledger_reading import Rascunho


class Dialogo(Contract):
    """The drafts of one message, which wait for an answer. It is a stored format."""

    rascunhos: list[Rascunho] = Field(min_length=1)
    perguntas: int = Field(default=0, ge=0, description="How many have been asked.")
    corrige: Lancamento | None = Field(default=None, description="The entry that the draft will replace.")
    senao: list[Rascunho] = Field(
        default_factory=list, description="What the message is, if it is not that correction."
    )
    ensinados: list[int] = Field(
        default_factory=list, description="The drafts whose category becomes a rule."
    )


class RegistroAuditoria(Contract):
    """One change to the ledger. CPFs are masked in its texts."""

    momento: UtcTime
    acao: Literal["registrar", "corrigir", "desfazer"]
    id: str
    sessionId: str  # noqa: N815
    message_id: str | None
    texto: str
    antes: Lancamento | None
    depois: Lancamento | None
