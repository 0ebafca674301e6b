"""The two databases, each on a disk of its own, and what can befall them."""

import shutil
import sqlite3
from contextlib import closing, contextmanager
from random import Random

import psycopg

from tests.faults.disks import forbid_writes, small_disk
from tests.support import services


@contextmanager
def store_of(kind, folder, *, mount):
    if kind == "sqlite":
        with small_disk(folder, 16, 200, mount=mount) as disk:
            yield Sqlite(disk)
    else:
        with (
            small_disk(folder, 192, 100_000, mount=mount) as disk,
            services.postgres_cluster(parent=folder, options="-c max_wal_size=32MB") as cluster,
        ):
            yield Postgres(disk, cluster)


class Sqlite:
    def __init__(self, disk):
        self.disk, self._file = disk, disk.folder / "store" / "lastro.db"
        self.url = f"sqlite:///{self._file}"

    def empty(self):
        shutil.rmtree(self._file.parent, ignore_errors=True)
        self._file.parent.mkdir()

    def restart(self, fault, processes):
        """It has no server, so its host goes down: every process dies, and the log's last write is torn."""
        for process in processes:
            process.kill()
        self._file.with_name("lastro.db-shm").unlink(missing_ok=True)
        if (log := self._file.with_name("lastro.db-wal")).exists():
            self.disk.free()
            with log.open("ab") as file:
                file.write(Random(fault.variant).randbytes(1 + int(fault.depth * 9000)))

    def fill(self, fault, process):
        if self.disk.is_real:
            self.disk.fill(spare=fault.choice(0, 0, 0, 8192), inodes=fault.lasting)
        else:
            forbid_writes(process.pid)

    def mend(self):
        self.disk.free()

    def source_address(self, folder):
        return str(folder / "core.db")

    def write_source(self, folder, columns, rows):
        with closing(sqlite3.connect(folder / "core.db")) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")
            _write_table(connection, "eventos", "?", columns, rows)


class Postgres:
    """The SQL source is in the same cluster, so a restart cuts its reads too."""

    def __init__(self, disk, cluster):
        self.disk, self._cluster = disk, cluster
        self.url = f"{cluster.url}/postgres?options=-csearch_path%3Dlastro"
        self._struck = False

    def _connect(self):
        return psycopg.connect(f"{self._cluster.url}/postgres", autocommit=True)

    def empty(self):
        with self._connect() as connection:
            connection.execute("DROP SCHEMA IF EXISTS lastro CASCADE; CREATE SCHEMA lastro")

    def restart(self, fault, processes):
        """An immediate stop, so the next start is a crash recovery. One in three stays down for the run."""
        self._struck = True
        self._cluster.stop()
        if fault.choice(True, True, False):
            self._cluster.start(check=False)  # on a full disk it may not

    def fill(self, fault, process):
        self._struck = True
        if self.disk.is_real:
            self.disk.fill()
        elif self._answers():
            with self._connect() as connection:
                others = "backend_type = 'client backend' AND pid <> pg_backend_pid()"
                backends = connection.execute(f"SELECT pid FROM pg_stat_activity WHERE {others}").fetchall()
            for (pid,) in backends:
                forbid_writes(pid, self._cluster.user)

    def mend(self):
        self.disk.free()
        if self._struck and not self._answers():
            self._cluster.stop()
            self._cluster.start()
        self._struck = False

    def _answers(self):
        try:
            self._connect().close()
        except psycopg.OperationalError:
            return False
        return True

    def source_address(self, folder):
        return f"{self._cluster.url}/postgres"

    def write_source(self, folder, columns, rows):
        with self._connect() as connection:
            _write_table(connection, "public.eventos", "%s", columns, rows)


def _write_table(connection, table, mark, columns, rows):
    connection.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(f'{c} text' for c in columns)})")
    connection.execute(f"DELETE FROM {table}")
    connection.cursor().executemany(f"INSERT INTO {table} VALUES ({', '.join([mark] * len(columns))})", rows)
