"""One asset's part of the answer, from what was found for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from data_contracts.research import Coleta, Item, Medida
from data_contracts.research_plan import Alegacao
from lastro.core.times import local_day
from lastro.research.model import NAMES, Entry, Finding, Level, Topic
from lastro.research.rules import claims, periods, wording
from lastro.research.rules.metrics import MEASURES
from lastro.research.rules.periods import Figures
from lastro.research.rules.subject import MONTHLY, Subject

_ROWS = {
    Topic.HISTORY: "historico",
    Topic.SERIES: "serie",
    Topic.DIVIDENDS: "proventos",
    Topic.STATEMENTS: "demonstracoes",
}
_OLD_AFTER = timedelta(days=5)
_CURRENT_FOR = timedelta(days=140)  # today's multiples rest on the last published quarter
_CURRENT = (Topic.QUOTE, Topic.STATISTICS, Topic.FINANCIALS)


@dataclass
class Report:
    """`item` is None if no number was obtained. `incomplete` says that a reply fell short of the question."""

    item: Item | None = None
    warnings: list[str] = field(default_factory=list)
    incomplete: bool = False


def provenance(finding: Finding, entry: Entry, now: datetime) -> dict[str, Any]:
    age = now - entry.fetched_at
    stale = entry is finding.entry and finding.level in (Level.RECENT_CACHE, Level.OLD_CACHE)
    return {
        "fonte": f"Cache ({wording.short_age(age)} atrás)" if stale else NAMES[entry.source],
        "timestamp_coleta": entry.fetched_at,
        "idade_segundos": max(0, int(age.total_seconds())),
    }


def report(
    subject: Subject, findings: Sequence[Finding], claim: Alegacao | None, typed: str, now: datetime
) -> Report:
    """`typed` is the code that the question had, which a source may have replaced."""
    measures: dict[str, Medida | None] = {}
    parts: dict[str, Any] = {"nome": subject.asset.nome, "ticker": subject.asset.codigo}
    notes, partial = [], False
    for finding in findings:
        if not (entry := finding.entry):
            continue
        reading, topic = entry.reading, finding.need.topic
        try:
            figures = _figures(subject, topic, entry)
        except ArithmeticError:
            figures = Figures(notes=[f"os valores de {topic} da fonte são impossíveis e foram descartados"])
        measures |= _measures(finding, entry, figures, now)
        notes += reading.notas + ([] if finding.need.optional else figures.notes)
        partial = partial or (figures.partial and not finding.need.optional)
        if topic in _ROWS and figures.rows:
            parts[_ROWS[topic]] = figures.rows
        parts["periodo"] = parts.get("periodo") or figures.observed
        parts["nome"] = parts["nome"] or reading.nome
        if topic == Topic.QUOTE and reading.simbolo:
            parts["ticker"] = reading.simbolo
    answered = {finding.need.topic for finding in findings if finding.entry}
    lacking = [name for name, topic in subject.asked.items() if topic in answered and name not in measures]
    if lacking:
        notes.append(f"sem valor para {', '.join(MEASURES[name][0] for name in lacking)}")
    if not measures:
        return Report(None, [f"{typed}: {note}" for note in notes], bool(lacking))
    if parts["ticker"] != typed:
        parts["ticker_solicitado"] = typed
        notes.append(f"os dados são de {parts['ticker']}, o código com que a fonte negocia este ativo")
    current = [MEASURES[n][0] for n, topic in subject.asked.items() if topic in _CURRENT and n in measures]
    if current and subject.period and not subject.period.movel:
        notes.append(f"{', '.join(current)}: valor atual, e não o do período pedido")
        partial = partial or abs(subject.today - subject.period.fim) > _CURRENT_FOR
    notes += _lateness(subject, measures)
    item = _item(subject, dict.fromkeys(subject.asked) | measures, claim, parts)
    if item.alegacao and item.alegacao.confere is False and item.variacao_percentual is not None:
        observed = wording.figure(item.variacao_percentual, "%", signed=True)
        notes.append(f'a pergunta diz "{item.alegacao.texto}", mas a variação observada foi de {observed}')
    return Report(item, [f"{typed}: {note}" for note in notes], partial or bool(lacking))


def _figures(subject: Subject, topic: Topic, entry: Entry) -> Figures:
    reading, period, today = entry.reading, subject.period, subject.today
    if topic == Topic.HISTORY and period:
        return periods.of_bars(reading.barras, period, entry.fetched_at, today)
    if topic == Topic.SERIES:
        if subject.asset.codigo in MONTHLY:
            return periods.of_months(reading.pontos, period, today)
        return periods.of_daily_rates(reading.pontos, period)
    if topic == Topic.TWELVE_MONTHS:
        known = [point for point in reading.pontos if not period or point.data <= period.fim]
        return Figures({"acumulado_12_meses": (known[-1].valor, known[-1].data)} if known else {})
    if topic == Topic.DAILY_YIELD and period:
        return periods.of_daily_yields(reading.pontos, period, today)
    if topic == Topic.DIVIDENDS:
        return periods.of_payments(reading.proventos, subject.dividend_period, today)
    if topic == Topic.STATEMENTS and period:
        return periods.of_statements(
            reading.demonstracoes, period, today, quarterly="trimestral" in entry.key
        )
    return Figures()


def _measures(finding: Finding, entry: Entry, figures: Figures, now: datetime) -> dict[str, Medida]:
    reading, origin = entry.reading, provenance(finding, entry, now)
    # An exchange rate's series also holds its last close, which is a quote only when a quote was needed.
    stated = reading.valores if finding.need.topic != Topic.HISTORY else {}
    values: dict[str, tuple[Decimal, datetime | date | None]]
    values = {name: (value, reading.data_fonte) for name, value in stated.items()}
    values.update(figures.values)
    computed = figures.computed | {"fechamento_anterior" if entry.source == "brapi" else "variacao_dia"}
    return {
        name: Medida(
            valor=value,
            unidade=MEASURES[name][1] or reading.unidade or "BRL",
            data_fonte=stamp,
            calculado=name in computed,
            **origin,
        )
        for name, (value, stamp) in values.items()
    }


def _lateness(subject: Subject, measures: dict[str, Medida | None]) -> list[str]:
    """A source can answer at once with an old figure: on a holiday, or for an asset that no longer trades."""
    price, is_current = measures.get("preco_atual"), not subject.period or subject.period.movel
    latest = price or (measures.get("taxa") if is_current else None)
    if not (latest and (stamp := latest.data_fonte)):
        return []
    day = local_day(stamp) if isinstance(stamp, datetime) else stamp
    allowed = periods.INDEX_DELAY if subject.asset.codigo in MONTHLY else _OLD_AFTER
    if subject.today - day > (timedelta() if price and subject.is_about_today else allowed):
        return [f"o dado mais recente obtido é de {day:%d/%m/%Y}"]
    return []


def _item(
    subject: Subject, measures: dict[str, Medida | None], claim: Alegacao | None, parts: dict[str, Any]
) -> Item:
    def value(name: str) -> Decimal | None:
        return measure.valor if (measure := measures.get(name)) else None

    over_a_period = Topic.HISTORY in subject.asked.values()
    change = value("variacao_periodo" if over_a_period else "variacao_dia")
    wanted = ["acumulado"] if "acumulado" in subject.asked else subject.asked
    name = next((name for name in wanted if measures[name]), None)
    main = measures[name] if name else None
    # The headline has one origin, so a figure that stood in from the cache must not hide behind a new one.
    shown = [m for n in (name, "preco_atual", "pl", "dividend_yield") if n and (m := measures.get(n))]
    shown = shown or list(filter(None, measures.values()))
    origin = next((measure for measure in shown if (measure.fonte or "").startswith("Cache")), shown[0])
    return Item(
        tipo=subject.asset.tipo,
        preco_atual=value("preco_atual"),
        variacao_percentual=change,
        pl=value("pl"),
        dividend_yield=value("dividend_yield"),
        alegacao=claims.checked(claim, change) if claim else None,
        medidas_pedidas=list(subject.asked),
        medidas=measures,
        medida=name,
        valor=main.valor if main else None,
        unidade=main.unidade if main else None,
        data_fonte=shown[0].data_fonte,
        **origin.model_dump(include=set(Coleta.model_fields)),
        **parts,
    )
