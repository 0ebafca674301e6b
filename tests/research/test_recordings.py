"""Every recorded reply of a route that we use, served over loopback."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from lastro.research import inquiry, reports
from tests.support.servers import Response

NOT_OUR_ROUTES = {
    "brapi/v2_tickers_search_petr4.200",
    "brapi/doc_examples/available.200",
    "brapi/doc_examples/prime_rate.200",
    "bcb/ptax_usd_period.200",
}
# The v2 quote and history have the original route's fields under `data`, and stand in for it here.
NUMBERS = [
    (
        "brapi/v1_quote_petr4_range1mo.200",
        "2026-11-18",
        "p/l da petr4",
        "pl=3.9954474111740357 preco_atual=43.53 variacao_dia=-1.02",
    ),
    (
        "brapi/v1_quote_petr4_range1mo.200",
        "2026-11-18",
        "variação da petr4 em 21/10/2026",
        "fechamento=57.75 variacao_periodo=-0.79",
    ),
    (
        "brapi/v2_quote_petr4.200",
        "2026-07-20",
        "cotação petr4",
        "preco_atual=41.15 fechamento_anterior=40.90 variacao_dia=0.61",
    ),
    ("brapi/v2_quote_ibov.200", "2026-07-20", "ibov", "preco_atual=173371.34 variacao_dia=-0.2"),
    (
        "brapi/v2_historical_petr4.200",
        "2026-07-20",
        "quanto a petr4 variou ontem",
        "fechamento=40.9 variacao_periodo=2.53",
    ),
    (
        "brapi/v2_historical_petr4.200",
        "2026-07-20",
        "variação da petr4 na semana passada",
        "variacao_periodo=3.15 maxima_periodo=41.31",
    ),
    ("brapi/v2_statistics_petr4.200", "2026-07-07", "dy e p/vp da petr4", "dividend_yield=6 pvp=1.0934849"),
    (
        "brapi/v2_financial_data_petr4.200",
        "2026-07-07",
        "roe da petr4",
        "roe=24.267222 margem_liquida=21.689811 receita=498091000000",
    ),
    (
        "brapi/v2_dividends_petr4.200",
        "2026-11-18",
        "quanto a petr4 pagou de dividendos em 2026",
        "dividendos=1.01408726 dividendos_a_pagar=1.34814262",
    ),
    (
        "brapi/v2_crypto_btc.200",
        "2026-07-05",
        "preço do bitcoin",
        "preco_atual=330383.31586399995 variacao_dia=-0.296",
    ),
    (
        "brapi/v1_results_bdrs_and_stocks_2025",
        "2025-07-21",
        "p/l de meli34",
        "pl=58.481251969330955 preco_atual=110.83",
    ),
    ("brapi/v1_results_bdrs_and_stocks_2025", "2025-07-21", "p/l de aapl34", "pl=None preco_atual=59.38"),
    (
        "brapi/doc_examples/v1_quote_modules_dividends.200",
        "2025-08-30",
        "quanto mglu3 subiu ontem",
        "variacao_periodo=4.46 preco_atual=8.19",
    ),
    (
        "brapi/doc_examples/currency.200",
        "2023-10-06",
        "dólar",
        "preco_atual=5.2127 compra=5.2097 variacao_dia=0.88",
    ),
    ("brapi/doc_examples/macro_selic_ipca12m.200", "2026-04-30", "selic", "taxa=14.5"),
    ("brapi/doc_examples/macro_selic_ipca12m.200", "2026-04-30", "ipca", "acumulado_12_meses=4.14"),
    (
        "brapi/doc_examples/quote_list.200",
        "2025-08-30",
        "cotação petr4",
        "preco_atual=36.71 variacao_dia=3.26",
    ),
    ("bcb/sgs_1_usd.200", "2026-11-18", "dólar", "preco_atual=5.7851 variacao_dia=0.92"),
    ("bcb/sgs_432_selic_future_dates.200", "2026-12-08", "selic", "taxa=13.75"),
    ("bcb/sgs_4389_cdi_annual.200", "2026-09-25", "cdi", "taxa=13.65"),
    ("bcb/sgs_433_ipca.200", "2026-09-25", "ipca do mês passado", "taxa=-0.32"),
    ("bcb/sgs_13522_ipca12m.200", "2026-09-25", "ipca", "acumulado_12_meses=4.22"),
    ("bcb/sgs_12_cdi_daily.200", "2026-01-20", "cdi acumulado de 05/01/2026 a 16/01/2026", "acumulado=0.55"),
]
TEXTS = [
    (
        "tavily/search_two_results.200",
        "Attention mechanisms represent",
        "https://arxiv.org/abs/2601.03329",
        82,
    ),
    ("tavily/search_include_domains.200", "The Power of Architecture", "https://arxiv.org/", 79),
    ("serper/search_answer_box.200", "Boston Celtics", None, None),
    ("serper/search_knowledge_graph.200", "Headquarters: Cupertino, CA", "https://en.wikipedia.org/", None),
    ("serper/search_organic_only.200", "Valencia are scheduled", "https://www.skysports.com/", None),
    ("serper/news.200", "Tesla (TSLA) stock surged", "https://finance.yahoo.com/", None),
    ("serper/news_past_hour.200", "When Big Tech last reported", "https://seekingalpha.com/", None),
]
FAILURES = {
    "brapi/dividends_free_plan.403": "fora_do_plano",
    "brapi/invalid_range.400": "fora_do_plano",
    "brapi/too_many_tickers.400": "fora_do_plano",
    "brapi/missing_token.401": "sem_chave",
    "brapi/not_found.404": "nao_encontrado",
    "brapi/sandbox_rate_limited.429": "limite_de_taxa",
    "brapi/doc_examples/v1_invalid_token.401": "chave_invalida",
    "brapi/doc_examples/v1_quota.402": "cota_esgotada",
    "brapi/doc_examples/v1_unknown_ticker.404": "nao_encontrado",
    "brapi/doc_examples/crypto_upstream_error.400": "pedido_recusado",
    "brapi/doc_examples/quote_list_bad_sort.417": "pedido_recusado",
    "brapi/doc_examples/quote_list_empty.200": "nao_encontrado",
    "tavily/query_too_long.400": "pedido_recusado",
    "tavily/doc_examples/unauthorized.401": "chave_invalida",
    "tavily/doc_examples/rate_limited.429": "limite_de_taxa",
    "tavily/doc_examples/plan_limit.432": "cota_esgotada",
    "tavily/doc_examples/paygo_limit.433": "cota_esgotada",
    "serper/bad_key.403": "chave_invalida",
    "serper/no_credits.400": "cota_esgotada",
    "bcb/sgs_no_values.404": "sem_dados",
    "bcb/sgs_bad_date.400": "pedido_recusado",
    "bcb/sgs_window_too_wide.406": "pedido_recusado",
}


@pytest.fixture
def replay(shared, market, monkeypatch):
    """Serves a recording for every request to its source, and gives the source's name."""

    def start(name, status=None):
        source, body = name.partition("/")[0], (shared / f"data/research/recorded/{name}.json").read_bytes()
        body = body if "." in name else b'{"results": %b}' % body
        recorded = Response(body, status or int(name.partition(".")[2] or 200), {"Content-Type": "text/html"})
        not_found = Response({"error": True}, 404)
        market.faults[source] = lambda r: (
            not_found if ("quote_list" in name) > ("list" in r.path) else recorded
        )
        if source == "bcb" or "missing_token" in name:
            monkeypatch.delenv("BRAPI_API_KEY")
        return source

    return start


@pytest.fixture
def on(monkeypatch):
    return lambda day: monkeypatch.setattr(inquiry, "local_day", lambda moment: date.fromisoformat(day))


def test_every_recording_is_tried_here(shared):
    folder = shared / "data/research/recorded"
    files = [
        path for source in ("brapi", "tavily", "serper", "bcb") for path in (folder / source).rglob("*.json")
    ]
    names = {str(path.relative_to(folder).with_suffix("")) for path in files if ".request" not in path.name}
    assert names == {row[0] for row in NUMBERS + TEXTS} | FAILURES.keys() | NOT_OUR_ROUTES


@pytest.mark.parametrize(("name", "day", "question", "expected"), NUMBERS)
def test_a_recording_gives_the_right_figures(ask, replay, on, name, day, question, expected):
    replay(name)
    on(day)
    measures = ask(question).dados.dados_numericos.itens[0].medidas
    wanted = {
        k: None if v == "None" else Decimal(v) for k, v in (pair.split("=") for pair in expected.split())
    }
    assert {name: measures[name] and measures[name].valor for name in wanted} == wanted


def test_a_quote_keeps_the_sources_own_time_and_says_when_it_is_old(ask, replay):
    replay("brapi/v2_quote_ibov.200")
    answer = ask("ibov")
    numbers = answer.dados.dados_numericos
    assert (numbers.data_fonte, numbers.unidade) == (datetime(2026, 7, 20, 23, 6, 28, tzinfo=UTC), "pontos")
    assert not {"volume", "valor_mercado"} & numbers.itens[0].medidas.keys()
    assert answer.advertencias == ["IBOVESPA: o dado mais recente obtido é de 20/07/2026"]


def test_a_selic_series_wholly_in_the_future_gives_no_rate(ask, replay, on):
    replay("bcb/sgs_432_selic_future_dates.200")
    on("2026-11-18")
    assert ask("selic").status == "falha_total"


@pytest.mark.parametrize(("name", "words", "link", "relevance"), TEXTS)
def test_a_recorded_search_gives_a_short_text_and_its_sources(ask, replay, name, words, link, relevance):
    data = ask("o que dizem", fontes_preferidas=[replay(name)]).dados
    part = data.contexto_qualitativo or data.fatos_adicionais
    text = part.resumo if data.contexto_qualitativo else part.informacao
    assert words in text
    assert len(text.split()) <= 200
    first = [(source.url[: len(link or "")], source.relevancia) for source in part.fontes_consultadas[:1]]
    assert first == ([(link, relevance)] if link else [])


@pytest.mark.parametrize(("name", "fault"), FAILURES.items())
def test_a_recorded_refusal_is_the_right_failure_and_no_outage(ask, replay, shared, name, fault):
    source = replay(name)
    answer = ask("selic" if source == "bcb" else "cotação bbas3", fontes_preferidas=[source])
    state = next(each for each in reports.stats().fontes if each.fonte == source)
    assert (answer.status, state.disjuntor.falhas_seguidas) == ("falha_total", 0)
    assert fault in state.falhas
    assert bool(state.recusas) == (fault in ("fora_do_plano", "sem_chave", "chave_invalida", "cota_esgotada"))
    message = json.loads((shared / f"data/research/recorded/{name}.json").read_text()).get("message", "")
    assert source == "bcb" or ("BRAPI_API_KEY" if fault == "sem_chave" else message[:40]) in answer.erro


def test_an_error_under_status_200_is_still_an_error(ask, replay):
    answer = ask("selic", fontes_preferidas=[replay("bcb/sgs_window_too_wide.406", 200)])
    assert (answer.status, reports.cache_entries()) == ("falha_total", [])
