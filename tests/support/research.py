"""Research without Prefect, and a way to make its store older."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from lastro.core.database import open_store
from lastro.core.retry import RetryPolicy
from lastro.core.schema import Instant
from lastro.core.settings import Settings, load
from lastro.research import collector, inquiry
from lastro.research.services import load_services
from lastro.research.session import Session
from lastro.research.store import tables
from lastro.research.store.shared import shared


def _with_retries(errand):
    while not (entry := collector.attempt(errand)) and errand.retry_at:
        pass
    return entry or errand.failure


def ask_without_prefect(objetivo, contexto=None, **request):
    return answer_all([{"objetivo": objetivo, "contexto": contexto, **request}], patient=False)[0]


def answer_all(requests, *, patient=True):
    settings = load(Settings)
    with ThreadPoolExecutor(16) as threads:
        session = Session(
            name="test",
            services=load_services(),
            store=shared(settings),
            retry=RetryPolicy.of(settings),
            start=lambda errands: [threads.submit(_with_retries, errand) for errand in errands],
            log=lambda record: None,
            patient=patient,
        )
        return inquiry.answer_all(session, requests)


def pass_time(**span):
    """Makes everything that research has stored this much older."""
    micros = timedelta(**span) // timedelta(microseconds=1)
    with open_store(load(Settings)) as store, store.writing() as connection:
        for table in (tables.cache, tables.calls, tables.refusals, tables.questions):
            times = [f'"{c.name}" = "{c.name}" - {micros}' for c in table.c if isinstance(c.type, Instant)]
            connection.exec_driver_sql(f"UPDATE {table.name} SET {', '.join(times)}")
