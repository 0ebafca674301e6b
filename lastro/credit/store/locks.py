"""The credit locks. Take a source's before the others, and never one of those inside the other."""

from contextlib import AbstractContextManager

from lastro.core.database import Store
from lastro.core.locks import lock
from lastro.core.settings import Settings

_TURN_SECONDS = 3600


def source_lock(store: Store, source: str, settings: Settings) -> AbstractContextManager[None]:
    return lock(store, f"credit source {source}", wait=settings.lock_wait_seconds)


def posting_lock(store: Store) -> AbstractContextManager[None]:
    return lock(store, "credit posting", wait=_TURN_SECONDS)


def delivery_lock(store: Store, url: str) -> AbstractContextManager[None]:
    return lock(store, f"credit delivery {url}", wait=_TURN_SECONDS)
