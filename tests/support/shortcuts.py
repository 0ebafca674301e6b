"""Fixed costs that hundreds of tests would each pay, paid once. The `no_shortcuts` marker opts out."""

import sqlite3
from collections import defaultdict
from contextlib import contextmanager

import pyarrow as pa
import pytest
import sqlalchemy as sa
from alembic import command

from lastro.credit.stages import parse

_upgrade, _gate = command.upgrade, parse.gate
_statements_by_dialect = {}
_ungated = defaultdict(list)


def upgrade(config, revision, *arguments, **options):
    """Builds an empty store with the statements that the migrations ran on the first one."""
    connection = config.attributes.get("connection")
    if connection is None or revision != "head" or sa.inspect(connection).get_table_names():
        _upgrade(config, revision, *arguments, **options)
    elif statements := _statements_by_dialect.get(connection.dialect.name):
        for statement, parameters in statements:
            connection.exec_driver_sql(statement, parameters)
    else:
        statements = []

        def record(connection, cursor, statement, parameters, context, many):
            if not statement.lstrip().startswith(("SELECT", "PRAGMA")):
                statements.append((statement, parameters))

        sa.event.listen(connection, "after_cursor_execute", record)
        _upgrade(config, revision, *arguments, **options)
        sa.event.remove(connection, "after_cursor_execute", record)
        _statements_by_dialect[connection.dialect.name] = statements


def gate(events):
    """Leaves a small batch for `gate_together`, since the suite takes 120 ms however few the rows."""
    if len(events) > 1000:
        _gate(events)
    else:
        _ungated[events.schema].append(events)


def gate_together():
    """The suite's rules are about single rows, so batches pass together only if each would pass alone."""
    while _ungated:
        _gate(pa.concat_tables(_ungated.popitem()[1]))


class _CompiledStatements(dict):
    """SQLAlchemy keeps compiled SQL by engine, and each test has new ones. This keeps it by dialect."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


_compiled = _CompiledStatements()


def _share_compiled_statements(connection):
    connection.execution_options(compiled_cache=_compiled)


def _skip_the_disk_flush(connection, record):
    """It guards against a power cut only: a killed process loses nothing without it."""
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA synchronous = OFF")


@contextmanager
def taken():
    listeners = ("connect", _skip_the_disk_flush), ("engine_connect", _share_compiled_statements)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(command, "upgrade", upgrade)
        patch.setattr(parse, "gate", gate)
        for listener in listeners:
            sa.event.listen(sa.Engine, *listener)
        yield
        for listener in listeners:
            sa.event.remove(sa.Engine, *listener)
