"""A second core for large runs. Arrow, NumPy and the database drivers work without Python's lock."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_SHORT_TURN = 0.0002  # seconds; an import holds Python's lock for 5 ms at a time otherwise
_importing = threading.Lock()


def in_order(work: Callable[[Item], Result], items: Iterable[Item], ahead: int = 2) -> Iterator[Result]:
    """`map`, with `work` running in other threads on up to `ahead` items beyond the one last yielded.

    The items are taken in the caller's thread, so they may come from its connection.
    """
    with ThreadPoolExecutor(ahead, "lastro-batch") as pool:
        started: deque[Future[Result]] = deque()
        for item in items:
            if len(started) == ahead:
                started[0].result()
            started.append(pool.submit(work, item))
            del item
            if len(started) > ahead:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()


def import_meanwhile(load: Callable[[], None]) -> None:
    """Starts on a slow import that is sure to be needed. Whoever needs it loads it too, to meet any error."""

    def in_short_turns() -> None:
        with _importing, suppress(Exception):
            usual = sys.getswitchinterval()
            sys.setswitchinterval(_SHORT_TURN)
            try:
                load()
            finally:
                sys.setswitchinterval(usual)

    threading.Thread(target=in_short_turns, name="lastro-import").start()
