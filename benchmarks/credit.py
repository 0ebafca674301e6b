"""Time and peak memory of `lastro credit run`, beside dlt on the same events.

    uv run python -m benchmarks.credit [--events N ...] [--repeat N] [--no-peer]

Each figure is a whole process on a new store, with a Prefect server already running. A run whose
balances, or whose row count for the peer, do not match the events ends the benchmark.
"""

import argparse
import os
import platform
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

import psycopg

from benchmarks.events import write_csv
from tests.support import services

PEER = "dlt[sqlalchemy,parquet]==1.31.*"


def measure(command, environment):
    """Wall seconds and peak resident MB of one process."""
    started = time.perf_counter()
    process = subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def expect(connection, query, value):
    with closing(connection):
        if (found := connection.execute(query).fetchone()[0]) != value:
            sys.exit(f"{query} gave {found}, not {value}")


class Bench:
    def __init__(self, folder, prefect, postgres, peer):
        self.folder, self.prefect, self.postgres, self.peer = folder, prefect, postgres, peer

    def round(self, events, count, total):
        """Yields each case's name, time and memory."""
        with tempfile.TemporaryDirectory(dir=self.folder) as home:
            environment = {"LASTRO_HOME": home, "PREFECT_API_URL": self.prefect, "LASTRO_DATABASE_URL": ""}
            run = [services.BIN / "lastro", "credit", "run", events, "--json"]
            balances = "SELECT sum(balance) FROM credit_records"
            yield "Lastro, SQLite", *measure(run, environment)
            yield "Lastro, SQLite, file unchanged", *measure(run, environment)
            copy = Path(home, "overlap.csv")
            with events.open() as source, copy.open("w") as target:
                target.writelines(source)
                target.write("\n")
            yield "Lastro, SQLite, all duplicates", *measure([*run[:3], copy, "--json"], environment)
            expect(sqlite3.connect(f"{home}/lastro.db"), balances, total)
            if self.postgres:
                with psycopg.connect(f"{self.postgres}/postgres", autocommit=True) as admin:
                    admin.execute("DROP DATABASE IF EXISTS bench")
                    admin.execute("CREATE DATABASE bench")
                url = f"{self.postgres}/bench"
                yield "Lastro, PostgreSQL", *measure(run, environment | {"LASTRO_DATABASE_URL": url})
                expect(psycopg.connect(url), balances, total)
                with psycopg.connect(url, autocommit=True) as admin:  # or it would run during the next case
                    admin.execute("VACUUM")
                    admin.execute("CHECKPOINT")
            if self.peer:
                load = [self.peer, "-Wignore", Path(__file__).with_name("dlt_load.py"), events, home]
                quiet = {
                    "RUNTIME__DLTHUB_TELEMETRY": "false",
                    "RUNTIME__LOG_LEVEL": "ERROR",
                    "DLT_DATA_DIR": home,
                }
                yield "dlt, SQLite, load only", *measure(load, quiet)
                expect(sqlite3.connect(f"{home}/dlt.db"), "SELECT count(*) FROM events", count)


def install_peer(folder):
    python = folder / "peer" / "bin" / "python"
    subprocess.run(["uv", "venv", "-q", "--python", sys.executable, folder / "peer"], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "--compile-bytecode", "--python", python, PEER], check=True)
    return python


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--events", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        peer = None if options.no_peer else install_peer(folder)
        prefect = stack.enter_context(services.prefect_server(folder / "prefect", services.free_port()))
        postgres = services.postgres_folder() and stack.enter_context(services.postgres_server(durable=True))
        bench = Bench(folder, prefect, postgres, peer)
        print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
        print("| Events | Case | Median time | Range | Peak memory |\n|--:|---|--:|--:|--:|")
        for count in options.events:
            total, figures = write_csv(folder / "events.csv", count), {}
            for _ in range(options.repeat):
                for case, *measured in bench.round(folder / "events.csv", count, total):
                    figures.setdefault(case, []).append(measured)
            for case, measured in figures.items():
                times, memory = zip(*measured, strict=True)
                spread = f"{min(times):.1f}-{max(times):.1f} s"
                print(f"| {count:,} | {case} | {median(times):.1f} s | {spread} | {max(memory):.0f} MB |")


if __name__ == "__main__":
    main()
