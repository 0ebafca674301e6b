"""Writes files as banks and spreadsheets do."""

import io

import pyarrow as pa
import pyarrow.parquet
from openpyxl import Workbook


def xlsx(change=None, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for cells in rows:
            sheet.append(cells)
    if change:
        change(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(**columns):
    pyarrow.parquet.write_table(pa.table(columns), file := io.BytesIO(), row_group_size=2)
    return file.getvalue()


def transaction(amount, fitid="A1", day="20251201", kind="OTHER", memo="LOJA", more=""):
    tags = f"<TRNTYPE>{kind}\n<DTPOSTED>{day}\n<TRNAMT>{amount}\n<FITID>{fitid}\n<MEMO>{memo}\n{more}"
    return f"<STMTTRN>\n{tags}</STMTTRN>\n"


def statement(*transactions, account="12345-6", currency="BRL", tag="STMTRS", balance="0.00", as_of="0"):
    return (
        f"<{tag}>\n<CURDEF>{currency}\n<BANKACCTFROM>\n<BANKID>001\n<ACCTID>{account}\n</BANKACCTFROM>\n"
        f"<BANKTRANLIST>\n<DTEND>20251231\n{''.join(transactions)}</BANKTRANLIST>\n"
        f"<LEDGERBAL>\n<BALAMT>{balance}\n<DTASOF>{as_of}\n</LEDGERBAL>\n</{tag}>\n"
    )


def ofx(*statements):
    return f"OFXHEADER:100\nDATA:OFXSGML\nVERSION:102\n\n<OFX>\n{''.join(statements)}</OFX>\n"


def record(width, fields):
    """`fields` has each text by its first position, counted from 1."""
    line = " " * width
    for start, text in fields.items():
        line = line[: start - 1] + text + line[start - 1 + len(text) :]
    return line


def slip(number, cents, code="06", day="011225", yours="", payer=""):
    return {"number": number, "cents": cents, "code": code, "day": day, "yours": yours, "payer": payer}


def cnab240(*slips, bank="001", direction="2"):
    lines = [record(240, {1: f"{bank}00000", 18: "2", 143: direction}), record(240, {1: f"{bank}00011T01"})]
    for at, one in enumerate(slips):
        start, money = f"{bank}00013", f"{one['cents']:015}"
        payer = f"{1 if one['payer'] else 0}{one['payer']:0>15}"
        t = {1: f"{start}{2 * at + 1:05}T {one['code']}", 38: f"{one['number']:017}", 59: one["yours"]}
        u = {1: f"{start}{2 * at + 2:05}U {one['code']}", 78: money, 93: f"{one['cents'] - 1:015}"}
        day = f"{one['day'][:4]}20{one['day'][4:]}"
        lines += [record(240, t | {82: f"{99999:015}", 133: payer}), record(240, u | {138: day})]
    lines.append(record(240, {1: f"{bank}00015", 18: f"{len(lines):06}"}))
    lines.append(record(240, {1: f"{bank}99999", 18: f"000001{len(lines) + 1:06}"}))
    return "".join(line.rstrip() + "\r\n" for line in lines)


def cnab400(*slips, bank="237", at=71, digits=12, detail=None, trailer=None):
    lines = [{1: "02RETORNO01COBRANCA", 47: "PÃO & CIA", 77: bank}]
    for one in slips:
        lines.append(
            {1: "1", at: f"{one['number']:0{digits}}", 109: one["code"] + one["day"], 117: one["yours"]}
            | {153: f"{10000:013}", 254: f"{one['cents']:013}"}
            | (detail or {})
        )
    lines.append({1: f"9201{bank}"} | (trailer or {}))
    return "".join(record(400, line | {395: f"{n:06}"}) + "\r\n" for n, line in enumerate(lines, 1))
