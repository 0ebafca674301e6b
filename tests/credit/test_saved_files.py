"""Whole runs on files as people save them."""

import json
from decimal import Decimal

import pytest

from tests.support.office import ANA, CAIO, file_source, parts, row

CLEAN = [row("1234.56", cpf=CAIO, data="2025-12-01T10:30:00-03:00"), row("100", tipo="pagamento")]
BALANCES = {CAIO: Decimal("1234.56"), ANA: -100}
EXCEL = (
    "sep=;\r\nRelatório de dezembro;;;;\r\n;;;;\r\nCPF;Data;Hora;Tipo;Valor (R$);\r\n"
    "1234567890;01/12/2025;10:30;COMPRA; R$ 1.234,56 ;\r\n;;;;\r\n"
    "529.982.247-25;1/dez/25;;Pagamento;100;\r\nTotal;;;;1.334,56;\r\n"
)
SAVED = {
    "excel": EXCEL.encode("cp1252"),
    "unicode text": EXCEL.replace(";", "\t").encode("utf-16"),
    "json": json.dumps({"resultado": {"eventos": CLEAN}}, indent=2).encode("utf-8-sig"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_file_holds_the_very_events_of_a_clean_one(desk, form):
    (desk.folder / "salvo.csv").write_bytes(SAVED[form])
    assert parts(desk.run()) == {"aplicados": 2}
    desk.write("limpo.csv", *CLEAN)
    assert parts(desk.run()) == {"duplicados": 2}
    assert desk.balances() == BALANCES


def test_a_bad_row_is_kept_with_its_line_and_reason_while_the_rest_loads(desk):
    desk.write("a.csv", row(), row(data="31/11/2025"), row("5"))
    assert parts(desk.run()) == {"aplicados": 2, "rejeitados": 1}
    (kept,) = desk.pending()
    assert (kept.linha, kept.motivo) == (3, 'data_evento: "31/11/2025" não existe no calendário')


def test_an_ambiguous_file_waits_for_the_key_that_settles_it(desk):
    desk.write("a.csv", row("1.500"))
    assert parts(desk.run()) == {"rejeitados": 1}
    desk.run(file_source(separador_decimal=","))
    assert (desk.balance(), desk.pending()) == (1500, [])


def test_rows_without_a_reference_do_not_replace_each_other_for_saying_null(desk):
    desk.write("a.csv", row("100", ref="NULL"))
    desk.write("b.csv", row("50", ref="NULL"))
    desk.run()
    assert desk.balance() == 150


def test_a_file_past_a_limit_is_refused_whole_by_name_and_line(desk):
    desk.write("longo.csv", row("7"), row(descricao="x" * 2**20))
    desk.write("bom.csv", row())
    (failure,) = desk.run().fontes_falhadas
    assert failure.motivo == "longo.csv: linha 3: passa do limite de 1048576 caracteres"
    assert desk.balance() == 100
