"""Labels, currencies and references, and how a batch is sorted."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lastro.credit.model import NO_STAMP
from tests.credit.parsing.support import column, load_rows
from tests.support.office import row


def types(*cells, **mapping):
    return column("tipo", "type", cells, **mapping)


def test_a_label_matches_in_any_case_accent_or_punctuation():
    spellings = (
        "Alteração de Limite",
        "ALTERACAO-LIMITE",
        "alterac\u0327a\u0303o_limite",
        "AlteraÃ§Ã£o limite",
    )
    assert set(types(*spellings)) == {"alteracao_limite"}


def test_an_unknown_label_names_the_key_that_maps_it():
    assert types("saque") == ['tipo_evento: rótulo desconhecido "saque"; mapeie-o em tipos']
    assert column("status", "status", ["não pago"])[0].endswith("mapeie-o em status")


def test_a_stated_label_outranks_the_usual_one():
    assert types("TAXA", "compra", tipos={"taxa": "juros"}) == ["juros", "compra"]


def test_labels_that_differ_only_in_punctuation_must_be_written_exactly():
    plus, minus, bare = types("C+", "C-", "c+", tipos={"C+": "compra", "C-": "estorno"})
    assert (plus, minus) == ("compra", "estorno")
    assert "desconhecido" in bare


def test_a_numeric_code_survives_a_spreadsheet_and_is_not_taken_for_another():
    *known, other = types("1", "1.0", 1, "10", "1.1", tipos={"01": "compra", "10": "multa", "11": "juros"})
    assert known == ["compra", "compra", "compra", "multa"]
    assert "desconhecido" in other


def test_an_ignored_label_skips_its_row_whatever_else_it_holds():
    loaded = load_rows(
        row("x", tipo="saldo"), row(status="teste"), tipos={"saldo": "ignorar"}, status={"teste": "ignorar"}
    )
    assert (loaded.skipped, loaded.rejected, loaded.events) == ([1, 2], {}, [])


def test_an_empty_status_is_confirmed():
    assert column("status", "status", ["", None, "Agendado"]) == ["confirmado", "confirmado", "pendente"]


def test_a_currency_is_its_code():
    *codes, bad = column("moeda", "currency", ["", "R$", "nan", "Dólar", "czk", "986"])
    assert codes == ["BRL", "BRL", "BRL", "USD", "CZK"]
    assert "código de moeda" in bad


@pytest.mark.parametrize("nothing", ["-", "NULL", "null", "N/A", "#N/D", "nan", "None", "\\N"])
def test_a_word_for_no_value_is_no_reference_that_rows_would_share(nothing):
    (event,) = load_rows(row(ref=nothing, contrato=nothing, updated_at=nothing, saldo=nothing)).events
    assert [event[name] for name in ("reference", "contract", "stamp", "balance")] == ["", "", NO_STAMP, ""]


def test_a_reference_loses_what_a_spreadsheet_put_around_it():
    assert column("ref", "reference", ['="07"', "'07", "7.0", 7, "7.1"]) == ["07", "07", "7", "7", "7.1"]


@pytest.mark.parametrize("cell", ["1,23457E+17", "x" * 201, "a\nb"])
def test_a_damaged_reference_rejects_its_row(cell):
    assert column("ref", "reference", [cell])[0].startswith("referencia_externa: ")


def test_free_text_loses_the_nul_that_postgresql_cannot_store():
    (event,) = load_rows(row(descricao="a\0b", contrato="a\0b", saldo="a\0b")).events
    assert event["description"] == event["contract"] == event["balance"] == "ab"


def test_accents_are_the_same_text_however_they_were_typed():
    (event,) = load_rows(row(cpf="Jose\u0301", ref="a\u0303"), tipo_identificador="livre").events
    assert (event["client"], event["reference"]) == ("José", "ã")


def test_a_field_that_no_row_has_asks_for_its_mapping():
    lacking = {name: value for name, value in row().items() if name != "valor"}
    assert load_rows(lacking).rejected[1].endswith("indique a coluna em campos")
    assert load_rows(lacking, row(), batch_rows=1).rejected == {1: "valor_evento: vazio"}


def test_a_reason_lists_every_problem_of_its_row():
    assert load_rows(row("", data="")).rejected == {1: "data_evento: vazio; valor_evento: vazio"}


CELLS = st.one_of(
    st.text(max_size=12),
    st.text("0123456789/-:., TZhER$+\x1e", max_size=25),
    st.sampled_from([None, True, [], {"a": 1}, -1, 10**30, Decimal("1E+400"), "\ud800"]),
)
FIELDS = st.sampled_from([*row(), "ref", "status", "moeda", "hora", "updated_at", "contrato", "saldo"])


@settings(max_examples=100)
@given(
    st.lists(st.dictionaries(FIELDS, CELLS), min_size=1, max_size=8),
    st.sampled_from([{}, {"formato_data": "%y%m%d"}, {"tipo_identificador": "livre"}]),
)
def test_any_row_is_an_event_or_a_rejection(changes, mapping):
    loaded = load_rows(*(row() | change for change in changes), **mapping)
    assert sorted([*loaded["line"], *loaded.rejected]) == list(range(1, len(changes) + 1))
    assert all(None not in event.values() for event in loaded.events)
