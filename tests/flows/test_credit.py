"""The flow on a real Prefect server."""

import json
import threading
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from prefect import flow

from blocks.credit import CreditApi, SourceCredentials
from blocks.store import LastroStore
from data_contracts.base import loads
from data_contracts.catalog import CONTRACTS
from flows.credit import backfill_credit, replay_credit, update_credit
from lastro.core.errors import UsageError
from tests.support.office import ANA, api_source, file_source, inline_source, parts, row
from tests.support.servers import CreditSystem, EventsApi, Response
from tests.support.services import wait_until

pytestmark = pytest.mark.usefixtures("prefect")


def finished_tasks(kept, run, count):
    def ended():
        tasks = kept("task_runs", run)
        return len(tasks) == count and all(task["end_time"] for task in tasks) and tasks

    return sorted((task["name"], task["state_type"]) for task in wait_until(ended))


def test_one_payment_goes_through_all_seven_stages_and_their_handoffs(desk, serve, kept):
    payment = {
        "identificador_cliente": "12345678901",
        "data_evento": "2025-12-23T10:00:00Z",
        "tipo_evento": "pagamento",
        "valor_evento": 100.0,
        "descricao": "Pagamento de fatura",
        "referencia_externa": "abcd1234",
    }
    api = serve(lambda request: [payment])
    receipt = {"id_registro_credito_resultante": "cred1", "mensagem_resposta": "ok"}
    source = api_source(api, "123", timezone="UTC", inicio="2025-12-23T10:00:00Z", janela_retroativa="PT0S")
    document = {
        "fontes": [source],
        "destino": {"tipo": "api", "url": serve(lambda r: receipt).url, "chave": "composta"},
    }
    result = update_credit(document, until="2025-12-23T11:00:00Z", handoffs="stages")

    files = sorted((desk.folder / "stages").iterdir())
    assert [path.name[:2] for path in files] == [f"{stage}-" for stage in range(1, 8)]
    for path in files:
        CONTRACTS[f"credit.{path.stem}"].model_validate_json(path.read_text())
    plan, raw, events, relevant, payloads, replies, summary = (loads(path.read_text()) for path in files)
    label, run = "12345678901_pagamento_2025-12-23T10:00:00Z_100.00_123", result.id_execucao
    assert plan["parametros_busca"][0]["periodo"] == {
        "inicio": "2025-12-23T10:00:00Z",
        "fim": "2025-12-23T11:00:00Z",
    }
    assert raw["dados_brutos_por_fonte"] == [
        {
            "id_fonte": "123",
            "id_execucao": run,
            "lote_coleta": [{"pagina_ou_fatia": 1, "registros_brutos": [payment]}],
        }
    ]
    (event,) = events["eventos_financeiros_normalizados"]
    assert (event["id_evento_composto"], event["status_evento_normalizado"]) == (label, "confirmado")
    (classified,) = relevant["eventos_relevantes_para_credito"]
    assert (classified["prioridade"], classified["gatilho_atualizacao"]) == ("alta", True)
    (payload,) = payloads["lista_payloads_atualizacao"]
    assert payload["idempotency_key"] == label
    assert repr(payload["campos_atualizados"]) == repr(
        {"pagamento": Decimal("100.00"), "saldo": Decimal("-100.00")}
    )
    assert replies["respostas_api_por_evento"] == [
        {"idempotency_key": label, "status_execucao": "sucesso", "codigo_resposta": 200} | receipt
    ]
    assert summary == loads(result.model_dump_json())
    assert summary["next_checkpoint_timestamp"] == "2025-12-23T11:00:00Z"
    assert "dígito verificador" in result.avisos[0].mensagem
    names = [
        "1 plan",
        "2 collect 123",
        "3 normalise",
        "4 classify",
        "5 build payloads",
        "6 send",
        "7 reconcile",
    ]
    assert finished_tasks(kept, run, 7) == [(name, "COMPLETED") for name in names]


def test_sources_are_read_concurrently(serve):
    together = threading.Barrier(3, timeout=30)

    def answer(request):
        together.wait()
        return [row()]

    result = update_credit({"fontes": [api_source(serve(answer), name) for name in "abc"]})
    assert parts(result) == {"aplicados": 3}


def test_the_server_keeps_a_reconciliation_and_no_cpf_secret_or_markup(desk, serve, kept, monkeypatch):
    monkeypatch.setenv("BANK_TOKEN", "t0p-s3cret")
    echo = serve(lambda request: Response(f"{ANA} {request.headers['authorization']}".encode(), 403))
    refusing = serve(lambda request: Response(request.body, 422))
    desk.write(f"{ANA}.csv", row(), row(tipo=f"<img src=x> [a](b) | {ANA}"))
    sources = [
        api_source(echo, api={"autenticacao": {"tipo": "bearer", "variavel": "BANK_TOKEN"}}),
        file_source(),
        inline_source([row("1", descricao="x" * 600_000)]),
    ]
    result = update_credit(
        {"fontes": sources, "destino": {"tipo": "api", "url": refusing.url, "chave": "composta"}}
    )

    run = result.id_execucao
    assert ("2 collect api", "FAILED") in finished_tasks(kept, run, 9)
    wait_until(lambda: "3 failed" in str(kept("logs", run)))
    everything = json.dumps([kept(kind, run) for kind in ("flow_runs", "task_runs", "logs", "artifacts")])
    assert "HTTP 403" in everything
    assert ANA not in everything
    assert "t0p-s3cret" not in everything
    (artifact,) = kept("artifacts", run)
    assert "| arquivos | BRL | Rejected | 1 | 100.00 |" in artifact["data"]
    assert "<img" not in artifact["data"]
    assert "[a]" not in artifact["data"]


def test_a_subflow_call_keeps_its_rows_from_the_server_too(kept):
    @flow
    def parent():
        return update_credit.with_options(name="renamed")({"fontes": [inline_source([row()])]})

    (run,) = kept("flow_runs", parent().id_execucao)
    assert run["parameters"]["fontes"] == "<document>"


def test_blocks_give_the_store_the_credentials_and_the_credit_api(desk, serve, lastro):
    receiver = CreditSystem()
    bank, system = serve(EventsApi([row()])), serve(receiver)
    SourceCredentials(secret="bank-token", host="127.0.0.1").save("bank", overwrite=True)
    CreditApi(url=system.url, token="system-token", lote=5).save("system", overwrite=True)
    LastroStore(database_url=f"sqlite:///{desk.folder}/block.db").save("default")
    source = api_source(bank, api={"autenticacao": {"tipo": "bearer", "bloco": "bank"}})
    try:
        result = update_credit({"fontes": [source], "destino": {"tipo": "api", "bloco": "system"}})
    finally:
        LastroStore.delete("default")
    assert (result.ok, receiver.balances) == (True, {ANA: 100})
    assert [s.requests[0].headers["authorization"] for s in (bank, system)] == [
        "Bearer bank-token",
        "Bearer system-token",
    ]
    assert "lista_payloads_atualizacao" in system.requests[0].json()
    assert (desk.folder / "block.db").exists()
    assert ANA in lastro("credit", "records").stdout


def test_a_block_is_not_sent_to_another_host_and_a_missing_one_is_named(serve):
    bank = serve(EventsApi())
    SourceCredentials(secret="bank-token", host="bank.test").save("elsewhere", overwrite=True)
    sources = [
        api_source(bank, name, api={"autenticacao": {"tipo": "bearer", "bloco": name}})
        for name in ("elsewhere", "nope")
    ]
    reasons = [failure.motivo for failure in update_credit({"fontes": sources}).fontes_falhadas]
    assert reasons == ["o bloco elsewhere só pode ser usado com bank.test", "o bloco nope não existe"]
    with pytest.raises(UsageError, match=r"destino\.bloco"):
        update_credit({"fontes": sources, "destino": {"tipo": "api", "bloco": "nope"}})
    assert bank.requests == []


def test_backfill_and_replay_are_flows_too(desk):
    desk.write("a.csv", row(tipo="saque"))
    assert parts(backfill_credit(desk.sources(), "2025-12-01", datetime(2025, 12, 2, tzinfo=UTC))) == {
        "rejeitados": 1
    }
    desk.sources(file_source(tipos={"saque": "compra"}))
    assert parts(replay_credit()) == {"aplicados": 1}


def test_deliver_sends_what_a_picked_source_left_to_the_url_of_a_block(desk, serve, cli, kept):
    system = CreditSystem(lambda payload: 401)
    CreditApi(url=serve(system).url).save("for-deliver", overwrite=True)
    sources = inline_source([row("1")], "a"), inline_source([row("2")], "b")
    path = desk.sources(*sources, destino={"tipo": "api", "bloco": "for-deliver"})
    assert cli("credit", "run", str(path), "--only", "b").exit_code == 1
    refused = cli("credit", "deliver")
    assert (refused.exit_code, "1 still undelivered" in refused.output) == (1, True)

    system.fault = lambda payload: None
    done = cli("credit", "deliver", "--json")
    result = CONTRACTS["credit.delivery"].model_validate_json(done.stdout)
    assert (done.exit_code, result.entregues, system.balances) == (0, 1, {ANA: 2})
    assert "1 delivered by this run" in kept("artifacts", result.id_execucao)[0]["data"]
