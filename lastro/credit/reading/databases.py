"""Read-only connections to a source's SQLite or PostgreSQL database, whose values come as raw cells."""

import os.path
import re
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any, Literal, Protocol
from urllib.parse import unquote

from data_contracts.credit_source_kinds import POSTGRES, Sql
from data_contracts.credit_sources import Fonte
from lastro.core.errors import RefusedError, SourceError, UnavailableError, UnreadableError
from lastro.core.masking import quote, register_secret
from lastro.credit import raw
from lastro.credit.connections import SavedSecret, named_secret

# What a column holds, as far as comparing it with a time goes. SQLite's columns may hold anything.
Kind = Literal["instant", "local", "date", "text", "other", "any"]

_SQLITE = re.compile(r"sqlite(?:\+\w+)?:///|file:(?://)?", re.IGNORECASE)
_USER_AND_PASSWORD = re.compile(r"([^:/]*):(?![0-9]+/[^@]*\?)(.*)@([^@]*)", re.DOTALL)
_AT_IN_USER = re.compile(r"@(?=[^/?]*@)")  # as in an e-mail address
_QUERY_END = re.compile(r"(?<![\s;])\s*+;[\s;]*+(?:--[^\n']*+\s*+)*+\Z")
_STEPS_BETWEEN_CHECKS = 10_000
_LONGEST_CONNECT_SECONDS = 10
_POSTGRES_KINDS: dict[str, Kind] = {"timestamptz": "instant", "timestamp": "local", "date": "date"}
_POSTGRES_KINDS |= {"text": "text", "varchar": "text", "bpchar": "text"}
_POSTGRES_NUMBERS = ("int2", "int4", "int8", "numeric", "float4", "float8")
_POSTGRES_PASSING = ("08", "40", "53", "57P")  # the classes of error that another attempt may cure


class Database(Protocol):
    def columns(self) -> list[tuple[str, Kind]]: ...

    def rows(self, condition: str, values: Sequence[object], size: int) -> Iterator[list[Sequence[Any]]]:
        """Batches of the rows that meet `condition`, in which `$1` is the first of the `values`."""


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def connect(
    config: Fonte, folder: Path, saved: Mapping[str, SavedSecret]
) -> AbstractContextManager[Database]:
    """A driver's error inside the block becomes a `SourceError`, with no password in it."""
    assert config.sql
    secret, address = named_secret(config.sql, saved), config.endpoint_ou_url.strip()
    if POSTGRES.match(secret.value) or not address:
        address, password = secret.value, ""
    else:
        password = secret.value
    if POSTGRES.match(address):
        return _postgres(_postgres_options(address, password, secret.host), config.sql)
    given = "endpoint_ou_url" if config.endpoint_ou_url.strip() else config.sql.variavel or config.sql.bloco
    name = _SQLITE.sub("", address, 1).partition("?")[0] if _SQLITE.match(address) else address
    path = folder / os.path.expanduser(name)  # noqa: PTH111 (Path's would raise)
    if os.path.isfile(path):  # noqa: PTH113
        return _sqlite(path, config.sql)
    # A variable that holds no address may hold a password, so it is not shown.
    if _SQLITE.match(address) or (given == "endpoint_ou_url" and "://" not in address):
        raise RefusedError(f"arquivo SQLite não encontrado: {path}")
    raise RefusedError(f"{given} não indica um arquivo SQLite existente nem uma URL postgresql://")


def _selection(sql: Sql) -> str:
    """A query is read as a subquery, so it can only be one SELECT."""
    if sql.consulta:
        return f"SELECT * FROM (\n{_QUERY_END.sub('', sql.consulta)}\n) AS fonte"
    table = sql.tabela or ""
    names = [sql.esquema, table] if sql.esquema else table.split(".", 1)
    bare = (name[1:-1].replace('""', '"') if re.fullmatch(r'".+"', name) else name for name in names)
    return f"SELECT * FROM {'.'.join(map(identifier, bare))}"


def _refusal(sql: Sql, detail: str, *, no_table: bool) -> SourceError:
    """Only the first line of a driver's error is kept: its detail may quote a row."""
    if no_table and sql.tabela:
        return RefusedError(f"a tabela {quote(sql.tabela, 100)} não existe")
    what = "sql.consulta (um único SELECT) falhou" if sql.consulta else "a leitura da tabela falhou"
    return RefusedError(f"{what}: {quote(detail.partition(chr(10))[0], 200)}")


def _too_slow(sql: Sql) -> SourceError:
    return RefusedError(
        f"o banco de dados não respondeu em {sql.timeout_segundos:g} s (sql.timeout_segundos)"
    )


class _Sqlite:
    def __init__(self, connection: sqlite3.Connection, sql: Sql) -> None:
        self._connection, self._selection, self._seconds = connection, _selection(sql), sql.timeout_segundos
        connection.text_factory = _decoded
        connection.execute("PRAGMA query_only = ON")

    def _start_the_clock(self) -> None:
        deadline = time.monotonic() + self._seconds
        self._connection.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CHECKS)

    def columns(self) -> list[tuple[str, Kind]]:
        self._start_the_clock()
        described = self._connection.execute(f"{self._selection} LIMIT 0").description
        return [(column[0], "any") for column in described]

    def rows(self, condition: str, values: Sequence[object], size: int) -> Iterator[list[Sequence[Any]]]:
        self._start_the_clock()
        named = {str(number): value for number, value in enumerate(values, 1)}
        cursor = self._connection.execute(f"{self._selection} WHERE {condition}", named)
        while batch := cursor.fetchmany(size):
            yield [[_sqlite_cell(value) for value in row] for row in batch]
            self._start_the_clock()


def _decoded(octets: bytes) -> str:
    """SQLite keeps whatever bytes a program gave it."""
    try:
        return octets.decode()
    except UnicodeDecodeError:
        return octets.decode("cp1252", errors="replace")


def _sqlite_cell(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return value.hex() if isinstance(value, bytes) else raw.LITERAL + repr(value)


@contextmanager
def _sqlite(path: Path, sql: Sql) -> Iterator[Database]:
    uri = f"{path.absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(uri, sql.timeout_segundos, uri=True)) as connection:
            yield _Sqlite(connection, sql)
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_INTERRUPT, sqlite3.SQLITE_BUSY):
            raise _too_slow(sql) from None
        if code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_CANTOPEN):
            raise UnreadableError(f"{path.name} não é um banco SQLite legível: {error}") from None
        raise _refusal(sql, str(error), no_table=str(error).startswith("no such table")) from None


def _postgres_options(address: str, password: str, only_host: str | None) -> dict[str, Any]:
    """The password is taken out first: libpq would show part of one with a bare `@` or `%` in an error."""
    import psycopg

    if (rest := POSTGRES.sub("", address, 1)) != address:
        if found := _USER_AND_PASSWORD.fullmatch(rest):
            rest, password = f"{found[1]}@{found[3]}", unquote(register_secret(found[2]))
        rest = _AT_IN_USER.sub("%40", rest)
        address = f"postgresql://{rest}"
    try:
        options: dict[str, Any] = psycopg.conninfo.conninfo_to_dict(address)
    except psycopg.Error:
        raise RefusedError("a conexão não é válida; escreva postgresql://USUARIO@HOST/BANCO") from None
    options |= {"password": password} if password else {}
    register_secret(options.get("password", ""))
    host = options.get("hostaddr") or options.get("host", "")
    if only_host and only_host.lower() not in (host.lower(), f"{host.lower()}:{options.get('port', 5432)}"):
        raise RefusedError(f"o bloco só pode ser usado com {only_host}")
    return options


class _Postgres:
    """Every value is read as the server's own text, so a NUMERIC never passes through a float."""

    def __init__(self, connection: Any, sql: Sql) -> None:
        from psycopg import RawServerCursor
        from psycopg.types.string import TextLoader

        self._connection, self._selection = connection, _selection(sql)
        connection.read_only, connection.server_cursor_factory = True, RawServerCursor
        for kind in connection.adapters.types:
            for oid in (kind.oid, kind.array_oid):
                connection.adapters.register_loader(oid, TextLoader)
        milliseconds = max(1, round(sql.timeout_segundos * 1000))
        settings = {"statement_timeout": str(milliseconds), "DateStyle": "ISO", "cursor_tuple_fraction": "1"}
        for setting in settings.items():
            connection.execute("SELECT set_config(%s, %s, true)", setting)

    def _types(self, cursor: Any) -> list[str]:
        found = ((self._connection.adapters.types.get(c.type_code), c.type_code) for c in cursor.description)
        return [kind.name if kind and kind.oid == oid else "" for kind, oid in found]

    def columns(self) -> list[tuple[str, Kind]]:
        with self._connection.cursor("colunas") as cursor:
            cursor.execute(f"{self._selection} LIMIT 0")
            kinds = [_POSTGRES_KINDS.get(name, "other") for name in self._types(cursor)]
            return [(column.name, kind) for column, kind in zip(cursor.description, kinds, strict=True)]

    def rows(self, condition: str, values: Sequence[object], size: int) -> Iterator[list[Sequence[Any]]]:
        with self._connection.cursor("linhas") as cursor:
            cursor.execute(f"{self._selection} WHERE {condition}", values)
            forms = list(map(_postgres_form, self._types(cursor)))
            while batch := cursor.fetchmany(size):
                yield [[text and form(text) for form, text in zip(forms, row, strict=True)] for row in batch]


def _postgres_form(name: str) -> Callable[[str], Any]:
    if name in _POSTGRES_NUMBERS:
        return raw.LITERAL.__add__
    forms: dict[str, Callable[[str], Any]] = {
        "bool": lambda text: raw.LITERAL + ("true" if text == "t" else "false"),
        "timestamptz": lambda text: f"{text}:00" if text[-3] in "+-" else text,
        "json": _json,
        "jsonb": _json,
    }
    return forms.get(name, str)


def _json(text: str) -> Any:
    try:
        return raw.decoder.decode(text)
    except RecursionError:
        return text


@contextmanager
def _postgres(options: dict[str, Any], sql: Sql) -> Iterator[Database]:
    import psycopg

    usual: dict[str, Any] = {
        "application_name": "lastro",
        "connect_timeout": max(2, round(min(sql.timeout_segundos, _LONGEST_CONNECT_SECONDS))),
        "keepalives_idle": 30,
    }
    usual |= options | {"client_encoding": "utf8"}
    try:
        connection = psycopg.connect(**usual)
    except psycopg.Error as error:
        line = str(error).partition("\n")[0]
        kind = RefusedError if "FATAL" in line or "password" in line else UnavailableError
        raise kind(f"sem conexão com o banco de dados: {quote(line, 240)}") from None
    try:
        with closing(connection):
            yield _Postgres(connection, sql)
    except psycopg.Error as error:
        state, detail = error.sqlstate or "", error.diag.message_primary or str(error)
        if isinstance(error, psycopg.errors.QueryCanceled):
            raise _too_slow(sql) from None
        if isinstance(error, psycopg.OperationalError) and (not state or state.startswith(_POSTGRES_PASSING)):
            raise UnavailableError(f"a conexão com o banco de dados caiu: {quote(detail, 160)}") from None
        raise _refusal(sql, detail, no_table=isinstance(error, psycopg.errors.UndefinedTable)) from None
