"""Where a source's read starts, and how far its checkpoint may move."""

from datetime import datetime, timedelta

from lastro.core.times import EPOCH


def read_start(
    checkpoint: datetime | None, look_back: timedelta, oldest_pending: datetime | None, end: datetime
) -> datetime:
    start = checkpoint - look_back if checkpoint else EPOCH
    return min(start, oldest_pending or start, end)


def advance(
    checkpoint: datetime | None, first: datetime | None, planned_end: datetime, read_began: datetime
) -> datetime | None:
    """After a complete read: never back, past the planned end, or past the time that the read began.

    A run that ends before the `first` checkpoint sets none, or the next would read what lies between.
    """
    reached = min(planned_end, read_began)
    if first and reached < first:
        return checkpoint
    return max(checkpoint or reached, reached)
