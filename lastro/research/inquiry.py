"""One question, from its analysis to its answer."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any

from data_contracts.research import RespostaPesquisa
from data_contracts.research_plan import MAX_ENTITIES, Ativo, Fonte, RequisicaoPesquisa
from lastro.core import progress
from lastro.core.masking import quote
from lastro.core.times import local_day, now
from lastro.research import planning, steps
from lastro.research.consolidation import Gathered, Studied, consolidate
from lastro.research.discovery import Discovery
from lastro.research.fetcher import Fetcher
from lastro.research.model import OUTAGES, Fault, Topic
from lastro.research.routing import Router
from lastro.research.rules import health
from lastro.research.rules.subject import Subject, inapplicable
from lastro.research.session import Session
from lastro.research.store import calls, questions

OVERHEAD_SECONDS = 2
PATIENCE_SECONDS = 1800
_SHARE_OF_CALLERS_TIMEOUT = 0.8
_SECONDS_TO_CONSOLIDATE, _SECONDS_PER_ASSET = 0.5, 0.03
_SOURCE_IS_OUT = OUTAGES | {Fault.BREAKER}


def answer_all(session: Session, given: Sequence[Mapping[str, object]]) -> list[RespostaPesquisa]:
    """Answers requests concurrently. A wrong one gets the structured error, and holds back no other."""

    async def one(fields: Mapping[str, object]) -> RespostaPesquisa:
        try:
            answer = await Inquiry(session, planning.checked(fields)).answer()
        except planning.InvalidRequestError as error:
            answer = planning.refusal(error)
        progress.report("Answer", 1, len(given))
        return answer

    async def every() -> list[RespostaPesquisa]:
        return await asyncio.gather(*map(one, given))

    with ThreadPoolExecutor(1) as thread:  # the caller's own thread may have a loop running, as in Jupyter
        return thread.submit(copy_context().run, asyncio.run, every()).result()


class Inquiry:
    def __init__(self, session: Session, request: RequisicaoPesquisa) -> None:
        self._session, self._request, self._today = session, request, local_day(now())
        self._plan = plan = planning.plan(request, self._today)
        if len(plan.ativos) + len(plan.nomes_desconhecidos) > MAX_ENTITIES:
            raise planning.InvalidRequestError(f"A pergunta passa do limite de {MAX_ENTITIES} ativos")
        self._router = Router(request, plan, session.services, self._today)
        breaker = session.store.read(lambda connection: questions.breaker(connection, now()))
        self._gathered = Gathered(plan, breaker_until=breaker.aberto_ate if breaker else None)
        seconds = self._seconds_allowed()
        to_consolidate = min(_SECONDS_TO_CONSOLIDATE + _SECONDS_PER_ASSET * len(plan.ativos), seconds / 4)
        self._fetcher = Fetcher(
            session,
            session.began + seconds - to_consolidate,
            fresh=request.dados_frescos or plan.exige_dado_fresco,
            hurried=request.priorizar_velocidade,
            cache_only=self._gathered.breaker_until is not None,
        )
        self._discovery = Discovery(self._fetcher, self._router)
        self._steps: list[Mapping[str, object]] = []

    def _seconds_allowed(self) -> float:
        """The longest timeout among the planned sources, two seconds, and each step that comes first."""
        plan, session = self._plan, self._session

        def timeout(source: Fonte) -> float:
            service = session.services[source]
            past = session.store.read(lambda connection: calls.latest(connection, service)) or []
            return max(service.timeouts[1], health.timeout(service, past))

        seconds: float = PATIENCE_SECONDS
        if not session.patient:
            earlier: list[Fonte] = ["serper"] * bool(plan.nomes_desconhecidos)
            earlier += ["brapi"] * bool(plan.setor)
            seconds = (
                max(map(timeout, plan.fontes_planejadas)) + OVERHEAD_SECONDS + sum(map(timeout, earlier))
            )
        return (
            min(seconds, _SHARE_OF_CALLERS_TIMEOUT * self._request.timeout)
            if self._request.timeout
            else seconds
        )

    async def answer(self) -> RespostaPesquisa:
        plan, gathered, sources = self._plan, self._gathered, self._plan.fontes_planejadas
        self._log(steps.analysis(plan), steps.routing(plan))
        work = [self._numbers()] if {"brapi", "bcb"} & set(sources) else []
        if problem := planning.period_problem(self._request, plan, self._today):
            (gathered.gaps if work else gathered.warnings).append(problem)
        # In a sector comparison Tavily is there to name the peers, unless an opinion is asked for too.
        peers_only = plan.setor and not {"entender_causa", "buscar_opiniao", "buscar_noticias"} & set(
            plan.intencao
        )
        needs = [self._router.context()] * ("tavily" in sources and not (peers_only and work))
        needs += [self._router.fact()] * ("serper" in sources)
        gathered.searches, _ = await asyncio.gather(self._fetcher.find_all(needs), asyncio.gather(*work))
        gathered.findings = self._fetcher.findings
        return self._conclude()

    async def _numbers(self) -> None:
        plan, gathered = self._plan, self._gathered
        if not (plan.ativos or plan.nomes_desconhecidos or plan.setor):
            gathered.gaps.append("A pergunta não cita nenhum ativo, moeda ou indicador que eu reconheça")
        known, discovered = await asyncio.gather(
            asyncio.gather(*map(self._study, plan.ativos)),
            asyncio.gather(*map(self._discover, plan.nomes_desconhecidos)),
        )
        gathered.studied = list(
            {each.subject.asset.codigo: each for each in [*known, *discovered] if each}.values()
        )
        if unmet := inapplicable(plan, [each.subject.asset for each in gathered.studied]):
            gathered.gaps.append(f"As fontes não têm {', '.join(unmet)} para os ativos citados")
        if plan.setor:
            gathered.peers = await self._discovery.peers(
                plan.setor, [s.subject.asset for s in gathered.studied]
            )
            if gathered.peers:
                studies = (self._study(peer, peer=True) for peer in gathered.peers.assets)
                gathered.studied_peers = await asyncio.gather(*studies)
            else:
                gathered.gaps.append("Não foi possível identificar as outras empresas do setor")

    async def _discover(self, name: str) -> Studied | None:
        if not (found := await self._discovery.ticker(name)):
            self._gathered.gaps.append(f"Não foi possível identificar o ativo {quote(name)}")
            return None
        self._gathered.warnings.append(
            f"{quote(name)} foi entendido como {found[0].codigo}, segundo: {found[1]}"
        )
        return await self._study(found[0])

    async def _study(self, asset: Ativo, *, peer: bool = False, typed: str | None = None) -> Studied:
        subject = Subject.of(asset, self._plan, self._today)
        findings = await self._fetcher.find_all(self._router.numbers(subject, peer=peer))
        unknown = any(
            f.need.topic == Topic.QUOTE and f.is_absent and Fault.NOT_FOUND in f.faults for f in findings
        )
        if unknown and not (typed or peer) and (successor := await self._discovery.successor(asset)):
            return await self._study(successor, typed=asset.codigo)
        return Studied(subject, findings, typed or asset.codigo)

    def _conclude(self) -> RespostaPesquisa:
        session, gathered, errands = self._session, self._gathered, self._fetcher.errands
        for source in dict.fromkeys(e.call.source for e in errands if e.requests and e.service.key):
            if (quota := session.store.read(partial(calls.quota, source=source, now=now()))) and quota.alerta:
                gathered.warnings.append(health.quota_alert(source, quota))
        if problem := session.store.problem_since(session.began):
            gathered.warnings.append(
                f"O cache e os limites compartilhados não puderam ser usados ({problem})"
            )
        requests = sum(errand.requests for errand in errands)
        answer = consolidate(gathered, requests, time.monotonic() - session.began, now())
        self._log(*steps.after(gathered, errands, answer, session.began_at))
        failed = answer.status == "falha_total" and any(f.faults & _SOURCE_IS_OUT for f in gathered.findings)
        reached = any(errand.requests and not errand.failure for errand in errands)
        outage = None if gathered.breaker_until else True if failed else False if reached else None
        session.store.write(lambda c: questions.record(c, session.name, answer, outage, self._steps, now()))
        return answer

    def _log(self, *records: Mapping[str, Any]) -> None:
        self._steps += records
        for record in records:
            self._session.log(record)
