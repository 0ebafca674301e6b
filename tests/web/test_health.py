import asyncio
import threading

import httpx
import pytest
from prefect.settings import PREFECT_API_URL, temporary_settings
from prometheus_client.parser import text_string_to_metric_families

from data_contracts.service_health import Saude
from lastro.core.database import remember_store_block
from lastro.web import readiness, watching
from tests.support import services
from tests.support.api import api_on_loopback
from tests.support.office import file_source, row
from tests.support.telemetry import ago, call, click, question


def test_health_and_metrics_report_what_each_part_recorded(office, prefect):
    office.write("a.csv", row(), row("abc"))
    office.run(file_source(name="529.982.247-25"))
    call(ago(minutes=1))
    call(ago(minutes=2), down=True)
    question(ago(minutes=1))
    question(ago(hours=3), "falha_total")
    question(ago(hours=7))
    click(ago(minutes=1), 100)
    click(ago(minutes=1), 300, success=False)
    with api_on_loopback() as api:
        found = Saude.model_validate_json(api.get("/api/health", horas=6).content)
        api.get("/api/credit/runs/52998224725")
        api.get("/52998224725")
        text = api.get("/metrics").text
    (clicks,) = found.navegador
    assert (clicks.taxa_sucesso, clicks.latencia_media, clicks.latencia_p95) == (50, 0.2, 0.3)
    assert (found.pesquisa.fontes[0].taxa_sucesso, len(found.serie)) == (50, 7)
    assert (sum(hour.sucessos for hour in found.serie), sum(hour.falhas for hour in found.serie)) == (2, 3)
    assert [hour.por_fluxo["research"].falhas for hour in found.serie] == [0, 0, 0, 1, 0, 0, 0]
    families = text_string_to_metric_families(text)
    values = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    expected = {
        ("lastro_http_requests_total", "GET", "/api/health", "200"): 1,
        ("lastro_http_requests_total", "GET", "none", "404"): 1,
        ("lastro_research_failures_last_hour", "brapi"): 1,
        ("lastro_browser_actions_last_hour", "click"): 2,
        ("lastro_results_last_hour", "credit", "failure"): 1,
        ("lastro_credit_backlog", "rejeitado"): 1,
        ("lastro_up", "store"): 1,
        ("lastro_up", "prefect"): 1,
    }
    assert {key: values.get(key) for key in expected} == expected
    assert not [key for key in values if "982" in str(key)]


def test_a_repeated_question_is_a_cache_hit(api, ask):
    for _ in range(2):
        ask("Qual a cotação da PETR4?")
    brapi = api.get("/api/health").json()["cache"][0]
    assert (brapi["taxa_acerto"], brapi["frescas"] > 0) == (50, True)


@pytest.mark.parametrize("query", ["health?horas=0", "health?horas=nan", "health?horas=9999", "logs?after=x"])
def test_a_bad_parameter_is_named(api, query):
    reply = api.get(f"/api/{query}")
    assert (reply.status_code, f"?{reply.json()['campo']}=" in query) == (422, True)


def test_readiness_needs_no_token_and_ends_with_the_store_or_the_service(api, prefect, monkeypatch):
    monkeypatch.setattr(readiness, "SECONDS_REMEMBERED", 0)
    monkeypatch.setattr(readiness, "SECONDS_TO_ANSWER", 60)
    assert [httpx.get(f"{api.url}{path}").status_code for path in ("/health", "/metrics")] == [200, 401]
    api.service.jobs.stopping.set()
    assert api.get("/health").status_code == api.client.head("/health").status_code == 503
    api.service.jobs.stopping.clear()
    remember_store_block(api.service.settings, f"postgresql://u@127.0.0.1:{services.free_port()}/x")
    assert (api.get("/health").status_code, api.get("/health").json()["banco"]) == (503, False)
    assert 'lastro_up{dependency="store"} 0' in api.get("/metrics").text


def test_a_hung_probe_fails_and_is_not_started_twice(monkeypatch):
    monkeypatch.setattr(readiness, "SECONDS_TO_ANSWER", 0.01)
    started, released = [], threading.Event()
    probe = readiness.Probe(lambda: (started.append(1), released.wait()))

    async def ask_thrice():
        return [await probe.passes() for _ in range(3)]

    assert asyncio.run(ask_thrice()) == [False] * 3
    services.wait_until(lambda: started)
    released.set()
    assert started == [1]


@pytest.mark.slow
def test_the_watch_outlives_a_prefect_that_is_down_and_ends_with_the_service(api):
    def watch():
        with temporary_settings({PREFECT_API_URL: f"http://127.0.0.1:{services.free_port()}/api"}):
            watching.watch(api.service, 0.01)

    def seen():
        return {alert["assunto"] for alert in api.get("/api/alerts").json()["abertos"]}

    question(ago(minutes=1), "falha_total")
    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    services.wait_until(lambda: seen() == {"research"})
    click(ago(minutes=1), 1, success=False)
    services.wait_until(lambda: seen() == {"research", "browser"})
    api.service.jobs.stopping.set()
    thread.join(60)
    assert not thread.is_alive()
