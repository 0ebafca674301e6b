"""Delivery, one update a request, beside a bare httpx client at the same concurrency.

    uv run python -m benchmarks.delivery [--concurrency N ...] [--updates N] [--delay MS]

Lastro's time is that of draining a queue, from opening the store to counting what is left, with every
outcome stored. The bare client posts the same bodies from memory, in any order, and keeps nothing; its
figure is the better of threads and asyncio. The receiver is another process, and checks what Lastro sent.
"""

import argparse
import asyncio
import os
import platform
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
import sqlalchemy as sa

from benchmarks import backlog
from benchmarks.events import Events
from benchmarks.receiver import counts, expect, receiver
from lastro.core.database import reading
from lastro.core.settings import Settings, load
from lastro.credit import request
from lastro.credit.sources_file import load_sources
from lastro.credit.store.tables import updates
from tests.support import services
from tests.support.office import run_stages
from tests.support.workers import deliver

LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=64)


def with_threads(url, requests, concurrency):
    def work(left):
        for options in left:
            client.post(url, **options).raise_for_status()

    with httpx.Client(limits=LIMITS, timeout=30) as client, ThreadPoolExecutor(concurrency) as pool:
        list(pool.map(work, [iter(requests)] * concurrency))


def with_asyncio(url, requests, concurrency):
    async def work(client, left):
        for options in left:
            (await client.post(url, **options)).raise_for_status()

    async def together(left):
        async with httpx.AsyncClient(limits=LIMITS, timeout=30) as client:
            await asyncio.gather(*(work(client, left) for _ in range(concurrency)))

    asyncio.run(together(iter(requests)))


def timed(work, *arguments):
    """Wall and CPU seconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments)
    return time.perf_counter() - wall, time.process_time() - cpu


def queue_up(sources):
    """Returns the queued updates, as the bare client's requests."""
    os.environ.pop(backlog.TOKEN, None)
    run_stages(request.update(load_sources(sources), None, False, None))
    os.environ[backlog.TOKEN] = "the-token"
    headers = {"Content-Type": "application/json", "Authorization": "Bearer the-token"}
    with reading(load(Settings)) as connection:
        rows = connection.execute(sa.select(updates.c.key, updates.c.body))
        return [
            {"content": body.encode(), "headers": headers | {"Idempotency-Key": key}} for key, body in rows
        ]


def compare(folder, url, stores, concurrency, count):
    cents = Events(count, clients=count // 10).write(folder / "events.csv")
    sources, ours, bare = (
        backlog.write_sources([folder / "events.csv"], url, concorrencia=concurrency),
        {},
        {},
    )
    for name, postgres in stores.items():
        backlog.new_store(folder, postgres)
        requests = queue_up(sources)
        ours[f"Lastro, {name}"] = timed(deliver)
        expect(url, count, cents)
    for name, client in {"httpx, threads": with_threads, "httpx, asyncio": with_asyncio}.items():
        bare[name] = timed(client, url, requests, concurrency)
    counts(url)
    best = min(wall for wall, _ in bare.values())
    for name, (wall, cpu) in (bare | ours).items():
        figures = f"{count / wall:,.0f} | {best / wall:.0%} | {cpu / count * 1000:.2f} ms"
        print(f"| {concurrency} | {name} | {figures} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--concurrency", type=int, nargs="+", default=[8, 32, 64])
    parser.add_argument("--updates", type=int, default=3000)
    parser.add_argument("--delay", type=float, default=20, help="the receiver's, in ms")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ["LASTRO_HOME"] = str(folder)
        url, stores = stack.enter_context(receiver(options.delay / 1000)), {"SQLite": None}
        if services.postgres_folder():
            stores["PostgreSQL"] = stack.enter_context(services.postgres_server(durable=True))
        print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
        print("| Concurrency | Client | Updates a second | Of the bare client | CPU an update |")
        print("|--:|---|--:|--:|--:|")
        for concurrency in options.concurrency:
            compare(folder, url, stores, concurrency, options.updates)


if __name__ == "__main__":
    main()
