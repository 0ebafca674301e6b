"""The flows over HTTP, and through the message envelope."""

import hashlib
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from data_contracts.service import Agente, Envelope, RespostaEnvelope
from tests.support.api import PREFECT_UI
from tests.support.browser import site_on_loopback
from tests.support.ledger import Chat
from tests.support.market import SOURCES

pytestmark = pytest.mark.usefixtures("prefect")


def turn(text, **more):
    return {"userId": "ana", "sessionId": "s", "query_original": text, **more}


def envelope(agent, text, parameters, **more):
    payload = {"objetivo": text, "parametros": parameters}
    return {"message_id": "m1", "remetente": "junior", "destinatario": agent, "payload": payload, **more}


def test_a_turn_has_exact_money_and_a_link_to_its_run(api):
    body = json.dumps(turn("uber 20,10", message_id="1"))
    reply = api.post("/api/ledger", content=body, headers={"Content-Type": "text/plain"})
    assert '"valor":20.10' in reply.text
    assert re.fullmatch(rf"{PREFECT_UI}/runs/flow-run/[0-9a-f-]{{36}}", reply.headers["X-Flow-Run"])
    assert api.post("/api/ledger", turn("uber 21", message_id="1")).status_code == 409


def test_the_chat_holds_a_dialogue_and_hands_a_question_on(api, market):
    texts = ["gastei 50", "bar", "paguei a luz", "esquece isso, qual a cotação da PETR4?"]
    replies = [api.post("/api/chat", turn(text, message_id=text)).json() for text in texts]
    assert [(reply["fluxo"], reply["dialogo_ativo"]) for reply in replies] == [
        ("ledger", True),
        ("ledger", False),
        ("ledger", True),
        ("research", False),
    ]
    assert replies[3]["mensagem"].startswith("PETR4, Preço")
    assert api.post("/api/chat", turn("bar", message_id="bar")).json() == replies[1]
    assert Chat().booked() == ["50.00 Lazer"]


def test_browser_steps_arrive_as_events_and_a_repeated_id_runs_nothing(api, chromium):
    with site_on_loopback() as site:
        site.pages["/"] = "<title>Portal</title>"
        body = {
            "instruction": f"abra {site.url}",
            "allow": [site.url.removeprefix("http://")],
            "message_id": "1",
        }
        events = api.events("/api/browser", body)
        assert api.post("/api/browser", body).json()["runId"] == events[0][1]["flow_run"]
        assert len(site.got("/")) == 1
    assert ([name for name, _ in events], events[-1][1]["status"]) == (["run", "step", "result"], "verified")
    (file,) = events[1][1]["files"]
    picture = api.get("/api/browser/evidence/" + "/".join(Path(file["path"]).parts[-2:]))
    assert hashlib.sha256(picture.content).hexdigest() == file["sha256"]
    assert api.get("/api/browser/evidence/*/01-after.png").status_code == 404


def test_the_briefs_envelope_and_reply_are_valid(shared):
    text = (shared / "briefs/research.md").read_text().partition("### 7.2")[2]
    sent, answered = (
        re.sub(r"/\*.*?\*/", "", block) for block in re.findall(r"```json\n(.*?)```", text, re.S)[:2]
    )
    assert Envelope.model_validate_json(sent).message_id == "msg_001"
    assert RespostaEnvelope.model_validate_json(answered).recursos_consumidos.tokens_usados == 1200


def test_a_message_gets_one_answer_however_often_it_comes(api, market):
    body = envelope("agente_pesquisa_externa", "cotação", {"tickers": ["PETR4"], "dados_frescos": True})
    with ThreadPoolExecutor() as threads:
        replies = list(threads.map(lambda _: api.post("/api/messages", body).text, range(4)))
    reply = RespostaEnvelope.model_validate_json(replies[0])
    assert (len(set(replies)), len(market.requests()), reply.status) == (1, 1, "sucesso_completo")
    assert (reply.message_id_original, reply.usando_fallback_por_circuit_breaker) == ("m1", False)
    assert reply.payload["dados"]["dados_numericos"]["ticker"] == "PETR4"
    assert api.post("/api/messages", envelope("agente_pesquisa_externa", "vale3", {})).status_code == 409


def test_after_five_lost_questions_a_message_carries_the_breakers_flag(api, market):
    def ask(name, ticker):
        body = envelope("agente_pesquisa_externa", f"cotação da {ticker}", {"dados_frescos": True})
        reply = api.post("/api/messages", body | {"message_id": str(name)}).json()
        return reply["status"], reply["usando_fallback_por_circuit_breaker"]

    assert ask("first", "PETR4") == ("sucesso_completo", False)
    market.fail(*SOURCES)
    assert {ask(number, "VALE3")[0] for number in range(5)} == {"falha_total"}
    assert ask("last", "PETR4") == ("sucesso_via_fallback", True)


def test_past_its_timeout_a_message_is_accepted_and_a_repeat_gets_the_answer(api):
    body = envelope("agente_lancador", "uber 20", {"userId": "ana"})
    early = api.post("/api/messages", body | {"timeout": 0.001})
    assert (early.status_code, early.json()["status"]) == (202, "em_andamento")
    late = api.post("/api/messages", body).json()
    assert (late["response_id"], late["payload"]["resultado"]) == (early.json()["response_id"], "registrar")
    assert Chat().booked() == ["20.00 Transporte"]


def test_the_agents_are_listed(api):
    cards = {card.nome_agente: card for card in map(Agente.model_validate, api.get("/api/agents").json())}
    assert (len(cards), cards["agente_pesquisa_externa"].timeout_padrao) == (4, 60)
