"""Alerts as episodes, each announced once. Whoever changes them holds the lock named `LOCK`."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from data_contracts.service_health import Alerta, Alertas
from lastro.core.database import Store
from lastro.core.masking import mask, printable
from lastro.core.times import now
from lastro.service.alert_rules import Condition
from lastro.service.tables import alerts

LOCK = "alerts"
RETRIED_AFTER_ITS_END = timedelta(hours=24)
Send = Callable[[Alerta], None]
_RECENT_SHOWN = 50
_IS_OPEN = alerts.c.ended_at.is_(None)


def update(
    connection: sa.Connection,
    found: Iterable[Condition],
    moment: datetime,
    unknown: Collection[tuple[str, str]] = (),
) -> None:
    """Opens an episode for what is new, and ends the others, unless their kind and subject are `unknown`."""
    masked = [replace(c, subject=_safe(c.subject), message=_safe(c.message)) for c in found]
    for condition in masked:
        if condition.lasted:
            _note_past(connection, condition, *condition.lasted)
    present = {(c.kind, c.subject): c for c in masked if not c.lasted}
    for row in connection.execute(alerts.select().where(_IS_OPEN)).all():
        if still := present.pop((row.kind, row.subject), None):
            _set(connection, row.id, message=still.message)
        elif (row.kind, row.subject) not in unknown:
            _set(connection, row.id, ended_at=max(moment, row.started_at))
    for condition in present.values():
        _insert(connection, condition, moment, None)


def _note_past(connection: sa.Connection, condition: Condition, began: datetime, ended: datetime) -> None:
    same = alerts.select().filter_by(kind=condition.kind, subject=condition.subject)
    overlapping = same.where(alerts.c.started_at <= ended, _IS_OPEN | (alerts.c.ended_at >= began))
    if not (known := connection.execute(overlapping).first()):
        _insert(connection, condition, began, ended)
    elif not known.ended_at:
        _set(connection, known.id, ended_at=ended)


def announce(store: Store, send: Send) -> None:
    for row in _awaiting(store, alerts.c.announced_at):
        send(_contract(row))
        with store.writing() as connection:
            _set(connection, row.id, announced_at=now())


def notify(store: Store, channels: Callable[[], Mapping[str, Send]]) -> dict[str, Exception]:
    """Returns the channels that failed. The next call tries them again, and only them."""
    rows, failed = _awaiting(store, alerts.c.notified_at), dict[str, Exception]()
    known = channels() if rows else {}
    for row in rows:
        reached = set(row.reached)
        for name in sorted(known.keys() - reached - failed.keys()):
            try:
                known[name](_contract(row))
            except Exception as error:
                failed[name] = error
                continue
            reached.add(name)
            with store.writing() as connection:
                _set(connection, row.id, reached=sorted(reached))
        if reached and reached >= known.keys():
            with store.writing() as connection:
                _set(connection, row.id, notified_at=now())
    return failed


def listed(connection: sa.Connection) -> Alertas:
    open_ = alerts.select().where(_IS_OPEN).order_by(alerts.c.id.desc())
    ended = alerts.select().where(~_IS_OPEN).order_by(alerts.c.ended_at.desc()).limit(_RECENT_SHOWN)
    return Alertas(
        abertos=[_contract(row) for row in connection.execute(open_)],
        recentes=[_contract(row) for row in connection.execute(ended)],
    )


def _awaiting(store: Store, done_at: sa.Column[datetime]) -> list[Any]:
    is_news = _IS_OPEN | (alerts.c.ended_at > now() - RETRIED_AFTER_ITS_END)
    with store.reading() as connection:
        return list(connection.execute(alerts.select().where(done_at.is_(None), is_news).order_by("id")))


def _insert(connection: sa.Connection, condition: Condition, began: datetime, ended: datetime | None) -> None:
    row = {"kind": condition.kind, "subject": condition.subject, "message": condition.message}
    connection.execute(alerts.insert().values(**row, started_at=began, ended_at=ended, reached=[]))


def _set(connection: sa.Connection, episode: int, **values: object) -> None:
    connection.execute(alerts.update().filter_by(id=episode).values(values))


def _safe(text: str) -> str:
    return printable(mask(text))


def _contract(row: Any) -> Alerta:
    return Alerta(
        id=row.id,
        tipo=row.kind,
        assunto=row.subject,
        mensagem=row.message,
        inicio=row.started_at,
        fim=row.ended_at,
        notificado_em=row.notified_at,
    )
