"""Named locks among the processes that share a store. A dead process's locks free themselves."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa
from filelock import FileLock, Timeout

from lastro.core import progress
from lastro.core.database import Store
from lastro.core.errors import BusyError, StoreError


@contextmanager
def lock(store: Store, name: str, *, wait: float) -> Iterator[None]:
    """Holds a lock for the block, or raises `BusyError` after `wait` seconds.

    On PostgreSQL it belongs to the store's own session, so a process that loses the lock has also
    lost the connection that it would write with. On SQLite it is a file lock beside the database.
    """
    digest = hashlib.sha256(name.encode()).digest()[:8]
    take, release = (_file_lock if store.is_sqlite else _advisory_lock)(store, digest)
    deadline = time.monotonic() + wait
    while not take():
        if time.monotonic() >= deadline:
            raise BusyError(f"outra execução em andamento não liberou a vez em {wait:g} s")
        progress.report("Waiting for another run")
        time.sleep(0.1)
    try:
        yield
    finally:
        release()


_Handles = tuple[Callable[[], bool], Callable[[], None]]


def _file_lock(store: Store, digest: bytes) -> _Handles:
    file = FileLock(f"{store.url.database}.locks/{digest.hex()}", blocking=False, thread_local=False)

    def take() -> bool:
        with suppress(Timeout):
            file.acquire()
        return file.is_locked

    return take, file.release


def _advisory_lock(store: Store, digest: bytes) -> _Handles:
    number = sa.literal(int.from_bytes(digest, signed=True), sa.BigInteger)

    def take() -> bool:
        with store.reading() as connection:
            return bool(connection.scalar(sa.select(sa.func.pg_try_advisory_lock(number))))

    def release() -> None:
        with suppress(StoreError), store.reading() as connection:  # a lost session has released it
            connection.execute(sa.select(sa.func.pg_advisory_unlock(number)))

    return take, release
