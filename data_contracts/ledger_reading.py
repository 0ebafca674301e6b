"""What the reader makes of a message, before the dialogue decides anything."""

from datetime import date
from typing import Literal

from pydantic import Field

from data_contracts.base import Contract
from data_contracts.ledger import FormaPagamento, Instalments, Month, Positive, Tipo

Campo = Literal["valor", "tipo", "categoria", "data", "parcelas", "fato", "correcao"]
Motivo = Literal[
    "ausente",  # it was not said
    "ambiguo",  # it may be one of several, or two statements disagree
    "vago",  # "cento e pouco", "entre 40 e 50", "um dia desses", "mês passado"
    "moeda",  # the amount is in another currency
    "impossivel",  # 31/02, a day to come, zero, a fraction of a cent, more parts than cents
    "implausivel",  # the draft has the value, and a yes confirms it
    "proposto",  # likewise, for a guess
]
Suposicao = Literal[
    "hoje",  # no date was said
    "data_recente",  # a weekday, a day or a date with no year was taken as its latest occurrence
    "total_das_parcelas",  # the amount is instalments times their value
    "total_das_unidades",  # the amount is a quantity times a price
    "total_somado",  # the amount is a sum, a share or a difference of the figures said
    "aproximado",  # "uns 50" was taken as 50
    "credito",  # "cartão" with instalments
    "grafia",  # the category rests on a word that was read as a misspelling
    "regra_do_usuario",  # the category is one that this user taught
]
Intencao = Literal[
    "lancar",  # `rascunhos` has one draft or more, perhaps with doubts
    "responder",  # `ajuste` answers the open question
    "corrigir",  # `ajuste` changes an entry, or the open draft
    "desfazer",
    "cancelar",
    "esperar",  # "pera, vou ver", to an open question
    "sim",
    "nao",
    "recusar",  # `recusa` says why
]
Recusa = Literal["pergunta", "negacao", "plano", "hipotese", "terceiro", "conversa", "ininteligivel"]


class Duvida(Contract):
    """Something to ask. `fato` is whether the user really paid or got it; `correcao`, what to change."""

    campo: Campo
    motivo: Motivo
    opcoes: list[str] = Field(
        default_factory=list, description="The rival readings, as a user would read them."
    )
    periodo: tuple[date, date] | None = Field(default=None, description="The days that a vague date spans.")


class Ajuste(Contract):
    """What a message states of an entry. Null is unsaid."""

    valor: Positive | None = None
    valor_da_parcela: Positive | None = Field(default=None, description="Set when it was said per part.")
    tipo: Tipo | None = None
    categoria: str | None = None
    subcategoria: str | None = None
    data: date | None = None
    competencia: Month | None = None
    forma_pagamento: FormaPagamento | None = None
    cartao: bool = Field(default=False, description="A card was named, but not its kind.")
    parcelas: Instalments | None = None
    descricao: str = ""
    renomeia: bool = Field(default=False, description="`descricao` is given as the new description.")
    duvidas: list[Duvida] = Field(default_factory=list)
    suposicoes: list[Suposicao] = Field(default_factory=list)


class Rascunho(Ajuste):
    """An entry in the making. With no doubts it has `valor`, `tipo`, `categoria`, `data` and `parcelas`."""

    estabelecimento: str | None = Field(default=None, description="The key of a rule for this merchant.")
    desconhecido: bool = Field(default=False, description="It is a name that the vocabulary lacks.")


class Leitura(Contract):
    """A message as read."""

    intencao: Intencao
    rascunhos: list[Rascunho] = Field(default_factory=list)
    ajuste: Ajuste | None = None
    por_tipo: dict[Tipo, Ajuste] = Field(
        default_factory=dict, description="`ajuste`, for an entry of a known type."
    )
    alvo: list[str] = Field(
        default_factory=list, description='Folded words that name an entry: "desfaz o uber".'
    )
    alvo_valor: Positive | None = Field(default=None, description='Likewise: "apaga o de 45".')
    alvo_data: date | None = Field(default=None, description='Likewise: "apaga o uber de ontem".')
    alvo_posicao: int | None = Field(default=None, description='In the last message: "apaga o primeiro".')
    alvo_todos: bool = Field(default=False, description='The whole last message: "desfaz os dois".')
    alvo_ultimos: int | None = Field(default=None, description='How many: "apaga os dois últimos".')
    ou_corrige: "Leitura | None" = Field(
        default=None, description="Its sense, if it is of one of today's entries."
    )
    recusa: Recusa | None = None
    cancela: bool = Field(default=False, description='It also drops the open draft: "esquece, faz…".')
