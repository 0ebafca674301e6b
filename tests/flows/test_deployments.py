"""The deployments, made by Prefect's own command and run by a worker."""

import subprocess

import pytest

from lastro.core.staging import stage
from tests.conftest import ROOT
from tests.support.office import inline_source, row
from tests.support.services import BIN, api


def command(*arguments):
    done = subprocess.run(
        [BIN / "prefect", *arguments], cwd=ROOT, capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_the_deployments_run_on_a_work_pool_with_staged_input(desk, prefect, market, kept):
    """One test for all of them, since each of Prefect's commands takes seconds to start."""

    def deployment(name):
        return api.get(f"{prefect}/deployments/name/{name}").raise_for_status().json()

    def described(deployed, parameter):
        return deployed["parameter_openapi_schema"]["properties"][parameter]["description"]

    def start(deployed, **parameters):
        url = f"{prefect}/deployments/{deployed['id']}/create_flow_run"
        return api.post(url, json={"parameters": parameters}).raise_for_status().json()["id"]

    api.post(f"{prefect}/work_pools/", json={"name": "lastro", "type": "process"}).raise_for_status()
    command("--no-prompt", "deploy", "--all", "--prefect-file", "deployments/prefect.yaml")
    credit, research = deployment("credit-update/credit"), deployment("market-research/research")
    assert "planned checkpoint" in described(credit, "until")
    assert described(research, "objetivo").startswith("The question")

    update = start(credit, fontes=stage({"fontes": [inline_source([row()])]}), until="2025-12-02T00:00:00Z")
    question = start(research, objetivo="qual o preço dela?", contexto=stage("falávamos de VALE3"))
    command("worker", "start", "--pool", "lastro", "--run-once")

    assert [kept("flow_runs", run)[0]["state_type"] for run in (update, question)] == ["COMPLETED"] * 2
    assert desk.balance() == 100
    assert "1 row: 1 applied" in kept("artifacts", update)[0]["data"]
    assert "| VALE3 | Preço | R$ 61,20 |" in kept("artifacts", question)[0]["data"]
