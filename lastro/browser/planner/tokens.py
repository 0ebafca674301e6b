"""An instruction as words, quotations and punctuation, each with its place in what was typed."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from lastro.core.text import unaccented

QUOTED = "§"
# Each opening mark, and those that may close it.
QUOTES = {
    '"': '"\u201d',
    "\u201c": '\u201d"\u201c',
    "\u201d": "\u201d",
    "\u201e": "\u201c\u201d",
    "'": "'\u2019",
    "\u2018": "\u2019'",
    "\u00ab": "\u00bb",
    "`": "`",
}
PLACEHOLDER = re.compile(r"\{\{(?:secret|value):\w{1,64}\}\}")
_CLOSING = re.compile("[\"'`\u201c\u201d\u2019\u00bb](?=[.,;:!?)]{0,3}(?:\\s|$)|[,;])")
_CHUNK = re.compile(r"\S+")
_LIST_MARK = re.compile(
    r"(?:[-*\u2022]|[a-z]\)|(?:(?:passo|step) )?[0-9]{1,3} ?[.):\u00ba\u00b0-])[ \t]+"
    r"|[0-9]{1,2}[.)](?=[a-z])",
    re.IGNORECASE,
)
_INLINE_MARK = re.compile(r"([0-9]{1,2})[.)] ")
_TITLE = re.compile(r"(?:[Dd]ra?|[Ss]ra?|[Aa]v|Profa?|Mrs?|Ms|St)\.[ ]+\w")
_GOES_ON = re.compile(r"[ ]+[a-z]")
_INITIALS = re.compile(r"(?:[A-Z]\.){2,6}")
_SPACES = re.compile(r"\s*")


@dataclass(frozen=True, slots=True)
class Token:
    """`word` is what patterns see: no case or accents, `§` for a quotation, and `;` for a line's end."""

    word: str
    start: int
    end: int


def folded(text: str) -> str:
    """Without case or accents, but "é" is "eh", which keeps it apart from "e"."""
    if text in ("é", "É"):
        return "eh"
    plain = unaccented(text).lower().replace("\u2019", "'").replace(QUOTED, "_")
    return "".join(plain.split()).rstrip("!?") or "_"


def tokenise(text: str) -> list[Token]:
    marks = [found.start() for found in _CLOSING.finditer(text)]
    closings = {opening: [at for at in marks if text[at] in closers] for opening, closers in QUOTES.items()}
    tokens: list[Token] = []
    at, item, starts_line, is_one_line = 0, 0, True, "\n" not in text.strip()
    while True:
        spaces = _SPACES.match(text, at)
        start = spaces.end() if spaces else at
        if start == len(text):
            return tokens
        if "\n" in text[at:start]:
            tokens.append(Token(";", at, at))
            starts_line = True
        inline = _INLINE_MARK.match(text, start) if item and is_one_line else None
        mark = _LIST_MARK.match(text, start) if starts_line else None
        starts_line = False
        if mark := mark or (inline if inline and int(inline[1]) == item + 1 else None):
            tokens.append(Token(";", at, at))
            at, item = mark.end(), item + 1
            continue
        ends = closings.get(text[start], [])
        if (index := bisect_right(ends, start)) < len(ends):
            at = ends[index] + 1
            tokens.append(Token(QUOTED, start, at))
            while at < len(text) and text[at] in ".,;:!?":
                tokens.append(Token(text[at] if text[at] in ",;:" else ".", at, at + 1))
                at += 1
        elif chunk := _CHUNK.match(text, start):
            at = chunk.end()
            tokens.extend(_word(text, start, at))


def _word(text: str, start: int, end: int) -> Iterator[Token]:
    """The stop of "Dr." is part of its word. That of "S.A." is too, and may also end the sentence."""
    stem = start + len(text[start:end].rstrip(".,;:"))
    if _TITLE.match(text, start):
        stem = end
    if initials := _INITIALS.fullmatch(text, start, min(stem + 1, end)):
        stem = initials.end()
    if stem > start:
        yield Token(folded(text[start:stem]), start, stem)
    if initials and stem == end and not _GOES_ON.match(text, end):
        yield Token(".", end, end)
    yield from (Token(text[at], at, at + 1) for at in range(stem, end))
