"""The answer to a research question."""

from datetime import date
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BeforeValidator, Field

from data_contracts.base import Contract, Count, Exact, Text, UtcTime
from data_contracts.research_plan import Alegacao, Fonte, TipoAtivo
from data_contracts.research_readings import Barra, Demonstracao, Ponto, Provento, Stamp

if TYPE_CHECKING:
    import pandas as pd

Status = Literal["sucesso_completo", "sucesso_via_fallback", "falha_parcial", "falha_total"]
Percent = Annotated[int, Field(ge=0, le=100)]
Seconds = Annotated[float, Field(ge=0)]


class Coleta(Contract):
    """Where something came from, and how long ago we got it."""

    fonte: Text | None = None
    timestamp_coleta: UtcTime | None = None
    idade_segundos: Count | None = None


class Medida(Coleta):
    """One number. `data_fonte` is the source's own time for it, and null if the source states none."""

    valor: Exact
    unidade: Text
    data_fonte: Stamp | None
    calculado: bool = False


class PeriodoObservado(Contract):
    """The days that the figures of a period really cover. A change is counted from the close of `base`."""

    inicio: date
    fim: date
    base: date | None = None


class AlegacaoConferida(Alegacao):
    """`confere` is null when the move was not observed."""

    variacao_observada: Exact | None
    confere: bool | None


class Destaque(Coleta):
    """An asset's headline figures. With a period, `variacao_percentual` is the change over it.

    `valor` is the figure that was asked for, and `medida` its name. Both are null if it was not obtained.
    """

    ticker: Text
    preco_atual: Exact | None = None
    variacao_percentual: Exact | None = None
    pl: Exact | None = None
    dividend_yield: Exact | None = None
    medida: Text | None = None
    valor: Exact | None = None
    unidade: Text | None = None
    data_fonte: Stamp | None = None
    alegacao: AlegacaoConferida | None = None


class Item(Destaque):
    """All that was found of one asset. A measure that was asked for and not obtained is null."""

    nome: Text | None = None
    tipo: TipoAtivo
    ticker_solicitado: Text | None = None
    medidas_pedidas: list[Text] = []
    medidas: dict[str, Medida | None] = {}
    periodo: PeriodoObservado | None = None
    historico: list[Barra] = []
    serie: list[Ponto] = []
    proventos: list[Provento] = []
    demonstracoes: list[Demonstracao] = []


class MediaSetor(Contract):
    media: Exact
    mediana: Exact
    unidade: Text
    tickers: list[Text]


class ComparacaoSetor(Contract):
    """Averages over the peers, whose own figures are in `itens`."""

    setor: Text | None
    pares: list[Text]
    fonte_dos_pares: Text
    medias: dict[str, MediaSetor]


class DadosNumericos(Destaque):
    """The first asset's headline figures, and every asset in `itens`."""

    itens: list[Item] = []
    comparacao_setor: ComparacaoSetor | None = None


class FonteConsultada(Contract):
    titulo: str
    url: Text
    relevancia: Percent | None = None
    data: Stamp | None = None


class ContextoQualitativo(Coleta):
    """`origem_resumo` tells the source's own summary from the opening words of its results."""

    resumo: str
    origem_resumo: Literal["resposta", "trechos"] | None = None
    fontes_consultadas: list[FonteConsultada] = []
    sentimento_mercado: Literal["positivo", "negativo"] | None = None


class FatosAdicionais(Coleta):
    informacao: str
    atributos: dict[str, str] = {}
    fontes_consultadas: list[FonteConsultada] = []


class Dados(Contract):
    dados_numericos: DadosNumericos | None = None
    contexto_qualitativo: ContextoQualitativo | None = None
    fatos_adicionais: FatosAdicionais | None = None


class Metadados(Contract):
    fontes_utilizadas: list[Fonte | Literal["cache"]] = []
    fontes_planejadas: list[Fonte] = []
    fontes_falhadas: list[Fonte] = []
    fallbacks_usados: list[Fonte | Literal["cache"]] = []
    confiabilidade_geral: Percent = 0
    timestamp_coleta: UtcTime | None = None
    tempo_execucao: Seconds = 0
    usando_fallback_por_circuit_breaker: bool = False


class RecursosConsumidos(Contract):
    tokens_usados: Count = 0
    chamadas_api_externas: Count = 0
    tempo_execucao: Seconds = 0


class RespostaPesquisa(Contract):
    """The data that was found for a question, with its sources, its age and what is missing."""

    status: Annotated[Status, BeforeValidator(lambda s: "falha_parcial" if s == "sucesso_parcial" else s)]
    dados: Dados = Dados()
    metadados: Metadados = Metadados()
    advertencias: list[Text] = []
    recursos_consumidos: RecursosConsumidos = RecursosConsumidos()
    erro: Text | None = None
    sugestao: Text | None = None

    def history(self, ticker: str | None = None) -> "pd.DataFrame":
        """An asset's bars or an indicator's values, oldest first, as `Decimal` columns indexed by day.

        It is the first asset's unless one is named, and empty if no history was asked for or obtained.
        """
        import pandas as pd

        items = self.dados.dados_numericos.itens if self.dados.dados_numericos else []
        named = [i for i in items if not ticker or ticker.upper() in (i.ticker, i.ticker_solicitado)]
        if ticker and not named:
            raise KeyError(f"{ticker} is not in this answer, which has {[item.ticker for item in items]}")
        rows = (named[0].historico or named[0].serie) if named else []
        columns = list((type(rows[0]) if rows else Barra).model_fields)
        frame = pd.DataFrame([dict(row) for row in rows], columns=columns)
        return frame.set_index(pd.DatetimeIndex(frame.pop("data")))
