"""What one outside call gave, in our own terms. It is what the shared cache holds."""

from datetime import date
from typing import Annotated

from pydantic import Field

from data_contracts.base import Contract, Exact, Text, UtcTime

# A source stamps a figure with an instant or with a day.
Stamp = Annotated[UtcTime | date, Field(union_mode="left_to_right")]


class Barra(Contract):
    """One trading day."""

    data: date
    abertura: Exact | None = None
    maxima: Exact | None = None
    minima: Exact | None = None
    fechamento: Exact
    fechamento_ajustado: Exact | None = None
    volume: Exact | None = None


class Ponto(Contract):
    """One value of an indicator. A month is dated its first day."""

    data: date
    valor: Exact


class Provento(Contract):
    """A payment in reais per share."""

    tipo: Text
    valor: Exact
    data_com: date | None = None
    data_pagamento: date | None = None


class Demonstracao(Contract):
    """The results of the year or quarter that ends on `data`, in reais."""

    data: date
    receita: Exact | None = None
    lucro: Exact | None = None
    ebitda: Exact | None = None


class Listado(Contract):
    ticker: Text
    nome: str
    setor: Text | None = None
    subsetor: Text | None = None


class Pagina(Contract):
    """A search result, with a short excerpt. `entidades` are the assets that its whole text names."""

    titulo: str
    url: Text
    trecho: str = ""
    relevancia: Annotated[int, Field(ge=0, le=100)] | None = None
    data: Stamp | None = None
    entidades: list[Text] = []


class Leitura(Contract):
    """One reply, normalised. Ratios in `valores` are already percentages."""

    simbolo: Text | None = None
    nome: Text | None = None
    unidade: Text | None = None
    data_fonte: Stamp | None = None
    valores: dict[str, Exact] = {}
    barras: list[Barra] = []
    pontos: list[Ponto] = []
    proventos: list[Provento] = []
    demonstracoes: list[Demonstracao] = []
    listados: list[Listado] = []
    resposta: Text | None = None
    atributos: dict[str, str] = {}
    paginas: list[Pagina] = []
    notas: list[Text] = []
