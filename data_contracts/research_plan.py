"""A research request, and what is understood of it before any outside call."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from data_contracts.base import Contract, Exact, Text

MAX_QUESTION_CHARS = 4_000
MAX_CONTEXT_CHARS = 50_000
MAX_ENTITIES = 20

Fonte = Literal["brapi", "tavily", "serper", "bcb"]
Profundidade = Literal["basica", "media", "profunda"]
TipoInformacao = Literal["numerica", "qualitativa", "factual"]
TipoAtivo = Literal["acao", "fii", "etf", "bdr", "indice", "moeda", "cripto", "indicador"]
Intencao = Literal[
    "validar_queda",
    "validar_alta",
    "obter_cotacao",
    "obter_fundamentos",
    "obter_dividendos",
    "obter_historico",
    "obter_indicador",
    "comparar",
    "comparar_setor",
    "entender_causa",
    "buscar_opiniao",
    "buscar_noticias",
    "entender_contexto",
    "obter_fato",
]
Metrica = Literal[
    "preco",
    "variacao",
    "abertura",
    "maxima",
    "minima",
    "fechamento",
    "volume",
    "valor_mercado",
    "faixa_52_semanas",
    "historico",
    "acumulado",
    "pl",
    "lpa",
    "pvp",
    "vpa",
    "ev_ebitda",
    "beta",
    "roe",
    "roa",
    "margem",
    "lucro",
    "receita",
    "ebitda",
    "divida",
    "caixa",
    "dividend_yield",
    "dividendos",
]


def _plain(value: object) -> object:
    """`Básica` is `basica`."""
    return value.strip().lower().replace("á", "a").replace("é", "e") if isinstance(value, str) else value


_Trimmed = StringConstraints(strip_whitespace=True)


class RequisicaoPesquisa(Contract):
    """A question, with what the caller already knows of it."""

    objetivo: Annotated[str, _Trimmed, Field(min_length=1, max_length=MAX_QUESTION_CHARS)]
    contexto: Annotated[str, Field(max_length=MAX_CONTEXT_CHARS)] | None = None
    tickers: Annotated[list[Annotated[str, _Trimmed]], Field(max_length=MAX_ENTITIES)] = []
    periodo: Annotated[str, _Trimmed, Field(max_length=200)] | None = None
    profundidade: Annotated[Profundidade, BeforeValidator(_plain)] = "media"
    priorizar_velocidade: bool = False
    fontes_preferidas: list[Annotated[Fonte, BeforeValidator(_plain)]] = []
    dados_frescos: bool = False
    memoria: str | list[Any] | dict[str, Any] | None = None
    timeout: Annotated[float, Field(gt=0, le=3600)] | None = None


class Ativo(Contract):
    """`codigo` is a ticker, a pair such as `USD/BRL`, a coin, `IBOVESPA`, or an indicator such as `IGP-M`."""

    codigo: Text
    tipo: TipoAtivo
    nome: Text | None = None


class Periodo(Contract):
    """Calendar days, both ends included. `movel` marks a length counted back from today, not named days."""

    inicio: date
    fim: date
    movel: bool = False


class Alegacao(Contract):
    """A move that the question takes for a fact. A fall has a negative percentage."""

    texto: Text
    direcao: Literal["alta", "queda"]
    variacao_percentual: Exact | None = None


class Setor(Contract):
    """A sector to compare with. `referencia` is a ticker in it, when the question names the sector."""

    nome: Text | None = None
    referencia: Text | None = None


class AnaliseSemantica(Contract):
    """The heart of a question."""

    entidades: list[Text]
    tipo_informacao: list[TipoInformacao]
    intencao: list[Intencao]
    janela_temporal: Text | None = None
    keywords_criticas: list[Text] = []
    ativos: list[Ativo] = []
    nomes_desconhecidos: list[Text] = []
    metricas: list[Metrica] = []
    periodo: Periodo | None = None
    alegacao: Alegacao | None = None
    setor: Setor | None = None
    exige_dado_fresco: bool = False
    consulta_qualitativa: Text | None = None
    consulta_factual: Text | None = None


class PlanoPesquisa(AnaliseSemantica):
    """The analysis of a question, and the sources that it goes to."""

    objetivo: Text
    fontes_planejadas: list[Fonte]
    execucao: Literal["unica", "paralela", "sequencial"]
