"""What 1, 2 and 4 workers get through on one PostgreSQL store, and what it costs.

    uv run python -m benchmarks.workers [--workers N ...] [--events N] [--singles N] [--lote N]

The workers are processes that call the flows, against a Prefect server, and have made their imports: a run
on a work pool takes some seconds more to start. They post four sources that share their clients, and then
drain the queue to a receiver that takes 20 ms. The records and the receiver must match the events' sum.
CPU is given in seconds for a million events, and everything runs on this machine's cores.
"""

import argparse
import multiprocessing
import os
import platform
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path

import psutil
import psycopg

from benchmarks import backlog
from benchmarks.events import Events
from benchmarks.receiver import expect, receiver
from lastro.core.database import open_store
from lastro.core.settings import Settings, load
from lastro.credit.store.locks import posting_lock
from tests.support import services

SOURCES = 4


def work(store, sources=None, only=None):
    """In a worker: posts one source, or else delivers. Returns its CPU seconds."""
    from flows.credit import deliver_credit, update_credit

    os.environ.update({"LASTRO_DATABASE_URL": store, backlog.TOKEN: "" if sources else "the-token"})
    started = time.process_time()
    if sources:
        update_credit(sources, only=[only])
    else:
        deliver_credit()
    return time.process_time() - started


def split_events(folder, count):
    """Returns the files, and the sum in cents."""
    cents = Events(count, clients=count // 10).write(folder / "events.csv")
    header, *lines = (folder / "events.csv").read_text().splitlines(keepends=True)
    files = [folder / f"source-{number}.csv" for number in range(SOURCES)]
    for number, file in enumerate(files):
        file.write_text("".join([header, *lines[number::SOURCES]]))
    return files, cents


def posting_lock_query():
    """A query that tells whether any run is posting."""
    with open_store(load(Settings)) as store, posting_lock(store), store.reading() as connection:
        own = "SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"
        number = connection.exec_driver_sql(own).scalar()
    return f"SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objid = {number}"


class Bench:
    def __init__(self, folder, postgres, url, processes):
        self.folder, self.postgres, self.url, self.processes = folder, postgres, url, processes
        with psycopg.connect(f"{postgres}/postgres") as admin:
            (data,) = admin.execute("SHOW data_directory").fetchone()
        self.postmaster = psutil.Process(int(Path(data, "postmaster.pid").read_text().split()[0]))

    def database_cpu(self):
        time.sleep(0.3)  # for the sessions that are ending to be counted in their parent
        return sum(sum(each.cpu_times()[:4]) for each in [self.postmaster, *self.postmaster.children()])

    def together(self, workers, jobs, store):
        """Wall seconds, the workers' and the database's CPU seconds, and the seconds spent posting."""
        is_posting, samples, database = posting_lock_query(), [], self.database_cpu()
        with psycopg.connect(store, autocommit=True) as watcher, ThreadPoolExecutor(workers) as turns:
            started = time.perf_counter()
            runs = [turns.submit(lambda job: self.processes.submit(work, *job).result(), job) for job in jobs]
            while wait(runs, timeout=0.05).not_done:
                samples += watcher.execute(is_posting).fetchone()
            wall = time.perf_counter() - started
        posting = wall * sum(samples) / max(len(samples), 1)
        return wall, sum(run.result() for run in runs), self.database_cpu() - database, posting

    def round(self, workers, count, lote):
        """Returns the figures of posting and of delivering, and the bytes stored for an event."""
        store = backlog.new_store(self.folder, self.postgres)
        files, cents = split_events(self.folder, count)
        sources = backlog.write_sources(files, self.url, lote=lote)
        posted = self.together(workers, [(store, sources, file.stem) for file in files], store)
        delivered = self.together(workers, [(store,)] * workers, store)
        expect(self.url, count, cents)
        with psycopg.connect(store, autocommit=True) as admin:
            if (found := admin.execute("SELECT sum(balance) FROM credit_records").fetchone()[0]) != cents:
                sys.exit(f"the records add up to {found}, not {cents}")
            admin.execute("VACUUM")  # or it would run during the next round
            size = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
            return posted, delivered, admin.execute(size).fetchone()[0] / count


def warm_up(postgres, folder, url, ready):
    """Each process makes its imports, in a store of its own."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    files, _ = split_events(folder, 100)
    work(backlog.new_store(folder, postgres), backlog.write_sources(files, url), files[0].stem)
    ready.wait()


def show(workers, step, count, figures, notes=""):
    wall, ours, database, _ = figures
    cpu = f"{ours / count * 1e6:,.0f} s | {database / count * 1e6:,.0f} s"
    print(f"| {workers} | {step} | {count / wall:,.0f} | {cpu} | {notes} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2, 4])
    parser.add_argument("--events", type=int, default=80_000, help="posted, and delivered in batches")
    parser.add_argument("--singles", type=int, default=3000, help="delivered one a request")
    parser.add_argument("--lote", type=int, default=100)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        prefect = stack.enter_context(services.prefect_server(folder / "prefect", services.free_port()))
        os.environ.update(LASTRO_HOME=str(folder), PREFECT_API_URL=prefect)
        os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "ERROR"
        postgres = stack.enter_context(services.postgres_server(durable=True))
        url, most = stack.enter_context(receiver(0.02)), max(options.workers)
        spawning = multiprocessing.get_context("spawn")
        start = postgres, folder, url, spawning.Barrier(most)
        processes = stack.enter_context(ProcessPoolExecutor(most, spawning, warm_up, start))
        list(processes.map(time.sleep, [0] * most))
        bench = Bench(folder, postgres, url, processes)
        print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
        print("| Workers | Step | Events a second | Workers' CPU | PostgreSQL's CPU | |")
        print("|--:|---|--:|--:|--:|---|")
        for workers in options.workers:
            posted, delivered, size = bench.round(workers, options.events, options.lote)
            alone = f"{posted[3] / options.events * 1e6:,.0f} s a million with the posting lock"
            show(workers, "Read, post and queue", options.events, posted, alone)
            stored = f"{size:,.0f} bytes stored an event"
            show(workers, f"Deliver, {options.lote} a request", options.events, delivered, stored)
            show(
                workers,
                "Deliver, one a request",
                options.singles,
                bench.round(workers, options.singles, None)[1],
            )


if __name__ == "__main__":
    main()
