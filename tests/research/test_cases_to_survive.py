"""The spec's cases to survive. Those on recordings are in `test_recordings.py` as well."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest

from lastro.research import reports
from lastro.research.planning import plan
from tests.support.market import today
from tests.support.servers import DROP, Response, Wire
from tests.support.services import wait_until


def test_a_long_question_and_context_make_a_shorter_query(ask, market):
    answer = ask(
        "por que a vale caiu tanto " + "e o que isso significa para o minério " * 40, "dividendos " * 400
    )
    assert answer.dados.contexto_qualitativo.resumo == market.news["answer"]
    assert "vale" in market.requests("tavily")[0].json()["query"]


@pytest.mark.parametrize(("status", "message"), [(403, "Unauthorized."), (400, "Not enough credits")])
def test_serpers_refusal_is_a_failed_source_and_no_fact(ask, market, status, message):
    market.fail("serper", answer=Response({"message": message, "statusCode": status}, status))
    for question in ("onde fica a sede da weg", "quem é o ministro da fazenda"):
        answer = ask(question)
        assert (answer.metadados.fontes_falhadas, answer.dados.fatos_adicionais.fonte) == (
            ["serper"],
            "Tavily",
        )
        assert message not in answer.dados.model_dump_json()
        assert message in answer.advertencias[0]
    assert len(market.requests("serper")) == 1


@pytest.mark.parametrize("bad", ["XXXX3", "BBAS3"])
def test_one_bad_ticker_leaves_the_other_two(ask, market, bad):
    market.stocks["BBAS3"]["price"] = None
    answer = ask(f"cotação de {bad}, PETR4 e VALE3")
    assert [item.ticker for item in answer.dados.dados_numericos.itens] == ["PETR4", "VALE3"]
    assert (answer.status, answer.metadados.fontes_falhadas) == ("falha_parcial", [])
    assert bad in answer.advertencias[0]


def test_an_empty_dividend_list_is_neither_reported_nor_cached_as_nothing(ask, market):
    empty = {"results": [{"symbol": "VALE3", "data": {"cashDividends": []}}]}
    market.faults["brapi"] = lambda request: empty if "dividends" in request.path else None
    answer = ask("quanto a vale pagou de dividendos")
    assert (answer.status, answer.dados.dados_numericos.itens[0].medidas["dividendos"]) == (
        "falha_parcial",
        None,
    )
    market.faults.clear()
    assert ask("quanto a vale pagou de dividendos").dados.dados_numericos.valor == Decimal("1.5")


def test_the_selic_is_todays_though_its_series_runs_ahead(ask, market, monkeypatch):
    monkeypatch.delenv("BRAPI_API_KEY")
    days = {-1: "14.00", 0: "13.75", 1: "13.25", 20: "13.25"}
    market.fail(
        "bcb",
        answer=[{"data": f"{today() + timedelta(days=n):%d/%m/%Y}", "valor": v} for n, v in days.items()],
    )
    numbers = ask("selic").dados.dados_numericos
    assert (numbers.valor, numbers.unidade, numbers.data_fonte) == (Decimal("13.75"), "% a.a.", today())
    assert market.requests("bcb")[0].query["dataFinal"] == f"{today():%d/%m/%Y}"


def test_an_empty_window_is_no_data_and_no_outage(ask, market, monkeypatch):
    monkeypatch.delenv("BRAPI_API_KEY")
    market.series.clear()
    answer = ask("selic")
    assert (answer.status, answer.metadados.fontes_falhadas, len(market.requests())) == ("falha_total", [], 1)
    assert "sem dados" in answer.erro


@pytest.mark.parametrize("order", [1, -1])
def test_the_change_is_right_whatever_the_previous_close_and_the_order(ask, market, order):
    def twisted(request):
        reply = market.brapi(request)
        quote = reply["results"][0]
        quote.update(regularMarketChange=0.5, regularMarketPreviousClose=99, regularMarketChangePercent=None)
        quote["historicalDataPrice"] = quote["historicalDataPrice"][::order]
        return reply

    market.faults["brapi"], market.closes[today() - timedelta(days=1)] = twisted, 42
    measures = ask("quanto a petr4 variou ontem").dados.dados_numericos.itens[0].medidas
    found = [measures[name].valor for name in ("variacao_periodo", "variacao_dia", "fechamento_anterior")]
    assert found == [5, Decimal("1.32"), 38]


@pytest.mark.parametrize(
    ("typed", "path"),
    [("petr4", "PETR4"), ("B3SA3", "B3SA3"), ("A1MD34", "A1MD34"), ("PETR4F", "PETR4F"), ("ibov", "%5EBVSP")],
)
def test_tickers_are_recognised_as_people_type_them(ask, market, typed, path):
    market.stocks[typed.upper()] = market.stocks["^BVSP"] = {"name": "X", "price": 12.5}
    numbers = ask(f"cotação {typed}").dados.dados_numericos
    assert (numbers.ticker, numbers.preco_atual) == (plan(f"cotação {typed}").entidades[0], Decimal("12.5"))
    assert [request.path for request in market.requests()] == [f"/api/quote/{path}"]


@pytest.mark.parametrize("who_knows", ["the quote", "our table", "the resolver"])
def test_a_renamed_ticker_gives_its_successor_and_says_so(ask, market, who_knows):
    old, new = ("ELET3", "AXIA3") if who_knows == "our table" else ("VELH3", "NOVA3")
    market.stocks[new] = {"name": "NOVA", "price": 50}
    if who_knows == "the quote":
        market.fail(
            "brapi", answer={"results": [{"symbol": new, "requestedSymbol": old, "regularMarketPrice": 50}]}
        )
    market.renamed = {old: new} if who_knows == "the resolver" else {}
    answer = ask(f"cotação {old}")
    item = answer.dados.dados_numericos.itens[0]
    assert (answer.status, item.ticker, item.ticker_solicitado, item.preco_atual) == (
        "sucesso_completo",
        new,
        old,
        50,
    )
    assert new in answer.advertencias[0]


@pytest.mark.parametrize("drips", [False, True])
def test_brapis_numbers_come_though_tavily_never_finishes(ask, market, drips):
    over = threading.Event()

    def pieces():
        yield b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n" if drips else b""
        while not over.wait(0.1):
            yield b" " if drips else b""

    market.faults["tavily"] = lambda request: Wire(pieces())
    market.fail("serper")
    answer = ask("a petr4 caiu hoje, por quê?", timeout=4)
    over.set()
    assert (answer.status, answer.dados.dados_numericos.preco_atual) == ("falha_parcial", Decimal("38.5"))
    assert answer.advertencias[0].startswith("Não foi possível obter contexto qualitativo - Tavily: timeout")
    assert answer.metadados.confiabilidade_geral == round((2 * 100 + 1.5 * 50) / 3.5)


def test_fifty_callers_at_once_make_one_outside_call(ask, market, new_store):
    new_store()
    fifty_share_one_call(ask, market)


@pytest.mark.slow
def test_fifty_flow_runs_at_once_make_one_outside_call(flow, market):
    fifty_share_one_call(flow, market)


def fifty_share_one_call(caller, market):
    market.delay["tavily"] = 1
    with ThreadPoolExecutor(50) as callers:
        answers = list(callers.map(caller, ["quais os riscos da vale"] * 50))
    assert {answer.status for answer in answers} == {"sucesso_completo"}
    assert sum(a.recursos_consumidos.chamadas_api_externas for a in answers) == len(market.requests()) == 1


def test_another_process_waits_for_the_call_in_flight(ask, market, prefect):
    script = (
        "from flows.research import research_market as r; print(r('riscos da vale', timeout=input()).status)"
    )
    other = subprocess.Popen(
        [sys.executable, "-uc", script.replace("print", "print(); print", 1)], text=True, stdin=-1, stdout=-1
    )
    other.stdout.readline()

    def slow(request):
        other.stdin.write("60\n")
        other.stdin.flush()
        time.sleep(3)

    market.faults["tavily"] = slow
    assert ask("riscos da vale").status == other.communicate()[0].strip() == "sucesso_completo"
    wait_until(lambda: reports.stats().perguntas == 2)
    assert len(market.requests()) == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Response(b"<!DOCTYPE html><h1>R$ 12,34</h1>"), "página HTML"),
        (Response(b"<html>Blocked</html>", 403), "página HTML"),
        (Response(b'{"results": [{"symbol": "PETR4", "regularMarketPrice": 12'), "truncado"),
        (Wire([b'HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n{"results": []}']), "conexão interrompida"),
        (Response(b"[" * 200_000), "JSON inválido"),
        (Response(b" " * (9 * 2**20) + b"{}"), "limite de 8 MiB"),
        (Response(b"{}", headers={"Content-Length": 2**30}), "limite de 32 MiB"),
        ({"results": "none"}, 'fora do contrato, em "results"'),
        ({"results": [{"symbol": "VALE3", "regularMarketPrice": 61}]}, "não encontrado"),
        (Response(b'{"results": [{"symbol": "PETR4", "regularMarketPrice": NaN}]}'), "não traz o preço"),
        (Response(b'{"results": [{"symbol": "PETR4", "regularMarketPrice": 1e999999}]}'), "não traz o preço"),
        (Response(b"", 302, {"Location": "/login"}), "HTTP 302"),
        (DROP, "conexão interrompida"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_reply_is_a_named_failure_and_no_number(ask, market, reply, cause):
    market.fail("brapi", answer=reply)
    answer = ask("cotação petr4", fontes_preferidas=["brapi"])
    assert (answer.status, answer.dados.dados_numericos) == ("falha_total", None)
    assert cause in answer.erro
    assert reports.cache_entries() == reports.stats().fontes[0].recusas == []
