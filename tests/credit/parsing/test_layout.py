"""Which column holds which field."""

from data_contracts.credit_mapping import Mapeamento
from lastro.credit.parsing.layout import Layout
from tests.credit.parsing.support import load_rows
from tests.support.office import ANA, BIA, row

USUAL = ["CPF/CNPJ", "Data do Lançamento", "TIPO", "Valor (R$)"]


def layout(**mapping):
    return Layout(Mapeamento(**mapping))


def test_the_usual_names_need_no_mapping():
    assert list(layout().locate(USUAL).values()) == [[name] for name in USUAL]


def test_the_best_name_wins_wherever_it_stands():
    assert load_rows({"cliente": "Ana", **row()})["client"] == [ANA]


def test_a_bare_id_is_no_reference():
    assert load_rows(row(id="1"))["reference"] == [""]


def test_a_mapped_column_matches_exactly_before_loosely():
    mapped = layout(campos={"valor_evento": "Total"})
    assert mapped.locate(["total", "Total"]) == {"valor_evento": ["Total"]}
    assert mapped.locate(["TOTAL"]) == {"valor_evento": ["TOTAL"]}


def test_a_mapped_field_never_falls_back_on_a_usual_name():
    assert layout(campos={"valor_evento": "total"}).missing(USUAL) == ["valor_evento"]


def test_a_column_mapped_to_one_field_is_not_guessed_for_another():
    assert layout(campos={"descricao": "tipo"}).missing(USUAL) == ["tipo_evento"]


def test_a_constant_outranks_a_column():
    assert load_rows(row(), constantes={"tipo_evento": "multa"})["type"] == ["multa"]


def test_a_dotted_path_reaches_into_objects():
    loaded = load_rows(row(pagador={"doc": BIA}), campos={"identificador_cliente": "pagador.doc"})
    assert loaded["client"] == [BIA]


def test_a_row_may_fill_either_a_cpf_or_a_cnpj_column():
    assert load_rows(row(cnpj=""), row(cpf="", cnpj="11222333000181"))["client"] == [ANA, "11222333000181"]


def test_the_cursor_field_orders_versions_unless_it_is_the_date():
    assert layout(campo_referencia="mudou").locate(["mudou"]) == {"updated_at": ["mudou"]}
    assert layout(campo_referencia="data").locate(["data"]) == {"data_evento": ["data"]}
