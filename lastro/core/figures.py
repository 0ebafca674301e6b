"""The figures that every part reports of itself."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

FAILURE_ALERT_PERCENT = 10


class Outcomes(NamedTuple):
    """`number` pieces of work that ended alike, in the same hour as `at`."""

    at: datetime
    succeeded: bool
    number: int = 1


def percent(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 1) if whole else None


def p95(values: Sequence[float]) -> float:
    return sorted(values)[int(0.95 * len(values))]


def fails_too_often(failed: int, total: int) -> bool:
    return 100 * failed > FAILURE_ALERT_PERCENT * total
