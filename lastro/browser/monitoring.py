"""How the browser's commands and actions have done, from the audit trail."""

from collections import defaultdict
from datetime import datetime
from statistics import fmean

import sqlalchemy as sa

from data_contracts.service_health import AcaoNavegador
from lastro.browser.store.tables import reports, results
from lastro.core.figures import Outcomes, p95, percent
from lastro.core.times import in_utc


def outcomes(connection: sa.Connection, start: datetime) -> list[Outcomes]:
    query = sa.select(reports.c.created_at, reports.c.status).where(reports.c.created_at >= start)
    return [Outcomes(in_utc(at, "UTC"), status == "verified") for at, status in connection.execute(query)]


def actions(connection: sa.Connection, start: datetime) -> list[AcaoNavegador]:
    """Those that have ended."""
    query = sa.select(results.c.action, results.c.success, results.c.execution_time).where(
        results.c.created_at >= start, results.c.execution_time.is_not(None)
    )
    steps: dict[str, list[tuple[bool, float]]] = defaultdict(list)
    for action, success, milliseconds in connection.execute(query):
        steps[action].append((success, milliseconds / 1000))
    return [_figures(action, steps[action]) for action in sorted(steps)]


def _figures(action: str, steps: list[tuple[bool, float]]) -> AcaoNavegador:
    successes, seconds = sum(success for success, _ in steps), [taken for _, taken in steps]
    return AcaoNavegador(
        acao=action,
        execucoes=len(steps),
        falhas=len(steps) - successes,
        taxa_sucesso=percent(successes, len(steps)) or 0,
        latencia_media=round(fmean(seconds), 3),
        latencia_p95=round(p95(seconds), 3),
    )
