"""What the routes share."""

import time
from collections.abc import Mapping
from typing import Annotated

from fastapi import Depends, Request

from lastro.core.settings import Settings
from lastro.service.job_store import JobStore
from lastro.web.jobs import Jobs, Kind
from lastro.web.lanes import Lane

LANES = {  # at once, and waiting
    "ledger": (4, 200),
    "research": (16, 200),
    "browser": (4, 20),
    "credit": (1, 50),
}


class Service:
    """`prefect_ui` is the address under which a browser finds flow runs."""

    def __init__(
        self, settings: Settings, kinds: Mapping[str, Kind], *, token: str, local_key: str, prefect_ui: str
    ) -> None:
        self.settings, self.token, self.local_key, self.prefect_ui = settings, token, local_key, prefect_ui
        self.lanes = {name: Lane(name, threads=n, waiting=most) for name, (n, most) in LANES.items()}
        self.jobs = Jobs(JobStore(settings), self.lanes, kinds)

    def run_url(self, flow_run: str | None) -> str | None:
        return flow_run and f"{self.prefect_ui}/runs/flow-run/{flow_run}"

    def stop(self, seconds: float) -> bool:
        """Starts nothing more, and waits for what is running. Returns whether all of it has ended."""
        deadline = time.monotonic() + seconds
        self.jobs.stopping.set()
        for lane in self.lanes.values():
            lane.close()
        return all(lane.wait_until_idle(deadline - time.monotonic()) for lane in self.lanes.values())


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
