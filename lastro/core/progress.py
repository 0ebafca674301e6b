"""Progress of long work, for whoever is watching in this process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, int, int | None], None]
Listener = Callable[[str, object], None]
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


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


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Calls `listener(event, value)` for what the work inside announces, from any of its threads."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def announce(event: str, value: object) -> None:
    """`run` has a flow run's id, `step` a browser step's result, and `stage` a credit stage's number."""
    if listener := _listener.get():
        listener(event, value)
