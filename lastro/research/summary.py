"""An answer in words and tables, shared by the terminal and the Prefect artifact."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta

from data_contracts.research import Coleta, DadosNumericos, Item, RespostaPesquisa
from lastro.core.markdown import escaped, section
from lastro.research.rules import wording
from lastro.research.rules.metrics import MEASURES
from lastro.research.rules.subject import MONTHLY

COLUMNS = ("Ativo", "Medida", "Valor", "Data na fonte", "Fonte")
_STATUS = {
    "sucesso_completo": "Resposta completa",
    "sucesso_via_fallback": "Resposta por fallback",
    "falha_parcial": "Resposta parcial",
    "falha_total": "Sem resposta",
}
_ALWAYS_SHOWN = (
    "variacao_periodo",
    "preco_atual",
    "variacao_dia",
    "dividend_yield",
    "ultima_taxa",
    "acumulado_12_meses",
    "dividendos_a_pagar",
)
_ANSWERS_IN_FULL = 50


def headline(answers: Sequence[RespostaPesquisa]) -> str:
    if len(answers) != 1:
        counts = Counter(answer.status for answer in answers)
        return f"{len(answers)} perguntas: " + ", ".join(f"{n} {status}" for status, n in counts.items())
    facts, calls = answers[0].metadados, answers[0].recursos_consumidos.chamadas_api_externas
    text = f"{_STATUS[answers[0].status]}, confiabilidade {facts.confiabilidade_geral}"
    seconds = f"{facts.tempo_execucao:.1f}".replace(".", ",")
    return f"{text}; {calls} chamada{'s' * (calls != 1)} externa{'s' * (calls != 1)} em {seconds} s."


def origin(part: Coleta) -> str:
    if (part.fonte or "").startswith("Cache") or not part.idade_segundos:
        return part.fonte or ""
    return f"{part.fonte}, há {wording.short_age(timedelta(seconds=part.idade_segundos))}"


def figure_rows(
    numbers: DadosNumericos, *, everything: bool = False
) -> Iterator[tuple[str, str, str, str, str]]:
    """What was asked of each asset, with its price. Peers show only what is being compared."""
    peers = numbers.comparacao_setor.pares if numbers.comparacao_setor else []
    for item in numbers.itens:
        extras = () if item.ticker in peers else item.medidas if everything else _ALWAYS_SHOWN
        for name in dict.fromkeys(
            [*item.medidas_pedidas, *(name for name in extras if name in item.medidas)]
        ):
            if measure := item.medidas[name]:
                value = wording.figure(measure.valor, measure.unidade, signed=name.startswith("variacao"))
                when = wording.stamp(measure.data_fonte) if measure.data_fonte else "não informada"
                monthly = item.ticker in MONTHLY
                yield item.ticker, MEASURES[name][0], value, when[3:] if monthly else when, origin(measure)
            else:
                yield item.ticker, MEASURES[name][0], "não obtido", "", ""
    for name, mean in numbers.comparacao_setor.medias.items() if numbers.comparacao_setor else ():
        for label, figure in (("Média", mean.media), ("Mediana", mean.mediana)):
            yield (
                label,
                MEASURES[name][0],
                wording.figure(figure, mean.unidade),
                "",
                f"{len(mean.tickers)} pares",
            )


def remarks(item: Item) -> Iterator[str]:
    if (period := item.periodo) and period.inicio != period.fim:
        yield f"{item.ticker}: período de {wording.stamp(period.inicio)} a {wording.stamp(period.fim)}."
    if claim := item.alegacao:
        seen = claim.variacao_observada
        observed = "" if seen is None else f" (observado: {wording.figure(seen, '%', signed=True)})"
        verdict = {True: "confere", False: "não confere", None: "não pôde ser verificado"}[claim.confere]
        yield f'{item.ticker}: "{claim.texto}" {verdict}{observed}.'


def passages(answer: RespostaPesquisa) -> Iterator[tuple[str, str, list[tuple[str, str]]]]:
    """A heading, a text, and the title and link of each of its sources."""
    if context := answer.dados.contexto_qualitativo:
        tone = f"; tom {context.sentimento_mercado}" if context.sentimento_mercado else ""
        yield (
            f"Contexto ({origin(context)}{tone})",
            context.resumo,
            [(s.titulo, s.url) for s in context.fontes_consultadas],
        )
    if facts := answer.dados.fatos_adicionais:
        yield (
            f"Fatos ({origin(facts)})",
            facts.informacao,
            [(s.titulo, s.url) for s in facts.fontes_consultadas],
        )


def plain(answer: RespostaPesquisa) -> str:
    """For a chat that shows only text."""
    lines = []
    if numbers := answer.dados.dados_numericos:
        for asset, measure, value, *stated in figure_rows(numbers):
            source = "; ".join(filter(None, stated))
            lines.append(f"{asset}, {measure}: {value}" + (f" ({source})" if source else ""))
        lines += [remark for item in numbers.itens for remark in remarks(item)]
    lines += [f"{heading}: {text}" for heading, text, _ in passages(answer)]
    if answer.erro:
        return "\n".join([*lines, answer.erro, f"{answer.sugestao}."])
    return "\n".join([*lines, *(f"Atenção: {text}" for text in answer.advertencias)]) or headline([answer])


def markdown(questions: Sequence[str], answers: Sequence[RespostaPesquisa]) -> str:
    lines = [f"**{headline(answers)}**"]
    for question, answer in zip(questions[:_ANSWERS_IN_FULL], answers, strict=False):
        lines += ["", f"# {escaped(question[:300])}"]
        lines += ["", escaped(f"{answer.erro} {answer.sugestao}")] if answer.erro else []
        if numbers := answer.dados.dados_numericos:
            lines += section("Números", COLUMNS, figure_rows(numbers, everything=len(answers) == 1))
            lines += [f"\n{escaped(remark)}" for item in numbers.itens for remark in remarks(item)]
        for heading, text, sources in passages(answer):
            lines += [
                "",
                f"## {heading}",
                "",
                escaped(text),
                *section("Fontes", ("Título", "Endereço"), sources),
            ]
        lines += section("Advertências", ("Advertência",), [(text,) for text in answer.advertencias])
    if len(answers) > _ANSWERS_IN_FULL:
        lines += ["", f"Só as primeiras {_ANSWERS_IN_FULL} respostas estão aqui."]
    return "\n".join(lines)
