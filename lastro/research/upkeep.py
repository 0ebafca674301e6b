"""Removes what research no longer needs."""

from datetime import datetime

from lastro.core.settings import Settings
from lastro.core.sweeping import sweep
from lastro.core.times import now
from lastro.research.model import Group
from lastro.research.rules import freshness
from lastro.research.store.calls import counts_towards_quota
from lastro.research.store.tables import cache, calls, questions, refusals


def remove_old_cache(settings: Settings, before: datetime) -> int:
    """Never an entry that could still stand in for a failed source."""
    moment, removed = now(), 0
    for group in Group:
        if (useful := freshness.useful_for(group)) is not None:
            is_old = cache.c.fetched_at < min(before, moment - useful)
            removed += sweep(settings, cache, cache.c.data_group == group, is_old)
    return removed


def remove_old_telemetry(settings: Settings, before: datetime) -> int:
    return (
        sweep(settings, calls, calls.c.started_at < before, ~counts_towards_quota(now()))
        + sweep(settings, questions, questions.c.ended_at < before)
        + sweep(settings, refusals, refusals.c.until < before)
    )
