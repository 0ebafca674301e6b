import pytest

from lastro.core.masking import mask, quote, register_secret


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("52998224725", "***.982.247-**"),
        ("extrato_529.982.247-25.csv", "extrato_***.982.247-**.csv"),
        ("cpf52998224725_pagamento", "cpf***.982.247-**_pagamento"),
        ("11222333000181 e 2025-12-01", "11222333000181 e 2025-12-01"),
        ("0b0e7a52-1c1d-4e6f-9a3b-a52998224725", "0b0e7a52-1c1d-4e6f-9a3b-a52998224725"),
    ],
)
def test_a_cpf_is_masked_and_other_numbers_are_not(text, masked):
    assert mask(text) == masked


def test_a_secret_is_hidden_as_written_and_as_a_url_has_it():
    register_secret("p@ss/word")
    assert mask("p@ss/word ?key=p%40ss%2Fword") == "*** ?key=***"


def test_a_quote_masks_a_cpf_that_lost_its_zero():
    assert quote("1234567890") == '"***345678**"'


def test_a_quote_is_masked_before_it_is_cut_and_cannot_drive_a_terminal():
    assert quote("\x1b[2Jcpf 52998224725", limit=16) == '"[2Jcpf ***.982.2…"'
