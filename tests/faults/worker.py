"""The fork server. It imports Lastro once, and forks a process for each run."""

import gc
import os
import signal
import socket
import sys
import traceback
from contextlib import ExitStack, suppress
from importlib import import_module
from multiprocessing.connection import Connection

import pytest
import sqlalchemy as sa

from lastro.core import database
from lastro.core.errors import LastroError
from lastro.core.settings import Settings, load
from lastro.credit import reports, request
from lastro.credit.delivery import backlog
from lastro.credit.sources_file import load_sources
from tests.faults import bugs
from tests.faults.seams import Seams
from tests.faults.world import BEGINNING, WAVE
from tests.support import shortcuts
from tests.support.office import run_stages

_QUEUE = "SELECT client, key FROM credit_updates ORDER BY event_id"
_LOG = """
    SELECT source, client, coalesce(reference, ''), type, amount, status FROM credit_events AS e
    WHERE version = (SELECT max(version) FROM credit_events WHERE key = e.key AND occurrence = e.occurrence)
"""
_shortcuts = ExitStack()


def update(job):
    if job["prefect"]:
        return import_module("flows.credit").update_credit(job["file"], job["until"]).model_dump()
    return run_stages(request.update(load_sources(job["file"]), job["until"], False, None)).model_dump()


def replay(job):
    if job["prefect"]:
        return import_module("flows.credit").replay_credit().model_dump()
    return run_stages(request.replay(load(Settings), [], replace=False, append=False)).model_dump()


def deliver(job):
    if job["prefect"]:
        return import_module("flows.credit").deliver_credit().model_dump()
    return backlog.deliver("deliver", load(Settings), lambda sources: {}).model_dump()


def audit(job):
    """What the store holds, and what a dry run makes of every row that the sources have."""
    with database.open_store(load(Settings)) as store, store.reading() as connection:
        posted, logged = (list(map(tuple, connection.execute(sa.text(query)))) for query in (_QUEUE, _LOG))
    everything = request.backfill(load_sources(job["file"]), BEGINNING - WAVE, job["until"], True, None)
    return {
        "records": [record.model_dump() for record in reports.records()],
        "pending": [item.model_dump() for item in reports.pending()],
        "status": reports.status(100).model_dump(),
        "posted": posted,
        "logged": logged,
        "reread": run_stages(everything).model_dump() if job["reread"] else None,
    }


ACTIONS = {action.__name__: action for action in (update, replay, deliver, audit)}


def work(harness, job):
    if job["prefect"]:
        _shortcuts.close()
    seams = Seams(harness, job["stops"])
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(job["folder"])
            for name, value in job["environment"].items():
                patch.setenv(name, value)
            if job["bug"]:
                bugs.BUGS[job["bug"]](patch)
            with seams.installed(patch):
                ending = "result", ACTIONS[job["action"]](job)
    except LastroError as error:
        ending = "error", f"{type(error).__name__}: {error}"
    except Exception:
        ending = "crash", traceback.format_exc(-8)
    harness.send((*ending, seams.calls))


def serve(control):
    """Each message brings the channel of one run. A warm-up runs here, so that forks find the caches full."""
    while (message := socket.recv_fds(control, 1, 1))[0]:
        with Connection(message[1][0]) as harness:
            if (job := harness.recv())["warm_up"]:
                harness.send(os.getpid())
                work(harness, job)
                gc.collect()
                gc.freeze()
            elif os.fork() == 0:
                try:
                    control.close()
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    with suppress(EOFError, ConnectionError):
                        harness.send(os.getpid())
                        work(harness, job)
                finally:
                    os._exit(0)


def reap(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


if __name__ == "__main__":
    gc.disable()
    signal.signal(signal.SIGCHLD, reap)
    for module in sys.argv[2:]:
        import_module(module)
    _shortcuts.enter_context(shortcuts.taken())
    serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
