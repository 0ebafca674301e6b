"""Whether the service can take work. Anyone may ask, so asking often costs nothing more."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

import sqlalchemy as sa

from data_contracts.service_health import Prontidao
from lastro.core.database import reading
from lastro.web.service import Service
from tasks.run_history import impatient_client

SECONDS_TO_ANSWER = 4.0
SECONDS_REMEMBERED = 1.0


class Probe:
    """One check at a time, on a thread of its own, so that a hung one holds up nothing else."""

    def __init__(self, check: Callable[[], object]) -> None:
        self._check, self._ended_at = check, 0.0
        self._latest: Future[bool] | None = None

    async def passes(self) -> bool:
        latest = self._latest
        if not latest or (latest.done() and time.monotonic() - self._ended_at >= SECONDS_REMEMBERED):
            latest = self._latest = Future()
            latest.set_running_or_notify_cancel()
            threading.Thread(target=self._run, args=(latest,), name="probe", daemon=True).start()
        try:
            return await asyncio.wait_for(asyncio.wrap_future(latest), SECONDS_TO_ANSWER)
        except TimeoutError:
            return False

    def _run(self, result: Future[bool]) -> None:
        try:
            self._check()
            passed = True
        except Exception:
            passed = False
        self._ended_at = time.monotonic()
        result.set_result(passed)


class Readiness:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._probes = Probe(self._ask_store), Probe(_ask_prefect)

    async def now(self) -> Prontidao:
        store, prefect = await asyncio.gather(*(probe.passes() for probe in self._probes))
        stopping = self._service.jobs.stopping.is_set()
        status = "ok" if store and prefect and not stopping else "indisponivel"
        return Prontidao(status=status, banco=store, prefect=prefect, parando=stopping)

    def _ask_store(self) -> None:
        with reading(self._service.settings) as connection:
            connection.execute(sa.text("SELECT version_num FROM lastro_version"))


def _ask_prefect() -> None:
    """Its own health route would answer a wrong password too."""
    with impatient_client(SECONDS_TO_ANSWER) as client:
        client.hello()
