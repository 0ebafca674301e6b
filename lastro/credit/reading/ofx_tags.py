"""The statements in an OFX file, from SGML (version 1) or XML (version 2) as loosely as banks write them."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lastro.core.errors import UnreadableError
from lastro.core.masking import quote

_TOKEN = re.compile(
    r"<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)"
    r"|<(?P<tag>/?[A-Za-z][\w.]{0,40})(?:\s[^<>]{0,200})?/?>",
    re.DOTALL,
)
_ENTITY = re.compile(r"&(#\d{1,7}|#x[0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});")
_STATEMENTS, _TRANSACTIONS = ("STMTRS", "CCSTMTRS"), ("STMTTRN", "STMTTRNP")
_ENDS = ("/STMTTRN", "/STMTTRNP", "/BANKTRANLIST", "/BANKTRANLISTP")
_GROUPS = ("LEDGERBAL", "AVAILBAL", "CURRENCY", "ORIGCURRENCY", "BANKACCTTO", "CCACCTTO")
_DECIDING = ("TRNAMT", "DTPOSTED", "FITID")


@dataclass
class Element:
    """`values` has its leaves by tag, and those inside one of `_GROUPS` as `GROUP.TAG`."""

    tag: str
    line: int
    values: dict[str, str] = field(default_factory=dict)
    transactions: list["Element"] = field(default_factory=list)
    end: int = 0


def statements(text: str) -> list[Element]:
    found: list[Element] = []
    statement = transaction = None
    is_open, group, failure = False, "", None
    for line, tag, value in _tags(text):
        if tag in ("OFX", "/OFX"):
            if statement or is_open == (tag == "OFX"):
                raise _torn(line, "</OFX> ou </STMTRS>" if is_open else "<OFX>")
            is_open = tag == "OFX"
        elif tag in _STATEMENTS:
            if statement or not is_open:
                raise _torn(line, f"</{statement.tag}>" if statement else "<OFX>")
            found.append(statement := Element(tag, line))
        elif statement and tag == f"/{statement.tag}":
            statement.end, statement, transaction = line, None, None
        elif tag in _TRANSACTIONS:
            if not statement:
                raise _torn(line, "<STMTRS>")
            statement.transactions.append(transaction := Element(tag, line))
            group = ""
        elif tag in _ENDS:
            transaction, group = None, ""
        elif tag == "INVSTMTRS":
            raise UnreadableError("o OFX é de investimentos; só se leem extratos de conta e de cartão")
        elif tag.lstrip("/") in _GROUPS:
            group = "" if tag[0] == "/" or value else f"{tag}."
        elif tag in _DECIDING and (not transaction or tag in transaction.values):
            raise _torn(line, "<STMTTRN>")
        elif tag == "SEVERITY" and value.upper() == "ERROR":
            failure = ""
        elif tag == "MESSAGE" and failure == "":
            failure = f": {quote(value, 100)}"
        elif (element := transaction or statement) and tag[0] != "/":
            element.values.setdefault(tag if tag in _DECIDING else group + tag, value)
    if is_open:
        raise UnreadableError("o OFX está cortado: termina sem </OFX>; obtenha-o de novo")
    if failure is not None:
        raise UnreadableError(f"o OFX traz um erro do banco{failure}; obtenha-o de novo")
    if not found:
        raise UnreadableError("o OFX está cortado, ou não traz extrato de conta nem de cartão")
    return found


def _torn(line: int, lacking: str) -> UnreadableError:
    return UnreadableError(
        f"linha {line}: o OFX está cortado ou corrompido: falta {lacking}; obtenha-o de novo"
    )


def _tags(text: str) -> Iterator[tuple[int, str, str]]:
    """Each tag with its line and the text after it."""
    line, counted, at = 1, 0, 0
    tag, pieces = "", list[str]()
    for token in _TOKEN.finditer(text):
        pieces += [
            _ENTITY.sub(lambda found: html.unescape(found[0]), text[at : token.start()]),
            token["data"] or "",
        ]
        at = token.end()
        if token["tag"]:
            if tag:
                yield line, tag, "".join(pieces).strip()
            line, counted = line + text.count("\n", counted, token.start()), token.start()
            tag, pieces = token["tag"].upper(), []
    if tag:
        yield line, tag, ""
