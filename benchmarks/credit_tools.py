"""Lastro and dlt, each run as a whole process on a store of its own, and checked against the events."""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import psycopg

from benchmarks.events import SIGNS
from benchmarks.measuring import measure
from tests.support import services

PEER = ("dlt[sqlalchemy,parquet,postgres,duckdb]==1.31.*", "adbc-driver-postgresql")
SOURCE = "events"
_SIGN = " ".join(f"WHEN '{kind}' THEN {sign}" for kind, sign in SIGNS.items())
_LOADED = (
    f"SELECT count(*), sum(CAST(round(valor_evento * 100) AS BIGINT) * CASE tipo_evento {_SIGN} END) "
    "FROM main.events"
)
_ASK_DUCKDB = "import duckdb, sys; print(*duckdb.connect(sys.argv[1]).execute(sys.argv[2]).fetchone())"


@dataclass(frozen=True)
class Feed:
    """A file or a URL, with how many events it has and what they add up to, in cents."""

    place: Path | str
    count: int
    total: int


def expect(what, found, wanted):
    if found != wanted:
        sys.exit(f"{what}: {found}, and not {wanted}")


class Store:
    """A new folder and, if a PostgreSQL server is given, a new database."""

    def __init__(self, parent, postgres=None):
        self.folder, self._postgres = Path(tempfile.mkdtemp(prefix="store", dir=parent)), postgres
        self.url = f"{postgres}/{self.folder.name}" if postgres else None
        self._administer(f"CREATE DATABASE {self.folder.name}")

    def row(self, file, query):
        with closing(psycopg.connect(self.url) if self.url else sqlite3.connect(self.folder / file)) as store:
            return store.execute(query).fetchone()

    def settle(self):
        """Leaves PostgreSQL nothing to vacuum or to write during the next run."""
        if self.url:
            with psycopg.connect(self.url, autocommit=True) as store:
                store.execute("VACUUM ANALYZE")
                store.execute("CHECKPOINT")

    def close(self):
        shutil.rmtree(self.folder)
        self._administer(f"DROP DATABASE {self.folder.name} WITH (FORCE)")
        self._administer("CHECKPOINT")

    def _administer(self, statement):
        if self._postgres:
            with psycopg.connect(f"{self._postgres}/postgres", autocommit=True) as server:
                server.execute(statement)


class Lastro(Store):
    def __init__(self, parent, prefect, postgres=None):
        super().__init__(parent, postgres)
        self._total = 0
        self.variables = {
            "LASTRO_HOME": self.folder,
            "LASTRO_DATABASE_URL": self.url or "",
            "PREFECT_API_URL": prefect,
            "PYTHONDONTWRITEBYTECODE": None,  # an installed Lastro is not compiled at each command
        }

    def command(self, feed):
        arguments = [feed.place, "--source", SOURCE]
        if isinstance(feed.place, str):
            source = {"id_fonte": SOURCE, "tipo_fonte": "api", "endpoint_ou_url": feed.place}
            arguments = [self.folder / "fontes.json"]
            arguments[0].write_text(json.dumps({"fontes": [source]}))
        return [services.BIN / "lastro", "credit", "run", *arguments, "--json"]

    def run(self, feed, *, repeats=None, **variables):
        """The feed's events are new, unless `repeats` says how many stored ones the run must read again."""
        measured = measure(self.command(feed), self.variables | variables)
        summary, is_new = json.loads(measured.output)["resumo_execucao"], repeats is None
        self._total += feed.total if is_new else 0
        counts = summary["atualizados"], summary["ignorados"]
        expect("Lastro's rows applied and ignored", counts, (feed.count, 0) if is_new else (0, repeats))
        balances = self.row("lastro.db", "SELECT sum(balance) FROM credit_records")
        expect("Lastro's balances", balances, (self._total,))
        return measured


def run_dlt(python, parent, feed, kind, postgres):
    """`kind` is sqlite, duckdb or postgres."""
    with closing(Store(parent, postgres if kind == "postgres" else None)) as store:
        url = store.url and store.url.replace("@", ":unused@")  # dlt insists on a password
        script = Path(__file__).with_name("dlt_load.py")
        quiet = {"RUNTIME__DLTHUB_TELEMETRY": "false", "RUNTIME__LOG_LEVEL": "ERROR"}
        command = [python, "-P", "-Wignore", script, feed.place, url or kind, store.folder]
        measured = measure(command, quiet | {"DLT_DATA_DIR": store.folder})
        if kind == "duckdb":
            ask = [python, "-c", _ASK_DUCKDB, store.folder / "dlt.duckdb", _LOADED]
            loaded = tuple(map(int, subprocess.check_output(ask).split()))
        else:
            loaded = store.row("dlt.db", _LOADED)
        expect("dlt's rows and their sum", loaded, (feed.count, feed.total))
        return measured


def has_adbc(python):
    asked = subprocess.run([python, "-c", "import adbc_driver_postgresql"], capture_output=True, check=False)
    return not asked.returncode


def install_dlt(folder):
    python = folder / "bin" / "python"
    subprocess.run(["uv", "venv", "-q", "--python", sys.executable, folder], check=True)
    subprocess.run(
        ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", python, *PEER], check=True
    )
    return python
