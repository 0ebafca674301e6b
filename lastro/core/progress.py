"""Progress of long work, for whoever is watching in this process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, int, int | None], None]
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Calls `watcher(step, rows just done, total if known)`, from any thread of the work inside."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report(step: str, done: int = 0, total: int | None = None) -> None:
    if watcher := _watcher.get():
        watcher(step, done, total)
