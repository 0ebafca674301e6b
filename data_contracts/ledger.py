"""The ledger's request, its reply and an entry."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AliasChoices, Field, model_validator

from data_contracts.base import Amount, Contract, UtcTime

Tipo = Literal["despesa", "receita", "transferencia"]
FormaPagamento = Literal["pix", "credito", "debito", "dinheiro", "boleto", "transferencia", "vale"]
Resultado = Literal["registrar", "perguntar", "recusar", "cancelar", "corrigir", "desfazer"]

MAX_MESSAGE_CHARACTERS = 2000
MAX_ENTRIES_PER_MESSAGE = 30
MAX_INSTALMENTS = 420

CATEGORIES: dict[Tipo, tuple[str, ...]] = {
    "despesa": (
        "Alimentação",
        "Transporte",
        "Saúde",
        "Lazer",
        "Eletrônicos",
        "Contas",
        "Moradia",
        "Educação",
        "Vestuário",
        "Assinaturas",
        "Cuidados pessoais",
        "Pets",
        "Presentes e doações",
        "Impostos e taxas",
        "Outros",
    ),
    "receita": ("Salário", "Vendas", "Investimentos", "Freelance", "Reembolso", "Outras receitas"),
    "transferencia": ("Transferência",),
}

Identifier = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Positive = Annotated[Amount, Field(gt=0)]
Month = Annotated[str, Field(pattern=r"^[0-9]{4}-(0[1-9]|1[0-2])$")]
Instalments = Annotated[int, Field(ge=1, le=MAX_INSTALMENTS)]


class MensagemLancamento(Contract):
    """One chat message for the ledger."""

    userId: Identifier  # noqa: N815
    sessionId: Identifier  # noqa: N815
    query_original: str
    message_id: Identifier | None = None
    at: UtcTime | None = Field(default=None, description="When it was typed. Now, if left out.")
    fuso: str | None = Field(default=None, description="The user's time zone, such as America/Manaus.")
    dialogo_ativo: bool | None = Field(
        default=None,
        validation_alias=AliasChoices("dialogo_ativo", "diálogo_ativo"),
        description="The caller's routing flag. The stored draft decides, so it is not read.",
    )


class Parcela(Contract):
    numero: Instalments
    data: date
    valor: Positive


class Lancamento(Contract):
    """A ledger entry. `valor` is the total, and `partes` are its monthly parts."""

    id: str | None = Field(description="Null only in `parse`, which stores nothing.")
    valor: Positive
    tipo: Tipo
    categoria: str
    subcategoria: str | None = None
    data: date
    forma_pagamento: FormaPagamento | None = None
    parcelas: Instalments = 1
    descricao: str
    competencia: Month | None = None
    partes: list[Parcela] = []

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.categoria not in CATEGORIES[self.tipo]:
            raise ValueError(f"categoria is not one of a {self.tipo}")
        parts = (len(self.partes), sum(part.valor for part in self.partes))
        if self.partes and parts != (self.parcelas, self.valor):
            raise ValueError("partes do not add up to parcelas and valor")
        return self


class RespostaLancamento(Contract):
    """The outcome of one turn. `lancamentos` are the entries that it wrote, corrected or removed."""

    resultado: Resultado
    mensagem: str
    lancamentos: list[Lancamento] = []
    dialogo_ativo: bool = False
