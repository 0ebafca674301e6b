"""What the service does on the Prefect server before it takes work. As a flow, it also warms that path."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from blocks.saved import load_defaults
from blocks.schedules import save_sources, watch
from blocks.store import settings_with_store
from flows.base import lastro_flow, leave_artifact
from lastro.core.database import reading
from lastro.web.serving import registration
from lastro.web.serving.prefect_api import PrefectApi
from tasks.base import plain_task


def prepare(api: PrefectApi, sources: Path | None, watched: Sequence[str]) -> dict[str, str]:
    """The ids of the deployments to run, by name."""
    with reading(settings_with_store(load_defaults())):
        pass  # it fails if the store is down, and migrates it

    @plain_task("register")
    def register() -> dict[str, str]:
        registration.register_blocks(api)
        if sources:
            save_sources(sources)
        if watched:
            watch(watched)
        return registration.register_deployments(api)

    @lastro_flow("service-start")
    def start_service() -> dict[str, str]:
        deployments = register()
        listed = "\n".join(f"- `{name}`" for name in deployments)
        leave_artifact("service-start", f"This service runs:\n\n{listed}", f"{len(deployments)} deployments")
        return deployments

    return start_service()


def warm_up() -> None:
    """Loads what the first request of each kind would have to."""
    import_module("great_expectations")
