"""Runs a flow for a command: with progress, and without Prefect's log on the terminal."""

import atexit
import gc
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from importlib import import_module
from typing import Any, TypeVar

from lastro.cli.output import showing_progress
from lastro.core import progress
from lastro.core.errors import UsageError
from lastro.core.settings import variable

T = TypeVar("T")


def run_flow(
    name: str,
    reply: type[T],
    arguments: dict[str, Any],
    *,
    quiet: bool,
    needs: Collection[str] = (),
    here: bool = False,
) -> T:
    """Runs `flows.NAME` in the service, if one runs with the same settings and `needs` variables; else here.

    Paths among the arguments must be absolute.
    """
    from pydantic import TypeAdapter

    from lastro.cli.handover import NotTakenError, hand_over

    atexit.register(gc.freeze)  # or the exit looks for garbage among every imported class
    part, flow = name.split(".")
    if not here:
        with suppress(NotTakenError), nullcontext() if quiet else showing_progress():
            return TypeAdapter(reply).validate_python(hand_over(part, flow, arguments, needs))
    with running_flow(quiet=quiet):
        result: T = getattr(import_module(f"flows.{part}"), flow)(**arguments)
    return result


@contextmanager
def running_flow(*, quiet: bool) -> Iterator[None]:
    """Import the flow inside the block, since that takes seconds. Its log still reaches the server."""
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    with nullcontext() if quiet else showing_progress():
        progress.report("Start Prefect")
        if (url := variable("PREFECT_API_URL")) and (problem := prefect_problem()):
            raise UsageError(f"PREFECT_API_URL: {url} {problem}")
        yield


def prefect_problem() -> str | None:
    """What is wrong with the configured Prefect server, or None if it answers to us."""
    import httpx

    import blocks  # noqa: F401  (it sets Prefect's environment)

    from prefect import get_client  # isort: skip

    try:
        with get_client(sync_client=True) as client:
            client.read_flows(limit=1)
    except httpx.HTTPStatusError as error:
        return f"answers HTTP {error.response.status_code}; check the address and PREFECT_API_AUTH_STRING"
    except (httpx.HTTPError, httpx.InvalidURL, RuntimeError, ValueError):
        return "does not answer as a Prefect server; start it, or unset the variable to use a temporary one"
    return None
