"""Three `prefect worker` processes on PostgreSQL. Each has its own home, as if on its own host."""

import os
import subprocess
import threading
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from decimal import Decimal

import psutil
import psycopg
import pytest
import sqlalchemy as sa

from lastro.core.database import reading
from lastro.core.settings import Settings, load
from lastro.credit import reports
from lastro.credit.store.tables import updates
from tests.conftest import ROOT
from tests.support import services
from tests.support.office import api_source, row
from tests.support.servers import CreditSystem, EventsApi
from tests.support.services import BIN, api, wait_until

PATIENCE = 600
VICTIM, WORKERS = "w1", ("w1", "w2", "w3")


def kill(worker):
    """The worker and its runs, as when their host goes down."""
    with suppress(psutil.NoSuchProcess):
        for process in [psutil.Process(worker.pid), *psutil.Process(worker.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


class Pool:
    def __init__(self, url):
        self.url, self.workers = url, {}

    def start(self, name, **parameters):
        deployment = api.get(f"{self.url}/deployments/name/{name}").raise_for_status().json()["id"]
        created = api.post(
            f"{self.url}/deployments/{deployment}/create_flow_run", json={"parameters": parameters}
        )
        return created.raise_for_status().json()["id"]

    def completed(self, runs):
        states = [api.get(f"{self.url}/flow_runs/{run}").json()["state"] for run in runs]
        assert not [state for state in states if state["type"] in ("FAILED", "CRASHED")]
        return [run for run, state in zip(runs, states, strict=True) if state["type"] == "COMPLETED"]


@pytest.fixture
def pool(office, postgres, tmp_path, monkeypatch):
    """Prefect has a PostgreSQL database too: on SQLite it answers 503 to workers that start runs together."""
    with psycopg.connect(f"{postgres}/postgres", autocommit=True) as admin:
        admin.execute("CREATE DATABASE prefect")
    database = f"{postgres}/prefect".replace("postgresql:", "postgresql+asyncpg:")
    monkeypatch.setenv("PREFECT_SERVER_DATABASE_CONNECTION_URL", database)
    with ExitStack() as running:
        url = running.enter_context(
            services.prefect_server(tmp_path / "server", services.free_port(), lean=True)
        )
        pool, shared = Pool(url), os.environ | {"PREFECT_API_URL": url, "PREFECT_WORKER_QUERY_SECONDS": "1"}
        api.post(f"{url}/work_pools/", json={"name": "lastro", "type": "process"}).raise_for_status()
        deploy = ["--no-prompt", "deploy", "--prefect-file", "deployments/prefect.yaml"]
        names = ["-n", "credit-source", "-n", "credit-deliver"]
        subprocess.run([BIN / "prefect", *deploy, *names], cwd=ROOT, env=shared, check=True, timeout=PATIENCE)
        for name in WORKERS:
            command = [BIN / "prefect", "worker", "start", "--pool", "lastro", "--limit", "1", "--name", name]
            own = shared | {"LASTRO_HOME": str(tmp_path / name), "CREDITO": f"token-of-{name}"}
            worker = running.enter_context(services.background(command, tmp_path / f"{name}.log", env=own))
            running.callback(kill, worker)
            pool.workers[name] = worker
        yield pool


def sender(request):
    return request.headers["authorization"].rpartition("-")[2]


@pytest.mark.slow
@pytest.mark.parametrize("new_store", ["postgresql"], indirect=True)
def test_three_workers_read_three_sources_and_drain_one_queue_though_one_is_killed(office, serve, pool):
    all_reading, killed, system = threading.Barrier(3, timeout=PATIENCE), threading.Event(), CreditSystem()
    expected, sources, sent, reads = defaultdict(Decimal), [], Counter(), []

    def source(rows):
        def answer(request):
            reads.append(request)
            if len(reads) <= 3:
                all_reading.wait()
            return EventsApi(rows, size=1000)(request)

        return serve(answer)

    def receive(request):
        """Each worker's tenth update is applied, and then gets no answer until the kill."""
        reply = system(request)
        sent[sender(request)] += 1
        if sent[sender(request)] == 10:
            killed.wait(PATIENCE)
        return reply

    for name in "123":
        rows = [row(f"{name}{n}.{c:02}", cpf=f"c{c}", ref=f"{n}-{c}") for n in "123" for c in range(60)]
        for each in rows:
            expected[each["cpf"]] += Decimal(each["valor"])
        patient = {"timeout_segundos": PATIENCE}
        sources.append(api_source(source(rows), name, tipo_identificador="livre", api=patient))
    receiver, proof = serve(receive), {"tipo": "bearer", "variavel": "CREDITO"}
    destination = {"tipo": "api", "url": receiver.url, "concorrencia": 1, "autenticacao": proof, **patient}
    file = str(office.sources(*sources, destino=destination))

    runs = {pool.start("credit-update/credit-source", fontes=file, only=[name]): name for name in "123"}
    try:
        wait_until(lambda: pool.completed(runs) or [sent[name] for name in WORKERS] == [10] * 3, PATIENCE)
        kill(pool.workers[VICTIM])
    finally:
        killed.set()
    wait_until(lambda: len(pool.completed(runs)) == 2, PATIENCE)
    (cut_off,) = runs.keys() - set(pool.completed(runs))
    delivery = pool.start("credit-deliver/credit-deliver")
    wait_until(lambda: pool.completed([delivery]), PATIENCE)
    assert (system.balances, office.pending()) == (expected, [])
    again = pool.start("credit-update/credit-source", fontes=file, only=[runs[cut_off]])
    wait_until(lambda: pool.completed([again]), PATIENCE)

    assert office.balances() == system.balances == expected
    outcomes = Counter((run.estado, run.atualizados) for run in reports.status().execucoes)
    assert outcomes == {("concluida", 180): 2, ("interrompida", None): 1, ("concluida", 0): 1}
    senders, bodies, arrived, posted = (
        defaultdict(list),
        defaultdict(set),
        defaultdict(list),
        defaultdict(list),
    )
    for request in receiver.requests:
        senders[request.headers["idempotency-key"]].append(sender(request))
        bodies[request.headers["idempotency-key"]].add(request.body)
    repeated = [names for names in senders.values() if len(names) > 1]
    assert 1 <= len(repeated) <= 10
    assert {(len(names), names[0]) for names in repeated} == {(2, VICTIM)}
    assert (len(bodies), max(map(len, bodies.values()))) == (540, 1)
    for key, payload in system.payloads.items():
        arrived[payload["identificador_cliente"]].append(key)
    with reading(load(Settings)) as connection:
        for client, key in connection.execute(
            sa.select(updates.c.client, updates.c.key).order_by("event_id")
        ):
            posted[client].append(key)
    assert arrived == posted
