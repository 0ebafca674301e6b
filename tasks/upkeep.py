"""The steps of clean-up. None is retried: the next run removes what this one left."""

from collections.abc import Callable
from datetime import datetime

from prefect import get_client

from lastro.core.settings import Settings
from tasks import run_history
from tasks.base import plain_task

Removal = Callable[[Settings, datetime], int]
_SECONDS_FOR_FLOW_RUNS = 3 * 3600


@plain_task("remove", "remove {kind}")
def remove(kind: str, removal: Removal, settings: Settings, before: datetime) -> int:
    return removal(settings, before)


def remove_flow_runs(_: Settings, before: datetime) -> int:
    with get_client(sync_client=True) as client:
        return run_history.remove_runs(client, before, seconds=_SECONDS_FOR_FLOW_RUNS)
