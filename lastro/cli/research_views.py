"""Research as a person reads it in a terminal."""

from collections.abc import Sequence

from data_contracts.research import Item, RespostaPesquisa
from data_contracts.research_reports import EntradaCache, EstadoFonte, EstatisticasPesquisa
from lastro.cli.output import paragraph, print_table, say
from lastro.core.times import now
from lastro.research import summary
from lastro.research.model import NAMES
from lastro.research.rules import wording

_LEVELS = "▁▂▃▄▅▆▇█"
_CHART_WIDTH = 60
_PAYMENTS_SHOWN = 12
_STATES = {"fresca": "fresh", "expirada": "expired", "invalidada": "invalidated"}
_BREAKERS = {"fechado": "closed", "aberto": "OPEN", "meio_aberto": "half open"}


def show_answer(answer: RespostaPesquisa) -> None:
    if numbers := answer.dados.dados_numericos:
        asset, measure, value, when, source = summary.COLUMNS
        print_table([f"={asset}", measure, f">{value}", when, source], summary.figure_rows(numbers))
        for item in numbers.itens:
            _show_details(item)
        say()
    for heading, text, sources in summary.passages(answer):
        say(heading, "bold")
        for line in text.split("\n"):
            paragraph(line)
        for title, url in sources:
            paragraph(f"- {title or 'Sem título'}")
            say(f"  {url}", "dim")
        say()
    for warning in answer.advertencias:
        if not answer.erro:
            paragraph(f"Atenção: {warning}", "yellow")
    if answer.erro:
        paragraph(answer.erro, "red")
        paragraph(f"{answer.sugestao}.")
    else:
        say(summary.headline([answer]))


def _show_details(item: Item) -> None:
    for remark in summary.remarks(item):
        paragraph(remark)
    values = [bar.fechamento for bar in item.historico] or [point.valor for point in item.serie]
    if len(values) > 2 and (spread := max(values) - (low := min(values))):
        width = min(len(values), _CHART_WIDTH)
        sampled = (values[step * (len(values) - 1) // (width - 1)] for step in range(width))
        say(f"{item.ticker} " + "".join(_LEVELS[round(7 * (value - low) / spread)] for value in sampled))
    if item.proventos:
        say()
        rows = (
            (
                p.tipo,
                wording.figure(p.valor, "BRL"),
                *(d and wording.stamp(d) for d in (p.data_com, p.data_pagamento)),
            )
            for p in item.proventos[-_PAYMENTS_SHOWN:]
        )
        print_table([f"Últimos proventos de {item.ticker}", ">Por ação", "Data-com", "Pagamento"], rows)


def show_cache(entries: Sequence[EntradaCache]) -> None:
    rows = (
        (
            entry.chave,
            entry.grupo,
            _STATES[entry.estado],
            wording.short_age(now() - entry.timestamp_coleta),
            wording.short_age(entry.expira_em - now()) if entry.estado == "fresca" else "",
        )
        for entry in entries
    )
    if not print_table(["Key", "=Group", "=State", ">Age", ">Fresh for"], rows):
        say("No entry in the cache.")


def show_stats(stats: EstatisticasPesquisa) -> None:
    text = f"{stats.perguntas:,} question(s) in {stats.horas:g} h"
    if stats.perguntas:
        text += f": {stats.taxa_sucesso}% answered in full, in {stats.latencia_media} s on average"
    paragraph(f"{text}. Breaker {_BREAKERS[stats.disjuntor.estado]}.")
    say()
    columns = ["=Source", ">Calls", ">Success", ">Mean", ">p95", ">Timeout", ">Quota", "Breaker"]
    print_table(columns, map(_source_row, stats.fontes))
    for source in stats.fontes:
        for refusal in source.recusas:
            until = wording.stamp(refusal.ate)
            paragraph(f"{NAMES[source.fonte]}, {refusal.escopo}, until {until}: {refusal.motivo}")
    for alert in stats.alertas:
        paragraph(f"Alert: {alert}", "yellow")


def _source_row(source: EstadoFonte) -> list[object]:
    timings = [f"{source.taxa_sucesso}%", f"{source.latencia_media} s", f"{source.latencia_p95} s"]
    return [
        source.fonte,
        source.chamadas,
        *(timing if source.chamadas else None for timing in timings),
        f"{source.timeout:g} s",
        source.cota and f"{source.cota.usada:,}/{source.cota.limite:,}",
        "paused" if source.pausada_ate else _BREAKERS[source.disjuntor.estado],
    ]
