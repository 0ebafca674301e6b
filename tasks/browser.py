"""The planner, the router and the reporter. The router's tasks are the only way to a browser.

None is cached, and Prefect retries none: the router itself repeats only what surely did not happen.
"""

from prefect import get_run_logger

from data_contracts.browser import PageSnapshot, SessionResult
from data_contracts.browser_plan import Action
from lastro.browser import conduct
from lastro.browser.conduct import Run
from lastro.browser.executors.remote import RemoteBrowser
from lastro.browser.router import Routed
from tasks.base import plain_task


@plain_task("planner")
def plan(run: Run, instruction: str | None, given: object) -> None:
    conduct.plan(run, instruction, given)


@plain_task("model planner")
def plan_with_model(run: Run, page: PageSnapshot) -> None:
    conduct.plan_with_model(run, page)


@plain_task("router", "router {action.action}")
def route(run: Run, action: Action) -> Routed:
    routed = run.router.route(action, RemoteBrowser)
    codes = ", ".join(finding.code for finding in routed.result.verification.findings)
    logger = get_run_logger()
    (logger.info if routed.result.verification.verified else logger.warning)(
        f"{routed.result.logs[-1]}: {codes}"
    )
    return routed


@plain_task("router snapshot")
def look(run: Run) -> PageSnapshot:
    return run.router.look(RemoteBrowser)


@plain_task("reporter")
def report(run: Run) -> SessionResult:
    return conduct.conclude(run)
