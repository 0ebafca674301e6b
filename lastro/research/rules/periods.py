"""The figures of a period, worked out from bars, monthly and daily rates, payments and statements."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import pairwise
from math import prod
from typing import Any

from data_contracts.research import PeriodoObservado
from data_contracts.research_plan import Periodo
from data_contracts.research_readings import Barra, Demonstracao, Ponto, Provento
from lastro.core.text import unaccented
from lastro.core.times import in_utc, local_day
from lastro.research.rules.subject import days

_LONGEST_RECESS = timedelta(days=6)  # from one trading day to the next, over Carnival or Christmas
INDEX_DELAY = timedelta(days=80)  # a month's index is dated its first day, and replaced some 70 days later
_STATEMENT_DELAY = timedelta(days=100)
_YEAR_OF_PAYMENTS = timedelta(days=366)  # all that Brapi's Startup plan lists
_MARKET_CLOSED = time(18, 30)
_A_DAY = timedelta(days=1)


@dataclass
class Figures:
    """`values` holds each measure with its day. Those in `computed` are our arithmetic on the source's.

    `partial` says that they fall short of the period that was asked for.
    """

    values: dict[str, tuple[Decimal, date]] = field(default_factory=dict)
    computed: set[str] = field(default_factory=set)
    rows: Sequence[Any] = ()
    observed: PeriodoObservado | None = None
    notes: list[str] = field(default_factory=list)
    partial: bool = False

    def fall_short(self, note: str) -> None:
        self.notes.append(note)
        self.partial = True

    def compute(self, name: str, value: Decimal, day: date) -> None:
        self.values[name] = value, day
        self.computed.add(name)


def _no_data(note: str) -> Figures:
    return Figures(notes=[note])


def closing_time(day: date) -> datetime:
    return in_utc(datetime.combine(day, _MARKET_CLOSED))


def of_bars(bars: Sequence[Barra], period: Periodo, fetched_at: datetime, today: date) -> Figures:
    """A day with no trading is answered by the last one before it."""
    fetched = local_day(fetched_at)
    if fetched < today and fetched_at < closing_time(fetched):
        bars = [bar for bar in bars if bar.data < fetched]  # that day was unfinished
        fetched -= _A_DAY
    before, notes = [bar for bar in bars if bar.data < period.inicio], []
    inside = [bar for bar in bars if period.inicio <= bar.data <= period.fim]
    if not inside and before and period.fim <= fetched and period.fim - before[-1].data <= _LONGEST_RECESS:
        inside = [before.pop()]
        notes.append(f"{_no_trading(period)}; os números são de {inside[0].data:%d/%m/%Y}, o pregão anterior")
    if not inside:
        return _no_data(f"o histórico da fonte não cobre {_span(period)}")
    first, last = inside[0], inside[-1]
    base = before[-1] if before and first.data - before[-1].data <= _LONGEST_RECESS else None
    starts = bool(before) or first.data - period.inicio <= _LONGEST_RECESS
    ends = min(period.fim, today) - last.data <= _LONGEST_RECESS
    if not base and starts and period.movel and len(inside) > 1:
        base = first
    observed = PeriodoObservado(inicio=first.data, fim=last.data, base=base.data if base else None)
    figures = Figures(
        {"fechamento": (last.fechamento, last.data)}, rows=inside, observed=observed, notes=notes
    )
    if not (starts and ends):
        figures.fall_short(f"o histórico cobre só {_span(observed)}, e não todo o período pedido")
        return figures
    if base:
        figures.compute("variacao_periodo", _change(base, last), last.data)
        skipped = Periodo(inicio=base.data + _A_DAY, fim=first.data - _A_DAY)
        if len(inside) == 1 and _has_a_weekday(skipped):
            notes.append(f"{_no_trading(skipped)}; a variação conta desde {base.data:%d/%m/%Y}")
    else:
        notes.append(f"falta o fechamento anterior a {first.data:%d/%m/%Y} para calcular a variação")
    _add_extremes(figures, inside)
    return figures


def _has_a_weekday(period: Periodo) -> bool:
    return any((period.inicio + count * _A_DAY).weekday() < 5 for count in range(min(3, days(period))))


def _no_trading(period: Periodo) -> str:
    """We keep no calendar of holidays, so a weekday without a bar may be the source's omission."""
    if _has_a_weekday(period):
        return f"a fonte não traz pregão em {_span(period)} (feriado ou lacuna)"
    return f"sem pregão em {_span(period)}"


def _change(base: Barra, last: Barra) -> Decimal:
    """On adjusted closes, so that a split or a dividend is not taken for a fall."""
    if base.fechamento_ajustado and last.fechamento_ajustado:
        return round(100 * (last.fechamento_ajustado / base.fechamento_ajustado - 1), 2)
    return round(100 * (last.fechamento / base.fechamento - 1), 2)


def _add_extremes(figures: Figures, bars: Sequence[Barra]) -> None:
    """A series of closes alone, such as the PTAX, has its highest and lowest close."""
    if len(bars) > 1 or (bars[0].maxima and bars[0].minima):
        figures.values["maxima_periodo"] = max((bar.maxima or bar.fechamento, bar.data) for bar in bars)
        figures.values["minima_periodo"] = min((bar.minima or bar.fechamento, bar.data) for bar in bars)
    if bars[0].abertura:
        figures.values["abertura_periodo"] = bars[0].abertura, bars[0].data
    if all(bar.volume is not None for bar in bars) and (volume := sum(bar.volume or 0 for bar in bars)):
        figures.compute("volume_periodo", Decimal(volume), bars[-1].data)


def of_months(points: Sequence[Ponto], period: Periodo | None, today: date) -> Figures:
    """A month's index comes out in the next, so "the last N months" are the last N published."""
    if period is None or period.movel:
        wanted = max(1, round(days(period) / 30.4)) if period else 1
        inside, starts = points[-wanted:], len(points) >= wanted
    else:
        inside = [point for point in points if period.inicio.replace(day=1) <= point.data <= period.fim]
        starts = bool(inside) and inside[0].data <= period.inicio
        if not inside:
            unpublished = _no_data(f"ainda não há índice publicado para {_span(period)}")
            unpublished.values["ultima_taxa"] = points[-1].valor, points[-1].data
            return (
                unpublished if period.inicio > points[-1].data else _no_data(f"sem dados de {_span(period)}")
            )
    last = inside[-1]
    figures = Figures({"taxa": (last.valor, last.data)})
    year = [point for point in points if point.data <= last.data][-12:]
    if len(year) == 12 and _consecutive(year):
        figures.compute("acumulado_12_meses", _compounded(year), last.data)
    if period:
        month_end = (last.data + timedelta(days=31)).replace(day=1) - _A_DAY
        figures.rows, figures.observed = inside, PeriodoObservado(inicio=inside[0].data, fim=month_end)
        ends = period.movel or period.fim <= month_end or today - last.data <= INDEX_DELAY
        if starts and ends and _consecutive(inside):
            figures.compute("acumulado", _compounded(inside), last.data)
        else:
            figures.fall_short(f"a série não tem todos os meses de {_span(period)}")
    return figures


def of_daily_rates(points: Sequence[Ponto], period: Periodo | None) -> Figures:
    """The rate in force at the end of the period."""
    known = [point for point in points if not period or point.data <= period.fim]
    if not known:
        return _no_data("a série da fonte não cobre o período")
    figures = Figures({"taxa": (known[-1].valor, known[-1].data)})
    if period and (inside := [point for point in known if point.data >= period.inicio]):
        figures.rows, figures.observed = inside, PeriodoObservado(inicio=inside[0].data, fim=inside[-1].data)
        if inside[0].data - period.inicio > _LONGEST_RECESS:
            figures.fall_short(f"a série cobre só {_span(figures.observed)}, e não todo o período pedido")
    if period and not period.movel and period.fim - known[-1].data > _LONGEST_RECESS:
        figures.fall_short(f"a série termina em {known[-1].data:%d/%m/%Y}, antes do fim do período pedido")
    return figures


def of_daily_yields(points: Sequence[Ponto], period: Periodo, today: date) -> Figures:
    inside = [point for point in points if period.inicio <= point.data <= period.fim]
    edges = [period.inicio, *(point.data for point in inside), min(period.fim, today)]
    if not inside or any(later - earlier > _LONGEST_RECESS for earlier, later in pairwise(edges)):
        return _no_data(f"a série diária não cobre {_span(period)}")
    figures = Figures(observed=PeriodoObservado(inicio=inside[0].data, fim=inside[-1].data))
    figures.compute("acumulado", _compounded(inside), inside[-1].data)
    return figures


def of_payments(payments: Sequence[Provento], period: Periodo, today: date) -> Figures:
    """Counted by the day of payment. An amortisation returns capital, so it is listed and not summed."""
    dated = [(p.data_pagamento, p) for p in payments if p.data_pagamento]
    paid = [(day, p) for day, p in dated if period.inicio <= day <= min(period.fim, today)]
    coming = [(day, p) for day, p in dated if day > today and (period.fim >= today)]
    undated = [p for p in payments if not p.data_pagamento and p.data_com and period.inicio <= p.data_com]
    undated = [p for p in undated if period.fim >= today or (p.data_com or today) <= period.fim]
    figures = Figures(rows=[p for _, p in paid + coming] + undated)
    if undated:
        figures.notes.append("os proventos ainda sem data de pagamento estão na lista, mas não nas somas")
    for name, group in (("dividendos", paid), ("dividendos_a_pagar", coming)):
        if income := [(day, p.valor) for day, p in group if "amortiza" not in unaccented(p.tipo)]:
            figures.compute(name, sum((value for _, value in income), Decimal()), income[-1][0])
    if "dividendos" not in figures.values:
        figures.notes.append(
            f"a fonte não lista pagamentos em {_span(period)}, o que não prova que não houve"
        )
        return figures
    start, earliest = period.inicio, dated[0][0]
    if start < today - _YEAR_OF_PAYMENTS <= earliest or earliest - start > _YEAR_OF_PAYMENTS:
        figures.fall_short(f"a lista da fonte começa em {earliest:%d/%m/%Y}; a soma pode estar incompleta")
        start = earliest
    figures.observed = PeriodoObservado(inicio=start, fim=min(period.fim, today))
    return figures


def of_statements(rows: Sequence[Demonstracao], period: Periodo, today: date, *, quarterly: bool) -> Figures:
    """The sum of the quarters or years that end in the period. Counted back, they are the last published."""
    length = 91.3 if quarterly else 365.25
    wanted = max(1, round(days(period) / length))
    if period.movel:
        inside = rows[-wanted:]
    else:
        inside = [row for row in rows if period.inicio <= row.data <= period.fim]
    if not inside:
        return _no_data(f"a fonte não tem demonstração encerrada em {_span(period)}")
    start = (inside[0].data - timedelta(days=length - 15)).replace(day=1)
    figures = Figures(rows=inside, observed=PeriodoObservado(inicio=start, fim=inside[-1].data))
    if round((inside[-1].data - start).days / length) != len(inside):
        figures.notes.append("faltam demonstrações no meio do período, então elas não foram somadas")
        return figures
    covered = f"{start:%d/%m/%Y} a {inside[-1].data:%d/%m/%Y}"
    due = min(period.fim, today - _STATEMENT_DELAY)
    starts = len(inside) == wanted if period.movel else start <= period.inicio
    if not starts or (due - inside[-1].data).days >= length - 2:
        figures.fall_short(f"as demonstrações cobrem só {covered}, e não todo o período pedido")
    elif not period.movel and (start, inside[-1].data) != (period.inicio, period.fim):
        figures.notes.append(f"as demonstrações cobrem {covered}")
    for name in ("lucro", "receita", "ebitda"):
        if None not in (values := [getattr(row, name) for row in inside]):
            figures.values[f"{name}_periodo"] = Decimal(sum(values)), inside[-1].data
            figures.computed |= {f"{name}_periodo"} if len(inside) > 1 else set()
    return figures


def _compounded(points: Sequence[Ponto]) -> Decimal:
    return round(100 * (prod((1 + point.valor / 100 for point in points), start=Decimal(1)) - 1), 2)


def _consecutive(points: Sequence[Ponto]) -> bool:
    return all(28 <= (later.data - earlier.data).days <= 31 for earlier, later in pairwise(points))


def _span(period: Periodo | PeriodoObservado) -> str:
    return " a ".join(f"{day:%d/%m/%Y}" for day in dict.fromkeys((period.inicio, period.fim)))
