import pytest

from lastro.core.errors import UnreadableError
from lastro.core.times import from_micros
from tests.credit.parsing.support import load, load_statement
from tests.support.bank_files import cnab240, cnab400, slip
from tests.support.office import ANA, BIA

SLIPS = [slip(1, 12345), slip(2, 500, "02"), slip(3, 7, "17", "311225")]
WIDE, LONG = cnab240(*SLIPS), cnab400(*SLIPS)


def without(text, *lines):
    return "".join(line for number, line in enumerate(text.splitlines(True), 1) if number not in lines)


@pytest.mark.parametrize(
    "content",
    [WIDE, cnab240(*SLIPS, bank="999") + "\x1a", LONG, LONG.encode("cp1252"), LONG.replace("\r\n", "")],
    ids=range(5),
)
def test_only_settlements_are_payments(content):
    loaded = load_statement(content)
    assert (loaded.moves, len(loaded.skipped), loaded.rejected, loaded.warnings) == ([12345, 7], 1, {}, [])
    assert [f"{from_micros(date):%F}" for date in loaded["date"]] == ["2025-12-01", "2025-12-31"]


def test_a_code_means_what_its_bank_or_tipos_says():
    slips = [slip(1, 100, "06"), slip(2, 200, "21"), slip(3, 300, "33")]
    caixa = load_statement(cnab400(*slips, bank="104", at=57, digits=17))
    assert (caixa.moves, "estorno" in caixa.warnings[0]) == ([200], True)
    other = load_statement(cnab400(*slips, bank="999"), tipos={"33": "estorno_pagamento"})
    assert (other["type"], "leiaute comum" in other.warnings[0]) == (["pagamento", "estorno_pagamento"], True)


def test_where_the_bank_nets_its_fee_the_whole_payment_is_a_column():
    content = cnab400(slip(1, 9700), bank="341", at=63, digits=8, detail={176: f"{300:013}"})
    assert "valor_bruto" in load_statement(content).warnings[0]
    gross = load_statement(content, campos={"valor_evento": "valor_bruto"})
    assert (gross.moves, gross.warnings) == ([10000], [])


def test_a_return_that_names_its_payers_needs_no_client():
    assert load(cnab240(slip(1, 5, payer=ANA), slip(2, 5, payer=BIA)))["client"] == [ANA, BIA]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (without(WIDE, 5, 6), "declara 8 registros no lote, e o arquivo tem 6"),
        (without(LONG, 3), "declara 5 registros, e o arquivo tem 4"),
        (cnab400(*SLIPS, trailer={87: "00002000000012353"}), "123,53 em liquidações, e o arquivo tem 123,52"),
    ],
    ids=range(3),
)
def test_a_trailer_that_disagrees_is_reported(content, warning):
    loaded = load_statement(content)
    assert (loaded.moves, warning in loaded.warnings[0]) == ([12345, 7], True)


@pytest.mark.parametrize(
    "content",
    [
        without(WIDE, 3),
        without(WIDE, 4),
        LONG.replace("0000000012345", "000000012345"),
        LONG.replace("0000000012345", "00000000123 5"),
        LONG.replace("0000000012345", "0000000000000"),
        LONG.replace("06011225", "06310225"),
    ],
    ids=range(6),
)
def test_a_damaged_settlement_is_rejected_while_the_rest_loads(content):
    loaded = load_statement(content)
    assert (loaded.moves, len(loaded.rejected)) == ([7], 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (without(WIDE, 10), "sem trailer"),
        (LONG[:900], "sem trailer"),
        (without(LONG, 5) + LONG, "falta o trailer"),
        (cnab240(*SLIPS, direction="1"), "remessa"),
        (LONG.replace("02RETORNO", "01REMESSA"), "remessa"),
        (WIDE.replace("T 06", "A 06"), "só se leem os segmentos T e U"),
        (LONG.encode().decode("cp1252").encode(), "mudou de codificação"),
        (LONG, "indique em clientes"),
    ],
    ids=range(8),
)
def test_what_is_not_a_whole_return_is_refused(content, cause):
    with pytest.raises(UnreadableError, match=cause):
        load(content)
