"""The one retry policy: bounded attempts, exponential back-off and `Retry-After`."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

from lastro.core.errors import UnavailableError
from lastro.core.settings import Settings

T = TypeVar("T")
LONGEST_WAIT_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class RetryPolicy:
    attempts: int
    first_wait: float

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(attempts=settings.retry_attempts, first_wait=settings.retry_wait_seconds)

    def wait_after(self, attempt: int, retry_after: float | None = None) -> float | None:
        """Seconds to wait after a failed attempt, counted from 1, or None to give up.

        A server that asks for more than a minute is left for a later run.
        """
        if attempt >= self.attempts or (retry_after or 0) > LONGEST_WAIT_SECONDS:
            return None
        backoff = self.first_wait * 2.0 ** min(attempt - 1, 64) * random.uniform(0.75, 1.25)
        return max(retry_after or 0, min(backoff, LONGEST_WAIT_SECONDS))

    def call(self, action: Callable[[], T]) -> T:
        """Repeats `action` while it raises `UnavailableError`, and raises the last one."""
        attempt = 1
        while True:
            try:
                return action()
            except UnavailableError as error:
                if (wait := self.wait_after(attempt, error.retry_after)) is None:
                    raise
            time.sleep(wait)
            attempt += 1
