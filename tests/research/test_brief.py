"""The scenarios and examples of the research brief, through the real flow."""

import json
import re
from datetime import timedelta
from decimal import Decimal

import pytest

from data_contracts.research import RespostaPesquisa
from data_contracts.research_plan import AnaliseSemantica, RequisicaoPesquisa
from lastro.research.planning import plan
from tests.support.market import today
from tests.support.research import pass_time


@pytest.fixture
def ask(flow):
    return flow


FALL = "A Petrobras caiu 3% ontem, por que isso aconteceu?"
SECTOR = "Compare o P/L da Petrobras com a média do setor de petróleo"


def test_the_analysis_of_the_first_example():
    found = plan(FALL)
    assert (found.entidades, found.tipo_informacao) == (["PETR4"], ["numerica", "qualitativa"])
    assert (found.intencao, found.janela_temporal) == (["validar_queda", "entender_causa"], "ontem")
    assert (found.fontes_planejadas, found.execucao) == (["brapi", "tavily"], "paralela")


def test_a_fall_is_checked_against_history_and_explained(ask, market):
    market.closes[today() - timedelta(days=1)] = 38.76
    answer = ask(FALL, "Usuário quer decidir se compra", ["PETR4"], "ontem")
    numbers, context = answer.dados.dados_numericos, answer.dados.contexto_qualitativo
    assert (answer.status, answer.metadados.confiabilidade_geral) == ("sucesso_completo", 100)
    assert (numbers.ticker, numbers.preco_atual, numbers.fonte) == ("PETR4", Decimal("38.5"), "Brapi")
    assert numbers.variacao_percentual == numbers.alegacao.variacao_observada == Decimal("-3.1")
    assert (numbers.alegacao.variacao_percentual, numbers.alegacao.confere) == (-3, True)
    assert (context.resumo, context.fonte) == (market.news["answer"], "Tavily")
    assert (context.fontes_consultadas[0].relevancia, context.sentimento_mercado) == (95, "negativo")
    assert answer.metadados.fontes_utilizadas == ["brapi", "tavily"]
    assert answer.recursos_consumidos.chamadas_api_externas == len(market.requests()) == 2
    assert answer.recursos_consumidos.tokens_usados == 0


def test_a_fall_that_did_not_happen_is_said_not_to_have(ask):
    answer = ask(FALL)
    assert answer.dados.dados_numericos.alegacao.confere is False
    assert "a variação observada foi de 0,00%" in answer.advertencias[0]


def test_a_yield_comes_from_brapi_alone_as_a_percentage(ask, market):
    answer = ask("Qual o dividend yield da TAEE11?", tickers=["TAEE11"])
    assert answer.dados.dados_numericos.dividend_yield == Decimal("11.2")
    assert (answer.metadados.fontes_utilizadas, answer.metadados.confiabilidade_geral) == (["brapi"], 100)
    assert market.requests("tavily", "serper") == []


def test_a_coin_falls_back_on_a_two_hour_old_entry(ask, market):
    ask("Preço do Bitcoin")
    pass_time(hours=2)
    market.fail("brapi")
    answer = ask("Preço do Bitcoin agora", tickers=["BTC"])
    numbers, facts = answer.dados.dados_numericos, answer.metadados
    assert (answer.status, numbers.preco_atual, numbers.fonte) == (
        "sucesso_via_fallback",
        98500,
        "Cache (2h atrás)",
    )
    assert (facts.fontes_planejadas, facts.fontes_falhadas, facts.fallbacks_usados) == (
        ["brapi"],
        ["brapi"],
        ["cache"],
    )
    assert facts.confiabilidade_geral == 85
    assert answer.advertencias[0].startswith("Dados de cache de 2 horas atrás")


def test_a_sector_is_compared_with_peers_from_the_listing(ask, market):
    numbers = ask(SECTOR).dados.dados_numericos
    assert (plan(SECTOR).execucao, numbers.pl) == ("sequencial", Decimal("4.2"))
    assert numbers.comparacao_setor.pares == ["PRIO3", "RECV3", "BRAV3"]
    mean = numbers.comparacao_setor.medias["pl"]
    assert (mean.media, mean.tickers) == (Decimal("7.5"), ["PRIO3", "RECV3"])
    assert market.requests("tavily") == []


def test_tavily_names_the_peers_when_the_listing_does_not(ask, market):
    market.faults["brapi"] = lambda request: {"stocks": []} if "list" in request.path else None
    market.news["answer"] = "As principais são Petrobras (PETR3), PRIO3 e RECV3."
    comparison = ask(SECTOR).dados.dados_numericos.comparacao_setor
    assert (comparison.pares, comparison.fonte_dos_pares) == (["PRIO3", "RECV3"], "Tavily")


def test_a_dividend_and_an_opinion_come_together(ask):
    answer = ask("O dividendo da TAEE11 está atrativo?")
    assert answer.dados.dados_numericos.dividend_yield == Decimal("11.2")
    assert answer.metadados.fontes_utilizadas == ["brapi", "tavily"]


@pytest.mark.parametrize(
    ("depth", "sent"), [("básica", ("basic", 3)), ("media", ("basic", 5)), ("profunda", ("advanced", 10))]
)
def test_depth_sets_the_search(ask, market, depth, sent):
    ask("quais os riscos da vale", profundidade=depth)
    body = market.requests("tavily")[0].json()
    assert (body["search_depth"], body["max_results"]) == sent
    assert (body["include_domains_mode"], "valorinveste.globo.com" in body["include_domains"]) == (
        "prefer",
        True,
    )


def test_a_fact_is_asked_in_plain_words_for_brazil(ask, market):
    answer = ask('onde fica a "sede" da weg site:weg.net')
    assert answer.dados.fatos_adicionais.informacao.startswith("Sede: Av. República do Chile")
    body = market.requests("serper")[0].json()
    assert (body["num"], body["gl"], body["hl"]) == (3, "br", "pt")
    assert not re.search('[":]', body["q"])


def test_preferred_sources_are_the_only_ones_used(ask, market):
    market.fail("tavily")
    answer = ask("cotação da petr4", fontes_preferidas=["tavily"])
    assert (answer.status, answer.metadados.fontes_planejadas) == ("falha_total", ["tavily"])
    assert market.requests("brapi", "serper") == []


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ({"objetivo": "  "}, "Parâmetros obrigatórios faltando: ['objetivo']"),
        ({"objetivo": "x" * 5000}, 'Parâmetro inválido: "objetivo"'),
        ({"objetivo": "petr4", "profundidade": "enorme"}, 'Parâmetro inválido: "profundidade"'),
        (
            {
                "objetivo": " ".join(f"ABCD{n}" for n in (3, 4, 5)),
                "tickers": [f"AAA{c}3" for c in "ABCDEFGHIJKLMNOPQRS"],
            },
            "A pergunta passa do limite de 20 ativos",
        ),
    ],
)
def test_a_wrong_request_gets_the_structured_error(ask, market, given, error):
    answer = ask(**given)
    assert (answer.status, answer.erro[: len(error)], market.requests()) == ("falha_total", error, [])


def test_with_every_source_down_the_error_says_what_was_tried(ask, market):
    market.fail("brapi", "tavily", "serper")
    answer = ask(FALL)
    assert (answer.status, answer.dados.dados_numericos) == ("falha_total", None)
    assert re.match(
        r"Todas as fontes indisponíveis. Tentativas: \[Brapi: .*503.*Serper: .*Tavily: .*Cache", answer.erro
    )
    assert answer.sugestao == "Tente novamente em 60 segundos"
    assert set(answer.metadados.fontes_falhadas) == {"brapi", "tavily", "serper"}


def test_the_briefs_complete_json_examples_validate(shared):
    models = {"status": RespostaPesquisa, "entidades": AnaliseSemantica, "objetivo": RequisicaoPesquisa}
    text = (shared / "briefs/research.md").read_text()
    checked = 0
    for block in re.findall(r"```json\n(\{.*?\n\})\n```", text, re.DOTALL):
        block = re.sub(r"/\*.*?\*/|^\s*// .*$", "", block, flags=re.MULTILINE)
        block = (
            re.sub(r'"(sucesso_completo) \|[^"]*"', r'"\1"', block)
            .replace(", ... }", "}")
            .replace("{ ... }", "{}")
        )
        try:
            example = json.loads(block)
        except ValueError:
            continue
        if model := models.get(next(iter(example))):
            model.model_validate(example)
            checked += 1
    assert checked == 13
    assert RespostaPesquisa(status="sucesso_parcial").status == "falha_parcial"
