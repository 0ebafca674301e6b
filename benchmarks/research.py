"""Latency and outside calls of research in a warm process, beside bare httpx on the same requests.

    uv run python -m benchmarks.research [--repeat N]

The services are the tests' stand-ins, on loopback, with set delays. A Prefect server is already running.
A wrong answer ends the benchmark.
"""

import argparse
import os
import platform
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles

import httpx

from tests.support import services
from tests.support.market import market_on_loopback

DELAYS = {"brapi": 0.3, "tavily": 1.0, "serper": 0.5}
THREE_SOURCES = "me dá o preço da PETR4, o que os analistas dizem e o endereço da sede"
TICKERS = [f"ABC{letter}3" for letter in "ABCDEFGHIJKLMNOPQRST"]
WORDINGS = [
    "cotação de {}",
    "{} tá quanto",
    "qual o P/L de {}",
    "dividend yield de {}",
    "quanto {} variou ontem",
]
SECONDS_BETWEEN_QUESTIONS = 0.5


def timed(action):
    started = time.perf_counter()
    result = action()
    return time.perf_counter() - started, result


def complete(*answers):
    if wrong := [answer for answer in answers if answer.status != "sucesso_completo" or answer.advertencias]:
        sys.exit(f"not a complete answer: {wrong[0]}")


def row(case, seconds, calls):
    p95 = f"{1000 * quantiles(seconds, n=20, method='inclusive')[-1]:,.0f} ms" if len(seconds) > 1 else ""
    print(f"| {case} | {1000 * median(seconds):,.0f} ms | {p95} | {calls} |")


def series(market, case, action, repeat):
    action()
    before, seconds = len(market.requests()), []
    for _ in range(repeat):
        time.sleep(SECONDS_BETWEEN_QUESTIONS)
        seconds.append(timed(action)[0])
    row(case, seconds, f"{(len(market.requests()) - before) / repeat:g} each")


def bare(market, client):
    """Sends the latest request of each source again, all at once."""

    def resend(source):
        sent = market.requests(source)[-1]
        url = f"{market.servers[source].url}{sent.path}?{sent.raw_query}"
        return (
            client.request(sent.method, url, content=sent.body, headers=sent.headers)
            .raise_for_status()
            .json()
        )

    with ThreadPoolExecutor() as threads:
        return list(threads.map(resend, DELAYS))


def many(market, case, answer_all):
    from lastro.research import reports

    rng = random.Random(200)
    questions = [rng.choice(WORDINGS).format(ticker) for ticker in TICKERS * 10]
    reports.invalidate(delete=True)
    before = len(market.requests("brapi"))
    seconds, answers = timed(lambda: answer_all(questions))
    complete(*answers)
    made = Counter((request.path, request.raw_query) for request in market.requests("brapi")[before:])
    row(case, [seconds], f"{made.total()}, {made.total() - len(made)} of them twice")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeat", type=int, default=30)
    repeat = parser.parse_args().repeat
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        prefect = stack.enter_context(services.prefect_server(folder / "prefect", services.free_port()))
        market, client = stack.enter_context(market_on_loopback()), stack.enter_context(httpx.Client())
        market.delay = DELAYS
        market.stocks |= {ticker: {"name": ticker, "price": 10, "pl": 5} for ticker in TICKERS}
        os.environ.update(
            market.environment(),
            LASTRO_HOME=str(folder / "home"),
            LASTRO_DATABASE_URL=f"sqlite:///{folder}/lastro.db",
            BRAPI_PER_MINUTE="1000",
            PREFECT_API_URL=prefect,
            PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL",
        )
        from flows.research import research_batch, research_market

        print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}; {DELAYS}\n")
        print("| Case | Median | p95 | Outside calls |\n|---|--:|--:|---|")
        cases = {
            "Three sources": lambda: complete(research_market(THREE_SOURCES, dados_frescos=True)),
            "Bare httpx, the same three requests": lambda: bare(market, client),
            "Cached, one source": lambda: complete(research_market("cotação da PETR4")),
            "Cached, three sources": lambda: complete(research_market(THREE_SOURCES)),
        }
        for case, action in cases.items():
            series(market, case, action, repeat)
        many(market, "200 questions on 20 tickers, as a batch", research_batch)
        many(market, "The same, one by one", lambda questions: [research_market(q) for q in questions])
        time.sleep(3)  # Prefect sends its last logs every two seconds


if __name__ == "__main__":
    main()
