"""The audit trail and the open sessions. None of it starts Prefect or drives a browser."""

import socket
from datetime import datetime

import sqlalchemy as sa

from data_contracts.browser import AuditRow, OpenSession
from lastro.browser import hosts
from lastro.browser.command import DEFAULT_USER
from lastro.browser.store import tables
from lastro.core.database import Store, open_store
from lastro.core.settings import Settings, load
from lastro.core.times import in_utc, now


def audit(*, user: str | None = None, session: str | None = None, limit: int = 50) -> list[AuditRow]:
    """The latest steps, oldest first."""
    trail = tables.audit_trail
    chosen = {name: value for name, value in (("user_id", user), ("session_id", session)) if value}
    query = sa.select(trail).filter_by(**chosen).order_by(trail.c.executed_at.desc()).limit(limit)
    with open_store(load(Settings)) as store, store.reading() as connection:
        rows = connection.execute(query).mappings().all()
    return [
        AuditRow.model_validate({**row, "executed_at": _utc(row["executed_at"]), "files": row["files"] or []})
        for row in reversed(rows)
    ]


def sessions(user: str | None = None) -> list[OpenSession]:
    """Those on this machine."""
    settings = load(Settings)
    with open_store(settings) as store:
        return [each for each in _still_open(store, settings) if user in (None, each.user_id)]


def close(session: str, user: str | None = None) -> bool:
    """Ends a user's session, with its tabs and cookies. Returns whether it was open."""
    settings = load(Settings)
    was_open = hosts.end(hosts.folder_of(settings, user or DEFAULT_USER, session))
    with open_store(settings) as store:
        _still_open(store, settings)
    return was_open


def _still_open(store: Store, settings: Settings) -> list[OpenSession]:
    """A session closes itself when it is idle, and its row learns of that here."""
    table, found = tables.sessions, []
    query = sa.select(table).filter_by(closed_at=None, machine=socket.gethostname()).order_by(table.c.id)
    with store.writing() as connection:
        for row in connection.execute(query).all():
            if hosts.running(hosts.folder_of(settings, row.user_id, row.session_id)):
                times = {"created_at": _utc(row.created_at), "last_used_at": _utc(row.last_used_at)}
                named = {"session_id": row.session_id, "user_id": row.user_id, "executor": row.executor}
                found.append(OpenSession.model_validate(named | times | {"url": row.url}))
            else:
                connection.execute(table.update().filter_by(id=row.id).values(closed_at=now()))
    return found


def _utc(moment: datetime) -> datetime:
    return in_utc(moment, "UTC")
