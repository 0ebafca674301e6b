"""How far each source has been read, and what a run does with dates past its planned end."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from lastro.core.errors import StoreError, UsageError
from lastro.core.times import now
from lastro.credit import reports
from lastro.credit.discard import discard
from lastro.credit.stages import parse
from lastro.credit.store import sources
from tests.support.office import Office, api_source, file_source, inline_source, parts, row
from tests.support.servers import CreditSystem, EventsApi
from tests.support.services import wait_until

pytestmark = pytest.mark.alternate_stores


def utc(day, hour=0):
    return datetime(2025, 12, day, hour, tzinfo=UTC)


def test_a_read_starts_at_the_checkpoint_less_the_look_back(office, serve):
    server = serve(EventsApi())
    source = api_source(server, inicio="2025-12-01T09:00:00", janela_retroativa="PT2H")
    office.run(source, until=utc(2))
    office.run(source, until=utc(3))
    assert [request.query for request in server.requests] == [
        {"from": "2025-12-01T10:00:00Z", "to": "2025-12-02T00:00:00Z"},
        {"from": "2025-12-01T22:00:00Z", "to": "2025-12-03T00:00:00Z"},
    ]


def test_a_checkpoint_never_moves_back_or_past_the_time_that_the_read_began(office):
    source = inline_source([row()])
    assert office.run(source, until=utc(5)).next_checkpoint_timestamp == utc(5)
    assert office.run(source, until=utc(3)).next_checkpoint_timestamp == utc(5)
    before = now()
    assert before <= office.run(source, until="2100-01-01").next_checkpoint_timestamp <= now()


def test_a_source_that_becomes_an_api_does_not_inherit_a_files_checkpoint(office, serve):
    old, missed = (row(ref=name, updated_at="2025-12-01T00:00:00Z") for name in "ab")
    office.run(inline_source([old], "banco"))
    assert parts(office.run(api_source(serve(EventsApi([old, missed])), "banco"))) == {
        "aplicados": 1,
        "duplicados": 1,
    }


def test_a_source_does_not_lose_its_destination_unnoticed(office, serve):
    path = office.write("a.csv", row())
    office.run(destino={"tipo": "api", "url": serve(CreditSystem()).url})
    with pytest.raises(UsageError, match="has a destino"):
        office.run_file(path, source="arquivos")
    assert "não será enviado" in office.run().avisos[0].mensagem


def test_a_failed_source_holds_back_no_other_and_leaves_the_next_checkpoint_null(office):
    result = office.run(file_source("missing.csv"), inline_source([row()]), until=utc(5))
    assert (result.checkpoints, result.next_checkpoint_timestamp) == ({"inline": utc(5)}, None)
    assert "missing.csv" in result.fontes_falhadas[0].motivo
    assert office.balance() == 100


def test_an_unreadable_file_fails_its_source_while_the_other_files_load(office):
    office.write("a.csv", row())
    (office.folder / "b.csv").write_text("nome,idade\nAna,3\n")
    result = office.run()
    assert (parts(result), result.checkpoints) == ({"aplicados": 1}, {})
    assert result.fontes_falhadas[0].motivo.startswith("b.csv: ")


def test_a_failure_while_storing_leaves_no_event_update_or_checkpoint(office, serve, monkeypatch):
    def fail(*arguments):
        raise OSError("No space left on device")

    receiver = CreditSystem()
    destination = {"tipo": "api", "url": serve(receiver).url}
    office.write("a.csv", row(), row("oops"))
    with monkeypatch.context() as patch:
        patch.setattr(sources, "finish", fail)  # the last write of the transaction
        with pytest.raises(StoreError, match="No space left"):
            office.run(destino=destination)
    assert (office.records(), office.pending(), reports.status().fontes[0].checkpoint) == ([], [], None)
    assert parts(office.run(destino=destination)) == {"aplicados": 1, "rejeitados": 1}
    assert receiver.balances == office.balances()


def test_a_file_is_judged_by_content(office):
    office.write("a.csv", row())
    office.run()
    office.write("a.csv", row())
    assert office.run().resumo_execucao.total_eventos == 0
    office.write("a.csv", row(), row("5", data="2001-01-01"))
    assert parts(office.run()) == {"aplicados": 1, "duplicados": 1}


def test_a_row_past_the_planned_end_is_applied_by_the_first_run_that_reaches_its_date(office):
    path = office.write("a.csv", *(row(str(day), data=f"2025-12-0{day}T00:00:00Z") for day in (1, 3, 5)))
    assert parts(office.run(until=utc(2))) == {"aplicados": 1, "adiados": 2}
    assert parts(office.run(until=utc(2, 23))) == {}
    path.unlink()
    assert parts(office.run(until=utc(3))) == {"aplicados": 1}
    assert (office.balance(), [item.valor for item in office.pending("adiado")]) == (4, [5])


def test_a_deferred_row_that_an_api_repeats_is_applied_once(office, serve):
    source = api_source(serve(EventsApi([row(data="2025-12-03T00:00:00Z")])))
    results = [parts(office.run(source, until=utc(day))) for day in (1, 2, 3, 4)]
    assert results == [{"adiados": 1}, {"adiados": 1}, {"aplicados": 1}, {"duplicados": 1}]


def test_a_correction_dated_ahead_leaves_the_applied_version_until_its_date(office):
    office.write("a.csv", row("100", ref="1"))
    office.run(until=utc(2))
    office.write("b.csv", row("110", ref="1", data="2025-12-09"))
    office.run(until=utc(3))
    assert office.balance() == 100
    office.run(until=utc(10))
    assert office.balance() == 110


def test_an_earlier_planned_end_takes_nothing_back(office, serve):
    source = api_source(serve(EventsApi([row(data="2025-12-05")])))
    office.run(source, until=utc(9))
    assert parts(office.run(source, until=utc(2))) == {"duplicados": 1}
    assert (office.balance(), office.pending()) == (100, [])


def test_a_discarded_event_stops_waiting_and_stops_widening_the_window(office, serve):
    server = serve(EventsApi([row(ref="1", status="pendente"), row(ref="2", data="2025-12-20")]))
    office.run(api_source(server), until=utc(10))
    discard([item.id for item in office.pending()], reason="never going to happen")
    assert parts(office.run(api_source(server), until=utc(30))) == {"duplicados": 1, "ignorados": 1}
    assert (server.requests[-1].query["from"], office.balance()) == ("2025-12-09T00:00:00Z", 0)


def test_a_backfill_reads_its_window_and_leaves_the_checkpoints_alone(office, serve):
    rows = [row(str(10**day), data=f"2025-12-0{day}T12:00:00Z") for day in (1, 2, 3)]
    api = api_source(serve(EventsApi(rows, cursor="data")), inicio="2025-12-20T00:00:00Z")
    checkpoints = office.run(api, until=utc(21)).checkpoints
    office.write("a.csv", *rows)
    result = office.backfill(utc(2), utc(3), api, file_source())
    assert (parts(result), result.checkpoints) == ({"aplicados": 2, "ignorados": 2}, checkpoints)
    assert parts(office.run(file_source())) == {"aplicados": 2, "duplicados": 1}


def test_a_dry_run_reports_what_would_happen_and_stores_and_sends_nothing(office, serve):
    server = serve(CreditSystem())
    office.write("a.csv", row(), row("oops"))
    result = office.run(dry_run=True, destino={"tipo": "api", "url": server.url})
    assert (parts(result), result.simulacao) == ({"aplicados": 1, "rejeitados": 1}, True)
    assert (office.records(), office.pending(), server.requests, result.checkpoints) == ([], [], [], {})
    assert reports.status().model_dump() == {"fontes": [], "execucoes": []}


def test_two_runs_on_one_source_never_overlap(office, serve, monkeypatch, tmp_path):
    api, release = EventsApi([row()]), threading.Event()
    server = serve(lambda request: release.wait(60) and api(request))
    monkeypatch.setenv("LASTRO_LOCK_WAIT_SECONDS", "0.2")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(Office(tmp_path).run, api_source(server))
        wait_until(lambda: server.requests)
        second = office.run(api_source(server), inline_source([row("7")]))
        release.set()
    assert [(f.id_fonte, "outra execução" in f.motivo) for f in second.fontes_falhadas] == [("api", True)]
    assert (first.result().ok, len(server.requests), office.balance()) == (True, 1, 107)


def test_runs_at_the_same_time_on_one_group_count_each_payment_once(office, tmp_path):
    def run(name):
        (tmp_path / name).mkdir()
        rows = [row("1", ref=str(number)) for number in range(200)]
        return Office(tmp_path / name).run(inline_source(rows, name, grupo_referencia="pix"))

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(run, "abc"))
    assert (sum(result.resumo_execucao.atualizados for result in results), office.balance()) == (200, 200)


def test_a_backfill_does_not_swallow_a_correction_outside_its_window(office):
    office.write("a.csv", row("100", ref="1"))
    office.run()
    office.write("a.csv", row("110", ref="1"), row("5", data="2025-11-01"))
    assert parts(office.backfill("2025-11-01", "2025-11-30")) == {"aplicados": 1, "ignorados": 1}
    assert (parts(office.run()), office.balance()) == ({"aplicados": 1, "duplicados": 1}, 115)


def test_a_backfill_keeps_apart_the_instalments_that_share_a_reference(office):
    office.write("a.csv", *(row(str(10**month), ref="1", data=f"2025-0{month}-10") for month in (1, 2, 3)))
    for month, balance in ((2, 100), (3, 1100), (1, 1110)):
        office.backfill(f"2025-0{month}-01", f"2025-0{month}-28")
        assert office.balance() == balance
    assert parts(office.run()) == {"duplicados": 3}


def test_a_file_is_still_unchanged_after_a_backfill(office):
    office.write("a.csv", row(), row("5", data="2025-11-01"))
    office.run()
    office.backfill("2025-11-01", "2025-11-30")
    assert parts(office.run()) == {}


def test_a_run_that_ends_before_the_first_checkpoint_does_not_open_the_time_before_it(office, serve):
    rows = [row(str(day), data=f"2025-12-{day}T00:00:00Z") for day in (10, 25)]
    source = api_source(serve(EventsApi(rows, cursor="data")), inicio="2025-12-20T00:00:00Z")
    assert office.run(source, until=utc(5)).checkpoints == {}
    assert (office.run(source, until=utc(30)).checkpoints, office.balance()) == ({"api": utc(30)}, 25)


def test_a_replay_keeps_each_source_to_its_own_planned_end(office):
    office.write("a.csv", row("cem"), row(data="2025-12-20"))
    office.run(until=utc(5))
    office.run(inline_source([row("cem")]), until=utc(30))
    assert (parts(office.replay()), office.balance()) == ({"rejeitados": 2, "adiados": 1}, 0)


@pytest.mark.parametrize("change", [{"valor": "9.99"}, {"status": "cancelado"}])
def test_rows_that_the_log_has_skip_great_expectations_until_one_differs(office, monkeypatch, change):
    rows, gated = [row(ref=f"r{number}") for number in range(250)], []
    monkeypatch.setattr(parse, "gate", lambda events: gated.append(len(events)))
    office.run(inline_source(rows))
    assert parts(office.run(inline_source(rows[::-1]))) == {"duplicados": 250}
    assert gated == [250]
    rows[125] |= change
    assert parts(office.run(inline_source(rows))) == {"aplicados": 1, "duplicados": 249}
    assert gated == [250, 250]
