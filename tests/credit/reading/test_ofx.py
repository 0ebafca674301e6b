import re

import pytest

from lastro.core.errors import UnreadableError
from lastro.core.times import from_micros
from tests.credit.parsing.support import load, load_statement
from tests.support.bank_files import ofx, statement, transaction

FILE = ofx(
    statement(transaction("-530,86", memo="Pão &amp; café <3"), transaction("+1.500,00", "A2")),
    statement(transaction("-.5"), account="5555444433332222", currency="USD", tag="CCSTMTRS"),
)
AS_XML = '<?xml version="1.0"?><?OFX OFXHEADER="200"?>' + re.sub(
    r"<(\w+)>(.+)", r"<\1>\2</\1>", FILE[FILE.index("<OFX>") :]
).replace("Pão &amp; café <3", "<![CDATA[Pão & café <3]]>").replace("\n", "")


@pytest.mark.parametrize(
    "content", [FILE.encode("cp1252"), AS_XML, FILE.replace("</STMTTRN>", "")], ids=range(3)
)
def test_accounts_and_cards_in_either_version(content):
    loaded = load_statement(content)
    assert (loaded.moves, loaded["currency"]) == ([-53086, 150000, -50], ["BRL", "BRL", "USD"])
    assert loaded["description"][0] == "Pão & café <3"
    assert loaded["reference"][::2] == ["2025-12-01/1-123456/-/A1", "2025-12-01/1-332222/-/A1"]


def test_dates_keep_their_zone_and_are_local_without_one():
    days = [
        "20251201",
        "20251201120000",
        "20251201120000.250[-2:BRST]",
        "202512011200[+5.30:IST]",
        "00000000",
    ]
    loaded = load_statement(ofx(statement(*(transaction("1", day, day) for day in days))))
    assert [f"{from_micros(date):%d %H:%M}" for date in loaded["date"]] == [
        "01 03:00",
        "01 15:00",
        "01 14:00",
        "01 06:30",
    ]
    assert len(loaded.rejected) == 1


@pytest.mark.parametrize(("balance", "warnings"), [("90.00", 0), ("91.00", 1)])
def test_balances_among_the_transactions_are_no_events_and_are_checked(balance, warnings):
    rows = [
        transaction("100.00", memo="Saldo Anterior"),
        transaction("-10.00"),
        transaction(" . ", memo="SALDO DIA"),
    ]
    loaded = load_statement(ofx(statement(*rows, balance=balance, as_of="20251231")))
    assert (loaded.moves, loaded.rejected, len(loaded.warnings)) == ([-1000], {}, warnings)


def test_unsigned_debits_go_by_their_type_but_a_reversal_does_not():
    unsigned = [transaction("5", "1", kind="DEBIT"), transaction("7", "2", kind="CREDIT")]
    assert load_statement(ofx(statement(*unsigned))).moves == [-500, 700]
    assert load_statement(ofx(statement(*unsigned, transaction("-5", "3", kind="DEBIT")))).moves == [
        500,
        700,
        -500,
    ]


def test_a_transaction_may_have_its_own_currency_and_type():
    rows = [
        transaction("-1", "1", kind="FEE", more="<CURRENCY>\n<CURRATE>5\n<CURSYM>USD\n</CURRENCY>\n"),
        transaction("-5", "2", kind="PAYMENT", more="<ORIGCURRENCY>\n<CURSYM>USD\n</ORIGCURRENCY>\n"),
        transaction("-5", "3", more="<CORRECTFITID>2\n"),
    ]
    loaded = load_statement(ofx(statement(*rows)), tipos={"FEE": "tarifa"})
    assert (loaded["type"], loaded["amount"], loaded["currency"]) == (
        ["tarifa", "compra"],
        [100, 500],
        ["USD", "BRL"],
    )
    assert "CORRECTFITID" in str(loaded.rejected)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (FILE[:-8], "termina sem </OFX>"),
        (FILE[:300] + FILE, "cortado"),
        (FILE.replace("<STMTTRN>", "", 1), "falta <STMTTRN>"),
        (ofx("<STATUS><SEVERITY>ERROR<MESSAGE>Sessão expirada</STATUS>"), "Sessão expirada"),
        (ofx("<INVSTMTRS></INVSTMTRS>"), "investimentos"),
        (FILE, "--client"),
    ],
    ids=range(6),
)
def test_a_file_that_is_not_a_whole_statement_is_refused(content, cause):
    with pytest.raises(UnreadableError, match=cause):
        load(content)
