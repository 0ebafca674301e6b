"""Several workers on one store. A thread has its own connection and locks, as a process does."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context

import pandas as pd
import psycopg
import pytest
import sqlalchemy as sa

from lastro.core import progress
from lastro.core.database import open_store
from lastro.core.errors import StoreError, UsageError
from lastro.core.settings import Settings, load
from lastro.credit import request
from lastro.credit.discard import discard
from lastro.credit.sources_file import load_sources
from lastro.credit.store import claims, locks, queue
from lastro.credit.store.tables import events, updates
from tests.conftest import ROOT
from tests.support.office import ANA, BIA, api_source, inline_source, parts, row, run_stages
from tests.support.servers import CreditSystem, EventsApi, Response
from tests.support.services import wait_until
from tests.support.workers import WatchedSystem, deliver

on_postgresql = pytest.mark.parametrize("new_store", ["postgresql"], indirect=True)
on_either = pytest.mark.alternate_stores
PATIENCE = 60


def purchases(clients, each, name="inline"):
    rows = [row(str(n), cpf=f"c{client}", data=f"2025-12-{n:02}") for client in range(clients) for n in each]
    return inline_source(rows, name, tipo_identificador="livre")


def keys_sent(server):
    return [request.headers["idempotency-key"] for request in server.requests]


def run_only(path, *only):
    return run_stages(request.update(load_sources(path), None, False, None, only))


@pytest.fixture
def pool():
    with ThreadPoolExecutor(4) as threads:
        yield threads


@pytest.fixture
def store(office):
    with open_store(load(Settings)) as opened:
        yield opened


@pytest.fixture
def queued(office, serve, monkeypatch):
    """Posts a source while the receiver's token is missing, so that all of it waits. Returns the server."""

    def post(source, system, **more):
        server = serve(system)
        proof = {"tipo": "bearer", "variavel": "CREDITO"}
        server.destino = {"tipo": "api", "url": server.url, "autenticacao": proof, **more}
        assert "aplicados" not in parts(office.run(source, destino=server.destino))
        monkeypatch.setenv("CREDITO", "the-token")
        return server

    return post


@contextmanager
def gate():
    """An event that is set when the block ends, so that a failure leaves no thread waiting."""
    opened = threading.Event()
    try:
        yield opened
    finally:
        opened.set()


@pytest.mark.parametrize("lote", [None, 2])
@on_either
def test_three_workers_share_a_queue_and_send_each_update_once_and_in_order(office, queued, pool, lote):
    all_three = threading.Event()
    system = WatchedSystem(lambda payload: all_three.wait(PATIENCE))
    server = queued(purchases(40, range(1, 6)), system, concorrencia=1, lote=lote)
    workers = [pool.submit(deliver) for _ in range(3)]
    wait_until(lambda: len(server.requests) == 3)
    all_three.set()
    results = [worker.result() for worker in workers]

    assert [(result.na_fila, result.nao_entregues) for result in results] == [(200, 0)] * 3
    assert min(result.entregues for result in results) > 0
    assert sum(result.entregues for result in results) == 200
    assert sum(request.body.count(b"idempotency_key") for request in server.requests) == 200
    assert [system.changes(f"c{client}") for client in range(40)] == [[1, 2, 3, 4, 5]] * 40
    assert (system.overlapped, system.balances, office.pending()) == (set(), office.balances(), [])


@on_either
def test_a_run_waits_for_a_client_that_another_worker_has_and_sends_the_others(office, queued, pool):
    with gate() as answered:
        system = WatchedSystem(lambda p: p["identificador_cliente"] == BIA or answered.wait(PATIENCE))
        server = queued(inline_source([row("1")], "a"), system)
        worker = pool.submit(deliver)
        wait_until(lambda: server.requests)
        run = pool.submit(office.run, inline_source([row("2"), row(cpf=BIA)], "b"), destino=server.destino)
        wait_until(lambda: system.changes(BIA))
        assert (run.done(), len(server.requests)) == (False, 2)
    assert (parts(run.result()), worker.result().entregues) == ({"aplicados": 2}, 1)
    assert (system.changes(ANA), len(server.requests)) == ([1, 2], 3)


@on_either
def test_the_clients_of_a_killed_worker_are_taken_over_under_the_same_keys(office, queued, pool):
    with gate() as killed:
        system = WatchedSystem(lambda p: p["campos_atualizados"]["saldo"] == 1 or killed.wait(PATIENCE))
        server = queued(purchases(1, range(1, 4)), system)
        program = "from tests.support.workers import deliver; deliver()"
        with subprocess.Popen([sys.executable, "-c", program], cwd=ROOT) as process:
            try:
                wait_until(lambda: len(server.requests) == 2)
                waiting = threading.Event()
                with progress.watching(lambda *step: waiting.set()):
                    heir = pool.submit(copy_context().run, deliver)
                assert waiting.wait(PATIENCE)
            finally:
                process.kill()
    assert (heir.result(PATIENCE).entregues, system.changes("c0")) == (3, [1, 2, 3])
    first, second, third = system.payloads
    assert keys_sent(server) == [first, second, first, second, third]


@on_postgresql
def test_a_worker_that_loses_its_connection_stops_before_another_takes_over(office, queued, pool, postgres):
    system = WatchedSystem(lambda payload: time.sleep(0.2))
    server = queued(purchases(1, range(1, 29)), system)
    cut_off = pool.submit(deliver)
    wait_until(lambda: server.requests)
    with psycopg.connect(f"{postgres}/postgres", autocommit=True) as admin:
        admin.execute("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'")
    heir = pool.submit(deliver)
    with pytest.raises(StoreError):
        cut_off.result()
    system.hold = lambda payload: None
    assert heir.result().entregues > 0
    assert (system.changes("c0"), system.overlapped) == (list(range(1, 29)), set())


@on_postgresql
@pytest.mark.slow
def test_a_worker_sends_nothing_while_the_store_does_not_answer(office, queued, pool, store, monkeypatch):
    monkeypatch.setattr(locks, "LEASE_SECONDS", 0.3)
    system = WatchedSystem(lambda payload: time.sleep(0.2))
    server = queued(purchases(1, range(1, 29)), system)
    worker = pool.submit(deliver)
    wait_until(lambda: server.requests)
    with store.writing() as connection:
        connection.exec_driver_sql("LOCK credit_claims")
        blocked = sa.text("SELECT count(*) FROM pg_locks WHERE NOT granted")
        wait_until(lambda: connection.scalar(blocked))
        time.sleep(0.7)
        system.hold, sent = lambda payload: None, len(server.requests)
        time.sleep(0.5)
        assert len(server.requests) == sent < 28
    assert (worker.result().entregues, len(server.requests)) == (28, 28)


@on_either
def test_a_worker_that_was_taken_over_stores_nothing(office, queued, store):
    url = queued(inline_source([row()]), CreditSystem()).url
    with store.writing() as connection:
        lanes = queue.next_updates(connection, url, [ANA], 1, queue.last_id(connection))
        queue.claim(connection, url, "late", lanes)
        claims.drop(connection, url, "late")
    assert deliver().entregues == 1
    with store.writing() as connection:
        queue.settle(connection, url, "late", lanes)
    assert office.pending() == []


@on_postgresql
def test_both_ends_of_a_connection_with_a_lock_notice_a_vanished_host_in_a_minute(store):
    with locks.posting_lock(store), store.reading() as connection:
        ours = connection.connection.driver_connection.info.get_parameters()
        for name in ("keepalives_idle", "keepalives_interval", "keepalives_count"):
            ours[f"tcp_{name}"] = connection.exec_driver_sql(f"SHOW tcp_{name}").scalar()
    for end in ("keepalives", "tcp_keepalives"):
        assert int(ours[f"{end}_idle"]) + int(ours[f"{end}_interval"]) * int(ours[f"{end}_count"]) == 60


@on_either
def test_an_update_that_is_being_sent_cannot_be_discarded(office, queued, pool):
    with gate() as answered:
        server = queued(inline_source([row()]), WatchedSystem(lambda payload: answered.wait(PATIENCE)))
        (item,) = office.pending()
        worker, waiting = pool.submit(deliver), threading.Event()
        wait_until(lambda: server.requests)
        with progress.watching(lambda *step: waiting.set()):
            dropping = pool.submit(copy_context().run, discard, [item.id], reason="tarde demais")
        assert waiting.wait(PATIENCE)
    with pytest.raises(UsageError, match="nothing in the pending list"):
        dropping.result()
    assert worker.result().entregues == 1


@on_either
def test_workers_do_not_multiply_a_rate_limit(office, queued, pool):
    system = WatchedSystem(lambda payload: time.sleep(0.005))
    queued(purchases(80, [1]), system, concorrencia=1, requisicoes_por_segundo=500)
    results = [worker.result() for worker in [pool.submit(deliver) for _ in range(2)]]
    assert (sorted(result.entregues for result in results), system.most_at_once) == ([0, 80], 1)


@on_either
def test_a_worker_sends_the_backlog_of_an_old_url_before_what_was_posted_for_the_new(office, serve, queued):
    office.run(
        inline_source([row("1")]), destino={"tipo": "api", "url": serve(lambda r: Response(status=503)).url}
    )
    queued(inline_source([row("1"), row("2")]), system := CreditSystem())
    assert (deliver().entregues, system.changes(ANA)) == (2, [1, 2])


@on_either
def test_a_delivery_reports_what_it_leaves_and_why(office, queued, serve):
    system = CreditSystem(lambda payload: 422 if payload["identificador_cliente"] == ANA else None)
    office.run(
        inline_source([row()], "a"), destino={"tipo": "api", "url": serve(lambda r: Response(status=401)).url}
    )
    queued(inline_source([row("1"), row("2"), row(cpf=BIA)], "b"), system)
    result = deliver()
    assert (result.na_fila, result.entregues, result.nao_entregues, result.ok) == (4, 1, 3, False)
    assert [(warning.id_fonte, "HTTP 401" in warning.mensagem) for warning in result.avisos] == [("a", True)]
    advice = [item.recomendacao_acao.split()[0] for item in result.para_reprocessamento]
    assert advice == ["Corrigir", "Conferir", "Resolver"]


@on_postgresql
def test_sources_are_read_at_once_and_a_client_gets_its_updates_in_the_order_of_its_log(
    office, serve, pool, store
):
    together, system = threading.Barrier(3, timeout=PATIENCE), WatchedSystem()

    def source(number):
        clients = [ANA, BIA] if number % 2 else [BIA, ANA]
        api = EventsApi([row(f"{number}{n}", cpf=client) for n in "123" for client in clients], size=10)
        return api_source(serve(lambda request: (together.wait(), api(request))[1]), f"s{number}")

    server = serve(system)
    path = office.sources(*map(source, (1, 2, 3)), destino={"tipo": "api", "url": server.url})
    results = list(pool.map(lambda name: run_only(path, name), ["s1", "s2", "s3"]))

    assert [(list(r.conciliacao), parts(r)) for r in results] == [
        ([f"s{n}"], {"aplicados": 6}) for n in "123"
    ]
    assert office.balances() == system.balances == {ANA: 198, BIA: 198}
    with store.reading() as connection:
        logged = connection.scalars(sa.select(events.c.balance_change).filter_by(client=ANA).order_by("id"))
        assert [change * 100 for change in system.changes(ANA)] == logged.all()
    assert (len(server.requests), system.overlapped) == (18, set())


def test_a_picked_source_is_still_read_by_one_run_at_a_time(desk, monkeypatch):
    monkeypatch.setenv("LASTRO_LOCK_WAIT_SECONDS", "0")
    path = desk.sources(*(inline_source([row()], name) for name in "abc"))
    with open_store(settings := load(Settings)) as other, locks.source_lock(other, "a", settings):
        result = run_only(path, "a", "b")
    assert ([failed.id_fonte for failed in result.fontes_falhadas], list(result.conciliacao)) == (
        ["a"],
        ["b"],
    )


def test_a_picked_source_keeps_its_rank_in_its_group(desk):
    path = desk.sources(
        inline_source([row("10", ref="1")], "first", grupo_referencia="g"),
        inline_source([row("20", ref="1")], "second", grupo_referencia="g"),
    )
    run_only(path, "second")
    run_only(path, "first")
    assert desk.balance() == 10


def test_picking_a_source_that_the_file_lacks_is_refused(desk, cli):
    done = cli("credit", "run", str(desk.sources(inline_source([row()], "a"))), "--only", "b")
    assert (done.exit_code, 'no source is named "b"; the file has "a"' in done.output) == (2, True)


def test_taking_a_clients_next_updates_costs_the_same_however_long_the_queue_is(office, store):
    def fill(first, count):
        same = {"body": "{}", "destination": "u", "source": "s", "run_id": 1, "currency": "BRL", "amount": 1}
        ids = range(first, first + count)
        rows = pd.DataFrame({"id": ids, "idempotency_key": list(map(str, ids)), "score": 0.5, **same})
        with store.writing() as connection:
            queue.enqueue(connection, rows.assign(client=[f"c{n % 2 and n}" for n in ids]))

    def work():
        """Rows that PostgreSQL read, or steps that SQLite took."""
        steps = []
        read = sa.text(
            "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables"
            f" WHERE relid = '{updates.name}'::regclass"
        )
        with store.reading() as connection:
            if store.is_sqlite:
                connection.connection.set_progress_handler(lambda: steps.append(1), 1)
            before = 0 if store.is_sqlite else connection.scalar(read)
            assert len(queue.next_updates(connection, "u", ["c0", "c1", "none"], 5, 10**6)["c0"]) == 5
            if not store.is_sqlite:
                return connection.scalar(read) - before
            connection.connection.set_progress_handler(None, 1)
        return len(steps)

    fill(1, 1000)
    short = work()
    fill(1001, 4000)
    unanalysed = work()
    with store.writing() as connection:
        connection.exec_driver_sql(f"ANALYZE {updates.name}")
    assert 0 < max(unanalysed, work()) <= 1.2 * short
