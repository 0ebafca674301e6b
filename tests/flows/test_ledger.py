"""What a turn leaves on a real Prefect server."""

import json

import httpx

from flows.ledger import record_entry
from lastro.core.staging import stage
from tests.support.ledger import model_that_says
from tests.support.servers import Response, in_turn
from tests.support.services import wait_until


def test_the_server_keeps_the_tasks_and_an_artifact_with_nothing_private(prefect, kept):
    state = record_entry("almoço 30 <b>com</b> 529.982.247-25", "111.444.777-35", return_state=True)
    run = str(state.state_details.flow_run_id)
    assert str(state.result().lancamentos[0].valor) == "30.00"
    assert wait_until(lambda: {task["name"] for task in kept("task_runs", run)} == {"read message", "record"})
    (artifact,) = kept("artifacts", run)
    assert (artifact["key"], "R$ 30,00" in artifact["data"]) == ("ledger-entry", True)
    everything = json.dumps([artifact, httpx.get(f"{prefect}/flow_runs/{run}").json(), kept("logs", run)])
    assert [text for text in ("<b>", "529.982", "111.444") if text in everything] == []


def test_a_model_proposes_and_its_failure_is_only_a_plain_question(prefect, serve, monkeypatch):
    server = serve(in_turn(Response(b"", 503), model_that_says("Lazer")))
    monkeypatch.setenv("LASTRO_LLM_BASE_URL", server.url)
    monkeypatch.setenv("LASTRO_LLM_MODEL", "any")
    assert record_entry("paguei 317 no zumbalândia").mensagem.startswith("Em que você gastou")
    assert record_entry(stage("paguei 317 no zumbalândia"), session_id="2").mensagem.startswith("Confirma")
    assert len(server.requests) == 2
