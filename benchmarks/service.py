"""`lastro serve` alone and under load: latency, errors, memory, and whether anything is lost or doubled.

    uv run python -m benchmarks.service [--clients 20] [--requests 2000] [--repeat 30] [--postgres]

The market services and the browser's page are the tests' stand-ins, on loopback. The floor is an empty
Prefect flow. It exits 1 on a 5xx, on a wrong total, or if a process outlives SIGTERM.
"""

import argparse
import os
import platform
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from statistics import median, quantiles

import httpx
import psutil

from benchmarks.research import timed
from data_contracts.base import loads
from tests.support import services
from tests.support.browser import site_on_loopback
from tests.support.market import market_on_loopback
from tests.support.serve import lastro_serve, still_running

MIX = {"ledger": 30, "chat": 15, "research": 20, "message": 10, "read": 22, "credit": 2, "browser": 1}
REPEATED_SHARE = 0.15
USERS = [f"user{number}" for number in range(40)]
QUESTIONS = ["cotação da PETR4", "quanto tá a VALE3?", "qual o P/L de BBAS3", "selic"]
READS = ["/api/credit/records", "/api/credit/pending", "/api/health", "/metrics", "/health", "/api/agents"]
CLIENT = "52998224725"
SECONDS_BETWEEN_TURNS = 0.5


@dataclass(frozen=True, eq=False)
class Call:
    """`cents` is what it must add, once, to the ledger or to the credit record."""

    kind: str
    path: str
    body: dict | None = None
    cents: int = 0


def new_call(rng, number, page):
    (kind,), cents = rng.choices(list(MIX), list(MIX.values())), rng.randrange(500, 20_000)
    kind = list(MIX)[number] if number < len(MIX) else kind  # so that a short run has every kind
    user, amount = rng.choice(USERS), f"{cents // 100},{cents % 100:02}"
    turn = {
        "userId": user,
        "sessionId": "s",
        "query_original": f"mercado {amount}",
        "message_id": str(number),
    }
    match kind:
        case "ledger" | "chat":
            return Call(kind, f"/api/{kind}", turn, cents)
        case "message":
            payload = {"objetivo": turn["query_original"], "parametros": {"userId": user}}
            named = {"message_id": str(number), "remetente": "benchmark", "destinatario": "agente_lancador"}
            return Call(kind, "/api/messages", named | {"payload": payload, "timeout": 300}, cents)
        case "research":
            return Call(kind, "/api/research", {"objetivo": rng.choice(QUESTIONS)})
        case "credit":
            row = {"cpf": CLIENT, "data": "2026-01-05", "tipo": "compra", "valor": amount, "id": str(number)}
            source = {"id_fonte": f"s{number}", "tipo_fonte": "inline", "registros": [row]}
            return Call(kind, "/api/credit/runs", {"fontes": [source]}, cents)
        case "browser":
            command = {"instruction": f"abra {page}/?n={number}", "message_id": str(number), "sessionId": "s"}
            return Call(kind, "/api/browser", command | {"allow": [page.removeprefix("http://")]})
    return Call(kind, rng.choice(READS))


def mixed_calls(count, page):
    """A repeat is of one of the last 40, so that many arrive while the first is still at work."""
    rng, calls = random.Random(6), []
    while len(calls) < count:
        repeats = len(calls) >= len(MIX) and rng.random() < REPEATED_SHARE
        calls.append(rng.choice(calls[-40:]) if repeats else new_call(rng, len(calls), page))
    return calls


def row(case, seconds):
    p95 = quantiles(seconds, n=20, method="inclusive")[-1] if len(seconds) > 1 else seconds[0]
    print(f"| {case} | {len(seconds):,} | {1000 * median(seconds):,.0f} ms | {1000 * p95:,.0f} ms |")


def alone(served, client, repeat):
    def command(*arguments):
        subprocess.run(
            [services.BIN / "lastro", *arguments], env=served.environment, check=True, capture_output=True
        )

    turn = {"userId": "alone", "sessionId": "s", "query_original": "tênis 3x de 133,30 no cartão"}
    cases = {
        "A ledger turn, over HTTP": lambda: client.post("/api/ledger", json=turn).raise_for_status(),
        "A cached question, over HTTP": lambda: client.post(
            "/api/research", json={"objetivo": QUESTIONS[0]}
        ).raise_for_status(),
        "A ledger turn, from the CLI": lambda: command("ledger", "say", turn["query_original"]),
        "A cached question, from the CLI": lambda: command("research", "ask", QUESTIONS[0]),
        "An empty Prefect flow, called in a warm process": empty_flow(served),
    }
    print("| Alone | Requests | p50 | p95 |\n|---|--:|--:|--:|")
    for case, action in cases.items():
        action()
        row(case, [time.sleep(SECONDS_BETWEEN_TURNS) or timed(action)[0] for _ in range(repeat)])


def empty_flow(served):
    os.environ.update(
        PREFECT_API_URL=served.prefect_url,
        PREFECT_API_AUTH_STRING=served.password,
        PREFECT_HOME=str(served.home.with_name("peer")),
        PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL",
    )
    from prefect import flow

    return flow(lambda: None, name="empty")


def megabytes(served):
    """Of the service, and of its Python children: the Prefect server, the runner and a browser's host."""
    children = 0
    for child in served.descendants():
        with suppress(psutil.Error):
            children += child.memory_info().rss * ("chrom" not in child.name())
    return f"{psutil.Process(served.process.pid).memory_info().rss / 1e6:,.0f} + {children / 1e6:,.0f}"


def under_load(served, client, calls, clients):
    seconds, statuses, replies, memory = defaultdict(list), Counter(), defaultdict(list), []

    def send(numbered):
        number, call = numbered
        if number % max(len(calls) // 5, 1) == 0:
            memory.append(megabytes(served))
        while True:
            took, reply = timed(
                lambda: client.request("POST" if call.body else "GET", call.path, json=call.body)
            )
            statuses[reply.status_code] += 1
            if reply.status_code != 429:
                break
            time.sleep(int(reply.headers["Retry-After"]))
        seconds[call.kind].append(took)
        replies[call].append(reply)

    with ThreadPoolExecutor(clients) as threads:
        total, _ = timed(lambda: list(threads.map(send, enumerate(calls))))
    print(f"\n| {clients} clients, {total:,.0f} s | Requests | p50 | p95 |\n|---|--:|--:|--:|")
    for kind in [kind for kind in MIX if kind in seconds]:
        row(kind, seconds[kind])
    row("all", [each for kind in seconds.values() for each in kind])
    print(f"\nStatuses: {dict(statuses)}. Repeats: {len(calls) - len(set(calls))}.")
    print(f"MB at each fifth, service + children: {', '.join([*memory, megabytes(served)])}.")
    failed = (reply for given in replies.values() for reply in given if reply.is_error)
    return replies, sorted({f"HTTP {r.status_code} from {r.url.path}: {r.text[:200]}" for r in failed})


def wrong_totals(client, replies, site):
    def read(path, **query):
        return loads(client.get(path, params=query).raise_for_status().content)

    def expected(*kinds):
        amounts = [Decimal(call.cents) / 100 for call in replies if call.kind in kinds]
        return len(amounts), sum(amounts)

    runs = [
        reply.json()["id_execucao"] for call in replies if call.kind == "credit" for reply in replies[call]
    ]
    for run in runs:
        services.wait_until(lambda run=run: read(f"/api/credit/runs/{run}")["fim"], seconds=900)
    entries = [entry["valor"] for user in USERS for entry in read("/api/ledger/entries", userId=user)]
    opened = Counter(request.raw_query for request in site.got("/"))
    keyed = [
        given for call, given in replies.items() if call.kind in ("ledger", "chat", "message", "browser")
    ]
    answers = [r.json() for call, given in replies.items() if call.kind == "research" for r in given]
    incomplete = [answer for answer in answers if answer.get("status") != "sucesso_completo"]
    for answer in incomplete[:3]:
        print("Incomplete:", *(answer.get(key) for key in ("status", "erro", "advertencias")))
    checks = {
        "ledger entries and their sum": ((len(entries), sum(entries)), expected("ledger", "chat", "message")),
        "credit balance": (
            sum(r["saldo"] for r in read("/api/credit/records")["itens"]),
            expected("credit")[1],
        ),
        "pages opened": (opened.total(), expected("browser")[0]),
        "repeats with another reply": (sum(len({reply.text for reply in given}) > 1 for given in keyed), 0),
        "incomplete answers": (len(incomplete), 0),
    }
    for name, (found, wanted) in checks.items():
        print(f"{name}: {found}, expected {wanted}")
    return [name for name, (found, wanted) in checks.items() if found != wanted]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in (("--clients", 20), ("--requests", 2000), ("--repeat", 30)):
        parser.add_argument(name, type=int, default=default)
    parser.add_argument("--postgres", action="store_true", help="keep Lastro's store in PostgreSQL")
    options, problems = parser.parse_args(), []
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        market, site = stack.enter_context(market_on_loopback()), stack.enter_context(site_on_loopback())
        site.pages["/"], variables = "<title>Portal</title>", market.environment()
        variables["PYTHONDONTWRITEBYTECODE"] = ""  # an installed Lastro is not compiled at each command
        if options.postgres:
            variables["LASTRO_DATABASE_URL"] = (
                f"{stack.enter_context(services.postgres_server(durable=True))}/postgres"
            )
        served = stack.enter_context(lastro_serve(folder / "home", **variables))
        headers = {"Authorization": f"Bearer {served.token}"}
        client = stack.enter_context(httpx.Client(base_url=served.url, headers=headers, timeout=600))
        if options.repeat:
            alone(served, client, options.repeat)
        if options.requests:
            replies, problems = under_load(
                served, client, mixed_calls(options.requests, site.url), options.clients
            )
            problems += wrong_totals(client, replies, site)
        time.sleep(3)  # Prefect sends its last logs every two seconds
        ours = served.descendants()
        served.process.terminate()
        seconds, _ = timed(served.process.wait)
        left = still_running(ours)
        print(f"SIGTERM took {seconds:.1f} s, and left {len(left)} of {len(ours)} processes.")
    if problems or left:
        sys.exit(f"Wrong: {problems + left}")


if __name__ == "__main__":
    main()
