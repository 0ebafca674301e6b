from decimal import Decimal

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from data_contracts.service_credit import PedidoCorrecao
from lastro.core.errors import ConflictError, UsageError
from lastro.core.settings import Settings, load
from lastro.credit import request
from tests.support.office import ANA, BIA, file_source, parts, row, run_stages

GOOD, BAD, LAST = row("10.00"), row("cem", data="2025-12-02"), row("1.00", data="2025-12-03")


def fix(office, item=None, **cells):
    item = item or office.pending("rejeitado")[0].id
    asked = PedidoCorrecao(registro=cells, autor="Rita", motivo="conferido no extrato")
    return run_stages(request.fix(load(Settings), item, asked))


@pytest.fixture
def fixed(desk):
    desk.write("a.csv", GOOD, BAD, LAST)
    desk.run()
    fix(desk, valor="100,00")
    return desk


def test_a_fix_is_applied_once_and_its_row_is_never_rejected_again(office):
    office.write("a.csv", GOOD, BAD, LAST)
    office.run()
    (item,) = office.pending()
    assert parts(fix(office, item.id, valor="100,00")) == {"aplicados": 1}
    assert parts(fix(office, item.id, valor="100,00")) == parts(office.run()) == {}
    office.write("a.csv", GOOD, BAD, LAST, row("0.50", data="2025-12-04"))
    assert parts(office.run()) == {"aplicados": 1, "duplicados": 3}
    assert (office.balance(), office.pending()) == (Decimal("111.50"), [])
    with pytest.raises(ConflictError):
        fix(office, item.id, valor="200,00")


@pytest.mark.parametrize("name", ["a.csv", "b.csv"])
def test_a_file_corrected_alike_adds_nothing(fixed, name):
    fixed.write(name, GOOD, BAD | {"valor": "100.00"}, LAST)
    assert (parts(fixed.run()), fixed.balance()) == ({"duplicados": 3}, 111)


@pytest.mark.parametrize("name", ["a.csv", "b.csv"])
@pytest.mark.parametrize(("way", "balance"), [("replace", 121), ("append", 221)])
def test_a_file_corrected_otherwise_is_held_until_someone_decides(fixed, name, way, balance):
    fixed.write(name, GOOD, BAD | {"valor": "110.00"}, LAST)
    assert (parts(fixed.run()), fixed.balance()) == ({"retidos": 3}, 111)
    fixed.replay(**{way: True})
    fixed.write(name, GOOD, BAD | {"valor": "110.00"}, LAST, row("0.00", cpf=BIA))
    assert (fixed.run().ok, fixed.balance()) == (True, balance)


def test_with_a_reference_the_source_has_the_last_word(desk):
    desk.write("a.csv", BAD | {"ref": "7"})
    desk.run()
    fix(desk, valor="100.00")
    desk.write("a.csv", BAD | {"ref": "7", "valor": "110.00"})
    assert (desk.run().ok, desk.balance()) == (True, 110)


def test_an_equal_row_that_joins_the_file_is_another_event(fixed):
    fixed.write("a.csv", GOOD, BAD, BAD | {"valor": "100.00"}, BAD, LAST)
    assert parts(fixed.run()) == {"aplicados": 1, "duplicados": 3, "rejeitados": 1}
    assert (fixed.replay().resumo_execucao.falhas, fixed.balance()) == (1, 211)


def test_a_fix_of_a_date_does_not_reach_another_file(desk):
    desk.write("dez.csv", GOOD, row("5.00", data=""))
    desk.run()
    fix(desk, data="2025-12-01")
    desk.write("nov.csv", row("20.00", data="2025-11-01"), row("5.00", data=""))
    assert parts(desk.run()) == {"aplicados": 1, "rejeitados": 1}
    fix(desk, data="2025-11-01")
    assert desk.balance() == 40


def test_a_fix_does_not_change_how_its_column_is_read(desk):
    rows = [row("10,00"), row("1.500", data="2025-12-03"), BAD]
    desk.write("a.csv", *rows)
    desk.run()
    fix(desk, valor=Decimal("2.50"))
    desk.write("a.csv", *rows, row("1,00", data="2025-12-04"))
    assert (desk.run().ok, desk.balance()) == (True, Decimal("1513.50"))


@pytest.mark.parametrize(
    ("rows", "cells", "error", "cause"),
    [
        ([BAD], {"valor": "mil"}, UsageError, "registro: valor_evento"),
        ([BAD], {"valor": None}, UsageError, "registro: valor_evento"),
        ([BAD], {"\x1eline": "1"}, UsageError, "control character"),
        ([BAD], {"valor": "1", "tipo": "saldo"}, UsageError, "ignores"),
        ([BAD, BAD], {"valor": "1"}, ConflictError, "same cells"),
        ([BAD, BAD | {"valor": "1.00"}], {"valor": "1"}, ConflictError, "has this event"),
    ],
)
def test_an_unsafe_fix_changes_nothing(desk, rows, cells, error, cause):
    desk.write("a.csv", *rows)
    desk.run(file_source(tipos={"saldo": "ignorar"}))
    before = desk.balances(), desk.pending()
    with pytest.raises(error, match=cause):
        fix(desk, **cells)
    assert (desk.balances(), desk.pending()) == before


@settings(max_examples=5, phases=[Phase.generate])
@given(
    field=st.sampled_from(["cpf", "data", "tipo", "valor"]),
    agrees=st.booleans(),
    reference=st.sampled_from(["", "9"]),
    name=st.sampled_from(["a.csv", "b.csv"]),
)
def test_a_later_correction_never_doubles_a_fix(desk, tmp_path_factory, field, agrees, reference, name):
    desk.folder = tmp_path_factory.mktemp("files")
    right = row("100.00", data="2025-12-02", ref=reference)
    other = {"cpf": BIA, "data": "2025-12-03", "tipo": "tarifa", "valor": "90.00"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LASTRO_HOME", str(desk.folder / "home"))
        desk.write("a.csv", GOOD, right | {field: "???"})
        desk.run()
        fix(desk, **{field: (right if agrees else other)[field]})
        desk.write(name, GOOD, right)
        desk.run()
        assert sum(desk.balances().values()) <= 110
        desk.replay(replace=True)
        assert (desk.balance(ANA), desk.balance(BIA), desk.pending()) == (110, 0, [])
