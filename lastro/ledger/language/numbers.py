"""Reads numbers in digits, words and slang, each into one token with its currency."""

import re
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from lastro.ledger.language.cues import CUES, NUMBERED, WORDS
from lastro.ledger.language.tokens import Token, at

SPELT, SLANG, SCALES = NUMBERED["spelt"], NUMBERED["slang"], NUMBERED["scales"]
_CURRENCIES = CUES["reais"] | CUES["foreign"]
_SYMBOLS = WORDS["currency_symbols"]
_CENTS = frozenset({"centavo", "centavos", "cents"})
_POINTS = frozenset({"virgula", "ponto"})
_AUGMENTATIVES = frozenset({"tao", "zao", "ao", "zinho", "tinho"})
_OPENERS = frozenset({*SPELT, *SLANG, "mil", "meio", "ponto"})
_SEQUELS = frozenset({*SCALES, *_CURRENCIES, *_CENTS, *_POINTS, *_AUGMENTATIVES, "m", "e", "com", ",", "de"})
_MAX_CHARACTERS = 20
_THOUSANDS = re.compile(r"[0-9]{3}(,[0-9]{2})?")
_NOTATIONS = (
    re.compile(r"(?P<whole>[0-9]*)(?:[.,](?P<fraction>[0-9]{1,2}))?"),
    re.compile(r"(?P<whole>[1-9][0-9]{0,2}(?:\.[0-9]{3})+)(?:[.,](?P<fraction>[0-9]{1,2}))?"),
    re.compile(r"(?P<whole>[1-9][0-9]{0,2}(?:,[0-9]{3})+)[.,](?P<fraction>[0-9]{1,2})"),
    re.compile(r"(?P<whole>[0-9]+)[.,](?P<fraction>[0-9]+)"),
)

Read = tuple[Decimal, int]
"""A value, and the index after its last token."""


def mark_numbers(tokens: list[Token], *, bare: bool = False) -> list[Token]:
    """With `bare`, a number is expected, so "um" is one and not an article."""
    merged: list[Token] = []
    index = 0
    while index < len(tokens):
        token = tokens[index]
        may_open = token.kind == "number" or token.word in _OPENERS
        if may_open and (found := _number(tokens, index, bare)):
            token, index = found
            before = at(merged, len(merged) - 1)
            if before.word in _SYMBOLS:
                token.start = merged.pop().start
                token.tag("money", *(("foreign",) if before.word in CUES["foreign"] else ()))
        else:
            index += 1
        merged.append(token)
    return merged


@lru_cache(maxsize=1024)
def _digits(typed: str) -> Decimal | None:
    if len(typed) <= _MAX_CHARACTERS:
        for notation in _NOTATIONS:
            if found := notation.fullmatch(typed):
                whole = found["whole"].replace(".", "").replace(",", "") or "0"
                return Decimal(f"{whole}.{found['fraction']}" if found["fraction"] else whole)
    return None


def _number(tokens: list[Token], start: int, bare: bool) -> tuple[Token, int] | None:
    first = tokens[start]
    following = at(tokens, start + 1)
    has_letters_for_zeros = following.start == first.end and not following.word.strip("o")
    if first.kind == "number" and (_digits(first.word) is None or has_letters_for_zeros):
        first.flaw = "impossivel"
        return first, start + 1
    if first.kind == "number" and _stands_alone(tokens, start):
        first.value = _digits(first.word) or Decimal(0)
        first.tag(*(("fraction",) if first.value.as_tuple().exponent else ()))
        return first, start + 1
    found = (Decimal(SLANG[first.word]), start + 1) if first.word in SLANG else _decimal(tokens, start)
    if not found:
        return None
    value, end = found
    token = Token(first.word, "number", first.start, first.end, first.tags)
    if first.kind == "word":
        token.tag("spelt")
    if first.word in SLANG or any(part.word in SCALES for part in tokens[start + 1 : end]):
        token.tag("money" if first.kind == "number" or first.word in SLANG else "spelt")
    value, end = _with_currency(tokens, token, value, end)
    if end == start + 1 and first.word in ("um", "uma", "hum", "cento") and not bare:
        is_vague_hundred = first.word == "cento" and at(tokens, end).word == "e"
        has_cents = at(tokens, end).word == "e" and SPELT.get(at(tokens, end + 1).word, 0) >= 10
        if not (is_vague_hundred or has_cents) and at(tokens, start - 1).word not in _SYMBOLS:
            return None
    if value.as_tuple().exponent != 0:
        token.tag("fraction")
    if first.kind == "word" and _may_be_two(tokens[start:end]):
        token.tag("may_be_two")
    if end > start + 1:
        token.word = str(value)
    token.value, token.end = value, tokens[end - 1].end
    return token, end


def _may_be_two(words: list[Token]) -> bool:
    """Whether a round amount ends at its "e", as in "mil e duzentos" and "cem e oitenta"."""
    return any(word.word in ("mil", "cem") and link.word == "e" for word, link in pairwise(words))


def _stands_alone(tokens: list[Token], index: int) -> bool:
    following = at(tokens, index + 1)
    return following.kind != "number" and following.word not in _SEQUELS


def _with_currency(tokens: list[Token], token: Token, value: Decimal, end: int) -> Read:
    if at(tokens, end).word in _CENTS:
        token.tag("money")
        return value / 100, end + 1
    if at(tokens, end).word in _AUGMENTATIVES and tokens[end].start == tokens[end - 1].end:
        token.tag("money")
        return value, end + 1
    if at(tokens, end).word == "de" and value >= 1_000_000 and at(tokens, end + 1).word in _CURRENCIES:
        end += 1
    unit, following = at(tokens, end), at(tokens, end + 1)
    opens_the_next = unit.word in _SYMBOLS and following.kind == "number" and unit.start != token.end
    if unit.word in _CURRENCIES and not opens_the_next and "name" not in unit.tags:
        token.tag("money", *(("foreign",) if unit.word in CUES["foreign"] else ()))
        token.tag(*(("may_be_thousands",) if unit.word in WORDS["thousand_or_one"] else ()))
        end += 1
    if (at(tokens, end).word, at(tokens, end + 1).word) == ("e", "meio") and value < 100:
        return value + Decimal("0.5"), end + 2
    if at(tokens, end).word in ("e", "com", ","):
        cents = _group(tokens, end + 1)
        if cents and cents[0] < 100 and at(tokens, cents[1]).word in _CENTS:
            token.tag("money")
            return value + cents[0] / 100, cents[1] + 1
    return value, end


def _decimal(tokens: list[Token], start: int) -> Read | None:
    value, end = _whole(tokens, start) or (Decimal(0), start)
    if at(tokens, end).word in _POINTS and (end > start or start == 0):
        after = end + 1
        while at(tokens, after).word == "zero" and after < end + 4:
            after += 1
        if (fraction := _group(tokens, after)) and fraction[0] % 1 == 0:
            value += Decimal(f"0.{'0' * (after - end - 1)}{int(fraction[0])}")
            scale = SCALES.get(at(tokens, fraction[1]).word)
            return (value * scale, fraction[1] + 1) if scale else (value, fraction[1])
    return (value, end) if end > start else None


def _whole(tokens: list[Token], start: int) -> Read | None:
    """Groups under falling scales: "dois milhões e meio", "2 mil e 500"."""
    total, end, ceiling = Decimal(0), start, 10**15
    while True:
        opening = end + (end > start and at(tokens, end).word == "e")
        if at(tokens, opening).word == "meio":
            if scale := SCALES.get(at(tokens, opening + 1).word, 0) * (end == start):
                return Decimal(scale // 2), opening + 2
            if opening > end:
                return total + ceiling // 2, opening + 1
            return (total, end) if end > start else None
        group = _group(tokens, opening)
        count, after = group or (Decimal(1), opening)
        scale = _scale(tokens, after)
        is_below_the_scale = group is not None and not scale and count < min(ceiling, 1000)
        if scale and scale < ceiling and (group or at(tokens, after).word == "mil"):
            total, end, ceiling = total + count * scale, after + 1, scale
            total = total.to_integral_value() if total == total.to_integral_value() else total
        elif group and end == start:
            return group
        elif is_below_the_scale and _is_a_remainder(tokens, end, opening, after):
            return total + count, after
        else:
            return (total, end) if end > start else None


def _scale(tokens: list[Token], index: int) -> int:
    token, before = at(tokens, index), at(tokens, index - 1)
    if token.word == "m" and token.start == before.end and len(tokens) == 2:
        return 1_000_000
    is_a_screen = (
        token.word == "k" and before.word in ("4", "8") and any(t.word in WORDS["screens"] for t in tokens)
    )
    is_gold = token.word == "k" and before.word == "18" and any(t.word == "ouro" for t in tokens)
    return 0 if is_a_screen or is_gold else SCALES.get(token.word, 0)


def _is_a_remainder(tokens: list[Token], end: int, opening: int, after: int) -> bool:
    """Whether what follows "mil" belongs to it, unlike in "2 mil 10x" or "mil e um táxi de 30"."""
    following = at(tokens, after).word
    if following in CUES["times"] or following in CUES["unit"]:
        return False
    if tokens[opening].kind == "number":
        return opening > end and not at(tokens, after).has("thing")
    return not _is_an_article(tokens, opening)


def _is_an_article(tokens: list[Token], index: int) -> bool:
    is_one = tokens[index].word in ("um", "uma")
    return (
        is_one and at(tokens, index + 1).has("thing") and any(map(_is_numeral, tokens[index + 2 : index + 7]))
    )


def _is_numeral(token: Token) -> bool:
    return token.kind == "number" or token.word in SPELT


def _group(tokens: list[Token], start: int) -> Read | None:
    """A run of digits, or up to 999 in words."""
    first = at(tokens, start)
    if first.kind == "number":
        return _spaced_digits(tokens, start)
    if first.word not in SPELT:
        return None
    total = last = SPELT[first.word]
    end = start + 1
    while last >= 20:
        following = end + (at(tokens, end).word == "e")
        part = SPELT.get(at(tokens, following).word, 0)
        if not 0 < part < (100 if last >= 100 else 10) or _is_an_article(tokens, following):
            break
        if following == end and at(tokens, following + 1).word in CUES["times"]:
            break
        total, last, end = total + part, part, following + 1
    return Decimal(total), end


def _spaced_digits(tokens: list[Token], start: int) -> Read | None:
    """Digits, with spaces between thousands where nothing else can be meant: "R$ 1 200", "2 000"."""
    typed, end = tokens[start].word, start + 1
    if len(typed) <= 3 and typed.isdigit():
        while _THOUSANDS.fullmatch(at(tokens, end).word) and tokens[end].start == tokens[end - 1].end + 1:
            end += 1
        groups = [token.word for token in tokens[start + 1 : end]]
        is_priced = at(tokens, start - 1).word in _SYMBOLS
        if groups and (is_priced or len(groups) > 1 or groups[0].startswith("0")) and len(groups) < 5:
            typed += "".join(groups)
        else:
            end = start + 1
    value = _digits(typed)
    return None if value is None else (value, end)
