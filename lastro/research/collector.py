"""One attempt at one call: wait for its turn, send it, and write down how it went."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from data_contracts.base import dumps
from data_contracts.research_readings import Leitura
from lastro.core.http import Reply
from lastro.core.retry import RetryPolicy
from lastro.core.times import now
from lastro.research.clients import replies, transport
from lastro.research.model import OUTAGES, Call, CallError, Entry, Fault, Level
from lastro.research.rules import events, freshness, health
from lastro.research.services import Service
from lastro.research.store import cache, calls
from lastro.research.store.shared import Shared

MOST_ATTEMPTS = 3
_MOST_REQUESTS = 10
_POLL_SECONDS = 0.02
_SHORTEST_TRY_SECONDS = 0.2
_LEASE_MARGIN_SECONDS = 2


class Errand:
    """A call, and what has happened to it in one run. Not a dataclass, which Prefect would take apart.

    It is over by `deadline`, on the monotonic clock. With `fresh_since`, no older entry will do.
    A `patient` one waits out the pauses that a source asks for.
    """

    def __init__(
        self,
        call: Call,
        service: Service,
        store: Shared,
        retry: RetryPolicy,
        *,
        deadline: float,
        fresh_since: datetime | None,
        patient: bool,
    ) -> None:
        self.call, self.service, self.store, self.retry = call, service, store, retry
        self.deadline, self.fresh_since, self.patient = deadline, fresh_since, patient
        self.attempts = self.requests = self.outdated = 0
        self.seconds = 0.0
        self.failure: CallError | None = None
        self.retry_at: float | None = None
        self.awaited: int | None = None
        self.stored: Entry | None = None


@dataclass(frozen=True)
class _Turn:
    timeout: float
    previous: Entry | None = None
    hurried: bool = False  # we cut its timeout short for want of time, so a timeout proves nothing
    number: int | None = None


def attempt(errand: Errand) -> Entry | None:
    """On a failure it gives None, and sets `errand.failure`, and `errand.retry_at` if a retry may help."""
    time.sleep(max(0.0, (errand.retry_at or 0) - time.monotonic()))
    errand.attempts, errand.retry_at, sent = errand.attempts + 1, None, errand.requests
    try:
        transport.check_key(errand.service)
        entry = _obtain(errand)
    except CallError as error:
        if errand.failure is None or error.fault not in (Fault.BREAKER, Fault.NO_TURN):
            errand.failure = error
        asked = errand.requests > sent or errand.awaited
        errand.retry_at, errand.awaited = _retry_at(errand, error) if asked else None, None
        return None
    errand.failure = None
    return entry


def last_look(errand: Errand) -> Entry | CallError:
    """The outcome of an errand whose time ran out before it started. It makes no request."""
    try:
        return _obtain(errand)
    except CallError as error:
        return error


def _obtain(errand: Errand) -> Entry:
    """A 429 that a later turn will cure uses up no attempt."""
    while not isinstance(turn := _wait_for_turn(errand), Entry):
        try:
            return _request(errand, turn)
        except CallError as error:
            curable = error.fault == Fault.TOO_FAST and (errand.patient or error.retry_after is None)
            if not (curable and turn.number and errand.requests < _MOST_REQUESTS):
                raise
    return turn


def _retry_at(errand: Errand, error: CallError) -> float | None:
    """A timeout is not retried: it has spent the time that the call had."""
    transient = error.fault == Fault.DOWN or (error.fault == Fault.TOO_FAST and not errand.patient)
    if not transient or errand.attempts >= MOST_ATTEMPTS:
        return None
    if (wait := errand.retry.wait_after(errand.attempts, error.retry_after)) is None:
        return None
    moment = time.monotonic() + wait
    return moment if moment + _SHORTEST_TRY_SECONDS < errand.deadline else None


def _wait_for_turn(errand: Errand) -> Entry | _Turn:
    while True:
        # Look before taking the write lock, so that those who only wait do not queue for it.
        verdict = errand.store.read(lambda connection: _judge(connection, errand))
        if isinstance(verdict, _Turn):
            verdict = errand.store.write(lambda connection: _take(connection, errand)) or verdict
        if verdict is None:
            return _turn(errand, errand.service.timeouts[1], None)
        if not isinstance(verdict, float):
            return verdict
        if time.monotonic() + verdict + _SHORTEST_TRY_SECONDS > errand.deadline:
            raise CallError(
                Fault.NO_TURN, "timeout: o prazo acabou à espera de outras chamadas à mesma fonte"
            )
        time.sleep(verdict)


def _take(connection: sa.Connection, errand: Errand) -> Entry | _Turn | float:
    calls.hold(connection, errand.service)
    if not isinstance(turn := _judge(connection, errand), _Turn):
        return turn
    lease = timedelta(seconds=turn.timeout + _LEASE_MARGIN_SECONDS)
    number = calls.begin(connection, errand.service, errand.call, now(), now() + lease)
    return _Turn(turn.timeout, turn.previous, turn.hurried, number)


def _judge(connection: sa.Connection, errand: Errand) -> Entry | _Turn | float:
    """An entry that will do, a turn to ask, or the seconds to wait. Raises if the call is not to be made."""
    call, service = errand.call, errand.service
    # The log is read first: a call that has ended in it has its entry in the cache.
    past, entry, moment = calls.latest(connection, service), cache.find(connection, call.key), now()
    if (
        entry
        and freshness.is_fresh(entry, moment)
        and entry.fetched_at >= (errand.fresh_since or entry.fetched_at)
    ):
        return entry
    if refusal := calls.refusal(connection, service, call, moment):
        raise refusal
    awaited = next((p for p in past if p.id == errand.awaited), None)
    if awaited and awaited.fault and awaited.fault not in (Fault.NO_TURN, Fault.TOO_FAST):
        raise CallError(Fault(awaited.fault), awaited.reason or "")
    if twin := next((p for p in health.in_flight(past, moment) if p.key == call.key), None):
        errand.awaited = twin.id if twin.account == service.account else None
        return _POLL_SECONDS
    if until := health.source_breaker(past, moment).aberto_ate:
        wait = (until - moment).total_seconds()
        raise CallError(Fault.BREAKER, f"circuit breaker aberto por mais {wait:.0f} s", wait)
    if wait := health.rate_wait(service, past, moment):
        too_late = time.monotonic() + wait + _SHORTEST_TRY_SECONDS > errand.deadline
        if too_late or health.pauses_are_futile(service, past):
            raise CallError(Fault.TOO_FAST, f"limite de requisições: nova vez em {wait:.0f} s", wait)
        return wait
    if not health.has_slot(service, past, moment):
        return _POLL_SECONDS
    return _turn(errand, health.timeout(service, past), entry)


def _turn(errand: Errand, timeout: float, entry: Entry | None) -> _Turn:
    """All attempts share one timeout, which is halved when a recent entry is at hand to fall back on."""
    if entry and freshness.fallback_level(entry, now()) == Level.RECENT_CACHE:
        timeout /= 2
    left = min(timeout - errand.seconds, errand.deadline - time.monotonic())
    if left < _SHORTEST_TRY_SECONDS:
        raise CallError(Fault.NO_TURN, "timeout: o prazo da pesquisa acabou antes desta chamada")
    return _Turn(left, entry, hurried=left < min(timeout, errand.service.timeouts[0]))


def _request(errand: Errand, turn: _Turn) -> Entry:
    errand.requests += 1
    started, reply = time.monotonic(), None
    try:
        reply = transport.send(errand.service, errand.call, turn.timeout)
        reading = replies.read_reply(errand.service, errand.call, reply)
    except CallError as error:
        failure = _blame(errand, turn, reply, error)
        errand.store.write(lambda connection: _record_failure(connection, errand, turn, reply, failure))
        raise failure from None
    finally:
        errand.seconds += time.monotonic() - started
    entry = _entry(errand.call, reading, turn.previous)
    errand.store.write(lambda connection: _record_success(connection, errand, turn, reply, entry, reading))
    return entry


def _blame(errand: Errand, turn: _Turn, reply: Reply | None, error: CallError) -> CallError:
    """Our own haste is no outage, and our own crowding calls for no pause: it has no `retry_after`."""
    if error.fault == Fault.TIMEOUT and turn.hurried:
        return CallError(Fault.NO_TURN, f"{error}, o que restava do prazo da pesquisa")
    if error.fault == Fault.TOO_FAST and reply:
        past = errand.store.read(lambda connection: calls.latest(connection, errand.service)) or []
        if health.was_crowded(past, turn.number, replies.header_count(reply, replies.CONCURRENCY_HEADER)):
            return CallError(Fault.TOO_FAST, str(error))
    return error


def _entry(call: Call, reading: Leitura, previous: Entry | None) -> Entry:
    moment, content = now(), dumps(reading.model_dump(exclude_defaults=True))
    expires = freshness.expiry(call.group, reading, previous, moment)
    return Entry(call.key, call.source, call.group, call.entity, moment, expires, None, content)


def _record_success(
    connection: sa.Connection, errand: Errand, turn: _Turn, reply: Reply, entry: Entry, reading: Leitura
) -> None:
    cache.save(connection, entry)
    if other := errand.call.also_answers:
        with suppress(CallError):
            found = replies.read_reply(errand.service, other, reply)
            cache.save(connection, _entry(other, found, cache.find(connection, other.key)))
    _end(connection, errand, turn, reply)
    # What was fetched since this call started is no older than what it found.
    started = entry.fetched_at - timedelta(seconds=errand.seconds + _LEASE_MARGIN_SECONDS)
    for event in sorted(events.events(reading, started), key=lambda event: event.entity):
        errand.outdated += cache.outdate(connection, event, entry.fetched_at)


def _record_failure(
    connection: sa.Connection, errand: Errand, turn: _Turn, reply: Reply | None, error: CallError
) -> None:
    if error.fault in health.REMEMBERED:
        calls.remember(connection, errand.service, errand.call, error, now())
    seconds = error.retry_after if error.fault == Fault.TOO_FAST else None
    pause = None if seconds is None else now() + timedelta(seconds=seconds)
    # A call counts once towards the breaker, however often it is retried.
    outage = error.fault in OUTAGES and errand.attempts == 1
    _end(
        connection,
        errand,
        turn,
        reply,
        fault=error.fault,
        reason=str(error),
        outage=outage,
        pause_until=pause,
    )


def _end(
    connection: sa.Connection, errand: Errand, turn: _Turn, reply: Reply | None, **outcome: object
) -> None:
    if reply:
        limit, left = replies.stated_quota(errand.service, reply)
        outcome |= {"quota_limit": limit, "quota_left": left} if limit else {}
        outcome["concurrency"] = replies.header_count(reply, replies.CONCURRENCY_HEADER)
    else:
        outcome["cost"] = 0
    if turn.number:
        calls.end(connection, turn.number, ended_at=now(), **outcome)
