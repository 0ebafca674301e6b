"""Text as words, with no case and no accents."""

import re
import unicodedata
from typing import NamedTuple

STOPS = frozenset(",;:.?!+\n")

_MARKS = re.compile(r"[\u0300-\u036f\u00ad\u200b-\u200d\ufeff]")
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_TOKEN = re.compile(
    r"""
      (?P<percent>(?:(?<![^ (])[-+])?[0-9]{1,6}(?:[.,][0-9]{1,4})?)\ ?(?:%|por\ ?cento\b)
    | (?P<number>[0-9]{1,12}(?:[.,/-][0-9]{1,12}){1,5})
    | (?P<word>[a-z0-9]+(?:&[a-z0-9]+)?)(?:\.sa\b)?
    | (?P<stop>[,;:?!\n]|(?<=\ )\+|(?<!\b[a-z])\.(?![a-z0-9]))
    | (?P<dash>(?<=\ )[-/|\u2013\u2014](?=\ (?!vpa|ebit|brl|usd|lucro)[a-z]{3}))  # not in a ratio
    """,
    re.VERBOSE,
)


class Token(NamedTuple):
    """A word, a number or a stop. `gap` is what stood before it: a space, a slash or a hyphen."""

    word: str
    gap: str


def fold(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text.replace("\u2212", "-"))
        text = _MARKS.sub("", text.upper().casefold())
    return _UNPRINTABLE.sub(" ", text.lower())


def tokenise(text: str) -> list[Token]:
    folded = fold(text)
    tokens = []
    end = 0
    for match in _TOKEN.finditer(folded):
        kind = match.lastgroup or 0
        gap = folded[end : match.start()]
        word = "," if kind == "dash" else match[kind]
        tokens.append(Token(word + "%" * (kind == "percent"), gap if gap in ("/", "-") else " "))
        end = match.end()
    return tokens
