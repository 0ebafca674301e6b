"""What the service watches of research, besides `reports.stats`."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

import sqlalchemy as sa

from data_contracts.service_health import UsoCache
from lastro.core.figures import Outcomes, percent
from lastro.core.times import SECOND, from_micros
from lastro.research.model import NAMES
from lastro.research.rules import health
from lastro.research.store.tables import cache, calls, questions

WHOLE = "pesquisa"
_HOUR = 3600 * SECOND
_QUESTIONS_SAMPLED = 2000


def outcomes(connection: sa.Connection, start: datetime) -> list[Outcomes]:
    hour = (sa.type_coerce(questions.c.ended_at, sa.BigInteger) // _HOUR).label("hour")
    ended = sa.select(hour, questions.c.status).where(questions.c.ended_at >= start).subquery()
    rows = connection.execute(sa.select(ended.c.hour, ended.c.status, sa.func.count()).group_by(*ended.c))
    return [Outcomes(from_micros(n * _HOUR), status.startswith("sucesso"), many) for n, status, many in rows]


def past_trips(connection: sa.Connection, start: datetime) -> Iterator[tuple[str, datetime, datetime]]:
    """Each source, or `WHOLE`, whose breaker has both opened and closed since `start`, and when."""
    telling = (calls.c.ended_at.is_not(None), calls.c.outage | calls.c.fault.is_(None))
    of_calls = sa.select(calls.c.outage, calls.c.ended_at).where(calls.c.started_at >= start, *telling)
    queries = {str(source): of_calls.filter_by(source=source) for source in NAMES}
    queries[WHOLE] = sa.select(questions.c.outage, questions.c.ended_at).where(
        questions.c.ended_at >= start, questions.c.outage.is_not(None)
    )
    for name, query in queries.items():
        verdicts = [(outage, ended) for outage, ended in connection.execute(query.order_by("ended_at"))]
        yield from ((name, opened, closed) for opened, closed in health.past_trips(verdicts))


def cache_use(connection: sa.Connection, start: datetime, moment: datetime) -> list[UsoCache]:
    """Hits are counted over the period's latest questions."""
    is_fresh = (cache.c.expires_at > moment) & cache.c.invalidated.is_(None)
    sizes = sa.select(cache.c.source, sa.func.count(), sa.func.count().filter(is_fresh))
    held = {source: (all_, fresh) for source, all_, fresh in connection.execute(sizes.group_by("source"))}
    hits, misses = _lookups(connection, start)
    return [
        UsoCache(
            fonte=source,
            entradas=held.get(source, (0, 0))[0],
            frescas=held.get(source, (0, 0))[1],
            consultas=hits[source] + misses[source],
            acertos=hits[source],
            taxa_acerto=percent(hits[source], hits[source] + misses[source]),
        )
        for source in NAMES
    ]


def _lookups(connection: sa.Connection, start: datetime) -> tuple[Counter[str], Counter[str]]:
    """By source. An entry that stood in for a failed call is no hit."""
    latest = sa.select(questions.c.steps).where(questions.c.ended_at >= start)
    hits, misses = Counter[str](), Counter[str]()
    for steps in connection.scalars(latest.order_by(questions.c.ended_at.desc()).limit(_QUESTIONS_SAMPLED)):
        step = {each["etapa"]: each for each in json.loads(steps)}
        tried, found = step.get("execucao", {}).get("chamadas", []), step.get("cache", {}).get("acertos", [])
        missed = {call["chave"] for call in tried if call["requisicoes"] or call["falha"]}
        misses.update(map(_source_of, missed))
        hits.update(map(_source_of, {hit["chave"] for hit in found} - missed))
    return hits, misses


def _source_of(key: str) -> str:
    return key.partition(":")[0]
