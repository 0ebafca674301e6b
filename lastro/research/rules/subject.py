"""What a question asks of one asset: which measures, from which kind of data, over which days."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

from data_contracts.research_plan import AnaliseSemantica, Ativo, Metrica, Periodo
from lastro.research.model import Topic
from lastro.research.rules.metrics import AS_OF_NOW, MEASURES, OVER_A_PERIOD

_COMPANIES = ("acao", "fii", "etf", "bdr")
MONTHLY = ("IPCA", "IGP-M", "INPC")
_OF_ANY_PRICE = ("preco", "variacao", "abertura", "maxima", "minima", "fechamento", "historico", "acumulado")


@dataclass(frozen=True)
class Subject:
    """`period` is None for "now". `asked` gives the topic that each wanted measure comes from."""

    asset: Ativo
    period: Periodo | None
    asked: dict[str, Topic]
    today: date
    is_about_today: bool

    @classmethod
    def of(cls, asset: Ativo, analysis: AnaliseSemantica, today: date) -> Self:
        metrics = [m for m in analysis.metricas if _applies(m, asset)] or ["preco"]
        if analysis.alegacao and "variacao" not in metrics:
            metrics.append("variacao")
        if metrics == ["dividendos"] and "buscar_opiniao" in analysis.intencao and not analysis.periodo:
            metrics = ["dividend_yield"]  # a dividend is judged by its yield
        period = _period(asset, metrics, analysis.periodo, today)
        about_today = not period and (analysis.exige_dado_fresco or analysis.periodo is not None)
        if asset.tipo == "indicador":
            return cls(asset, period, _of_indicator(asset, metrics, period), today, about_today)
        asked: dict[str, Topic] = {}
        for metric in metrics:
            topic, names = (period and OVER_A_PERIOD.get(metric)) or AS_OF_NOW[metric]
            if topic == Topic.STATEMENTS and period and period.movel and 360 <= days(period) <= 366:
                topic, names = AS_OF_NOW[metric]
            asked |= dict.fromkeys(names, topic)
        if asset.tipo == "cripto" and "volume" in asked:
            asked["volume_financeiro"] = asked.pop("volume")
        return cls(asset, period, asked, today, about_today)

    @property
    def is_to_come(self) -> bool:
        return self.period is not None and self.period.inicio > self.today

    @property
    def dividend_period(self) -> Periodo:
        return self.period or last_days(365, self.today)


def days(period: Periodo) -> int:
    return (period.fim - period.inicio).days + 1


def last_days(count: int, today: date) -> Periodo:
    return Periodo(inicio=today - timedelta(days=count - 1), fim=today, movel=True)


def inapplicable(analysis: AnaliseSemantica, assets: list[Ativo]) -> list[str]:
    """The names of the measures that none of the assets has, such as the dollar's volume."""
    unmet = [m for m in analysis.metricas if assets and not any(_applies(m, asset) for asset in assets)]
    return [MEASURES[AS_OF_NOW[metric][1][0]][0] for metric in unmet]


def _applies(metric: Metrica, asset: Ativo) -> bool:
    """In "P/L da PETR4 e o dólar", P/L is not asked of the dollar."""
    if asset.tipo in _COMPANIES or metric in _OF_ANY_PRICE:
        return True
    return asset.tipo in ("indice", "cripto") and metric in ("volume", "faixa_52_semanas")


def _period(asset: Ativo, metrics: list[Metrica], given: Periodo | None, today: date) -> Periodo | None:
    if given:
        return None if given.inicio == given.fim == today else given
    if "acumulado" in metrics or ("historico" in metrics and asset.tipo == "indicador"):
        return last_days(365, today)
    return last_days(30, today) if "historico" in metrics and "dividendos" not in metrics else None


def _of_indicator(asset: Ativo, metrics: list[Metrica], period: Periodo | None) -> dict[str, Topic]:
    asked = {"taxa": Topic.SERIES}
    if period and asset.codigo in MONTHLY and ("acumulado" in metrics or days(period) > 45):
        asked["acumulado"] = Topic.SERIES
    elif (
        period and days(period) > 1 and asset.codigo not in MONTHLY and {"acumulado", "variacao"} & {*metrics}
    ):
        asked["acumulado"] = Topic.DAILY_YIELD
    return asked
