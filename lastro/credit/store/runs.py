"""The list of runs."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from data_contracts.credit import ResultadoExecucao
from data_contracts.credit_reports import Execucao
from lastro.core.times import now
from lastro.credit.store.tables import runs

_RUNNING = "em_andamento"


def start(connection: sa.Connection, name: str, locked: Collection[str], relevance_rules: str) -> int:
    """An earlier run that is still open on a source whose lock we hold has died."""
    for run in connection.execute(sa.select(runs.c.id, runs.c.sources).filter_by(state=_RUNNING)).all():
        if set(run.sources) & set(locked):
            interrupt(connection, run.id)
    insert = runs.insert().values(
        name=name, sources=list(locked), state=_RUNNING, relevance_rules=relevance_rules, started_at=now()
    )
    return int(connection.scalars(insert.returning(runs.c.id)).one())


def interrupt(connection: sa.Connection, run: int) -> None:
    connection.execute(runs.update().filter_by(id=run, state=_RUNNING).values(state="interrompida"))


def committed(connection: sa.Connection, run: int, kind: str, as_of: datetime) -> None:
    connection.execute(runs.update().filter_by(id=run).values(kind=kind, as_of=as_of))


def mark(connection: sa.Connection, ids: Collection[int], *, undone: bool) -> None:
    connection.execute(runs.update().where(runs.c.id.in_(ids)).values(undone=undone or None))


def latest_as_of(connection: sa.Connection, undoing: int | None, redoing: Collection[int]) -> datetime | None:
    """That of the latest update that stands, once these runs are undone or redone."""
    stands = (runs.c.undone.is_(None) | runs.c.id.in_(redoing)) & (runs.c.id != (undoing or 0))
    query = sa.select(runs.c.as_of).filter_by(kind="update").where(stands)
    moment: datetime | None = connection.scalar(query.order_by(runs.c.id.desc()).limit(1))
    return moment


def last_as_of(connection: sa.Connection) -> datetime | None:
    """The time as of which the records count their days late."""
    query = sa.select(runs.c.as_of).where(runs.c.as_of.is_not(None)).order_by(runs.c.id.desc())
    moment: datetime | None = connection.scalar(query.limit(1))
    return moment


def starting_with(connection: sa.Connection, start: str) -> Sequence[Any]:
    """The latest run of this very name, or else those whose names start so."""
    query = sa.select(*runs.c["id", "name", "sources", "state", "kind"]).order_by(runs.c.id.desc())
    exact = connection.execute(query.where(runs.c.name == start).limit(1)).all()
    return exact or connection.execute(query.where(runs.c.name.startswith(start, autoescape=True))).all()


def finish(connection: sa.Connection, run: int, result: ResultadoExecucao) -> None:
    state = "concluida" if result.ok else "com_falhas"
    ending = {"state": state, "ended_at": now(), "result": result.model_dump_json()}
    connection.execute(runs.update().filter_by(id=run).values(ending))


def latest(connection: sa.Connection, count: int) -> list[Execucao]:
    return list(map(_summary, connection.execute(sa.select(runs).order_by(runs.c.id.desc()).limit(count))))


def named(connection: sa.Connection, name: str) -> tuple[Execucao, ResultadoExecucao | None] | None:
    run = connection.execute(sa.select(runs).filter_by(name=name).order_by(runs.c.id.desc())).first()
    return (_summary(run), _result(run)) if run else None


def _result(run: Any) -> ResultadoExecucao | None:
    return ResultadoExecucao.model_validate_json(run.result) if run.result else None


def _summary(run: Any) -> Execucao:
    result = _result(run)
    counts = result.resumo_execucao.model_dump(exclude={"para_reprocessamento"}) if result else {}
    return Execucao(
        id_execucao=run.name,
        estado=run.state,
        fontes=run.sources,
        inicio=run.started_at,
        fim=run.ended_at,
        desfeita=bool(run.undone),
        desfaz=result and result.desfaz,
        **counts,
    )
