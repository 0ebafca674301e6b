"""Readiness, metrics, and the console's health page. FastAPI runs the plain functions on threads."""

from datetime import datetime
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from data_contracts.service_health import Alertas, Fila, Logs, Prontidao, Saude
from flows import monitoring
from lastro.browser import monitoring as browser
from lastro.core.database import reading
from lastro.core.times import now, parse_time
from lastro.credit import reports as credit
from lastro.research import monitoring as research
from lastro.research import reports
from lastro.service import episodes
from lastro.web.replies import Json, new_router
from lastro.web.service import Served
from tasks import run_history

router = new_router("")
_MOST_HOURS = 24 * 31
_SECONDS_FOR_PREFECT = 10


@router.head("/health", include_in_schema=False)
@router.get("/health", response_model=Prontidao, responses={503: {"model": Prontidao}})
async def ready(request: Request) -> Response:
    """200 when the store and the Prefect server answer and the service is not stopping. It needs no token."""
    found: Prontidao = await request.app.state.readiness.now()
    return Json(found, 200 if found.status == "ok" else 503)


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> Response:
    """Prometheus text."""
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/api/health", response_model=Saude)
def health(service: Served, horas: Annotated[float, Query(gt=0, le=_MOST_HOURS)] = 24) -> Response:
    """How each source, browser action and flow has done in the last `horas`."""
    moment, credit_status = now(), credit.status()
    start = moment - horas * monitoring.HOUR
    with reading(service.settings) as connection:
        found = Saude(
            horas=horas,
            gerado_em=moment,
            pesquisa=reports.stats_from(connection, horas),
            cache=research.cache_use(connection, start, moment),
            navegador=browser.actions(connection, start),
            credito=credit_status,
            serie=monitoring.hourly(connection, start, moment),
            filas=[
                Fila(nome=lane.name, em_execucao=lane.running, em_espera=lane.waiting)
                for lane in service.lanes.values()
            ],
            prefect_ui=service.prefect_ui,
        )
    return Json(found)


@router.get("/api/alerts", response_model=Alertas)
def alerts(service: Served) -> Response:
    """The open episodes, and the latest that have ended."""
    with reading(service.settings) as connection:
        return Json(episodes.listed(connection))


@router.get("/api/logs", response_model=Logs)
def logs(service: Served, after: str = "") -> Response:
    """The latest lines of Lastro's flow runs or, with the last reply's `proximo` as `after`, the next."""
    start: datetime | None = parse_time(after, "after", zone="UTC") if after else None
    with run_history.impatient_client(_SECONDS_FOR_PREFECT) as client:
        return Json(run_history.logs(client, start, service.prefect_ui))
