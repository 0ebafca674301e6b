"""Amounts as exact cents, from JSON numbers and from text such as `R$ 1.234,56`."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from string import ascii_uppercase

import pyarrow as pa
import pyarrow.compute as pc

from data_contracts.base import MAX_AMOUNT_DIGITS
from lastro.core.masking import quote
from lastro.core.text import fold
from lastro.credit.parsing.cells import BadCellError, Parsed, each_distinct, matches, may_have, merged, plain
from lastro.credit.parsing.vocabulary import CURRENCIES
from lastro.credit.raw import LITERAL

_SYMBOL = r"[Rr]\$|US\$|[$€£]|[A-Z]{3}"
_AMOUNT = re.compile(
    rf"(?P<before>[-+( ]*)(?P<prefix>{_SYMBOL})?(?P<between>[-+( ]*)"
    rf"(?P<number>[.,]?[0-9](?:[0-9.,' ]*[0-9])?) ?(?P<suffix>{_SYMBOL})?(?P<after>[-+) ]*)"
)
_JSON_NUMBER = re.compile(r"-?[0-9]{1,40}(\.[0-9]{1,40})?([eE][+-]?[0-9]{1,2})?")
_EXPONENT = re.compile(r"(?P<digits>-?[0-9](?:[.,][0-9]{1,40})?)(?P<power>[eE][+-]?[0-9]{1,2})")
_ACCOUNTING_ZERO = re.compile(rf"(?:{_SYMBOL}) *-")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_FLOAT_NOISE = re.compile(r"(0{6,}|9{6,})[0-9]{1,6}")
_SPACES_AND_DASHES = str.maketrans(
    "\u00a0\u202f\u2009\u2212\u2010\u2011\u2012\u2013\u2014\u2019", "   ------'"
)
_OTHER = {",": ".", ".": ","}


def column_separator(column: Iterable[pa.Array]) -> str | None:
    """The decimal separator that a column's text shows, or None if it shows both or neither."""
    seen = set()
    for cells in column:
        text = cells.filter(pc.invert(pc.starts_with(cells, LITERAL)))
        for mark, other in _OTHER.items():
            decimals = rf"[0-9]*([{other}' ][0-9]{{3}})*[{mark}]([0-9]{{1,2}}|[0-9]{{4,}})"
            thousands = rf"[0-9]{{1,3}}([{other}][0-9]{{3}})+([{other}][0-9]{{3}}|[{mark}][0-9]{{3}})"
            around = rf"(?:{_SYMBOL}|[-+()\pZ\x{{2212}}\x{{2010}}-\x{{2014}}])*"
            if pc.any(matches(text, rf"^{around}({decimals}|{thousands}){around}$")).as_py():
                seen.add(mark)
    return seen.pop() if len(seen) == 1 else None


def parse_amounts(column: pa.Array, stated: str | None, inferred: Callable[[], str | None]) -> Parsed:
    """Cents. `inferred` gives the whole column's separator, and is asked only about cells like `1.234`."""
    usual = _is_bare(column, stated, "[0-9]{1,2}")
    rest = column.filter(pc.invert(usual))
    padded = _is_bare(rest, stated, "[0-9]{2}00+")
    cut = pc.replace_substring_regex(rest.filter(padded), r"([.,]..)0+$", r"\1")
    others = merged(padded, _bare(cut), _formatted(rest.filter(pc.invert(padded)), stated, inferred))
    return merged(usual, _bare(column.filter(usual)), others)


def _is_bare(column: pa.Array, stated: str | None, fraction: str) -> pa.Array:
    whole = rf"-?[0-9]{{1,{MAX_AMOUNT_DIGITS}}}"
    return matches(column, rf"^(\x1e{whole}(\.{fraction})?|{whole}([{stated or '.,'}]{fraction})?)$")


def _bare(column: pa.Array) -> Parsed:
    text = pc.replace_substring(plain(column), ",", ".") if may_have(column, ",") else plain(column)
    return Parsed.of(text.cast(pa.decimal128(19, 2)).view(pa.decimal128(19, 0)).cast(pa.int64()))


def _formatted(column: pa.Array, stated: str | None, inferred: Callable[[], str | None]) -> Parsed:
    """A spreadsheet's money format is read in bulk too. Only odder forms are read one by one."""
    numbers = "|".join(
        rf"([0-9]{{1,{MAX_AMOUNT_DIGITS}}}|[1-9][0-9]{{0,2}}([{_OTHER[mark]}][0-9]{{3}}){{1,4}})[{mark}]"
        for mark in stated or ",."
    )
    usual = matches(column, rf"^(-?(R\$[ \xa0]*)?|R\$[ \xa0]*-)({numbers})[0-9]{{2}}$")
    cents = pc.replace_substring_regex(column.filter(usual), r"[^-0-9]+", "").cast(pa.int64())
    rest = column.filter(pc.invert(usual))
    others = each_distinct(rest, lambda text: parse_amount(text, stated, inferred), pa.int64())
    return merged(usual, Parsed.of(cents), others)


def written_currencies(column: pa.Array) -> pa.Array:
    """The currency that each amount names beside its digits, or null."""
    if not (may_have(column, f"$€£{ascii_uppercase}") and pc.any(matches(column, r"[$€£A-Z]")).as_py()):
        return pa.nulls(len(column), pa.string())
    symbols = pc.extract_regex(column, rf"(?P<symbol>{_SYMBOL})").flatten()[0].fill_null("$")
    return each_distinct(
        symbols, lambda s: None if s == "$" else CURRENCIES.get(fold(s), s), pa.string()
    ).values


def parse_amount(text: str, stated: str | None, inferred: Callable[[], str | None]) -> int:
    if not text:
        raise BadCellError("vazio")
    shown = text.removeprefix(LITERAL)
    if text != shown and _JSON_NUMBER.fullmatch(shown):
        return _exact(Decimal(shown), shown)
    if found := _EXPONENT.fullmatch(shown):
        value = Decimal(found["digits"].replace(",", ".") + found["power"])
        if len(f"{value:f}".partition(".")[2]) < 2:  # a spreadsheet rounded it to fit the column
            raise BadCellError(f"{quote(shown)} está em notação científica; salve-o com os centavos")
        return _exact(value, shown)
    spaced = shown.translate(_SPACES_AND_DASHES)
    if _ACCOUNTING_ZERO.fullmatch(spaced):
        return 0
    found = _AMOUNT.fullmatch(spaced) if len(shown) < 100 else None
    signs = "".join(found.group("before", "between", "after")).replace(" ", "") if found else None
    if not found or signs not in ("", "+", "-", "()") or (found["prefix"] and found["suffix"]):
        raise BadCellError(f"{quote(shown)} não é um valor")
    number = found["number"]
    mark = stated or _own_separator(number)
    if not mark:
        mark = inferred()
        if (found["prefix"] or "").upper() == "R$" and "." in number:
            mark = None if mark == "." else ","  # nobody writes one real and a half as R$ 1.500
    if not mark:
        raise BadCellError(f"{quote(shown)} é ambíguo (milhar ou decimais?); informe separador_decimal")
    whole, _, fraction = number.partition(mark)
    grouped = rf"[0-9]*|[1-9][0-9]{{0,2}}([{_OTHER[mark]}' ][0-9]{{3}})+"
    if not (re.fullmatch(grouped, whole) and re.fullmatch(r"[0-9]*", fraction)):
        raise BadCellError(f'{quote(shown)} não é um valor com separador decimal "{mark}"')
    return _cents(re.sub(r"[^0-9]", "", whole), fraction, shown) * (-1 if signs in ("-", "()") else 1)


def _own_separator(number: str) -> str | None:
    """The separator that a number shows by itself, or None when it reads both ways."""
    if _THOUSANDS_OR_DECIMALS.fullmatch(number):
        return None
    last = max(",.", key=number.rfind)
    return _OTHER[last] if number.count(last) > 1 else last


def _exact(value: Decimal, shown: str) -> int:
    whole, _, fraction = f"{value:f}".lstrip("-").partition(".")
    return _cents(whole, fraction, shown) * (-1 if value < 0 else 1)


def _cents(whole: str, fraction: str, shown: str) -> int:
    cents, rest = int(whole + fraction[:2].ljust(2, "0")), fraction[2:]
    if rest.strip("0"):
        if not _FLOAT_NOISE.fullmatch(rest):  # 19.990000000000002 was 19.99 before some program saved it
            raise BadCellError(f"{quote(shown)} tem fração de centavo")
        cents += rest.startswith("9")
    if cents >= 10 ** (MAX_AMOUNT_DIGITS + 2):
        raise BadCellError(f"{quote(shown)} passa do limite de {MAX_AMOUNT_DIGITS} dígitos inteiros")
    return cents
