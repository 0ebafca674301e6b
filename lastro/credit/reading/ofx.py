"""OFX statements of accounts and cards. In both, money in is positive."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import TextIO

import pyarrow as pa

from lastro.core.errors import UnreadableError
from lastro.credit import raw
from lastro.credit.parsing import signs
from lastro.credit.parsing.amounts import parse_amount
from lastro.credit.parsing.cells import BadCellError
from lastro.credit.parsing.layout import Layout
from lastro.credit.parsing.notes import Notes, Stated
from lastro.credit.parsing.statement_words import Role, role_when_dated
from lastro.credit.reading.headers import NAME_THE_CLIENT
from lastro.credit.reading.ofx_tags import Element, statements
from lastro.credit.rules.references import Reference

MAX_CHARACTERS = 64 * 2**20
_START = re.compile(r"\s*(OFXHEADER\s*:|(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<\??OFX\b)", re.IGNORECASE)
_MOMENT = re.compile(
    r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)(?:(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d)?(?:[.:](?P<f>\d{1,3}))?)?"
    r"\s*(?:\[(?P<hours>[-+]?\d{1,2})(?:\.(?P<part>\d{1,2}))?(?::[^\]]*)?\])?",
    re.ASCII,
)
_OUT = ("DEBIT", "FEE", "SRVCHG", "PAYMENT", "CHECK", "POS", "ATM", "CASH", "DIRECTDEBIT", "REPEATPMT")
_IN = ("CREDIT", "DEP", "DIRECTDEP", "DIV")
_CHECKED = (Role.OPENING, Role.BALANCE, Role.CLOSING)
_KEPT = ("FITID", "CHECKNUM", "REFNUM", "DTUSER")
_LONGEST_ID = 120


def looks_like_ofx(head: str) -> bool:
    return bool(_START.match(head))


def read_ofx(file: TextIO, layout: Layout, batch_rows: int, notes: Notes) -> Iterator[pa.Table]:
    if len(text := file.read(MAX_CHARACTERS + 1)) > MAX_CHARACTERS:
        raise UnreadableError(
            f"o OFX passa do limite de {MAX_CHARACTERS // 2**20} MiB; exporte períodos menores"
        )
    found = statements(text)
    if not (layout.has_one_client or layout.mapping.clientes or "identificador_cliente" in layout.named):
        raise UnreadableError(f"um OFX não traz o cliente; {NAME_THE_CLIENT}")
    rows = [row for statement in found for row in _rows(statement, notes)]
    # On a single line, as OFX 2 often is, a row's position says more than its line.
    lines = [line for line, _ in rows]
    if len(set(lines)) < len(lines):
        lines, notes.stated = list(range(1, len(rows) + 1)), []
    for start in range(0, len(rows), batch_rows):
        batch = slice(start, start + batch_rows)
        yield raw.table([cells for _, cells in rows[batch]], lines[batch])


def _rows(statement: Element, notes: Notes) -> Iterator[tuple[int, dict[str, str]]]:
    for tag in ("ACCTID", "CURDEF"):  # each row repeats them
        if len(statement.values.get(tag, "")) > _LONGEST_ID:
            raise UnreadableError(
                f"linha {statement.line}: o {tag} do extrato passa do limite de {_LONGEST_ID} caracteres"
            )
    notes.stated.append(Stated(statement.line, Role.SECTION))
    moved = []
    for one in statement.transactions:
        if (role := role_when_dated(_description(one))) is None:
            moved.append(one)
        elif role in _CHECKED and (cents := _cents(one.values.get("TRNAMT", ""))):
            notes.stated.append(Stated(one.line, role, cents))
    notes.stated += _closing(statement, moved)
    by_type = _lacks_signs(moved)
    if by_type:
        notes.warnings.append(
            f"no extrato da linha {statement.line} os débitos são positivos; vale o TRNTYPE"
        )
    for one, reference in zip(moved, _references(statement, moved, by_type), strict=True):
        values = one.values
        amount = _amount(values, by_type)
        cells: dict[str, str] = {
            "data": _moment(values.get("DTPOSTED") or values.get("DTTRAN", "")),
            "tipo": values.get("TRNTYPE", ""),
            "valor": amount,
            "moeda": values.get("CURRENCY.CURSYM") or statement.values.get("CURDEF", ""),
            "descricao": _description(one),
            "referencia": reference,
            "conta": statement.values.get("ACCTID", ""),
            raw.KIND: signs.ACCOUNT,
            raw.UNSTABLE: "ofx",
        }
        cells |= {tag: text for tag, text in values.items() if tag in _KEPT}
        if one.tag == "STMTTRNP":
            cells[raw.SKIP] = "pendente"
        elif "CORRECTFITID" in values:
            problem = (
                "corrige outro lançamento (CORRECTFITID); lance a diferença à parte e descarte esta linha"
            )
            cells = raw.broken(" ".join(f"{tag}={text}" for tag, text in values.items()), problem)
        yield one.line, cells


def _description(transaction: Element) -> str:
    return " - ".join(dict.fromkeys(filter(None, map(transaction.values.get, ("NAME", "MEMO")))))


def _number(text: str) -> str:
    """OFX has no thousands, so a lone point or comma is the decimal one."""
    found = re.fullmatch(r"(?:\+|(-))? *0*+([0-9]*)(?:[.,]([0-9]*))?", text)
    if not (found and re.search("[0-9]", text)):
        return text
    return f"{raw.LITERAL}{found[1] or ''}{found[2] or 0}.{found[3] or 0}"


def _cents(text: str) -> int | None:
    with suppress(BadCellError):
        return parse_amount(_number(text), None, lambda: None)
    return None


def _lacks_signs(transactions: list[Element]) -> bool:
    """Whether debits are written as positive. One among negative ones is only a reversal."""
    sides = [
        (one.values.get("TRNTYPE", "").upper(), _cents(one.values.get("TRNAMT", "")) or 0)
        for one in transactions
    ]
    has_signs = any(kind not in _IN and kind != "PAYMENT" and cents < 0 for kind, cents in sides)
    return not has_signs and any(kind == "DEBIT" and cents > 0 for kind, cents in sides)


def _amount(values: dict[str, str], by_type: bool) -> str:
    text, kind = values.get("TRNAMT", ""), values.get("TRNTYPE", "").upper()
    if not by_type or _cents(text) is None:
        return _number(text)
    if text.startswith("-") or kind in _IN:
        return _number(text.lstrip("-"))
    return _number("-" + text.lstrip("+")) if kind in _OUT else f"{text} sem sinal"


def _moment(text: str) -> str:
    """As ISO. With no zone it is the source's local time, as Brazilian banks mean it."""
    if not (found := _MOMENT.fullmatch(text)):
        return text
    day = f"{found['y']}-{found['m']}-{found['d']}"
    if not found["H"]:
        return day
    moment = f"{day}T{found['H']}:{found['M']}:{found['S'] or '00'}" + (
        f".{found['f']}" if found["f"] else ""
    )
    if not (hours := found["hours"]):
        return moment
    minutes = {"5": 30, "50": 30, "75": 45}.get(part := found["part"] or "0", int(part))
    return f"{moment}{'-' if hours[0] == '-' else '+'}{abs(int(hours)):02}:{minutes:02}"


def _references(statement: Element, transactions: list[Element], by_type: bool) -> Iterator[str]:
    """A FITID counts within its account, day and side, since many banks use one again.

    An exact copy of a transaction is a duplicate, unless this bank's ids show that they identify nothing.
    """
    account = re.sub(r"[\W_]", "", statement.values.get("ACCTID", ""))[-6:]  # no card's whole number
    bank = re.sub(r"[\W_]", "", statement.values.get("BANKID", "")).lstrip("0")[:10]
    contents = defaultdict(set)
    for one in transactions:
        contents[one.values.get("FITID")].add(tuple(one.values.items()))
    repeats = any(len(different) > 1 for different in contents.values())
    seen: Counter[Reference] = Counter()
    for one in transactions:
        fitid = " ".join(one.values.get("FITID", "").split())[-_LONGEST_ID:]
        cents = _cents(_amount(one.values, by_type).removeprefix(raw.LITERAL)) or 0
        is_blank = not fitid.strip("0")
        day = _moment(one.values.get("DTPOSTED", ""))[:10].replace("/", "-")
        reference = Reference(
            day,
            f"{bank}-{account.lstrip('0')}",
            "-" if cents < 0 else "+",
            f"={abs(cents)}" if is_blank else fitid,
        )
        seen[reference] += 1
        yield reference.text(seen[reference] if repeats or is_blank else 1)


def _closing(statement: Element, transactions: list[Element]) -> list[Stated]:
    """Many banks give the balance of the day of the download, which these rows cannot confirm."""
    as_of, end = (statement.values.get(tag, "")[:8] for tag in ("LEDGERBAL.DTASOF", "DTEND"))
    last = max((one.values.get("DTPOSTED", "")[:8] for one in transactions), default=end)
    cents = _cents(statement.values.get("LEDGERBAL.BALAMT", ""))
    is_of_these = as_of.strip("0") and last <= as_of <= end
    return [Stated(statement.end, Role.CLOSING, cents)] if is_of_these and cents is not None else []
