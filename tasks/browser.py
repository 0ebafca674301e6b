"""The planner, the router and the reporter. The router's tasks are the only way to a browser.

None is cached, and Prefect retries none: the router itself repeats only what surely did not happen.
"""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from prefect import Task, get_run_logger
from prefect.cache_policies import NO_CACHE

from data_contracts.browser import PageSnapshot, SessionResult
from data_contracts.browser_plan import Action
from lastro.browser import conduct
from lastro.browser.conduct import Run
from lastro.browser.executors.remote import RemoteBrowser
from lastro.browser.router import Routed

P = ParamSpec("P")
R = TypeVar("R")


def _task(name: str, run_name: str = "") -> Callable[[Callable[P, R]], Task[P, R]]:
    return lambda fn: Task(
        fn, name=name, task_run_name=run_name or name, cache_policy=NO_CACHE, persist_result=False
    )


@_task("planner")
def plan(run: Run, instruction: str | None, given: object) -> None:
    conduct.plan(run, instruction, given)


@_task("model planner")
def plan_with_model(run: Run, page: PageSnapshot) -> None:
    conduct.plan_with_model(run, page)


@_task("router", "router {action.action}")
def route(run: Run, action: Action) -> Routed:
    routed = run.router.route(action, RemoteBrowser)
    codes = ", ".join(finding.code for finding in routed.result.verification.findings)
    logger = get_run_logger()
    (logger.info if routed.result.verification.verified else logger.warning)(
        f"{routed.result.logs[-1]}: {codes}"
    )
    return routed


@_task("router snapshot")
def look(run: Run) -> PageSnapshot:
    return run.router.look(RemoteBrowser)


@_task("reporter")
def report(run: Run) -> SessionResult:
    return conduct.conclude(run)
