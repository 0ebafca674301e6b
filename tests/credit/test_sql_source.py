"""Tables and queries as sources, on SQLite and PostgreSQL."""

import json
import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_contracts.credit_sources import Fonte
from lastro.core.errors import RefusedError, UsageError
from lastro.credit import raw, request
from lastro.credit.connections import SavedSecret
from lastro.credit.reading import databases, sql
from lastro.credit.sources_file import confine, load_sources
from tests.support.office import ANA, BIA, CAIO, file_source, parts, row, run_stages
from tests.support.services import free_port

COLUMNS = (
    "referencia text, cpf text, data date, tipo text, valor numeric, status text, updated_at timestamptz"
)


class Core:
    def __init__(self, connection, url):
        self.execute, self.url = connection.execute, url
        self.is_sqlite = isinstance(connection, sqlite3.Connection)

    def add(self, reference, amount, stamp, day="2025-12-01", status="confirmado"):
        marks = ", ".join(["?" if self.is_sqlite else "%s"] * 7)
        self.execute(
            f"INSERT INTO eventos VALUES ({marks})", (reference, ANA, day, "compra", amount, status, stamp)
        )


@pytest.fixture(params=["sqlite", "postgresql"])
def core(request, monkeypatch):
    if request.param == "sqlite":
        connection, url = sqlite3.connect("core.db", isolation_level=None), "sqlite:///core.db?mode=ro"
    else:
        schema = f"s{uuid.uuid4().hex}"
        url = f"{request.getfixturevalue('postgres')}/postgres?options=-csearch_path%3D{schema}"
        connection = psycopg.connect(url, autocommit=True)
        connection.execute(f"CREATE SCHEMA {schema}")
    monkeypatch.setenv("CORE_DB", url)
    with closing(connection):
        connection.execute(f"CREATE TABLE eventos ({COLUMNS})")
        yield Core(connection, url)


on_postgres = pytest.mark.parametrize("core", ["postgresql"], indirect=True)
on_sqlite = pytest.mark.parametrize("core", ["sqlite"], indirect=True)


def source(what=None, **more):
    given = {"variavel": "CORE_DB"} | (what or {"tabela": "eventos"})
    return {"id_fonte": "core", "tipo_fonte": "sql", "sql": given, **more}


def rows_of(config, start=datetime(1970, 1, 1, tzinfo=UTC), end=sql.ENDLESS, saved=None):
    config = Fonte.model_validate(config)
    with databases.connect(config, Path.cwd(), saved or {}) as database:
        tables = list(sql.read(database, config.mapeamento, sql.Window(start, end), batch_rows=2))
    assert all(len(table) <= 2 for table in tables)
    return [raw.restore(cells) for table in tables for cells in raw.cells(table)]


def test_each_run_reads_from_the_checkpoint_less_the_look_back(core, desk):
    core.add("old", "1.10", "2025-11-01T10:00:00Z")
    core.add("a", "100", "2025-12-02T10:00:00Z")
    core.add("no cursor", "34.7", None)
    core.add("later", "5", "2025-12-02T12:30:00Z")
    first = desk.run(source(), until="2025-12-02T10:00:00Z")
    assert (parts(first), desk.balance()) == ({"aplicados": 3}, Decimal("135.80"))
    assert first.checkpoints == {"core": datetime(2025, 12, 2, 10, tzinfo=UTC)}

    core.add("same second", "20", "2025-12-02T10:00:00Z")
    core.add("late", "300", "2025-12-02T09:59:59Z")
    core.execute(
        "UPDATE eventos SET valor = 110, updated_at = '2025-12-02T08:00:00-03:00' WHERE referencia = 'a'"
    )
    second = desk.run(source(janela_retroativa="PT1M"), until="2025-12-02T12:00:00Z")
    assert (parts(second), desk.balance()) == ({"aplicados": 3, "duplicados": 1}, Decimal("465.80"))


@on_sqlite
def test_a_pending_row_is_read_until_it_is_confirmed(core, desk):
    core.add("a", "100", "2025-12-01T10:00:00Z", status="pendente")
    desk.run(source(), until="2025-12-10")
    core.execute("UPDATE eventos SET status = 'confirmado'")
    desk.run(source(), until="2025-12-20")
    assert (desk.balance(), desk.pending()) == (100, [])


@on_sqlite
def test_a_backfill_takes_its_window_and_a_run_before_the_start_sets_no_checkpoint(core, desk):
    for day in (1, 5, 9):
        core.add(f"r{day}", day, f"2025-11-0{day}T15:00:00Z", day=f"2025-11-0{day}")
    result = desk.backfill("2025-11-04", "2025-11-06", source())
    assert (desk.balance(), result.checkpoints) == (5, {})
    assert desk.run(source(inicio="2025-11-08T00:00:00"), until="2025-11-02").checkpoints == {}
    desk.run(source(inicio="2025-11-08T00:00:00"))
    assert desk.balance() == 14


@on_sqlite
def test_an_undo_does_not_connect_and_a_rerun_leaves_the_rows_undone(core, desk, monkeypatch):
    core.add("a", "7", None)
    first = desk.run(source())
    with monkeypatch.context() as patch:
        patch.delenv("CORE_DB")
        assert (desk.undo(first).ok, desk.balance()) == (True, 0)
    assert (parts(desk.run(source())), desk.balance()) == ({"ignorados": 1}, 0)


@on_sqlite
def test_a_stamp_in_utc_with_no_offset_is_not_left_for_later(core, desk):
    core.add("a", "7", None)
    core.execute("UPDATE eventos SET updated_at = CURRENT_TIMESTAMP")
    desk.run(source())
    assert desk.balance() == 7


@on_sqlite
def test_a_source_that_becomes_a_table_starts_over(core, desk):
    desk.write("a.csv", row("1"))
    desk.run(file_source(name="core"))
    core.add("old", "10", "2020-01-01T10:00:00Z")
    desk.run(source())
    assert desk.balance() == 11


@pytest.mark.parametrize("kind", ["date", "timestamp", "text"])
def test_a_date_stands_for_its_whole_day(core, kind):
    core.execute(f"CREATE TABLE dias (cpf text, data {kind}, tipo text, valor numeric)")
    for day in (1, 2, 3, 4):
        core.execute(f"INSERT INTO dias VALUES ('{ANA}', '2025-12-0{day}', 'compra', {day})")
    start, end = datetime(2025, 12, 3, 2, 59, tzinfo=UTC), datetime(2025, 12, 4, 2, 59, tzinfo=UTC)
    assert [each["valor"] for each in rows_of(source({"tabela": "dias"}), start, end)] == [2, 3]


SPELLINGS = [
    lambda at: at.isoformat(),
    lambda at: at.astimezone(timezone(timedelta(hours=14))).isoformat(),
    lambda at: at.astimezone(timezone(timedelta(hours=-12))).isoformat(" "),
    lambda at: f"{at - timedelta(hours=3):%Y-%m-%d %H:%M:%S}",
    lambda at: f"{at - timedelta(hours=3):%d/%m/%Y %H:%M}",
    lambda at: str(int(at.timestamp())),
]


@settings(max_examples=8)
@given(st.lists(st.tuples(st.integers(-100, 130), st.sampled_from(SPELLINGS)), min_size=5, max_size=12))
def test_text_times_are_compared_as_times_however_they_are_spelled(core, stamps):
    start = datetime(2025, 12, 1, 10, 30, tzinfo=UTC)
    core.execute("DROP TABLE eventos")
    core.execute(f"CREATE TABLE eventos ({COLUMNS.replace('timestamptz', 'text')})")
    for hours, spell in stamps:
        core.add("r", hours, spell(start + timedelta(hours=hours)))
    for unreadable in ("ontem", "2019-13-45", "0000-00-00 00:00:00", "", None):
        core.add("r", 999, unreadable)
    found = sorted(each["valor"] for each in rows_of(source(), start, start + timedelta(hours=30)))
    assert found == sorted(hours for hours, _ in stamps if 0 <= hours <= 30) + [999] * 5


@on_postgres
def test_numbers_stay_exact_and_json_columns_have_paths(core, desk):
    core.execute("CREATE TABLE t (id uuid, quem jsonb, data timestamptz, tipo text, valor numeric(20, 3))")
    for client, amount in ((ANA, "999999999999999.99"), (BIA, "1.5"), (CAIO, "0.005")):
        values = (uuid.uuid4(), json.dumps({"doc": client}), amount)
        core.execute("INSERT INTO t VALUES (%s, %s, '2025-12-01 10:00Z', 'compra', %s)", values)
    fields = {"identificador_cliente": "quem.doc", "referencia_externa": "id"}
    desk.run(source({"tabela": "t"}, campos=fields))
    assert desk.balances() == {ANA: Decimal("999999999999999.99"), BIA: Decimal("1.50")}
    assert ["fração de centavo" in item.motivo for item in desk.pending()] == [True]


def test_names_are_quoted_and_a_query_is_taken_as_written(core):
    core.execute('CREATE TABLE "a ""b""; --" (cpf text, data date, tipo text, valor numeric, "Mod %s" text)')
    core.execute(f"""INSERT INTO "a ""b""; --" VALUES ('{ANA}', '2020-01-01', 'compra', 1, '2025-12-01')""")
    odd = source({"tabela": 'a "b"; --'}, campo_referencia="Mod %s")
    assert len(rows_of(odd, datetime(2025, 11, 30, tzinfo=UTC))) == 1
    assert rows_of(odd, datetime(2025, 12, 3, tzinfo=UTC)) == []
    core.add("a:b ?", "1", None)
    core.add("other", "2", None)
    query = "WITH e AS (SELECT * FROM eventos) SELECT * FROM e WHERE referencia LIKE '%:b ?' ; -- só estes\n"
    assert [each["valor"] for each in rows_of(source({"consulta": query}))] == [1]


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        (source({"tabela": "evento"}), 'a tabela "evento" não existe'),
        (source(campo_referencia="mudou"), 'falta a coluna "mudou" .*as colunas são "referencia, cpf'),
        (source(campos={"referencia_externa": "referencia"}, campo_referencia="referencia"), "não serve"),
        (source({"consulta": "SELECT *, 45000 AS n FROM eventos"}, campo_referencia="n"), "sequenciais"),
        (source({"consulta": f"SELECT 1;\n{'-' * 99}\nSELECT 2"}), "um único SELECT"),
        (source(campos={"valor_evento": "vlr"}), r'falta a coluna de "vlr" \(valor_evento\)'),
        (source({"consulta": "SELECT vlr FROM eventos"}), "sql.consulta .*vlr"),
        (source({"consulta": "DELETE FROM eventos RETURNING *"}), "um único SELECT"),
        (
            source({"consulta": "SELECT 1) AS a; DELETE FROM eventos; SELECT * FROM (SELECT 1"}),
            "um único SELECT",
        ),
        (source({"variavel": "OTHER_DB", "tabela": "eventos"}), "a variável OTHER_DB não está definida"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(core, config, reason):
    core.add("a", "1", None)
    with pytest.raises(RefusedError, match=reason):
        rows_of(config)
    assert len(rows_of(source())) == 1


@on_postgres
def test_a_query_cannot_write_through_a_function(core):
    core.execute("CREATE SEQUENCE s")
    core.add("a", "1", None)
    with pytest.raises(RefusedError, match="read-only"):
        rows_of(source({"consulta": "SELECT *, nextval('s') FROM eventos"}))


def test_a_query_that_takes_too_long_fails_its_source_alone(core, desk):
    core.add("a", "1", None)
    desk.write("a.csv", row("10"))
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT e.* FROM eventos e, "
    slow = source({"consulta": f"{endless} (SELECT count(*) FROM n) c", "timeout_segundos": 0.2})
    result = desk.run(slow, file_source())
    assert ["sql.timeout_segundos" in failed.motivo for failed in result.fontes_falhadas] == [True]
    assert (desk.balance(), list(result.checkpoints)) == (10, ["arquivos"])


@pytest.mark.parametrize(
    "value",
    [
        "postgresql://ana:s3gr@do/%zz@127.0.0.1:{port}/core",
        "postgresql+psycopg2://ana@127.0.0.1:{port}/core?password=s3gr%zz",
        "postgresql://ana@127.0.0.1:s3gredo@127.0.0.1:{port}/core",
        "host=127.0.0.1 port={port} password='s3gr do'",
        "host=127.0.0.1 port={port} password=a s3gr",
        "mysql://ana:s3gredo@127.0.0.1:{port}/core",
        "s3gredo",
    ],
)
def test_no_error_shows_a_password(desk, monkeypatch, value):
    monkeypatch.setenv("CORE_DB", value.format(port=free_port()))
    (failed,) = desk.run(source()).fontes_falhadas
    assert "conexão" in failed.motivo or "CORE_DB não indica" in failed.motivo
    assert "s3gr" not in failed.motivo
    assert "%zz" not in failed.motivo


def test_the_connection_may_be_in_the_file_or_in_a_block(core):
    core.add("a", "1", None)
    plain = {"id_fonte": "core", "tipo_fonte": "sql", "sql": "eventos"}
    assert len(rows_of(plain | {"endpoint_ou_url": "core.db" if core.is_sqlite else core.url})) == 1
    named = plain | {"sql": {"bloco": "core", "tabela": "eventos"}}
    assert len(rows_of(named, saved={"core": SavedSecret(core.url, "127.0.0.1")})) == 1
    if not core.is_sqlite:
        with pytest.raises(RefusedError, match=r"só pode ser usado com db\.example"):
            rows_of(
                named | {"endpoint_ou_url": core.url}, saved={"core": SavedSecret("s3gredo", "db.example")}
            )


@pytest.mark.parametrize(("content", "reason"), [(None, "não encontrado"), ("a,b\n" * 99, "não é um banco")])
def test_a_wrong_file_is_named_and_never_created(desk, content, reason):
    if content:
        Path("core.db").write_text(content)
    config = {"id_fonte": "core", "tipo_fonte": "sql", "endpoint_ou_url": "core.db", "sql": "eventos"}
    assert reason in desk.run(config).fontes_falhadas[0].motivo
    assert Path("core.db").exists() == bool(content)


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        (source(endpoint_ou_url="postgresql://ana:s3gredo@db/core"), "no password goes here"),
        (source(endpoint_ou_url="postgresql://db/core?password=s3gredo"), "no password goes here"),
        (source({"tabela": "a", "consulta": "SELECT 1"}), "either 'tabela' or 'consulta'"),
        (source(endpoint_ou_url="postgresql://ana@empresa:s3gredo@db/core"), "no password goes here"),
        (source(endpoint_ou_url="ana:s3gredo@db/core"), "no password goes here"),
        (source(endpoint_ou_url="${CORE_DB}"), "not expanded"),
        (source({"variavel": "postgresql://ana:s3gredo@db/core", "tabela": "a"}), "variable's name"),
        (source({"consulta": "SELECT * FROM a WHERE data >= '{{inicio}}'"}), "Lastro adds the window"),
        (source({"consulta": "SELECT * FROM a WHERE data >= :inicio"}), "Lastro adds the window"),
        (source(tabela="a"), "'tabela' goes inside 'sql'"),
        (source({"tabel": "a"}), 'did you mean "tabela"'),
        (source() | {"sql": "eventos"}, "name the connection"),
    ],
)
def test_a_wrong_definition_is_refused(config, reason):
    with pytest.raises(UsageError, match=reason) as error:
        load_sources({"fontes": [config]})
    assert "s3gredo" not in str(error.value)


@on_sqlite
def test_over_http_a_table_can_only_be_repeated(core, desk, tmp_path):
    def over_http(config):
        file = load_sources(confine({"fontes": [config]}, tmp_path))
        return run_stages(request.update(file, None, False, None))

    with pytest.raises(UsageError, match="defined on the server"):
        over_http(source())
    desk.run(source())
    with pytest.raises(UsageError, match="cannot be changed over HTTP"):
        over_http(source({"consulta": "SELECT * FROM sqlite_master"}))
    core.add("a", "1", None)
    assert parts(over_http(source())) == {"aplicados": 1}


@on_sqlite
def test_doctor_checks_the_table_against_the_mapping(core, desk):
    from lastro.cli import doctor

    path = desk.sources(source(), source({"tabela": "nada"}) | {"id_fonte": "errada"})
    good, bad = (doctor._outcome(*check) for check in doctor._source_checks(path))
    assert (good.estado, "updated_at" in good.detalhe) == ("ok", True)
    assert (bad.estado, "não existe" in bad.detalhe) == ("falha", True)
