"""Accepted work: once for a key, in order of priority, and across a restart."""

import asyncio
import threading

import httpx
import pytest
import sqlalchemy as sa

from data_contracts.service import Erro
from lastro.core import database, progress
from lastro.core.errors import ConflictError, StoreError, UsageError
from lastro.core.settings import Settings, load
from lastro.service import tables
from lastro.service.job_store import JobStore
from lastro.web.jobs import MOST_ATTEMPTS, Jobs, Kind
from lastro.web.lanes import Lane


@pytest.fixture
def start(new_store):
    new_store()

    def started(do, *, threads=1, repeatable=True):
        lanes = {"one": Lane("one", threads=threads, waiting=10)}
        jobs = Jobs(JobStore(load(Settings)), lanes, {"k": Kind("one", do, repeatable)})
        jobs.resume()
        return jobs

    return started


def echo(done):
    return lambda _, request: done.append(request) or Erro(erro=request)


def ended(jobs, job):
    return asyncio.run(jobs.wait(job, 30))


def test_a_key_is_done_once_and_only_for_one_request(start):
    done = []
    jobs = start(echo(done))
    first = ended(jobs, jobs.accept("k", "a", key="1"))
    assert (jobs.accept("k", "a", key="1"), done, first.state) == (first, ["a"], "done")
    with pytest.raises(ConflictError):
        jobs.accept("k", "b", key="1")


def test_waiting_work_survives_a_restart_encrypted_and_goes_by_priority(start):
    stopped, done = start(None, threads=0), []
    accepted = [stopped.accept("k", text, priority=rank) for text, rank in (("low", 3), ("secret", 1))]
    with database.reading(load(Settings)) as connection:
        assert b"secret" not in b"".join(connection.scalars(sa.select(tables.jobs.c.request)))
    release = threading.Event()
    lane = Lane("one", threads=1, waiting=10)
    lane.submit(release.wait, 0)
    jobs = Jobs(stopped.store, {"one": lane}, {"k": Kind("one", echo(done), True)})
    jobs.resume()
    release.set()
    assert ([ended(jobs, job).state for job in accepted], done) == (["done"] * 2, ["secret", "low"])
    with database.reading(load(Settings)) as connection:
        assert set(connection.scalars(sa.select(tables.jobs.c.request))) == {None}


@pytest.mark.parametrize(
    ("repeatable", "deaths", "state"),
    [(True, 1, "done"), (False, 1, "failed"), (True, MOST_ATTEMPTS, "failed")],
)
def test_half_done_work_is_repeated_only_where_that_is_safe(start, repeatable, deaths, state):
    stopped, done = start(None, threads=0), []
    job = stopped.accept("k", "a")
    for _ in range(deaths):
        stopped.store.start(job.id)
    assert (ended(start(echo(done), repeatable=repeatable), job).state, len(done)) == (state, state == "done")


def test_a_store_failure_is_tried_again_and_a_misuse_is_the_jobs_error(start):
    failures = [UsageError("wrong"), StoreError("down")]

    def do(*_):
        raise failures.pop()

    jobs = start(do)
    assert (ended(jobs, jobs.accept("k", "a")).error, failures) == ("wrong", [])


@pytest.mark.parametrize(("has_started", "state"), [(False, "done"), (True, "failed")])
def test_work_that_has_not_started_waits_for_a_prefect_server_that_is_down(
    start, monkeypatch, has_started, state
):
    monkeypatch.setattr("lastro.web.jobs._SECONDS_BETWEEN_TRIES", 0)
    failures = [httpx.ConnectError("refused")] * (MOST_ATTEMPTS + 1)

    def do(_, request):
        if has_started:
            progress.announce("run", "1")
        if failures:
            raise RuntimeError("Failed to reach API") from failures.pop()
        return Erro(erro=request)

    jobs = start(do, repeatable=False)
    assert ended(jobs, jobs.accept("k", "a")).state == state
