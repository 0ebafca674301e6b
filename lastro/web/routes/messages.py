"""The message bus: one envelope for every agent."""

import asyncio
import time
from functools import partial

from fastapi import Response

from data_contracts.base import loads
from data_contracts.service import Agente, Envelope, RespostaEnvelope
from lastro.web.agents import AGENTS, Agent
from lastro.web.jobs import Kind
from lastro.web.replies import Json, new_router
from lastro.web.service import Served

router = new_router()
_PRIORITIES = ("CRITICA", "ALTA", "NORMAL", "BAIXA")


def _reply(agent: Agent, job_id: str, given: dict[str, object]) -> RespostaEnvelope:
    envelope, started = Envelope.model_validate(given), time.monotonic()
    outcome = agent.call(job_id, envelope)
    return RespostaEnvelope(
        response_id=job_id,
        message_id_original=envelope.message_id,
        tempo_processamento=round(time.monotonic() - started, 3),
        **outcome,
    )


KINDS = {
    name: Kind(agent.lane, partial(_reply, agent), repeatable=agent.repeatable)
    for name, agent in AGENTS.items()
}


@router.get("/agents", response_model=list[Agente])
async def agents() -> Response:
    """The agents that a message may be addressed to."""
    return Json([agent.card for agent in AGENTS.values()])


@router.post("/messages", response_model=RespostaEnvelope, responses={202: {"model": RespostaEnvelope}})
async def message(body: Envelope, service: Served) -> Response:
    """Waits for the answer until `timeout`. With 202 the work goes on, and a repeat gets its answer."""
    agent = AGENTS[body.destinatario]
    seconds = body.timeout or agent.card.timeout_padrao
    checked = await asyncio.to_thread(agent.checked, body.model_copy(update={"timeout": seconds}))
    job = await asyncio.to_thread(
        service.jobs.accept,
        body.destinatario,
        checked,
        key=f"message\0{body.remetente}\0{body.message_id}",
        identity=body.payload.model_dump(exclude={"callback_esperado"}),
        priority=_PRIORITIES.index(body.prioridade),
    )
    job = await service.jobs.wait(job, seconds if body.payload.callback_esperado else 0)
    if job.reply:
        return Json(loads(job.reply))
    named = partial(RespostaEnvelope, response_id=job.id, message_id_original=body.message_id)
    if job.error:
        return Json(named(status="falha_total", payload={"erro": job.error}))
    return Json(named(status="em_andamento"), 202)
