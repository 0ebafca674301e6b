"""A command to a browser session: planner, router, reporter."""

from typing import Any

from prefect.runtime import flow_run

from blocks.browser import Browser, saved_secret
from blocks.llm import model_with_block
from blocks.saved import load_defaults
from blocks.store import settings_with_store
from data_contracts.browser import SessionResult
from data_contracts.browser_plan import ExecutorName
from flows.base import lastro_flow, leave_artifact
from lastro.browser import conduct, summary
from lastro.browser.command import command
from lastro.browser.steps import Vault
from lastro.core.errors import UsageError
from lastro.core.staging import given_or_staged
from tasks import browser as tasks


@lastro_flow("browser-session")
def run_browser_session(
    instruction: str | None = None,
    plan: dict[str, Any] | str | None = None,
    session_id: str | None = None,
    user_id: str | None = None,
    allow: list[str] | None = None,
    executor: ExecutorName | None = None,
    headed: bool = False,
    inline: bool = False,
) -> SessionResult:
    """Carries an instruction or a plan out in a real browser, and reports only what it verified.

    A failed step or an invalid plan is in the result. A wrong option raises `UsageError`.

    Args:
        instruction: What to do, in Portuguese or English, or the id of staged text. A deployment's
            parameters are stored in clear, so write a password as {{secret:NAME}}.
        plan: A plan to run with no planner: its JSON, or the id of a staged one.
        session_id: Keeps the browser open under this name, with its tabs and cookies, for later commands.
        user_id: Whose session it is.
        allow: The only hosts that may be reached, as HOST, HOST:PORT or *.HOST. Any public one, if empty.
        executor: Playwright, with Selenium as its fallback, if empty.
        headed: Show the browser's window.
        inline: Give screenshots as data URLs, not as paths.
    """
    if instruction and plan:
        raise UsageError("give an instruction or a plan, not both")
    defaults = load_defaults()
    settings = settings_with_store(defaults)
    checked = command(
        str(flow_run.get_id()),
        settings,
        user=user_id,
        session=session_id,
        allow=allow,
        executor=executor,
        headed=headed,
        inline=inline,
        saved=defaults.get(Browser.get_block_type_slug()),
    )
    models = model_with_block(defaults), model_with_block(defaults, vision=True)
    with (
        given_or_staged(settings, instruction) as text,
        given_or_staged(settings, plan) as given,
        conduct.open_run(checked, Vault(saved_secret), *models) as run,
    ):
        tasks.plan(run, text, None if text or given == "" else given)
        conduct.carry_out(run, tasks.route, tasks.look, tasks.plan_with_model)
        result = tasks.report(run)
    leave_artifact("browser-evidence", summary.markdown(result), result.status)
    return result
