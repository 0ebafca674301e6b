"""What waits from one run to the next, how it is counted, and what frees it."""

from datetime import timedelta

import pytest

from lastro.core import progress
from lastro.core.database import open_store
from lastro.core.settings import Settings, load
from lastro.core.times import now
from lastro.credit.discard import discard
from lastro.credit.store import queue
from lastro.credit.store.tables import updates
from tests.support.office import ANA, BIA, CAIO, inline_source, parts, row
from tests.support.servers import DROP, CreditSystem, Response, in_turn, serving

pytestmark = pytest.mark.alternate_stores

singly_and_in_batches = pytest.mark.parametrize("lote", [None, 10])
TWO_OF_ANA = row("1"), row("2", data="2025-12-02")


def to(server, **more):
    return {"tipo": "api", "url": server.url, **more}


def failing(status, *clients):
    """Until `mend`, it answers `status` to these clients."""
    return CreditSystem(lambda payload: status if payload["identificador_cliente"] in clients else None)


def mend(system):
    system.fault = lambda payload: None


def advice(result):
    return [item.recomendacao_acao for item in result.resumo_execucao.para_reprocessamento]


@pytest.fixture
def store(office):
    with open_store(load(Settings)) as opened:
        yield opened


def a_day_passes(store):
    with store.writing() as connection:
        unknown = updates.update().where(updates.c.unknown_since.is_not(None))
        connection.execute(unknown.values(unknown_since=now() - timedelta(hours=25)))


def test_the_more_relevant_client_is_served_first_and_still_in_posting_order(office, serve):
    system = CreditSystem()
    office.write(
        "a.csv",
        row("1", tipo="tarifa", cpf=CAIO),
        row("2", tipo="tarifa"),
        row("9000", tipo="pagamento", data="2025-12-02"),
        row("3", cpf=BIA),
    )
    office.run(destino=to(serve(system), concorrencia=1))
    assert [payload["campos_atualizados"]["saldo"] for payload in system.payloads.values()] == [
        2,
        -9000,
        3,
        1,
    ]


@singly_and_in_batches
def test_an_undelivered_update_is_a_failure_until_a_later_run_delivers_it(office, serve, lote):
    api = to(serve(system := failing(429, ANA)), lote=lote)
    office.write("a.csv", row("19.99"), row(cpf=BIA))
    result = office.run(destino=api)
    assert (parts(result), result.resumo_execucao.falhas) == ({"aplicados": 1, "nao_entregues": 1}, 1)
    assert str(result.conciliacao["arquivos"]["BRL"].nao_entregues.valor) == "19.99"
    assert "arquivos" in result.checkpoints
    (item,) = result.resumo_execucao.para_reprocessamento
    assert item.motivo_falha == "rate_limit"
    mend(system)
    assert parts(office.run(destino=api)) == {"aplicados": 1}
    assert list(system.payloads)[-1] == item.idempotency_key
    assert (system.balances, office.pending()) == (office.balances(), [])


@pytest.mark.parametrize(("lote", "failure"), [(None, DROP), (10, {"respostas_api_por_evento": []})])
def test_a_send_of_unknown_outcome_is_repeated_byte_for_byte_by_a_later_run(office, serve, lote, failure):
    server = serve(in_turn(*[failure] * 4, CreditSystem()))
    office.write("a.csv", row())
    results = [office.run(destino=to(server, lote=lote)) for _ in range(2)]
    assert [parts(result) for result in results] == [{"nao_entregues": 1}, {"aplicados": 1}]
    assert [request.body for request in server.requests] == [server.requests[0].body] * 5


def test_an_unknown_send_older_than_the_receivers_memory_waits_for_replay(office, serve, store):
    server = serve(system := CreditSystem(lambda p: 500 if p["identificador_cliente"] == ANA else 429))
    office.write("a.csv", *TWO_OF_ANA, row(cpf=BIA))
    office.run(destino=to(server))
    mend(system)
    a_day_passes(store)
    assert parts(office.run(destino=to(server))) == {"aplicados": 1, "nao_entregues": 2}
    assert "validade_chave" in office.pending()[0].motivo
    assert parts(office.replay()) == {"aplicados": 2}
    assert system.changes(ANA) == [1, 2]


def test_one_replay_frees_all_that_a_killed_run_may_have_sent(office, serve, store, monkeypatch):
    monkeypatch.setattr("lastro.credit.store.locks._GRACE_SECONDS", 0.1)
    server = serve(system := failing(401, ANA))
    office.write("a.csv", *TWO_OF_ANA)
    office.run(destino=to(server))
    with store.writing() as connection:
        lanes = queue.next_updates(connection, server.url, [ANA], 10, queue.last_id(connection))
        queue.claim(connection, server.url, "a worker with no lock", lanes)
    mend(system)
    a_day_passes(store)
    assert parts(office.run(destino=to(server))) == {"nao_entregues": 2}
    assert parts(office.replay()) == {"aplicados": 2}


def test_an_interrupted_run_keeps_what_it_knows_of_each_update(office, serve, store, monkeypatch):
    def interrupt(step, done, total):
        if step == "Send" and done:
            raise KeyboardInterrupt

    monkeypatch.setattr("lastro.credit.delivery.drain._DEPTH", 1)
    server = serve(CreditSystem())
    office.write("a.csv", *TWO_OF_ANA)
    with progress.watching(interrupt), pytest.raises(KeyboardInterrupt):
        office.run(destino=to(server))
    a_day_passes(store)
    assert parts(office.run(destino=to(server))) == {"aplicados": 1}
    assert len(server.requests) == 2


def test_a_claim_is_shared_among_the_clients(office, serve, store):
    server = serve(in_turn(Response(status=401)))
    office.write("a.csv", *(row(amount, cpf=cpf) for cpf in (ANA, BIA) for amount in "123"))
    office.run(destino=to(server))
    with store.writing() as connection:
        lanes = queue.next_updates(connection, server.url, [ANA, BIA], 2, queue.last_id(connection))
    assert {client: len(lane) for client, lane in lanes.items()} == {ANA: 2, BIA: 2}


def test_refused_credentials_keep_everything_for_the_next_run(office, serve):
    server = serve(in_turn(Response(status=401), system := CreditSystem()))
    office.write("a.csv", row(), row(cpf=BIA))
    result = office.run(destino=to(server, concorrencia=1))
    assert (parts(result), len(server.requests)) == ({"nao_entregues": 2}, 1)
    assert "credenciais" in advice(result)[0]
    assert "HTTP 401" in result.avisos[0].mensagem
    office.run(destino=to(server))
    assert system.balances == {ANA: 100, BIA: 100}


def test_a_missing_secret_keeps_everything_for_the_next_run(office, serve, monkeypatch):
    server = serve(CreditSystem())
    api = to(server, autenticacao={"tipo": "bearer", "variavel": "CREDITO"})
    office.write("a.csv", row())
    assert "CREDITO não está definida" in office.run(destino=api).avisos[0].mensagem
    monkeypatch.setenv("CREDITO", "the-token")
    office.run(destino=api)
    assert [request.headers["authorization"] for request in server.requests] == ["Bearer the-token"]


def test_a_kept_reply_shows_no_secret_and_no_cpf(office, serve, monkeypatch):
    monkeypatch.setenv("CREDITO", "the-token")
    server = serve(lambda request: Response(f"{request.headers['authorization']}\0{ANA}".encode(), 422))
    office.write("a.csv", row())
    office.run(destino=to(server, autenticacao={"tipo": "bearer", "variavel": "CREDITO"}))
    assert '"Bearer *** ***.982.247-**"' in office.pending()[0].motivo


@singly_and_in_batches
def test_a_refusal_holds_up_its_client_alone_until_replay(office, serve, lote):
    api = to(serve(system := failing(422, ANA)), lote=lote)
    office.write("a.csv", TWO_OF_ANA[0])
    office.run(destino=api)
    mend(system)
    office.write("b.csv", TWO_OF_ANA[1], row(cpf=BIA))
    result = office.run(destino=api)
    assert (parts(result), system.balances) == ({"aplicados": 1, "nao_entregues": 2}, {BIA: 100})
    assert [text.split()[0] for text in advice(result)] == ["Conferir", "Resolver"]
    assert parts(office.replay()) == {"aplicados": 2}
    assert system.changes(ANA) == [1, 2]


@pytest.mark.parametrize("name", ["id", "idempotency_key"])
@pytest.mark.alternate_stores
def test_replay_by_id_or_key_frees_that_update_alone(office, serve, name):
    office.write("a.csv", row(), row(cpf=BIA))
    office.run(destino=to(serve(system := failing(422, ANA, BIA))))
    mend(system)
    chosen, other = office.pending()
    office.replay(getattr(chosen, name))
    assert (list(system.payloads), office.pending()) == ([chosen.idempotency_key], [other])


def test_a_discarded_update_stays_in_our_records_and_frees_its_client(office, serve):
    api = to(serve(system := failing(422, ANA)))
    office.write("a.csv", *TWO_OF_ANA)
    office.run(destino=api)
    mend(system)
    discard([office.pending()[0].id], reason="lançada à mão")
    assert parts(office.run(destino=api)) == {"aplicados": 1}
    assert (system.changes(ANA), office.balance(), office.pending()) == ([2], 3, [])


def test_a_corrected_url_gets_the_backlog_of_a_receiver_that_was_down(office, serve):
    server = serve(system := CreditSystem())
    with serving(CreditSystem()) as closed:
        office.write("a.csv", *TWO_OF_ANA)
    assert parts(office.run(destino=to(closed))) == {"nao_entregues": 2}
    assert parts(office.run(destino=to(server))) == {"aplicados": 2}
    assert system.changes(ANA) == [1, 2]


def test_a_corrected_url_gets_what_was_not_found_but_not_what_was_invalid(office, serve):
    office.write("a.csv", row(), row(cpf=BIA))
    office.run(destino=to(serve(CreditSystem(lambda p: 404 if p["identificador_cliente"] == ANA else 422))))
    office.run(destino=to(serve(system := CreditSystem())))
    assert system.balances == {ANA: 100}


def test_a_backlog_stays_a_failure_when_its_destination_is_removed(office, serve):
    office.write("a.csv", row())
    office.run(destino=to(serve(failing(503, ANA))))
    result = office.run()
    assert parts(result) == {"nao_entregues": 1}
    assert any("não tem mais um destino" in warning.mensagem for warning in result.avisos)


def test_a_client_keeps_its_order_across_sources(office, serve):
    api = to(serve(system := failing(503, ANA)))
    office.run(inline_source([row("1")], "a"), destino=api)
    mend(system)
    office.run(inline_source([row("2")], "b"), destino=api)
    assert system.changes(ANA) == [1, 2]


@pytest.mark.parametrize(
    "change",
    [{"valor": "110"}, {"status": "cancelado"}, {"moeda": "USD"}, {"cpf": BIA}, {"ref": "2"}],
    ids=lambda change: next(iter(change)),
)
def test_corrections_and_reversals_are_counted_while_they_wait(desk, serve, change):
    api = to(serve(system := CreditSystem()))
    desk.write("a.csv", row(ref="1"))
    desk.run(destino=api)
    system.fault = lambda payload: 429
    desk.write("a.csv", row(ref="1") | change)
    desk.run(destino=api)
    assert parts(desk.replay(replace=True)) == {"nao_entregues": len(desk.pending())}
    mend(system)
    assert desk.run(destino=api).ok
    assert sum(system.balances.values()) == sum(record.saldo for record in desk.records())


def test_a_queue_longer_than_one_claim_is_delivered_whole_and_in_order(office, serve, monkeypatch):
    monkeypatch.setattr("lastro.credit.delivery.drain._LARGEST_CLAIM", 10)
    monkeypatch.setattr("lastro.credit.delivery.drain._DEPTH", 3)
    clients = [f"c{number}" for number in range(9)]
    rows = [row(str(day), cpf=client, data=f"2025-12-0{day}") for client in clients for day in range(1, 8)]
    api = to(serve(system := failing(422, "c0")), lote=2)
    result = office.run(inline_source(rows, tipo_identificador="livre"), destino=api)
    assert parts(result) == {"aplicados": 56, "nao_entregues": 7}
    assert [system.changes(client) for client in clients[1:]] == [[1, 2, 3, 4, 5, 6, 7]] * 8
