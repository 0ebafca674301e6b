"""Client ids. python-stdnum is the independent judge of check digits."""

import string

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum.br import cnpj, cpf

from lastro.credit.parsing.clients import parse_clients
from tests.credit.parsing.support import column
from tests.support.office import ANA, CAIO

WRONG_DIGIT = "12345678901"


def clients(*cells, kind="cpf_cnpj"):
    return column("cpf", "client", cells, tipo_identificador=kind)


def endings(stem):
    return [f"{stem}{digits:02}" for digits in range(100)]


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        (CAIO, ["012.345.678-90", "12.345.678-90", "1234567890", 1234567890, " 012 345 678 90 "]),
        (CAIO, ['="01234567890"', "'01234567890", "1234567890.0", "1234567890,00", "1234567890.00"]),
        (ANA, ["CPF 529.982.247-25", "cpf: 52998224725", "529.982.247\u201325", "\u202a52998224725\u202c"]),
        ("00000000000191", ["00.000.000/0001-91", "0/0001-91", "000000000191"]),
        ("04252011000110", ["4252011000110", "04.252.011/0001-10"]),
        ("12ABC34501DE35", ["12.ABC.345/01DE-35", "12abc34501de35"]),
        ("123456780E0122", ["12.345.678/0E01-22", "123456780E0122"]),
    ],
)
def test_a_document_is_the_same_however_it_is_written(expected, spellings):
    assert clients(*spellings) == [expected] * len(spellings)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("", "vazio"),
        ("191", "vale como CPF e como CNPJ"),
        ("111.111.111-11", "dígitos iguais"),
        ("0" * 14, "dígitos iguais"),
        ("5,29982E+10", "notação científica"),
        ("1E+11", "notação científica"),
        *((text, "tipo_identificador livre") for text in ("Maria", "1234567891", "***.456.789-**", "1" * 15)),
    ],
)
def test_what_is_no_document_is_rejected_with_its_cause(cell, cause):
    assert cause in clients(cell)[0]


def test_a_wrong_check_digit_is_doubtful_or_if_strict_rejected():
    parsed, doubtful = parse_clients(pa.array([WRONG_DIGIT, ANA, "12ABC34501DE36"]), "cpf_cnpj")
    assert (parsed.problems.null_count, list(doubtful)) == (3, [True, False, True])
    assert clients(WRONG_DIGIT, kind="cpf_cnpj_estrito") == [
        "identificador_cliente: tem dígito verificador errado"
    ]


@pytest.mark.parametrize("name", ["data", "tipo", "valor", "status", "moeda"])
def test_a_cpf_in_the_wrong_column_is_masked_in_the_reason(name):
    assert "***.982.247-**" in column(name, "client", ["529.982.247-25"])[0]


def test_a_free_id_is_text_as_given():
    assert clients("007", " Conta-1 ", 42, kind="livre") == ["007", "Conta-1", "42"]


@pytest.mark.parametrize("cell", ["", "x" * 101, "a\0b", True, ["a"]])
def test_a_free_id_must_be_short_plain_text(cell):
    assert clients(cell, kind="livre")[0].startswith("identificador_cliente: ")


@settings(max_examples=40)
@given(st.text(string.digits, min_size=9, max_size=9).filter(lambda stem: len(set(stem)) > 1))
def test_a_cpf_is_valid_exactly_when_stdnum_says_so(stem):
    parsed, _ = parse_clients(pa.array(map(cpf.format, endings(stem))), "cpf_cnpj_estrito")
    assert parsed.values.to_pylist() == [each if cpf.is_valid(each) else None for each in endings(stem)]


@settings(max_examples=40)
@given(
    st.text(string.digits + string.ascii_uppercase, min_size=12, max_size=12).filter(lambda s: s.strip("0"))
)
def test_a_cnpj_is_valid_exactly_when_stdnum_says_so(stem):
    parsed, _ = parse_clients(pa.array(endings(stem)), "cpf_cnpj_estrito")
    assert parsed.values.to_pylist() == [each if cnpj.is_valid(each) else None for each in endings(stem)]


@settings(max_examples=40)
@given(st.integers(1, 10**8 - 1))
def test_lost_zeros_come_back_only_where_one_reading_is_valid(stem):
    def only_reading(short):
        valid = [
            short.zfill(size) for size, kind in ((11, cpf), (14, cnpj)) if kind.is_valid(short.zfill(size))
        ]
        return valid[0] if len(valid) == 1 else None

    parsed, _ = parse_clients(pa.array(endings(stem)), "cpf_cnpj")
    assert parsed.values.to_pylist() == [only_reading(each) for each in endings(stem)]
