"""What research leaves on a real Prefect server, and how it runs from one."""

import json

import pytest
import sqlalchemy as sa

from blocks.research import Brapi, Serper
from flows.research import research_batch
from lastro.core.database import open_store
from lastro.core.errors import UsageError
from lastro.core.settings import Settings, load
from lastro.research import reports
from lastro.research.store.tables import questions
from tests.support.market import KEYS
from tests.support.research import pass_time
from tests.support.servers import Response, in_turn
from tests.support.services import wait_until


def last_run():
    with open_store(load(Settings)) as store, store.reading() as connection:
        return connection.scalar(sa.select(questions.c.flow_run).order_by(questions.c.id.desc()))


def tasks_of(kept, count):
    def finished():
        runs = [r for r in kept("task_runs", last_run()) if r["state_type"] in ("COMPLETED", "FAILED")]
        return len(runs) == count and {r["name"]: (r["state_name"], r["run_count"]) for r in runs}

    return wait_until(finished)


def test_a_hit_shows_as_cached_from_the_one_copy_in_our_store(flow, market, kept, home):
    flow("petr4")
    flow("petr4 e vale3")
    assert tasks_of(kept, 2) == {
        "brapi:cotacao:PETR4": ("Cached", 1),
        "brapi:cotacao:VALE3": ("Completed", 1),
    }
    reports.invalidate(["PETR4"])
    assert flow("petr4 e vale3").recursos_consumidos.chamadas_api_externas == 1
    pass_time(hours=5)
    assert flow("petr4 e vale3").recursos_consumidos.chamadas_api_externas == 2
    assert flow("petr4 agora").recursos_consumidos.chamadas_api_externas == 1


def test_prefect_retries_an_outage_and_not_a_refusal(flow, market, kept):
    market.faults["brapi"] = in_turn(Response(b"", 503), None)
    market.fail("tavily", answer=Response({"detail": {"error": "limit"}}, 432))
    flow("cotação da petr4 e o que dizem os analistas", fontes_preferidas=["brapi", "tavily"])
    assert sorted(tasks_of(kept, 2).values()) == [("Completed", 2), ("Failed", 1)]


def test_the_server_keeps_a_log_of_each_step_and_an_artifact_with_nothing_private(flow, market, kept):
    market.news["answer"] = "<script>x</script> [a](http://b) | ![i](http://c)"
    flow("petr4 caiu hoje, por quê? cpf 529.982.247-25", "sou a Zuleide", memoria=["Zuleide"])
    run = last_run()

    def steps():
        records = [json.loads(log["message"]) for log in kept("logs", run) if log["message"].startswith("{")]
        return len(records) == 7 and [record["etapa"] for record in records]

    assert set(wait_until(steps)) == {
        "analise",
        "descoberta",
        "roteamento",
        "cache",
        "execucao",
        "fallback",
        "consolidacao",
    }
    artifact = kept("artifacts", run)[0]["data"]
    assert "| PETR4 | Preço | R$ 38,50 |" in artifact
    assert not any(markup in artifact for markup in ("<script", "[a]", "![", "http://"))
    everything = json.dumps([kept(kind, run) for kind in ("flow_runs", "task_runs", "logs", "artifacts")])
    assert not any(secret in everything for secret in ("Zuleide", "529.982", *KEYS.values()))


def test_blocks_give_what_the_environment_does_not(flow, market, monkeypatch):
    monkeypatch.delenv("SERPER_API_KEY")
    Serper(api_key=KEYS["serper"], base_url="http://127.0.0.1:1").save("default")
    Brapi(api_key="not this one").save("default")
    try:
        assert flow("cotação do bbas3 e onde fica a sede").status == "sucesso_completo"
    finally:
        Serper.delete("default")
        Brapi.delete("default")


def test_odd_or_missing_parameters_get_an_answer(flow):
    assert flow().erro == "Parâmetros obrigatórios faltando: ['objetivo']"
    assert flow("petr4", "staged: not an id").status == "sucesso_completo"
    assert flow("petr4 \ud800").erro.startswith("Parâmetro inválido")


def test_a_batch_answers_in_order_and_makes_equal_calls_once(flow, market):
    asked = [
        "cotação petr4",
        {"objetivo": "p/l da petrobras e da vale", "rotulo": 1},
        {"contexto": "x"},
        "vale3",
    ]
    answers = research_batch(asked * 5)
    assert [a.dados.dados_numericos and a.dados.dados_numericos.ticker for a in answers] == [
        "PETR4",
        "PETR4",
        None,
        "VALE3",
    ] * 5
    assert sum(a.recursos_consumidos.chamadas_api_externas for a in answers) == len(market.requests()) == 2
    with pytest.raises(UsageError, match="at most 2,000"):
        research_batch(["x"] * 2001)


def test_a_batch_waits_for_its_turn_under_the_rate_limit(flow, market, monkeypatch):
    monkeypatch.setenv("BRAPI_PER_MINUTE", "1")
    flow("petr4")
    pass_time(seconds=58)
    assert [answer.status for answer in research_batch(["vale3"])] == ["sucesso_completo"]
