"""Where a source's read starts, and how far its checkpoint may move."""

from datetime import datetime, timedelta

from lastro.core.times import EPOCH


def read_start(
    checkpoint: datetime | None, look_back: timedelta, oldest_pending: datetime | None, end: datetime
) -> datetime:
    start = checkpoint - look_back if checkpoint else EPOCH
    return min(start, oldest_pending or start, end)


def advance(checkpoint: datetime | None, planned_end: datetime, read_began: datetime) -> datetime:
    """After a complete read: never back, past the planned end, or past the time that the read began."""
    reached = min(planned_end, read_began)
    return max(checkpoint or reached, reached)
