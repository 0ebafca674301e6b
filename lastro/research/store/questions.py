"""The log of answered questions, with no word of the questions themselves."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from data_contracts.base import dumps
from data_contracts.research import RespostaPesquisa
from data_contracts.research_reports import Disjuntor
from lastro.research.rules import health
from lastro.research.store.tables import questions

_LONGEST_STREAK_SHOWN = 50


def record(
    connection: sa.Connection,
    flow_run: str,
    answer: RespostaPesquisa,
    outage: bool | None,
    steps: Sequence[object],
    now: datetime,
) -> None:
    row = {
        "flow_run": flow_run,
        "ended_at": now,
        "seconds": answer.recursos_consumidos.tempo_execucao,
        "status": answer.status,
        "confidence": answer.metadados.confiabilidade_geral,
        "calls": answer.recursos_consumidos.chamadas_api_externas,
        "tokens": answer.recursos_consumidos.tokens_usados,
        "outage": outage,
        "steps": dumps(steps).decode(),
    }
    connection.execute(questions.insert(), row)


def breaker(connection: sa.Connection, now: datetime) -> Disjuntor:
    """The breaker of research as a whole."""
    query = sa.select(questions.c.outage, questions.c.ended_at).where(questions.c.outage.is_not(None))
    rows = connection.execute(query.order_by(questions.c.ended_at.desc()).limit(_LONGEST_STREAK_SHOWN))
    return health.breaker([(outage, ended) for outage, ended in rows], now)


def forgive(connection: sa.Connection) -> None:
    connection.execute(questions.update().where(questions.c.outage).values(outage=None))


def totals(connection: sa.Connection, start: datetime) -> Sequence[sa.Row[Any]]:
    """Each status's `number` of questions since `start`, and their `seconds`, `calls` and `tokens`."""
    sums = (sa.func.sum(questions.c[name]).label(name) for name in ("seconds", "calls", "tokens"))
    query = sa.select(questions.c.status, sa.func.count().label("number"), *sums)
    return connection.execute(query.where(questions.c.ended_at >= start).group_by(questions.c.status)).all()
