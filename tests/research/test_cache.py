"""The shared cache: lifetimes, invalidation, and what never goes into it."""

import sqlite3
from contextlib import closing
from datetime import timedelta
from decimal import Decimal

import pytest

from lastro.research import reports
from tests.support.market import KEYS, today
from tests.support.research import pass_time
from tests.support.servers import Response


def states():
    return {entry.grupo: entry.estado for entry in reports.cache_entries(["petr4"])}


def test_each_group_has_its_lifetime(ask, new_store):
    new_store()
    for each in ("preço da petr4", "roe da petr4", "dividendos pagos da petr4", "selic", "dólar", "bitcoin"):
        ask(each)
    ask("o que dizem os analistas da weg e onde fica a sede")
    ask(f"histórico da vale3 em {today().year - 2}")
    ask("histórico da vale3 no último mês")
    hours = {
        e.grupo: (e.expira_em - e.timestamp_coleta) / timedelta(hours=1) for e in reports.cache_entries()
    }
    assert 0 < hours.pop("historicos") <= 24
    assert hours == {
        **dict.fromkeys(["precos", "indicadores", "cambio", "cripto"], 5),
        **dict.fromkeys(["dividendos", "fundamentos"], 24),
        "noticias": 6,
        "historicos_anuais": 72,
        "fatos": 72,
    }


def test_a_fresh_entry_is_a_primary_answer_that_states_its_age(ask, market, new_store):
    new_store()
    ask("qual o p/l da petrobras")
    pass_time(hours=2)
    answer = ask("P/L de PETR4")
    assert (answer.status, answer.metadados.confiabilidade_geral) == ("sucesso_completo", 100)
    assert (answer.dados.dados_numericos.idade_segundos // 3600, len(market.requests())) == (2, 1)
    pass_time(hours=3)
    assert ask("P/L de PETR4").recursos_consumidos.chamadas_api_externas == 1


@pytest.mark.parametrize("how", [{"objetivo": "petr4 agora"}, {"objetivo": "petr4", "dados_frescos": True}])
def test_a_fresh_answer_asks_the_source_and_renews_the_entry(ask, market, how):
    ask("petr4")
    market.stocks["PETR4"]["price"] = 39
    assert (
        ask(**how).dados.dados_numericos.preco_atual == ask("petr4").dados.dados_numericos.preco_atual == 39
    )
    assert len(reports.cache_entries()) == 1


@pytest.mark.parametrize(
    ("days", "status", "calls"), [(6, "sucesso_via_fallback", 0), (8, "sucesso_completo", 1)]
)
def test_a_hurried_answer_takes_up_to_seven_days_with_a_warning(ask, days, status, calls):
    ask("petr4")
    pass_time(days=days)
    answer = ask("petr4", priorizar_velocidade=True)
    assert (answer.status, answer.recursos_consumidos.chamadas_api_externas) == (status, calls)
    assert bool(answer.advertencias) == (calls == 0)


@pytest.mark.parametrize(("change", "second_price", "hours"), [(-5.1, 38.5, 2), (1, 41, 2), (4.9, 39, 5)])
def test_a_volatile_price_lives_two_hours(ask, market, change, second_price, hours):
    market.change = change
    ask("petr4")
    market.stocks["PETR4"]["price"] = second_price
    ask("petr4 agora")
    (entry,) = reports.cache_entries()
    assert entry.expira_em - entry.timestamp_coleta == timedelta(hours=hours)


@pytest.mark.parametrize(
    ("title", "when", "state"),
    [
        ("Petrobras divulga balanço do terceiro trimestre", None, "invalidada"),
        ("Petrobras anuncia lucro recorde", "há 20 minutos", "invalidada"),
        ("Petrobras anuncia lucro recorde", "há 3 dias", "fresca"),
        ("WEG divulga balanço do terceiro trimestre", None, "fresca"),
        ("Petrobras tem nova sede", None, "fresca"),
    ],
)
def test_an_announcement_makes_older_fundamentals_stale(ask, market, new_store, title, when, state):
    new_store()
    ask("roe da petr4")
    pass_time(hours=2)
    market.facts["organic"][0].update(title=title, date=when)
    ask("quando sai o resultado", fontes_preferidas=["serper"])
    assert states() == {"precos": "fresca", "fundamentos": state}
    assert ask("roe da petr4").recursos_consumidos.chamadas_api_externas == (state == "invalidada")


def test_an_invalidated_entry_still_stands_in_and_says_why(ask, market):
    ask("petr4")
    assert reports.invalidate(["precos"]) == 1
    market.fail("brapi", "serper")
    answer = ask("petr4")
    assert (answer.dados.dados_numericos.preco_atual, answer.metadados.confiabilidade_geral) == (
        Decimal("38.5"),
        75,
    )
    assert "invalidação manual" in answer.advertencias[0]


def test_private_words_and_keys_reach_neither_the_store_nor_a_url(ask, market, home):
    market.fail("serper", answer=Response({"message": f"bad key {KEYS['serper']}", "statusCode": 403}, 403))
    private = "sou a Zuleide, CPF 529.982.247-25, e tenho PETR4 por causa dos dividendos"
    answer = ask(
        "meu cpf é 111.444.777-35; qual o preço dela, o que dizem os analistas e onde fica a sede",
        private,
        memoria={"nota": private},
    )
    assert answer.dados.dados_numericos.ticker == "PETR4"
    with closing(sqlite3.connect(home / "lastro.db")) as store:
        stored = repr(
            [
                store.execute(f"SELECT * FROM research_{name}").fetchall()
                for name in ("cache", "calls", "refusals", "questions")
            ]
        )
    sent = repr([(request.path, request.raw_query, request.body) for request in market.requests()])
    for secret in ("uleide", "529.982", "111.444", *KEYS.values()):
        assert secret not in stored + sent + answer.model_dump_json()
    assert "analistas" not in stored


def test_an_answer_comes_while_another_job_holds_the_store(ask, home):
    ask("petr4")
    with closing(sqlite3.connect(home / "lastro.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        answer = ask("petr4 e vale3")
    assert (answer.status, answer.recursos_consumidos.chamadas_api_externas) == ("sucesso_completo", 1)
    assert "database is locked" in answer.advertencias[0]
