"""What would double money is held, until someone says how to let it through."""

import pytest

from lastro.credit.discard import discard
from tests.support.office import ANA, BIA, api_source, file_source, inline_source, parts, row
from tests.support.servers import EventsApi

pytestmark = pytest.mark.alternate_stores

FIRST, LAST = row("1", data="2025-12-01"), row("2", data="2025-12-09")


def edited_file(office):
    office.write("a.csv", FIRST, row("100", data="2025-12-05"), LAST)
    office.run()
    office.write("a.csv", FIRST, row("110", data="2025-12-05"), LAST)
    return office.run(until="2026-01-01")


def test_a_changed_file_that_lost_an_applied_row_is_held_with_the_reason(office):
    result = edited_file(office)
    assert (parts(result), result.ok, office.balance()) == ({"retidos": 3}, False, 103)
    (held,) = office.pending()
    assert (held.tipo, held.arquivo, held.linhas) == ("retido", "a.csv", 3)
    assert "perdeu 1 linha" in held.motivo
    assert "linha 3" in held.motivo
    assert parts(office.run()) == parts(office.replay()) == {"retidos": 3}
    assert office.pending() == [held]


@pytest.mark.parametrize(("how", "balance"), [("replace", 113), ("append", 213)])
def test_replace_reverses_and_reposts_and_append_only_adds(office, how, balance):
    edited_file(office)
    assert office.replay(**{how: True}).ok
    assert (office.balance(), office.pending()) == (balance, [])
    assert parts(office.run()) == {}


def test_a_replaced_event_is_posted_again_if_its_file_brings_it_back(office):
    edited_file(office)
    office.replay(replace=True)
    office.write("a.csv", FIRST, row("100", data="2025-12-05"), row("110", data="2025-12-05"), LAST)
    assert office.run().ok
    assert office.balance() == 213


def test_restoring_the_file_clears_its_hold(office):
    edited_file(office)
    office.write("a.csv", FIRST, row("100", data="2025-12-05"), LAST)
    assert office.run().ok
    assert (office.balance(), office.pending()) == (103, [])


def test_a_discarded_hold_is_not_held_again(office):
    edited_file(office)
    discard([office.pending()[0].id], reason="the edit was a mistake")
    assert parts(office.run()) == {}
    assert (office.balance(), office.pending()) == (103, [])


def test_a_held_file_survives_being_overwritten_by_the_next_export(office):
    edited_file(office)
    office.write("a.csv", row("1000", data="2025-12-20"))
    assert parts(office.run()) == {"aplicados": 1}
    assert "3 linha(s) de uma leitura anterior seguem retidas" in office.run().avisos[0].mensagem
    office.replay(replace=True)
    assert office.balance() == 1113
    assert parts(office.run()) == {}


def test_a_hold_keeps_the_dates_that_a_rolling_export_has_moved_past(office):
    rows = {day: row("1", data=f"2025-12-0{day}") for day in range(1, 10)}
    for start in range(1, 8):
        office.write("a.csv", *(rows[day] for day in range(start, start + 3)))
        office.run()
        rows[3] = row("100", data="2025-12-03")
    assert ([item.linhas for item in office.pending()], office.balance()) == ([1], 9)
    assert office.replay(replace=True).ok
    assert (office.balance(), parts(office.run())) == (108, {})


def test_a_version_that_mends_a_held_one_takes_its_place(office):
    office.write("a.csv", FIRST, row("100", data="2025-12-05"), LAST)
    office.run()
    office.write("a.csv", FIRST, row("100", data="2015-12-05"), LAST)
    assert parts(office.run()) == {"retidos": 3}
    office.write("a.csv", FIRST, row("100", data="2025-12-05"), LAST, row("4", data="2025-12-10"))
    office.run()
    assert (office.balance(), office.pending()) == (107, [])


def test_a_replay_that_releases_nothing_fails_for_a_hold_whose_file_is_gone(office):
    edited_file(office)
    (office.folder / "a.csv").unlink()
    result = office.replay()
    assert (parts(result), result.conciliacao["arquivos"]["BRL"].retidos.valor) == ({"retidos": 3}, 113)
    assert result.resumo_execucao.para_reprocessamento[0].idempotency_key == office.pending()[0].id


@pytest.mark.parametrize("discarded", [False, True])
def test_a_copy_of_a_held_or_discarded_version_adds_nothing(office, discarded):
    edited_file(office)
    if discarded:
        discard(reason="the edit was a mistake", kinds=["retido"])
    (office.folder / "a (1).csv").write_bytes((office.folder / "a.csv").read_bytes())
    office.run()
    assert (office.balance(), len(office.pending())) == (103, 0 if discarded else 1)


def test_a_backfill_does_not_hold_a_discarded_version_again(office):
    edited_file(office)
    discard(reason="the edit was a mistake", kinds=["retido"])
    assert (parts(office.backfill("2025-12-01", "2025-12-31")), office.pending()) == ({}, [])


def test_an_export_that_was_rotated_to_another_name_is_still_held_when_edited(office):
    today = office.write("hoje.csv", row("100"))
    office.run()
    today.rename("ontem.csv")
    office.write("hoje.csv", LAST)
    office.run()
    office.write("ontem.csv", row("110"))
    assert (parts(office.run()), office.balance()) == ({"retidos": 1}, 102)


def test_a_file_that_lost_its_last_date_is_not_held_but_warns(office):
    office.write("a.csv", FIRST, LAST)
    office.run()
    office.write("a.csv", FIRST)
    result = office.run()
    assert (result.ok, office.balance()) == (True, 3)
    assert "perdeu 1 linha(s) já aplicada(s), depois da sua última data" in result.avisos[0].mensagem


def test_a_rolling_export_may_drop_the_dates_that_it_no_longer_covers(office):
    office.write("a.csv", FIRST, LAST)
    office.run()
    office.write("a.csv", LAST, row("4", data="2025-12-10"))
    assert parts(office.run()) == {"aplicados": 1, "duplicados": 1}


def test_losing_one_of_two_equal_rows_is_held(office):
    office.write("a.csv", row(), row())
    office.run()
    office.write("a.csv", row())
    assert parts(office.run()) == {"retidos": 1}
    office.replay(replace=True)
    assert office.balance() == 100


def test_an_emptied_file_does_not_erase_what_its_next_version_is_compared_with(office):
    for rows in ([row("100")], [], [row("110")]):
        office.write("a.csv", *rows)
        result = office.run()
    assert parts(result) == {"retidos": 1}


@pytest.mark.parametrize("date", ["2025-12-01", "2025-12-20"])
def test_a_reference_that_moved_to_another_client_is_held(office, date):
    office.write("a.csv", row(ref="1"))
    office.run()
    office.write("a.csv", row(ref="1", cpf=BIA, data=date))
    assert parts(office.run()) == {"retidos": 1}
    assert "outro cliente" in office.pending()[0].motivo
    office.replay(replace=True)
    assert office.balances() == {ANA: 0, BIA: 100}


def test_inline_rows_are_held_as_a_file_is(office):
    office.run(inline_source([row("100")]))
    assert parts(office.run(inline_source([row("110")]))) == {"retidos": 1}


@pytest.mark.parametrize("reference", [{}, {"ref": "1"}])
@pytest.mark.parametrize(
    ("change", "replaced"),
    [
        ({"timezone": "UTC"}, 100),
        ({"tipos": {"compra": "pagamento"}}, -100),
        ({"tipos": {"compra": "ignorar"}}, 0),
    ],
)
def test_a_new_mapping_or_zone_that_changes_applied_events_is_held(office, reference, change, replaced):
    office.write("a.csv", row(**reference))
    office.run()
    assert parts(office.run(file_source(**change))) == {"retidos": 1}
    assert "mapeamento" in office.pending()[0].motivo
    assert office.balance() == 100
    office.replay(replace=True)
    assert office.balance() == replaced


def test_a_new_mapping_that_changes_nothing_applied_is_not_held(office):
    office.write("a.csv", row(), row("5", tipo="saque"))
    office.run()
    assert parts(office.run(file_source(tipos={"saque": "emprestimo"}))) == {"aplicados": 1, "duplicados": 1}


def test_a_new_zone_is_held_on_a_new_file_that_overlaps_the_old(office):
    old = office.write("a.csv", row())
    office.run()
    old.unlink()
    office.write("b.csv", row(), LAST)
    assert parts(office.run(file_source(timezone="UTC"))) == {"retidos": 2}


@pytest.mark.parametrize(("how", "balance"), [("replace", 100), ("append", 200)])
def test_an_api_under_a_new_zone_is_held_and_keeps_its_checkpoint(office, serve, how, balance):
    api = serve(EventsApi([row()]))
    first = office.run(api_source(api), until="2025-12-02")
    held = office.run(api_source(api, timezone="UTC"), until="2025-12-03")
    assert (parts(held), held.checkpoints) == ({"retidos": 1}, first.checkpoints)
    office.replay(**{how: True})
    assert parts(office.run(api_source(api, timezone="UTC"))) == {"duplicados": 1}
    assert office.balance() == balance


def test_append_leaves_a_remapped_event_as_it_was_applied(office):
    office.write("a.csv", row("100", ref="1", liquido="90"))
    office.run()
    office.run(file_source(campos={"valor_evento": "liquido"}))
    assert parts(office.replay(append=True)) == {"ignorados": 1}
    assert office.balance() == 100


def test_a_deferred_row_that_was_edited_before_its_date_counts_once(office):
    office.write("a.csv", FIRST, row("100", data="2025-12-30"))
    office.run(until="2025-12-02")
    office.write("a.csv", FIRST, row("100", data="2025-12-20"))
    assert office.run(until="2025-12-03").ok
    office.run(until="2026-01-31")
    assert office.balance() == 101
