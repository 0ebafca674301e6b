"""How long each kind of data is fresh, and how long it may still stand in after a failure."""

from datetime import datetime, time, timedelta

from data_contracts.research_readings import Leitura
from lastro.core.times import in_utc, local_day
from lastro.research.model import Entry, Group, Level

HOUR = timedelta(hours=1)
TIME_TO_LIVE = {
    Group.PRICE: 5 * HOUR,
    Group.INDICATOR: 5 * HOUR,
    Group.EXCHANGE: 5 * HOUR,
    Group.CRYPTO: 5 * HOUR,
    Group.DIVIDEND: 24 * HOUR,
    Group.FUNDAMENTAL: 24 * HOUR,
    Group.NEWS: 6 * HOUR,
    Group.HISTORY: 24 * HOUR,
    Group.ANNUAL: 72 * HOUR,
    Group.FACT: 72 * HOUR,
}
VOLATILE_PERCENT = 5
VOLATILE_TIME_TO_LIVE = 2 * HOUR
HURRIED_LIMIT = 7 * 24 * HOUR
_RECENT = {Group.NEWS: 6 * HOUR}
_USUALLY_OLD = 48 * HOUR
_OLD = {Group.NEWS: 7 * 24 * HOUR, Group.FACT: timedelta.max}


def expiry(group: Group, reading: Leitura, previous: Entry | None, now: datetime) -> datetime:
    """A recent history also ends at midnight, since tomorrow's "ontem" needs today's close."""
    expires = now + (VOLATILE_TIME_TO_LIVE if _is_volatile(reading, previous, now) else TIME_TO_LIVE[group])
    if group == Group.HISTORY:
        return min(expires, in_utc(datetime.combine(local_day(now) + 24 * HOUR, time.min)))
    return expires


def _is_volatile(reading: Leitura, previous: Entry | None, now: datetime) -> bool:
    """Its price has moved more than 5% in the day, or since we saw it less than an hour ago."""
    if not (price := reading.valores.get("preco_atual")):
        return False
    moves = [reading.valores.get("variacao_dia", 0)]
    if previous and now - previous.fetched_at <= HOUR:
        moves.append(100 * (price / previous.reading.valores.get("preco_atual", price) - 1))
    return any(move > VOLATILE_PERCENT or move < -VOLATILE_PERCENT for move in moves)


def is_fresh(entry: Entry, now: datetime) -> bool:
    return now < entry.expires_at and not entry.invalidated


def fallback_level(entry: Entry, now: datetime) -> Level:
    """What an entry is worth once its source has failed."""
    group, age = Group(entry.data_group), now - entry.fetched_at
    if age < max(TIME_TO_LIVE[group], _RECENT.get(group, 24 * HOUR)):
        return Level.OLD_CACHE if entry.invalidated else Level.RECENT_CACHE
    return Level.OLD_CACHE if age <= _OLD.get(group, _USUALLY_OLD) else Level.MISSING


def useful_for(group: Group) -> timedelta | None:
    """The age up to which an entry may serve in a hurry or after a failure. None if there is no limit."""
    age = max(TIME_TO_LIVE[group], HURRIED_LIMIT, _OLD.get(group, _USUALLY_OLD))
    return None if age == timedelta.max else age


def serves_in_a_hurry(entry: Entry, now: datetime) -> bool:
    return now - entry.fetched_at <= HURRIED_LIMIT and not entry.invalidated
