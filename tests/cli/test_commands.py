"""The installed command, as people and programs use it."""

import json
import os
from decimal import Decimal

import jsonschema
import pytest
from typer.testing import CliRunner

from data_contracts.base import loads
from lastro.cli.main import app
from tests.conftest import ROOT
from tests.support.office import ANA, CAIO, file_source, inline_source, row
from tests.support.services import free_port


@pytest.fixture
def call():
    """In this process, which is quicker where the process itself does not matter."""
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_the_demo_runs_on_a_fresh_machine_and_leaves_the_store_empty(lastro, desk, home):
    fresh = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    done = lastro("credit", "demo", env=fresh)
    assert done.returncode == 0, done.stderr
    assert "41 rows: 38 applied, 2 ignored, 1 failed." in done.stdout
    assert "cartao.csv, linha 24" in done.stdout
    assert all(line.endswith("...") for line in done.stderr.splitlines())  # progress, and no Prefect log
    assert (desk.records(), (home / "prefect" / "prefect.db").exists()) == ([], True)


def test_with_json_the_output_is_one_document_and_a_bad_row_exits_1(lastro, prefect, desk):
    done = lastro("credit", "run", ROOT / "examples" / "fontes.json", "--json")
    result = loads(done.stdout)
    assert (done.returncode, done.stderr) == (1, "")
    assert result["conciliacao"]["cartao"]["BRL"]["duplicados"]["linhas"] == 1
    assert desk.record("12.ABC.345/01DE-35").total_pago == Decimal("110.00")


def test_a_day_of_commands(call, prefect, desk):
    path = desk.write("a.csv", row("100"), row("cem"))
    assert "dry run" in call("credit", "run", path, "--dry-run").stdout
    assert call("credit", "run", path, "--source", "loja", "--until", "2025-12-01").exit_code == 1
    assert "2025-12-02T02:59:59Z" in call("credit", "status").stdout
    listing = call("credit", "pending").stdout
    assert "a.csv:3" in listing
    assert ANA not in listing
    (item,) = loads(call("credit", "pending", "--json").stdout)
    assert call("credit", "discard", item["id"], "--reason", "typo").exit_code == 0

    desk.write("a.csv", row("110"))
    assert "--replace" in call("credit", "run", path, "--source", "loja").stdout
    assert call("credit", "replay", "--replace").exit_code == 0
    assert (
        call(
            "credit",
            "backfill",
            desk.sources(inline_source([row("5")])),
            "--from",
            "2025-12-01",
            "--to",
            "2025-12-01",
        ).exit_code
        == 0
    )
    assert "115.00" in call("credit", "records").stdout
    assert call("credit", "pending").stdout == "Nothing is waiting.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "fontes.json"], "fontes[0].moeda: unknown key"),
        (["run", "missing.json"], "missing.json: No such file"),
        (["run", "names.csv"], "identificador_cliente"),
        (["run", "a.csv", "--until", "tomorrow"], "until: write a time"),
        (["run", "a.csv", "--handoffs", "a.csv/x"], "handoffs: cannot create"),
        (["backfill", "a.csv", "--from", "2025-02-01", "--to", "2025-01-01"], "from: must not be later"),
        (["replay", "--replace", "--append"], "not both"),
        (["discard", "--reason", "all of it"], "name the items"),
    ],
)
def test_bad_usage_exits_2_names_the_cause_and_changes_nothing(call, desk, home, arguments, message):
    desk.sources(file_source(moeda="BRL"))
    desk.write("a.csv", row())
    (desk.folder / "names.csv").write_text("nome;idade\nAna;3\n")
    done = call("credit", *arguments, "--json")
    assert (done.exit_code, message in done.stderr, message in json.loads(done.stdout)["erro"]) == (
        2,
        True,
        True,
    )
    assert not (home / "lastro.db").exists()


def test_a_prefect_server_that_is_down_is_one_clear_line(lastro, desk):
    environment = os.environ | {"PREFECT_API_URL": f"http://127.0.0.1:{free_port()}/api"}
    done = lastro("credit", "run", desk.write("a.csv", row()), "--json", env=environment)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "PREFECT_API_URL" in done.stderr


@pytest.mark.parametrize(
    "command", ["--help", "credit records", "credit pending", "credit status", "contracts"]
)
def test_reading_commands_import_neither_prefect_nor_great_expectations(lastro, command):
    done = lastro(*command.split(), env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "typer" in imported) == (0, True)
    assert not imported & {"prefect", "great_expectations"}


def test_records_are_exact_in_json_and_stay_text_in_a_spreadsheet_and_a_terminal(call, desk):
    rows = [row("-0.10", cpf="=SUM(A1)"), row("1", cpf="[bold]x[/bold]"), row("2", cpf=CAIO)]
    desk.run(inline_source(rows, tipo_identificador="livre"))
    assert "'=SUM(A1),BRL,-0.10,0.00,,0,0,0" in call("credit", "records", "--csv").stdout.splitlines()
    assert "[bold]x[/bold]" in call("credit", "records").stdout
    for spelling in ("012.345.678-90", "1234567890"):
        assert '"saldo":2.00' in call("credit", "records", "--json", "--client", spelling).stdout
    assert call("credit", "records", "--json", "--client", "nobody").stdout == "[]\n"


def test_contracts_gives_a_valid_schema_for_each_handoff(call, desk):
    schemas = json.loads(call("contracts", "--json").stdout)
    for name, schema in schemas.items():
        jsonschema.Draft202012Validator.check_schema(schema)
        assert name in call("contracts").stdout
    call("contracts", "--out", "schemas")
    sources = json.loads((desk.folder / "schemas" / "credit.sources.json").read_text())
    jsonschema.validate(json.loads((ROOT / "examples" / "fontes.json").read_text()), sources)
    assert call("contracts", "nope").exit_code == 2


def test_doctor_passes_a_sound_installation_and_names_what_is_wrong(call, prefect, desk, monkeypatch):
    def states(*arguments):
        done = call("doctor", "--json", *arguments)
        checks = json.loads(done.stdout)["verificacoes"]
        return done.exit_code, [check["nome"] for check in checks if check["estado"] == "falha"]

    assert states(ROOT / "examples" / "fontes.json") == (0, [])
    assert states(desk.sources(file_source("missing.csv"))) == (1, ["source arquivos"])
    monkeypatch.setenv("LASTRO_DATABASE_URL", f"postgresql://127.0.0.1:{free_port()}/x")
    assert states() == (1, ["store", "backlog"])
