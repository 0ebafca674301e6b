"""Rows of the past, written straight into the store."""

from datetime import timedelta

import sqlalchemy as sa

from lastro.browser.store import tables as browser
from lastro.core.database import reading, writing
from lastro.core.settings import Settings, load
from lastro.core.times import now
from lastro.research.store.tables import calls, questions


def ago(**span):
    return now() - timedelta(**span)


def insert(table, *rows):
    with writing(load(Settings)) as connection:
        for row in rows:
            connection.execute(table.insert(), row)


def column(of):
    with reading(load(Settings)) as connection:
        return sorted(connection.scalars(sa.select(of)))


def call(at, source="brapi", *, down=False, **more):
    times = {"started_at": at - timedelta(seconds=2), "deadline": at, "ended_at": at}
    row = {"source": source, "account": "a", "key": "k", "cost": 1, "outage": down}
    insert(calls, row | times | {"fault": "timeout" if down else None} | more)


def question(at, status="sucesso_completo"):
    numbers = dict.fromkeys(("seconds", "confidence", "calls", "tokens"), 1)
    insert(questions, {"flow_run": "r", "ended_at": at, "status": status, "steps": "[]"} | numbers)


def click(at, milliseconds, *, success=True):
    """A command of one action."""
    run = {"user_id": "u", "session_id": "s", "run_id": "r", "created_at": at}
    step = {"step": 1, "action": "click", "params": {}, "verification": {}, "success": success}
    insert(browser.results, run | step | {"execution_time": milliseconds})
    insert(browser.reports, run | {"status": "verified" if success else "failed", "response": ""})
