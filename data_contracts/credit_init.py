"""What `lastro credit init` makes of a sample."""

from typing import Any, Literal

from data_contracts.base import Contract, Count, Text

OrigemPalpite = Literal["nome", "conteudo", "modelo", "informado", "padrao"]


class Palpite(Contract):
    """`chave` is a key of the source, such as `campos.valor_evento` or `tipos.PIX_IN`."""

    chave: Text
    valor: str
    origem: OrigemPalpite
    motivo: Text


class Duvida(Contract):
    """Something left for a person to settle, and what might settle it."""

    chave: Text
    motivo: Text
    opcoes: list[str] = []


class Rejeicao(Contract):
    motivo: Text
    linhas: Count
    primeira_linha: int


class Conferencia(Contract):
    """The sample as the document reads it. `erro` says why it reads nothing."""

    linhas: Count = 0
    lidas: Count = 0
    ignoradas: Count = 0
    rejeitadas: Count = 0
    arquivo_inteiro: bool = True
    rejeicoes: list[Rejeicao] = []
    erro: str | None = None


class PropostaFontes(Contract):
    """A sources document made from a sample. It is `pronta` if it has no doubt and rejects no row."""

    documento: dict[str, Any]
    pronta: bool
    colunas: list[str]
    palpites: list[Palpite]
    duvidas: list[Duvida]
    conferencia: Conferencia
    avisos: list[str] = []
    arquivo: str | None = None
