"""The process that starts the deployments' runs. On SIGTERM it starts no more, and ends when they have."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Iterable
from uuid import UUID

from lastro.core import serving
from lastro.core.settings import Settings, load, variable
from lastro.web.serving.family import Child, end_marked, when_orphaned


def start(deployments: Iterable[str]) -> Child:
    variables = {
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
        "PREFECT_RUNNER_POLL_FREQUENCY": variable("PREFECT_RUNNER_POLL_FREQUENCY") or "1",
    }
    return Child("runner", list(deployments), variables=variables)


async def _run(deployments: list[str]) -> None:
    gc.set_threshold(50_000)
    from prefect.runner import Runner

    # The public ways to add a deployment would undo the user's edits, and `stop` cancels what is running.
    runner = Runner(name="lastro", prefetch_seconds=1, pause_on_shutdown=False)
    for deployment in deployments:
        name, _, key = deployment.rpartition("=")
        runner._deployment_registry.register_deployment(UUID(key), name)

    async def finish_on_sigterm() -> None:
        while not runner.started:
            await asyncio.sleep(0.05)
        asked, poller = asyncio.Event(), runner._scheduled_run_poller
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asked.set)
        await asked.wait()
        poller.stopping = True
        while poller._submitting_flow_run_ids:
            await asyncio.sleep(0.05)
        os._exit(0)

    await asyncio.gather(runner.start(), finish_on_sigterm())


if __name__ == "__main__":
    when_orphaned(lambda: end_marked(load(Settings), os.environ[serving.MARK]))
    asyncio.run(_run(sys.argv[1:]))
