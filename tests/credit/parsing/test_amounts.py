"""Amounts become exact cents, or a reason."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lastro.credit.parsing.amounts import parse_amount
from lastro.credit.parsing.cells import BadCellError
from tests.credit.parsing.support import column, load_rows
from tests.support.office import ANA, row


def cents(*cells, **options):
    return column("valor", "amount", cells, **options)


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        (123456, ["1234.56", "1234,56", "1.234,56", "1,234.56", "1 234,56", "1'234.56", "+1234.5600"]),
        (123456, ["R$ 1.234,56", "R$\xa01.234,56", "r$1234,56", " 1.234,56 BRL ", "\u200b1234,56"]),
        (123456, ["1.23456E+03", "1234.5599999999999", "1234.5600000000002", "0001234,56"]),
        (-1050, ["-10,5", "-R$ 10,50", "R$ -10,50", "- 10,50", "10,50-", "(10,50)", "\u221210.50"]),
        (100_000_000, ["1000000", "1.000.000", "1,000,000"]),
        (0, ["0", "-0,00", " R$ -   "]),
        (50, [",5", "0.50"]),
    ],
)
def test_an_amount_is_the_same_however_it_is_written(expected, spellings):
    assert cents(*spellings) == [expected] * len(spellings)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("", "vazio"),
        *((text, "não é um valor") for text in ("NaN", "-", "10%", "--5", "(5", "1,23,45", "R$ 5 USD", True)),
        ("0,005", "fração de centavo"),
        ("1,23E+11", "notação científica"),
        ("1" + "0" * 15, "limite de 15 dígitos"),
        ("9" * 5000, "não é um valor"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_exact_amount_rejects_only_its_row(cell, cause):
    bad, good = cents(cell, "1")
    assert cause in bad
    assert good == 100


def test_a_spreadsheet_error_is_not_taken_for_a_currency():
    assert cents("#DIV/0!") == ['valor_evento: "#DIV/0!" não é um valor']


@pytest.mark.parametrize(("other", "expected"), [("7,50", 123000), ("1.000.000", 123000), ("7.50", 123)])
def test_the_whole_column_says_whether_three_digits_are_thousands(other, expected):
    assert cents("1.230", "5", other, batch_rows=1)[0] == expected


@pytest.mark.parametrize("others", [[], ["5"], ["7,50", "7.50"], ["ver item 2.1"], ["01.12.2025"]])
def test_three_digits_are_ambiguous_when_no_amount_of_the_column_decides(others):
    assert "informe separador_decimal" in cents("1.230", *others)[0]


def test_reais_with_a_dot_are_thousands_and_never_a_thousand_times_less():
    assert cents("R$ 1.500") == [150000]
    assert "ambíguo" in cents("R$ 1.500", "7.50")[0]


def test_a_stated_separator_decides_and_refuses_the_other():
    thousands, other = cents("1.230", "7.50", separador_decimal=",")
    assert thousands == 123000
    assert 'separador decimal ","' in other


def test_a_json_number_does_not_depend_on_how_text_is_written():
    numbers = Decimal("1.500"), Decimal("19.99"), Decimal("1E+3"), 7
    assert cents(*numbers, "7,50") == cents(*numbers, "7,50", separador_decimal=",")
    assert cents(*numbers, "7,50") == [150, 1999, 100000, 700, 750]


def test_a_json_number_says_nothing_about_the_text_beside_it():
    assert "ambíguo" in cents("1.500", Decimal("19.99"))[0]


def test_a_constant_amount_is_a_number_too():
    fields = {"cpf": ANA, "data": "2025-12-01", "tipo": "tarifa"}
    loaded = load_rows(fields, constantes={"valor_evento": Decimal("9.9")}, separador_decimal=",")
    assert loaded["amount"] == [990]


def test_only_events_that_move_no_money_may_lack_an_amount():
    loaded = load_rows(row("", tipo="atraso"), row("-", tipo="renegociacao"), row("", tipo="limite"))
    assert (loaded["amount"], loaded.rejected) == ([0, 0], {3: "valor_evento: vazio"})


def test_a_limit_is_never_negative():
    assert "negativo" in load_rows(row("-1", tipo="limite")).rejected[1]


def test_an_amount_in_another_currency_needs_its_currency_stated():
    loaded = load_rows(row("US$ 5"), row("US$ 5", moeda="usd"), row("R$ 5", moeda="USD"))
    assert (loaded["currency"], list(loaded.rejected)) == (["USD"], [1, 3])


@settings(max_examples=40)
@given(
    st.lists(st.integers(1 - 10**17, 10**17 - 1), min_size=1),
    st.sampled_from([".,", ",.", " ,", ("", ","), ("", ".")]),
    st.sampled_from(["", "R$ "]),
)
def test_any_amount_survives_being_formatted(amounts, marks, symbol):
    def written(amount):
        whole = f"{abs(amount) // 100:_}".replace("_", marks[0])
        return f"{'-' * (amount < 0)}{symbol}{whole}{marks[1]}{abs(amount) % 100:02}"

    assert cents(*map(written, amounts)) == amounts


@settings(max_examples=60)
@given(
    st.lists(st.from_regex(r"-?(R\$ ?)?-?[0-9]{1,4}([., ][0-9]{1,4}){0,2}", fullmatch=True), min_size=1),
    st.sampled_from(",."),
)
def test_amounts_read_in_bulk_are_those_read_one_by_one(cells, mark):
    def alone(cell):
        try:
            return parse_amount(cell, mark, lambda: None)
        except BadCellError as problem:
            return f"valor_evento: {problem}"

    assert cents(*cells, separador_decimal=mark) == [alone(cell) for cell in cells]
