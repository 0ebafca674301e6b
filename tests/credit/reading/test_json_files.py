"""JSON documents and JSON Lines."""

import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lastro.core.errors import UnreadableError
from lastro.credit import raw
from tests.credit.parsing.support import load
from tests.support.office import ANA, row

ROWS = [row("1"), row("2")]
ONE, TWO = map(json.dumps, ROWS)


def lines(*rows):
    return "".join(json.dumps(each) + "\n" for each in rows)


def nested(levels):
    return ONE[:-1] + ', "x": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}"


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        ROWS,
        {"data": ROWS},
        {"meta": {"total": 2}, "avisos": ["a"], "Movimentos do dia": ROWS, "links": {"next": None}},
        {"resposta": {"data": {"lista": ROWS}}},
    ],
)
def test_rows_are_a_list_or_the_list_in_an_object(document, indent):
    loaded = load(json.dumps(document, indent=indent))
    assert (loaded["amount"], loaded.rejected) == ([100, 200], {})


@pytest.mark.parametrize(
    "text",
    [
        f"{ONE}\n\n{TWO}",
        f"{ONE},\n{TWO},\n",
        f"\ufeff{ONE}\r\n\ufeff{TWO}\r\n\x1a",
        f"[{ONE}, {TWO},]",
        f"[{ONE}]\n[{TWO}]\n",
        f'{{"data": [{ONE},\n{TWO}\n]}}',
        f'{{"data": [{ONE}]}}\n{{"data": [{TWO}]}}\n',
        "".join(json.dumps(each, indent=1) for each in ROWS),
    ],
    ids=range(8),
)
def test_joined_or_hand_edited_json_gives_the_same_rows(text):
    loaded = load(text)
    assert (loaded["amount"], loaded.rejected) == ([100, 200], {})


@pytest.mark.parametrize("indent", [None, 2])
def test_a_purchase_with_items_is_a_row_and_not_their_wrapper(indent):
    assert load(json.dumps(row("1", items=[{"sku": 7}]), indent=indent))["amount"] == [100]


def test_a_bad_first_row_does_not_hide_its_list():
    loaded = load(json.dumps({"compras": [{"cpf": ANA}, *ROWS]}))
    assert (loaded["line"], list(loaded.rejected)) == ([2, 3], [1])


@pytest.mark.parametrize("text", ["[]", '{"data": []}', '{"Transações": [], "total": 0}'])
def test_an_empty_list_has_no_events(text):
    loaded = load(text)
    assert (loaded.events, loaded.rejected) == ([], {})


def test_numbers_are_exact_and_never_thousands():
    numbers = "34.7", "19.99", "65.02", "1.500", "1e2", "999999999999999.99"
    text = "\n".join(ONE.replace('"1"', number) for number in numbers)
    assert load(text, separador_decimal=",")["amount"] == [3470, 1999, 6502, 150, 10000, 10**17 - 1]


@pytest.mark.parametrize(
    "number", ["NaN", "-Infinity", "1e999999999", "9" * 5000, "null", "[1]"], ids=range(6)
)
def test_a_number_that_is_no_amount_rejects_its_row(number):
    loaded = load(ONE.replace('"1"', number) + "\n" + TWO)
    assert (list(loaded.rejected), loaded["line"]) == ([1], [2])


@pytest.mark.parametrize(
    "bad", ['{"cpf": ', ONE[:-1], ONE[:20], "// exportado", nested(33), nested(5000)], ids=range(6)
)
def test_a_bad_line_is_kept_while_the_rest_loads(bad):
    loaded = load(f"{bad}\n{ONE}\n\n{bad}\n{TWO}\n")
    assert (list(loaded.rejected), loaded["line"]) == ([1, 4], [2, 5])
    assert "JSON" in loaded.rejected[1]


def test_a_row_may_be_as_deep_as_the_limit():
    assert load(nested(32))["amount"] == [100]


def test_a_row_is_numbered_by_its_line_or_on_a_single_line_by_its_position():
    assert load(f"[\n\n{ONE},\n7,\n{TWO}]").rejected == {4: "o registro não é um objeto JSON"}
    assert load(f"[{ONE}, 7, {TWO}]").rejected == {2: "o registro não é um objeto JSON"}


@pytest.mark.parametrize("batch_rows", [1, 1000])
def test_rows_need_not_have_the_same_keys(batch_rows):
    other = {"CPF": int(ANA), "Data": "01/12/2025", "TIPO": "compra", "amount": 2, "ref": None, "": {"a": []}}
    loaded = load(lines(row("1", ref="a"), other), batch_rows)
    assert (loaded["amount"], loaded["reference"]) == ([100, 200], ["a", ""])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"[\n{ONE},\n{TWO}", "linha 3: JSON inválido ou incompleto"),
        (f"[\n{ONE}\n{TWO}]", "linha 3: JSON inválido"),
        (f"```json\n[{ONE}]\n```", "linha 1: JSON inválido"),
        (str(ROWS), "linha 1: JSON inválido"),
        ('{\n"erro": "sem acesso", "detalhes": []}', "não é um evento nem traz uma lista"),
        (json.dumps({"aceitos": ROWS, "recusados": ROWS}), 'duas listas de eventos, "aceitos" e "recusados"'),
        ("[" * 100_000, "limite de 32 níveis"),
        ('{"a":' * 100_000, "limite de 32 níveis"),
        (lines(row(), row(x="x" * 2**20)), "linha 2: passa do limite de 1048576"),
        (json.dumps([row(x="x" * 2**22)]), "linha 1: passa do limite de 1048576"),
        (lines(*(row() | {f"k{n}": "" for n in range(501)} for _ in ROWS)), "limite de 500 campos"),
    ],
    ids=range(11),
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(text, cause):
    with pytest.raises(UnreadableError, match=cause):
        load(text)


@pytest.mark.parametrize("indent", [None, 1])
def test_a_document_may_be_far_longer_than_a_line(indent):
    rows = [row(str(n), x="x" * 10_000) for n in range(500)]
    loaded = load(json.dumps({"r": {"data": rows}}, indent=indent), batch_rows=10_000)
    assert loaded["amount"] == [n * 100 for n in range(500)]


KEYS = st.text("abç. ", min_size=1, max_size=3)
SCALARS = st.booleans() | st.integers() | st.text('a1.ç"\\\n', max_size=5) | st.decimals(-99, 99, places=3)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, min_size=1),
    max_leaves=6,
)


@settings(max_examples=50)
@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=4), max_size=4))
def test_a_raw_row_can_be_shown_as_the_json_that_it_was(rows):
    table = raw.table(rows, range(len(rows)))
    assert [raw.restore(cells) for cells in raw.cells(table)] == rows


def test_a_raw_number_keeps_its_digits():
    (cells,) = raw.cells(raw.table([raw.decoder.decode('{"a": 0.10, "b": "0.10"}')], [1]))
    assert repr(raw.restore(cells)) == repr({"a": Decimal("0.10"), "b": "0.10"})
