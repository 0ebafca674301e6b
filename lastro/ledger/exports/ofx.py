"""One bank statement in OFX 1.02, the version that Brazilian banks write and their users' tools read."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from xml.sax.saxutils import escape

from data_contracts.ledger import Lancamento
from lastro.core.masking import printable
from lastro.core.times import local_day, now

_HEADER = (
    "OFXHEADER:100",
    "DATA:OFXSGML",
    "VERSION:102",
    "SECURITY:NONE",
    "ENCODING:UTF-8",
    "CHARSET:NONE",
    "COMPRESSION:NONE",
    "OLDFILEUID:NONE",
    "NEWFILEUID:NONE",
    "",
)
_NAME_CHARACTERS, _MEMO_CHARACTERS = 32, 255


def statement(entries: Sequence[Lancamento]) -> str:
    """The balance is income less expenses. A transfer goes out and comes back in, so it changes nothing."""
    today, moves = local_day(now()), [move for entry in entries for move in _moves(entry)]
    days = [entry.data for entry in entries] or [today]
    status = _group("STATUS", _fields(CODE=0, SEVERITY="INFO"))
    body = _group(
        "STMTRS",
        _fields(CURDEF="BRL"),
        _group("BANKACCTFROM", _fields(BANKID="0000", ACCTID="LASTRO", ACCTTYPE="CHECKING")),
        _group(
            "BANKTRANLIST",
            _fields(DTSTART=_noon(min(days)), DTEND=_noon(max(days))),
            *(text for _, text in moves),
        ),
        _group("LEDGERBAL", _fields(BALAMT=f"{sum(a for a, _ in moves):.2f}", DTASOF=_noon(max(days)))),
    )
    sign_on = _group("SONRS", status, _fields(DTSERVER=_noon(today), LANGUAGE="POR"))
    bank = _group("BANKMSGSRSV1", _group("STMTTRNRS", _fields(TRNUID=0), status, body))
    return "\r\n".join([*_HEADER, _group("OFX", _group("SIGNONMSGSRSV1", sign_on), bank), ""])


def _moves(entry: Lancamento) -> Iterator[tuple[Decimal, str]]:
    legs = {
        "despesa": [("DEBIT", -entry.valor, "")],
        "receita": [("CREDIT", entry.valor, "")],
        "transferencia": [("XFER", -entry.valor, ""), ("XFER", entry.valor, "-entrada")],
    }
    for kind, amount, suffix in legs[entry.tipo]:
        fields = _fields(
            TRNTYPE=kind,
            DTPOSTED=_noon(entry.data),
            TRNAMT=amount,
            FITID=f"{entry.id}{suffix}",
            NAME=(entry.subcategoria or entry.categoria)[:_NAME_CHARACTERS],
            MEMO=printable(entry.descricao)[:_MEMO_CHARACTERS],
        )
        yield amount, _group("STMTTRN", fields)


def _noon(day: date) -> str:
    """In GMT, so that it is the same day in every zone of Brazil."""
    return f"{day:%Y%m%d}120000"


def _fields(**values: object) -> str:
    return "\r\n".join(f"<{tag}>{escape(str(value))}</{tag}>" for tag, value in values.items())


def _group(tag: str, *children: str) -> str:
    return "\r\n".join([f"<{tag}>", *children, f"</{tag}>"])
