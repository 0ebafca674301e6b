"""What the questions of one flow run share: the services, the store, and each call, started once."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import datetime

from lastro.core.retry import RetryPolicy
from lastro.core.times import now
from lastro.research import collector
from lastro.research.collector import Errand
from lastro.research.model import Call, CallError, Entry
from lastro.research.services import Services
from lastro.research.store.shared import Shared

Outcome = Entry | CallError
_GATHERING_TICKS = 8
_SMALLEST_LANE = 4


@dataclass(kw_only=True)
class Session:
    """`start` runs errands concurrently, with retries. A `patient` run waits out rate limits."""

    name: str
    services: Services
    store: Shared
    retry: RetryPolicy
    start: Callable[[list[Errand]], Sequence[Future[Outcome]]]
    log: Callable[[Mapping[str, object]], None]
    patient: bool = False
    began_at: datetime = field(default_factory=now)
    began: float = field(default_factory=time.monotonic)
    _outcomes: dict[tuple[str, bool, float], asyncio.Task[Outcome]] = field(default_factory=dict)
    _lanes: dict[str, asyncio.Semaphore] = field(default_factory=dict)
    _waiting: list[Errand] = field(default_factory=list)
    _started: dict[Errand, Future[Outcome]] = field(default_factory=dict)

    def outcome(
        self, call: Call, deadline: float, *, fresh: bool
    ) -> tuple[asyncio.Task[Outcome], Errand | None]:
        """The call's outcome to come, and its errand unless an equal call was asked for on equal terms."""
        terms = call.key, fresh, deadline
        if known := self._outcomes.get(terms):
            return known, None
        service = self.services[call.source]
        errand = Errand(
            call,
            service.without_key() if call.anonymous and service.key else service,
            self.store,
            self.retry,
            deadline=deadline,
            fresh_since=self.began_at if fresh else None,
            patient=self.patient,
        )
        self._outcomes[terms] = asyncio.create_task(self._run(errand))
        return self._outcomes[terms], errand

    async def _run(self, errand: Errand) -> Outcome:
        """A call holds a thread while it waits for its source, so each account has only a few started."""
        size = max(_SMALLEST_LANE, errand.service.concurrency)
        async with self._lanes.setdefault(errand.service.account, asyncio.Semaphore(size)):
            if time.monotonic() >= errand.deadline:  # only the cache can answer now, and needs no task
                return collector.last_look(errand)
            self._waiting.append(errand)
            for _ in range(_GATHERING_TICKS):  # lets every need that is ready ask, and all start together
                await asyncio.sleep(0)
            if self._waiting:
                errands, self._waiting = self._waiting, []
                self._started.update(zip(errands, self.start(errands), strict=True))
            return await asyncio.wrap_future(self._started.pop(errand))
