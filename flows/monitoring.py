"""Joins what each part says of itself into figures and alerts. It starts no flow run."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import Any

import sqlalchemy as sa
from prefect.client.orchestration import SyncPrefectClient

from blocks import alerts
from data_contracts.service_health import Alertas, Desfechos, FluxoMedido, Hora
from lastro.browser import monitoring as browser
from lastro.core.database import Store, open_store
from lastro.core.figures import Outcomes
from lastro.core.locks import lock
from lastro.core.settings import Settings, load
from lastro.core.times import now
from lastro.credit import monitoring as credit
from lastro.research import monitoring as research
from lastro.research import reports
from lastro.research.model import NAMES
from lastro.service import alert_rules as rules
from lastro.service import episodes
from lastro.service.alert_rules import Condition
from lastro.service.upkeep import AlertSettings
from tasks import run_history

HOUR = timedelta(hours=1)
_WORK: dict[FluxoMedido, str] = {
    "research": "Perguntas de pesquisa",
    "browser": "Comandos do navegador",
    "credit": "Execuções de crédito",
}
_BREAKERS = {str(source): name for source, name in NAMES.items()} | {research.WHOLE: "Pesquisa"}
_SECONDS_FOR_PREFECT = 15
Logger = logging.Logger | logging.LoggerAdapter[Any]


def outcomes(connection: sa.Connection, start: datetime) -> dict[FluxoMedido, list[Outcomes]]:
    return {
        "research": research.outcomes(connection, start),
        "browser": browser.outcomes(connection, start),
        "credit": credit.outcomes(connection, start),
    }


def summed(ended: Iterable[Outcomes]) -> Desfechos:
    totals = {True: 0, False: 0}
    for each in ended:
        totals[each.succeeded] += each.number
    return Desfechos(sucessos=totals[True], falhas=totals[False])


def hourly(connection: sa.Connection, start: datetime, end: datetime) -> list[Hora]:
    first = start.replace(minute=0, second=0, microsecond=0)
    ended: dict[tuple[int, FluxoMedido], list[Outcomes]] = defaultdict(list)
    for flow, listed in outcomes(connection, start).items():
        for each in listed:
            ended[(each.at - first) // HOUR, flow].append(each)
    return [
        Hora(
            inicio=first + hour * HOUR,
            por_fluxo={flow: summed(ended[hour, flow]) for flow in _WORK},
            **summed(each for flow in _WORK for each in ended[hour, flow]).model_dump(),
        )
        for hour in range((end - first) // HOUR + 1)
    ]


def recurring_sources(connection: sa.Connection, settings: Settings) -> list[Any]:
    return credit.recurring(connection, settings.home / "uploads")


def check(settings: Settings, log: Logger, *, wait: float) -> Alertas:
    """Updates the episodes and sends the new ones. Raises `BusyError` if another check outlasts `wait`."""
    with open_store(settings) as store, lock(store, episodes.LOCK, wait=wait):
        moment = now()
        with store.reading() as connection:
            found = [*_of_work(connection, moment), *_of_research(connection, moment)]
            found += _of_credit(connection, settings, moment)
        unknown = []
        try:
            found += _of_flow_runs(moment)
        except Exception as error:
            log.warning("Flow runs could not be counted (%s)", type(error).__name__)
            unknown = [("falhas", flow) for flow in run_history.FLOWS]
        with store.writing() as connection:
            episodes.update(connection, filter(None, found), moment, unknown)
        with run_history.impatient_client(_SECONDS_FOR_PREFECT) as client:
            _send(store, client, log)
        with store.reading() as connection:
            return episodes.listed(connection)


def _send(store: Store, client: SyncPrefectClient, log: Logger) -> None:
    """Only an error's type is logged: its text may hold a webhook's address, which is a secret."""
    try:
        episodes.announce(store, partial(alerts.emit, client))
    finally:
        for slug, error in episodes.notify(store, partial(alerts.channels, client)).items():
            log.warning("The %s block failed (%s), and will be tried again", slug, type(error).__name__)


def _of_work(connection: sa.Connection, moment: datetime) -> Iterator[Condition | None]:
    for flow, ended in outcomes(connection, moment - HOUR).items():
        yield rules.failures(flow, _WORK[flow], summed(ended))


def _of_flow_runs(moment: datetime) -> list[Condition | None]:
    with run_history.impatient_client(_SECONDS_FOR_PREFECT) as client:
        ended = run_history.outcomes(client, moment - HOUR)
    return [rules.failures(flow, f"Execuções do fluxo {flow}", ended[flow]) for flow in ended]


def _of_research(connection: sa.Connection, moment: datetime) -> Iterator[Condition | None]:
    stats = reports.stats_from(connection, hours=1)
    yield rules.breaker(research.WHOLE, _BREAKERS[research.WHOLE], stats.disjuntor)
    for source in stats.fontes:
        yield rules.quota(source.fonte, NAMES[source.fonte], source.cota)
        yield rules.breaker(source.fonte, NAMES[source.fonte], source.disjuntor)
    for name, opened, closed in research.past_trips(connection, moment - HOUR):
        yield rules.past_breaker(name, _BREAKERS[name], opened, closed)


def _of_credit(connection: sa.Connection, settings: Settings, moment: datetime) -> Iterator[Condition | None]:
    for hold in credit.held(connection):
        yield rules.held_batch(*hold)
    if sources := recurring_sources(connection, settings):
        hours, arrivals = load(AlertSettings).silent_hours, _arrivals(connection.engine.url)
        arrivals.catch_up(connection)
        limit = hours * HOUR if hours else None
        for source in sources:
            yield rules.silence(source.id, arrivals.times[source.id], source.known_since, moment, limit)


@lru_cache(maxsize=1)
def _arrivals(_: sa.URL) -> credit.Arrivals:
    return credit.Arrivals()
