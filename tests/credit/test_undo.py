import importlib
import random
from collections import Counter, defaultdict

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations

from lastro.core.database import open_store
from lastro.core.errors import UsageError
from lastro.core.settings import Settings, load
from lastro.credit import reports, request
from lastro.credit.discard import discard
from lastro.credit.store.locks import source_lock
from tests.support.office import ANA, BIA, CAIO, file_source, inline_source, parts, row
from tests.support.servers import CreditSystem

VALUES = ("limite", "estagio")


def seen_by(receiver):
    """The records that the payloads add up to, without what is as in a new record."""
    records = defaultdict(Counter)
    for payload in receiver.payloads.values():
        record = records[payload["identificador_cliente"], payload["moeda"]]
        for field, value in payload["campos_atualizados"].items():
            record[field] = value if field in VALUES else record[field] + value
    blank = {"estagio": 1}
    return {
        (*whose, field): value
        for whose, record in records.items()
        for field, value in record.items()
        if field != "dias_atraso" and value and value != blank.get(field)
    }


@pytest.fixture
def receiver(serve):
    system = CreditSystem()
    system.destination = {"tipo": "api", "url": serve(system).url}
    return system


@pytest.mark.alternate_stores
def test_undo_puts_back_our_records_and_the_receivers_and_replay_posts_the_run_again(office, receiver):
    office.write(
        "1.csv",
        row(ref="corrected"),
        row(ref="cancelled"),
        row(ref="confirmed", status="pendente"),
        row(ref="currency"),
        row("500", tipo="alteracao_limite"),
        row(tipo="vencimento", data="2025-11-20"),
        row(tipo="vencimento", data="2025-12-20"),
        row(tipo="vencimento", data="2026-02-01", ref="moved"),
    )
    office.run(until="2025-12-10", destino=receiver.destination)
    before = office.records(), seen_by(receiver), [(p.tipo, p.valor) for p in office.pending("pendente")]
    office.write(
        "2.csv",
        row("110", ref="corrected"),
        row(ref="cancelled", status="cancelado"),
        row(ref="confirmed"),
        row(ref="currency", moeda="USD"),
        row("900", tipo="alteracao_limite", data="2025-12-02"),
        row("7", tipo="vencimento", data="2026-03-01", ref="moved"),
        row("30", tipo="pagamento"),
        row(cpf=BIA),
    )
    second = office.run(until="2025-12-31", destino=receiver.destination)
    after = office.records(), seen_by(receiver)
    assert (office.records()[1].estagio, after[1][ANA, "BRL", "estagio"]) == (2, 2)

    assert office.undo(second, dry_run=True).resumo_execucao.atualizados
    assert office.records() == after[0]
    undone = office.undo(second)
    assert (undone.ok, undone.desfaz) == (True, second.id_execucao)
    waiting = [(p.tipo, p.valor) for p in office.pending("pendente")]
    assert (office.records(), seen_by(receiver), waiting) == before
    assert [item.valor for item in office.pending("adiado")] == [100, 100]
    assert [run.desfeita for run in reports.status().execucoes] == [False, True, False]
    assert parts(office.undo(second)) == {}

    (item,) = office.pending("desfeito")
    assert office.replay(item.id).ok
    assert (office.records(), seen_by(receiver), office.pending("desfeito")) == (*after, [])
    office.undo(second)
    assert (office.records(), seen_by(receiver)) == before[:2]


def test_undone_events_stay_undone_when_read_again_but_a_correction_is_news(desk):
    rows = [row("1"), row("2", ref="a", updated_at="2025-12-02T10:00:00"), row("4", ref="b")]
    desk.write("1.csv", *rows)
    desk.undo(desk.run())
    older = row("3", ref="a", updated_at="2025-12-01T10:00:00")
    desk.write("2.csv", *rows[:2], older, row("8"), row("16", ref="b"))
    assert (parts(desk.run()), desk.balance()) == ({"ignorados": 3, "aplicados": 2}, 24)
    assert [item.linhas for item in desk.pending()] == [2]
    assert "relançados" in desk.replay().avisos[0].mensagem
    assert (desk.balance(), desk.pending()) == (27, [])


def test_a_row_that_its_corrected_file_no_longer_has_does_not_come_back(desk):
    desk.write("1.csv", row("10", ref="a"))
    desk.run()
    desk.write("1.csv", row("900", ref="a"), row("1"), row("20000"))
    desk.undo(desk.run())
    desk.write("1.csv", row("10", ref="a"), row("1"), row("200"))
    assert (desk.run().ok, desk.balance()) == (True, 210)
    desk.replay()
    assert desk.balance() == 211


def test_discard_makes_an_undo_final(desk):
    desk.write("1.csv", row("1"))
    desk.undo(desk.run())
    discard(kinds=["desfeito"], reason="wrong file")
    desk.write("2.csv", row("1"), row("2"))
    desk.run()
    desk.replay()
    assert (desk.balance(), desk.pending()) == (2, [])


def test_an_event_that_a_later_run_changed_stays_until_that_run_is_undone(desk):
    desk.write("1.csv", row("100", ref="a"), row("5"), row("7", data="2025-12-20"))
    first = desk.run(until="2025-12-10")
    desk.write("2.csv", row("110", ref="a"))
    second = desk.run(until="2025-12-31")
    assert "1 evento(s) mudaram depois" in desk.undo(first).avisos[0].mensagem
    assert desk.balance() == 110
    desk.undo(second)
    assert desk.balance() == 100
    desk.undo(first)
    assert desk.records() == []
    desk.replay()
    assert desk.balance() == 122


def test_a_replay_that_replaced_events_can_be_undone_and_redone(desk):
    desk.write("1.csv", row("1"), row("100"))
    desk.run()
    desk.write("1.csv", row("1"), row("110"))
    desk.run()
    desk.undo(desk.replay(replace=True))
    assert desk.balance() == 101
    desk.replay()
    assert desk.balance() == 111


@pytest.mark.parametrize("order", ["discard first", "undo first"])
def test_an_update_that_the_receiver_never_had_is_not_compensated_there(office, receiver, order):
    receiver.fault = lambda payload: payload["campos_atualizados"]["saldo"] == 13 and 422
    office.write("1.csv", row("13"), row("5", cpf=BIA))
    run = office.run(destino=receiver.destination)
    (refused,) = office.pending()
    steps = [lambda: discard([refused.id], reason="never applied"), lambda: office.undo(run)]
    for step in steps if order == "discard first" else reversed(steps):
        step()
    assert office.run(destino=receiver.destination).ok
    assert (receiver.changes(ANA), receiver.changes(BIA), office.records()) == ([], [5, -5], [])


@pytest.mark.parametrize("order", ["discard first", "undo first"])
def test_a_compensation_takes_back_what_the_receiver_got_and_no_more(desk, receiver, order):
    refused = ({"saldo": 13}, {"limite": 1000})
    receiver.fault = lambda payload: payload["campos_atualizados"] in refused and 422
    limits = [row(str(n * 100), cpf=BIA, tipo="limite", data=f"2025-12-{n:02}") for n in (9, 10)]
    desk.write("1.csv", row("13", ref="a"), *limits)
    desk.write("2.csv", row("20", ref="a"))
    run = desk.run(destino=receiver.destination)
    ids = [item.id for item in desk.pending() if "recusada" in item.motivo]
    steps = [lambda: discard(ids, reason="never applied"), lambda: desk.undo(run)]
    for step in steps if order == "discard first" else reversed(steps):
        step()
    assert desk.run(destino=receiver.destination).ok
    assert (receiver.changes(ANA), receiver.changes(BIA, "limite")) == ([7, -7], [900, None])


def test_an_undo_leaves_no_gap_in_an_earlier_schedule_and_the_next_run_says_what_is_undone(desk):
    desk.write("1.csv", row(tipo="vencimento", data="2025-03-10"))
    desk.run(until="2025-03-01")
    desk.write("2.csv", row("60", tipo="pagamento", data="2025-03-10"))
    desk.undo(desk.run(until="2025-03-10"))
    (warning,) = desk.run(until="2025-03-15").avisos
    assert desk.pending("desfeito")[0].id in warning.mensagem
    assert (desk.record().dias_atraso, desk.record().valor_em_atraso) == (5, 100)
    desk.replay()
    assert (desk.record().vencimentos, desk.record().valor_em_atraso, desk.pending()) == (1, 40, [])


def test_an_undone_schedule_is_counted_and_gives_back_the_payments_and_the_time_that_it_took(desk):
    march = {"data": "2025-03-10"}
    desk.write("1.csv", row(tipo="vencimento", **march), row("60", tipo="pagamento", contrato="A", **march))
    desk.backfill("2025-03-01", "2025-03-15")
    before = desk.records()
    desk.write("plan.txt", row(tipo="vencimento", contrato="A"))
    undone = desk.undo(desk.run(file_source("plan.txt", "plan"), until="2025-05-01"))
    assert (parts(undone), desk.records()) == ({"ignorados": 1}, before)


def test_a_wrong_cancellation_that_was_undone_does_not_outrank_its_correction(desk):
    desk.write("1.csv", row("1", status="cancelado"), row("2", status="cancelado", ref="a"))
    desk.undo(desk.run())
    desk.write("1.csv", row("1"), row("2", ref="a"))
    assert (desk.run().ok, desk.balance(), desk.pending()) == (True, 3, [])


def test_nothing_is_undone_while_one_of_its_sources_is_busy(desk, monkeypatch):
    monkeypatch.setenv("LASTRO_LOCK_WAIT_SECONDS", "0")
    desk.write("1.csv", row())
    run, settings = desk.run(file_source(name="a"), file_source(name="b")), load(Settings)
    with open_store(settings) as store, source_lock(store, "b", settings):
        result = desk.undo(run)
    assert (result.ok, result.desfaz, desk.balance()) == (False, None, 200)


def test_a_run_is_named_by_its_id_or_its_start(desk):
    desk.write("1.csv", row())
    run = desk.run()
    assert request.undo(load(Settings), run.id_execucao[:8]).undo.name == run.id_execucao
    for wrong in ("", "%%%%", "nothing"):
        with pytest.raises(UsageError, match="no run has the id"):
            request.undo(load(Settings), wrong)
    with pytest.raises(UsageError, match="itself an undo"):
        desk.undo(desk.undo(run))


def any_row(rng, reference):
    return row(
        str(rng.randint(1, 9)),
        cpf=[ANA, BIA, CAIO][reference % 3],
        data=f"2025-{rng.randint(1, 12):02}-01",
        tipo=rng.choice(["compra", "pagamento", "vencimento", "vencimento", "alteracao_limite", "atraso"]),
        status=rng.choice(["confirmado"] * 4 + ["pendente", "cancelado"]),
        moeda=rng.choice(["BRL"] * 5 + ["USD"]),
        ref=rng.choice([str(reference), str(reference), ""]),
    )


@pytest.mark.parametrize(("seed", "batch"), [(0, "1000"), pytest.param(1, "25", marks=pytest.mark.slow)])
def test_undoing_runs_from_the_last_retraces_every_state(desk, receiver, seed, batch, monkeypatch):
    monkeypatch.setenv("LASTRO_BATCH_ROWS", batch)
    rng, states, runs = random.Random(seed), [], []
    for number, month in enumerate((4, 8, 11)):
        states.append((desk.records(), seen_by(receiver)))
        desk.write(f"{number}.csv", *(any_row(rng, reference) for reference in rng.sample(range(1, 25), 18)))
        runs.append(desk.run(until=f"2025-{month:02}-15", destino=receiver.destination))
    last = desk.records(), seen_by(receiver)
    for run, state in zip(runs[::-1], states[::-1], strict=True):
        assert desk.undo(run).ok
        assert (desk.records(), seen_by(receiver)) == state
    desk.replay()
    assert (desk.records(), seen_by(receiver)) == last


def test_a_run_from_before_the_spans_were_kept_is_undone_whole_and_alone(office):
    sources = [inline_source([row("1", ref="a"), row("2", cpf=BIA, ref="b")], name) for name in ("x", "y")]
    first = office.run(*sources)
    office.run(inline_source([row("40", ref="c")], "z"))
    with open_store(load(Settings)) as store, store.writing() as connection:
        connection.exec_driver_sql("DROP TABLE credit_spans")
        with Operations.context(MigrationContext.configure(connection)):
            importlib.import_module("lastro.core.migrations.versions.0010_spans").upgrade()
    assert parts(office.undo(first)) == {"aplicados": 4}
    assert office.balances() == {ANA: 40}
