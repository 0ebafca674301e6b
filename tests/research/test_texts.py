"""What is kept of a search, and how any reply at all is read."""

import json
from contextlib import suppress
from datetime import UTC, date, datetime

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_contracts import research_replies
from data_contracts.base import dumps
from data_contracts.research_plan import Ativo
from data_contracts.research_readings import Leitura
from lastro.core.http import Reply
from lastro.research.clients import brapi, brapi_listing, pages, series, serper, tavily
from lastro.research.clients.replies import read_reply
from lastro.research.model import CallError, Group
from lastro.research.rules.sentiment import sentiment
from lastro.research.services import load_services

NOW = datetime(2026, 7, 20, 15, tzinfo=UTC)


def test_a_summary_is_short_and_no_article_is_kept(ask, market):
    market.news["answer"] = "palavra " * 500
    market.news["results"][0]["content"] = "artigo " * 500 + "FIM"
    market.news["results"].append({"title": "x", "url": "javascript:alert(1)", "content": "y"})
    context = ask("riscos da vale").dados.contexto_qualitativo
    assert (len(context.resumo.split()), len(context.fontes_consultadas)) == (200, 1)
    market.news["answer"] = None
    context = ask("riscos da weg").dados.contexto_qualitativo
    assert (len(context.resumo.split()), context.origem_resumo) == (40, "trechos")


@pytest.mark.parametrize(
    ("text", "tone"),
    [
        ("Ações disparam após lucro recorde", "positivo"),
        ("Papel despenca e prejuízo preocupa", "negativo"),
        ("Alta de manhã, queda à tarde; ganho e perda", None),
        ("Não houve queda nem prejuízo", None),
        ("A ação caiu", None),
    ],
)
def test_a_tone_is_given_only_when_it_is_clear(text, tone):
    assert sentiment(text) == tone


@pytest.mark.parametrize(
    ("text", "when"),
    [
        ("há 2 dias", date(2026, 7, 18)),
        ("3 hours ago", datetime(2026, 7, 20, 12, tzinfo=UTC)),
        ("1 mês atrás", date(2026, 6, 20)),
        ("15 de mar. de 2026", date(2026, 3, 15)),
        ("Feb 3, 2025", date(2025, 2, 3)),
        ("Tue, 14 Jul 2026 10:00:00 GMT", datetime(2026, 7, 14, 10, tzinfo=UTC)),
        ("31 de fev. de 2026", None),
        ("", None),
    ],
)
def test_a_results_date_is_read_in_the_forms_that_searches_give(text, when):
    assert pages.published(text, NOW) == when


STOCK, SELIC = Ativo(codigo="PETR4", tipo="acao"), series.INDICATORS["SELIC"]
WINDOW = series.Window.of(SELIC, None, NOW.date())
CALLS = {
    "results": [
        brapi.quote(STOCK),
        brapi.history(STOCK, "1mo"),
        brapi.statistics(STOCK),
        brapi.dividends(STOCK),
        brapi_listing.resolve("PETR4"),
        series.from_brapi(SELIC, WINDOW),
        tavily.search("x", Group.NEWS, "media"),
    ],
    "fiis": [brapi.fund_indicators(STOCK)],
    "stocks": [brapi_listing.last_price("PETR4"), brapi_listing.search("x")],
    "currency": [series.rate_from_brapi("USD/BRL")],
    "organic": [serper.search("x")],
    None: [series.from_bcb(SELIC, WINDOW)],
}
MODELS = [
    m
    for m in vars(research_replies).values()
    if isinstance(m, type) and issubclass(m, research_replies.Reply)
]
NAMES = sorted(
    {field.alias or name for model in MODELS for name, field in model.model_fields.items()} | {"data"}
)
ODD = [
    "",
    " ",
    "\x00",
    "\ud800",
    "PETR4",
    "0001-01-01T00:00:00Z",
    "9999-12-31T23:59:59-12:00",
    "01/07/2026",
    "https://a.b",
    "1e-30",
    0,
    -1,
    1e24,
    253402300799,
]
VALUES = st.recursive(
    st.sampled_from([*ODD, None, True]) | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=4),
    max_leaves=8,
)
SOUND = {
    "symbol": "PETR4",
    "stock": "PETR4",
    "requestedSymbol": "PETR4",
    "regularMarketPrice": 1,
    "close": 1,
    "url": "https://a.b",
    "link": "https://a.b",
    "fromCurrency": "USD",
    "toCurrency": "BRL",
    "askPrice": 1,
}


@given(st.dictionaries(st.sampled_from(NAMES), VALUES, max_size=12), st.sampled_from([200, 200, 400, 429]))
def test_any_reply_is_a_reading_that_can_be_stored_or_a_named_failure(spoiled, status):
    services = load_services()
    for key, calls in CALLS.items():
        body = json.dumps({key: [SOUND | spoiled]} if key else [spoiled]).encode()
        for call in calls:
            with suppress(CallError):
                reading = read_reply(services[call.source], call, Reply(status, httpx.Headers(), body))
                assert Leitura.model_validate_json(dumps(reading)) == reading
