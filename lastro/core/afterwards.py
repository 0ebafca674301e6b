"""Work that a reply need not wait for. It is done at once, unless its thread is collecting it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Chore = Callable[[], object]
_thread = threading.local()


def do(chore: Chore) -> None:
    if (chores := getattr(_thread, "chores", None)) is None:
        chore()
    else:
        chores.append(chore)


@contextmanager
def collecting(chores: list[Chore]) -> Iterator[None]:
    _thread.chores = chores
    try:
        yield
    finally:
        _thread.chores = None
