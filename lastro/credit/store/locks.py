"""The credit locks. Take a source's first, and never the posting lock together with a destination's."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from lastro.core.database import Store
from lastro.core.locks import Lock, lock, named, waiting
from lastro.core.settings import Settings
from lastro.credit.store import claims

TURN_SECONDS = 3600
# A worker starts no request once its lock was last seen this long ago, and the others wait for longer.
LEASE_SECONDS, _GRACE_SECONDS = 1.0, 2.0


def source_lock(store: Store, source: str, settings: Settings) -> AbstractContextManager[None]:
    return lock(store, f"credit source {source}", wait=settings.lock_wait_seconds)


def posting_lock(store: Store) -> AbstractContextManager[None]:
    return lock(store, "credit posting", wait=TURN_SECONDS)


def worker_lock(store: Store, worker: str) -> Lock:
    """A worker's claims stand while it holds this. Its name is used once."""
    return named(store, f"credit worker {worker}")


def claiming_turn(store: Store, url: str) -> Lock:
    """Held for the moment in which a worker claims clients."""
    return named(store, _of_destination(url))


def claiming_lock(store: Store, url: str) -> AbstractContextManager[None]:
    """The same lock, waited for."""
    return lock(store, _of_destination(url), wait=TURN_SECONDS)


def pacing_lock(store: Store, url: str) -> AbstractContextManager[None]:
    """A destination with a rate limit has one worker at a time, since each keeps its own pace."""
    return lock(store, f"credit pace {url}", wait=TURN_SECONDS)


@contextmanager
def delivery_lock(store: Store, url: str) -> Iterator[None]:
    """Nothing is being sent to this destination during the block: every claim has ended, and none starts."""
    with claiming_lock(store, url):
        watch, turns = WorkerWatch(store, url), waiting(TURN_SECONDS)
        while watch.look():
            next(turns)
        yield


def _of_destination(url: str) -> str:
    return f"credit delivery {url}"


class WorkerWatch:
    """Ends the claims of the workers that have lost their lock, once they have surely stopped sending."""

    def __init__(self, store: Store, url: str, itself: str | None = None) -> None:
        self._store, self._url, self._itself = store, url, itself
        self.dead: dict[str, float] = {}  # those that still have claims, and when each was found

    def look(self) -> set[str]:
        """Returns the other workers that have claims."""
        with self._store.reading() as connection:
            others = claims.workers(connection, self._url) - {self._itself}
        self.dead = {worker: found for worker, found in self.dead.items() if worker in others}
        for worker in others - self.dead.keys():
            if (its_lock := worker_lock(self._store, worker)).take():
                its_lock.release(for_good=True)
                self.dead[worker] = time.monotonic()
        for worker, found in list(self.dead.items()):
            if time.monotonic() - found >= _GRACE_SECONDS:
                with self._store.writing() as connection:
                    claims.drop(connection, self._url, worker)
                others.remove(worker)
                del self.dead[worker]
        return others
