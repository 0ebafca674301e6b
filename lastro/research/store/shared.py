"""The store as a question uses it: briefly, from many threads, and never at the cost of the answer."""

import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import lru_cache
from typing import TypeVar

import sqlalchemy as sa

from lastro.core.database import StorePool, store_url
from lastro.core.errors import StoreError
from lastro.core.settings import Settings

T = TypeVar("T")
_RESPITE_SECONDS = 5
_pool = StorePool(busy_seconds=2)


class Shared:
    """When the store fails, or a credit run holds SQLite's write lock, work goes on without it.

    An operation then gives None, and others of its kind are not tried for a few seconds.
    """

    def __init__(self, url: sa.URL) -> None:
        self._url = url
        self._failed_at = {False: -float("inf"), True: -float("inf")}
        self._problem = ""
        # SQLite's waiters poll, so among many busy threads one could miss every turn and give up.
        self._writers = threading.Lock() if url.get_backend_name() == "sqlite" else nullcontext()

    def read(self, action: Callable[[sa.Connection], T]) -> T | None:
        return self._attempt(action, writes=False)

    def write(self, action: Callable[[sa.Connection], T]) -> T | None:
        with self._writers:
            return self._attempt(action, writes=True)

    def problem_since(self, moment: float) -> str | None:
        return self._problem if max(self._failed_at.values()) + _RESPITE_SECONDS > moment else None

    def _attempt(self, action: Callable[[sa.Connection], T], *, writes: bool) -> T | None:
        if time.monotonic() < max(self._failed_at[False], self._failed_at[writes]) + _RESPITE_SECONDS:
            return None
        try:
            with (
                _pool.store(self._url) as store,
                store.writing() if writes else store.reading() as connection,
            ):
                return action(connection)
        except StoreError as error:
            self._failed_at[writes], self._problem = time.monotonic(), str(error)
            return None


def shared(settings: Settings) -> Shared:
    return _of_url(store_url(settings))


_of_url = lru_cache(maxsize=4)(Shared)
