import json
from pathlib import Path

from typer.testing import CliRunner

from lastro.cli.main import app
from tests.support.bank_files import ofx, statement, transaction
from tests.support.office import ANA


def test_a_lone_statement_takes_its_client_and_prefect_never_sees_the_cpf(prefect, kept, desk):
    Path("extrato").write_text(ofx(statement(transaction("-12,50"))))
    ran = CliRunner().invoke(app, ["credit", "run", "extrato", "--client", ANA, "--json"])
    assert (ran.exit_code, desk.balance()) == (0, 12.5)
    (run,) = kept("flow_runs", json.loads(ran.stdout)["id_execucao"])
    assert run["parameters"]["fontes"].startswith("staged:")
    assert ANA not in json.dumps(run)
