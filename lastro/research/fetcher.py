"""Meets one question's needs: from the source, else by the four levels of fallback."""

import asyncio
from collections.abc import Iterable

from lastro.core.times import now
from lastro.research.collector import Errand
from lastro.research.model import (
    ABSENCES,
    FAILURES,
    UNREACHABLE,
    Call,
    CallError,
    Entry,
    Fault,
    Finding,
    Level,
    Need,
)
from lastro.research.rules import freshness
from lastro.research.session import Outcome, Session
from lastro.research.store import cache


class Fetcher:
    """`hurried` takes an expired entry rather than call. `cache_only` makes no call at all."""

    def __init__(
        self, session: Session, deadline: float, *, fresh: bool, hurried: bool, cache_only: bool
    ) -> None:
        self.session, self.deadline = session, deadline
        self._fresh, self._hurried, self._cache_only = fresh, hurried and not fresh, cache_only
        self.errands: list[Errand] = []
        self.findings: list[Finding] = []

    async def find_all(self, needs: Iterable[Need]) -> list[Finding]:
        """A need that another's reply also answers waits for it, and so makes no call of its own."""
        givers: dict[str, asyncio.Task[Finding]] = {}

        async def in_turn(need: Need) -> Finding:
            if need.routes and (giver := givers.get(need.routes[0].key)):
                await giver
            return await self.find(need)

        tasks = [(need, asyncio.create_task(in_turn(need))) for need in needs]
        for need, task in tasks:
            if need.routes and (other := need.routes[0].also_answers):
                givers[other.key] = task
        return await asyncio.gather(*(task for _, task in tasks))

    async def find(self, need: Need) -> Finding:
        self.findings.append(finding := Finding(need))
        if self._hurried or self._cache_only:
            self._without_calling(finding)
        if not finding.entry and not self._cache_only:
            await self._from_routes(finding)
            if not finding.entry:
                await self._from_fallbacks(finding)
        return finding

    def _without_calling(self, finding: Finding) -> None:
        entry = self._stored(finding.need, finding.need.routes)
        if entry and freshness.is_fresh(entry, now()) and not (self._cache_only and self._fresh):
            finding.entry, finding.level = entry, Level.PRIMARY
            return
        if entry and (self._cache_only or freshness.serves_in_a_hurry(entry, now())):
            recent = freshness.fallback_level(entry, now()) == Level.RECENT_CACHE
            finding.entry, finding.level = entry, Level.RECENT_CACHE if recent else Level.OLD_CACHE
        if self._cache_only and finding.need.routes:
            error = CallError(Fault.BREAKER, "não consultado: o circuit breaker da pesquisa está aberto")
            finding.failures.append((finding.need.routes[0], error))

    async def _from_routes(self, finding: Finding) -> None:
        """A later route has full worth where a source lacks the data, but not where it failed."""
        for call in finding.need.routes:
            earlier = {error.fault for tried, error in finding.failures if tried.source == call.source}
            if earlier & UNREACHABLE or (Fault.NO_KEY in earlier and not call.anonymous):
                continue
            failed = finding.faults & FAILURES
            if failed and self._from_cache(finding, Level.RECENT_CACHE, [c for c, _ in finding.failures]):
                return
            if entry := await self._ask(finding, call):
                finding.entry, finding.level = entry, Level.ALTERNATIVE if failed else Level.PRIMARY
                return

    async def _from_fallbacks(self, finding: Finding) -> None:
        need = finding.need
        if need.kind == "numerica" and finding.is_absent:
            return
        if self._from_cache(finding, Level.RECENT_CACHE, need.routes):
            return
        for call in () if need.optional else need.searches:
            if any(
                c.source == call.source and e.fault not in ABSENCES | {Fault.BAD_REQUEST}
                for c, e in finding.failures
            ):
                continue
            if entry := await self._ask(finding, call):
                if need.kind != "numerica":
                    finding.entry, finding.level = entry, Level.ALTERNATIVE
                    return
                finding.text = entry  # text never becomes a number, so an old number is still of use
                break
        usable = need.routes if need.kind == "numerica" else need.routes + need.searches
        if (
            not self._from_cache(finding, Level.OLD_CACHE, usable)
            and finding.text
            and finding.faults & FAILURES
        ):
            finding.level = Level.ALTERNATIVE

    def _from_cache(self, finding: Finding, lowest: Level, calls: Iterable[Call]) -> bool:
        entry = self._stored(finding.need, calls)
        if entry and (level := freshness.fallback_level(entry, now())) in (Level.RECENT_CACHE, lowest):
            finding.entry, finding.level = entry, level
        return finding.entry is not None

    def _stored(self, need: Need, calls: Iterable[Call]) -> Entry | None:
        """The newest entry of any of these calls."""
        entries = self.session.store.read(lambda connection: [cache.find(connection, c.key) for c in calls])
        useful = (e for e in entries or [] if e and e.fetched_at >= (need.since or e.fetched_at))
        return max(useful, key=lambda entry: entry.fetched_at, default=None)

    async def _ask(self, finding: Finding, call: Call) -> Entry | None:
        fresh = self._fresh and not finding.need.is_lookup
        pending, errand = self.session.outcome(call, self.deadline, fresh=fresh)
        if errand:
            self.errands.append(errand)
        outcome: Outcome = await pending
        if isinstance(outcome, Entry):
            return outcome
        finding.failures.append((call, outcome))
        return None
