"""The browser flow on a real Prefect server."""

import json

import pytest

from blocks.browser import Browser, BrowserSecret
from flows.browser import run_browser_session
from lastro.core.errors import UsageError
from lastro.core.staging import stage
from tests.support.browser import site_on_loopback, step
from tests.support.services import wait_until

pytestmark = pytest.mark.usefixtures("prefect", "chromium")


def test_blocks_give_sites_and_secrets_and_the_server_keeps_evidence_but_nothing_private(kept):
    with site_on_loopback() as site:
        site.pages["/"] = (
            "<title>[a](b)</title><input placeholder=CPF><input type=password placeholder=Senha><input placeholder=Token>"
        )
        Browser(sites={"portal": site.url}, allow=site.host).save("default")
        BrowserSecret(secret="from-a-block", host=site.host).save("my-token")
        try:
            done = run_browser_session(
                'Abra o portal, digite "em-claro-9" no campo Senha, digite {{secret:MY_TOKEN}} no campo Token'
                " e digite 529.982.247-25 no campo CPF"
            )
        finally:
            Browser.delete("default")
    assert done.status == "verified", done.report

    def completed():  # a task run gets its name when it starts
        return [run["name"] for run in kept("task_runs", done.run_id) if run["state_type"] == "COMPLETED"]

    wait_until(lambda: len(completed()) == 6)
    assert set(completed()) == {"planner", "router BROWSER_NAVIGATE", "router BROWSER_TYPE", "reporter"}
    artifact = kept("artifacts", done.run_id)[0]["data"]
    assert (artifact.count("data:image/png"), "[a](b)" in artifact) == (3, False)
    assert done.results[-1].files[-1].sha256 in artifact
    wait_until(lambda: sum("action_success" in log["message"] for log in kept("logs", done.run_id)) == 4)
    everything = json.dumps(
        [kept(kind, done.run_id) for kind in ("flow_runs", "task_runs", "logs", "artifacts")]
    )
    assert not any(private in everything for private in ("em-claro-9", "from-a-block", "529.982.247"))


def test_a_staged_plan_is_checked_and_a_wrong_option_is_refused():
    done = run_browser_session(plan=stage({"actions": [step("FLY")]}))
    assert (done.status, done.plan, "BROWSER_FLY" in done.report) == ("failed", None, True)
    with pytest.raises(UsageError, match="--executor"):
        run_browser_session("Abra o Google", executor="puppeteer")
