"""Faults that have been reported against other loaders, one test for each kind."""

import subprocess
import sys
import threading
from datetime import UTC, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
import sqlalchemy as sa

from lastro.core.database import open_store
from lastro.core.settings import Settings, load
from lastro.core.times import from_micros
from lastro.credit import reports
from lastro.credit.store import tables
from tests.conftest import ROOT
from tests.support.office import CAIO, api_source, inline_source, parts, row
from tests.support.servers import DROP, CreditSystem, EventsApi, Response
from tests.support.services import wait_until

pytestmark = pytest.mark.alternate_stores


def at(clock, name, amount="100", **more):
    stamp = f"2025-12-01T{clock}" + ("" if "-" in clock else "Z")
    return row(amount, data=stamp, ref=name, updated_at=stamp, **more)


def test_a_row_written_later_in_the_checkpoints_own_second_is_applied_once(office, serve):
    api = EventsApi([at("10:00:00", "A")])
    source = api_source(serve(api), janela_retroativa="PT0S")
    office.run(source, until="2025-12-01T10:00:00Z")
    api.rows.append(at("10:00:00", "B"))
    assert parts(office.run(source, until="2025-12-01T11:00:00Z")) == {"aplicados": 1, "duplicados": 1}
    assert office.balance() == 200


def test_a_row_that_appears_just_behind_the_checkpoint_is_applied_once(office, serve):
    api = EventsApi()
    source = api_source(serve(api))
    office.run(source, until="2025-12-01T02:30:00Z")
    api.rows.append(at("02:29:59", "A"))
    for until in ("2025-12-01T03:00:00Z", "2025-12-01T04:00:00Z"):
        office.run(source, until=until)
        assert office.balance() == 100


def test_an_offset_time_is_compared_as_an_instant(office, serve):
    api = EventsApi()
    source = api_source(serve(api), janela_retroativa="PT0S")
    office.run(source, until="2025-12-01T10:00:00Z")
    api.rows.append(at("08:00:00-03:00", "A"))
    assert parts(office.run(source, until="2025-12-01T10:59:59Z")) == {}
    assert parts(office.run(source, until="2025-12-01T11:00:00Z")) == {"aplicados": 1}


def test_a_run_killed_among_unsorted_cursors_loses_nothing_and_frees_its_lock(office, serve):
    api = EventsApi([at(f"0{hour}:00:00", str(hour), str(hour)) for hour in (5, 1, 3, 2, 4)], size=1)
    killed = threading.Event()

    def answer(request):
        if "offset" in request.query:
            killed.wait(60)
        return api(request)

    server = serve(answer)
    source = api_source(server, janela_retroativa="PT0S")
    program = f"from tests.support.office import Office; Office({str(office.folder)!r}).run({source!r})"
    with subprocess.Popen([sys.executable, "-c", program], cwd=ROOT) as process:
        wait_until(lambda: len(server.requests) == 2)
        process.kill()
    killed.set()
    assert parts(office.run(source)) == {"aplicados": 5}
    assert office.balance() == 15
    assert [run.estado for run in reports.status().execucoes] == ["concluida", "interrompida"]
    assert list(load(Settings).folder("scratch").glob("run-*")) == []


@pytest.mark.parametrize(
    ("second_page", "cause"),
    [
        (lambda request: Response(b"down", 500), "HTTP 500"),
        (lambda request: {"data": [], "next": "/eventos?page=2"}, "já lida"),
        (lambda request: Response(b"<html>Login</html>"), "HTML"),
    ],
)
def test_a_source_whose_second_page_is_wrong_fails_by_name_and_keeps_its_checkpoint(
    office, serve, second_page, cause
):
    first = office.run(api_source(serve(EventsApi()), "banco"), until="2025-11-30")
    first_page = {"data": [at("10:00:00", "A")], "next": "/eventos?page=2"}
    server = serve(lambda request: second_page(request) if "page" in request.query else first_page)
    result = office.run(api_source(server, "banco"), inline_source([row("7")]))
    (failure,) = result.fontes_falhadas
    assert (failure.id_fonte, result.ok) == ("banco", False)
    assert "página 2" in failure.motivo
    assert cause in failure.motivo
    assert result.checkpoints["banco"] == first.checkpoints["banco"] == result.next_checkpoint_timestamp
    assert office.balance() == 7


@pytest.mark.parametrize("paging", ["offset", "pagina"])
@pytest.mark.parametrize("updated_at", ["2025-12-01T11:00:00Z", "2025-12-01T13:00:00Z"])
def test_a_row_updated_between_two_offset_pages_loses_no_other(office, serve, paging, updated_at):
    api = EventsApi([at(f"0{hour}:00:00", str(hour), str(10**hour)) for hour in range(5)], style="plain")

    def answer(request):
        if len(server.requests) == 2:
            api.rows.append(api.rows.pop(0) | {"updated_at": updated_at})
        return api(request)

    server = serve(answer)
    source = api_source(server, janela_retroativa="PT0S", api={"paginacao": paging})
    for until in ("2025-12-01T12:00:00Z", "2025-12-01T14:00:00Z"):
        assert office.run(source, until=until).ok
    assert office.balance() == 11111


def test_a_row_with_no_cursor_value_is_counted(office, serve):
    rows = [
        at("10:00:00", "A") | {"updated_at": None},
        at("10:00:00", "B") | {"updated_at": None, "data": None},
    ]
    result = office.run(api_source(serve(EventsApi(rows))))
    assert parts(result) == {"aplicados": 1, "rejeitados": 1}


def test_pending_then_confirmed_counts_once_and_a_correction_posts_the_difference(office, serve):
    # The API filters by the event's date, so only the pending event brings day 1 back into the window.
    api = EventsApi([row(data="2025-12-01T10:00:00Z", ref="A", status="pendente")], cursor="data")
    source = api_source(serve(api))
    for day in (1, 2, 3):
        assert parts(office.run(source, until=f"2025-12-0{day}")) == {"pendentes": 1}
    api.rows[0]["status"] = "confirmado"
    assert parts(office.run(source, until="2025-12-04")) == {"aplicados": 1}
    assert (office.balance(), parts(office.run(source, until="2025-12-05"))) == (100, {})
    api.rows[0]["valor"] = "110"
    office.backfill("2025-12-01", "2025-12-02", source)
    assert office.balance() == 110


def test_200000_rows_on_one_date_run_three_times_leave_no_duplicate_and_a_small_checkpoint(office, serve):
    rows = [row("1.00"), row("2.00")] * 25_000
    pages = [{"data": rows, "next": f"?page={number}" if number < 4 else None} for number in range(1, 5)]
    source = api_source(serve(lambda request: pages[int(request.query.get("page", 0))]))
    results = [office.run(source, until="2025-12-02T00:00:00Z") for _ in range(3)]
    assert [parts(result) for result in results] == [{"aplicados": 200_000}, *[{"duplicados": 200_000}] * 2]
    assert office.balance() == 300_000
    assert reports.status().fontes[0].checkpoint == datetime(2025, 12, 2, tzinfo=UTC)
    assert len(repr(stored(tables.sources))) < 2000


def test_json_numbers_are_exact_and_equal_to_their_brazilian_spelling(office, serve):
    rows = [row(amount, data="2025-12-01T10:00:00Z") for amount in (34.7, 19.99, 65.02, 100.0, "100,00")]
    assert parts(office.run(api_source(serve(EventsApi(rows))))) == {"aplicados": 4, "duplicados": 1}
    assert office.balance() == Decimal("219.71")


def test_a_cpf_keeps_its_zero_and_a_day_with_no_midnight_stays_that_day(office):
    office.write("a.csv", row(cpf=CAIO, data="04/11/2018"))
    office.run()
    (event,) = stored(tables.events)
    local = from_micros(event.date).astimezone(ZoneInfo("America/Sao_Paulo"))
    assert (event.client, local.date().isoformat()) == ("01234567890", "2018-11-04")


@pytest.mark.parametrize("lote", [None, 10])
@pytest.mark.parametrize("attempts", [4, 1])
def test_an_update_applied_before_the_connection_dropped_is_resent_as_it_was(
    office, serve, monkeypatch, lote, attempts
):
    monkeypatch.setenv("LASTRO_RETRY_ATTEMPTS", str(attempts))
    receiver = CreditSystem()

    def answer(request):
        response = receiver(request)
        return DROP if len(server.requests) == 1 else response

    server = serve(answer)
    office.write("a.csv", row())
    results = [office.run(destino={"tipo": "api", "url": server.url, "lote": lote}) for _ in range(2)]
    assert [result.ok for result in results] == [attempts > 1, True]
    first, second = server.requests
    assert (first.headers["idempotency-key"], first.body) == (second.headers["idempotency-key"], second.body)
    assert receiver.balances == office.balances()


def stored(table):
    with open_store(load(Settings)) as store, store.reading() as connection:
        return connection.execute(sa.select(table)).all()
