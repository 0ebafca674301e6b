"""Abbreviations spelled out, and slips of one letter put right."""

import re
from functools import cache, lru_cache

from lastro.research.language.catalogue import aliases
from lastro.research.language.lexicon import cue_words, starting_with
from lastro.research.language.resources import table, word_set
from lastro.research.language.text import Token, tokenise

_WORD_LISTS = (
    "filler",
    "time",
    "common",
    "english",
    "first_person",
    "errands",
    "courtesy",
    "circumstance",
    "requests",
)
_LONG_NAME = 7
_FORGIVEN_LENGTHS = range(5, 20)
_DRAWN_OUT = re.compile(r"([a-z])\1{2,}")


@cache
def _spellings() -> dict[str, list[str]]:
    spellings = table("words")["spellings"]
    return {short: full.split() for full, shorts in spellings.items() for short in shorts.split()}


@cache
def _ordinary() -> frozenset[str]:
    return cue_words().union(*(word_set("words", key) for key in _WORD_LISTS))


@cache
def _parts_of_names() -> frozenset[str]:
    return frozenset(word for alias in aliases() for word in alias.split())


def is_ordinary(word: str) -> bool:
    """Whether the vocabulary has this word, other than in a name."""
    return word in _ordinary() or bool(starting_with(word))


def _is_known(word: str) -> bool:
    return word in _parts_of_names() or is_ordinary(word)


def _shortened(word: str) -> list[str]:
    return [word[:at] + word[at + 1 :] for at in range(len(word))]


@cache
def _forgiven() -> dict[str, list[str]]:
    """The words that may be mistyped, by themselves and by each way to drop one of their letters."""
    names = [
        name
        for name, meanings in aliases().items()
        if len(name) >= _LONG_NAME and name.isalpha() and (not meanings[0].mark or len(name) > _LONG_NAME + 2)
    ]
    index: dict[str, list[str]] = {}
    for word in (*table("words")["spellable"].split(), *names):
        for key in (word, *_shortened(word)):
            index.setdefault(key, []).append(word)
    return index


def _one_slip(typed: str, word: str) -> bool:
    """Whether a letter was added, dropped, changed, or swapped with the next, other than the first."""
    at = next((at for at, pair in enumerate(zip(typed, word, strict=False)) if pair[0] != pair[1]), None)
    if at is None:
        return abs(len(typed) - len(word)) <= 1
    left, right = typed[at:], word[at:]
    slips = (left[1:], left[1::-1] + left[2:], right[0] + left, right[0] + left[1:])
    return at > 0 and right in slips


@lru_cache(maxsize=4096)
def _corrected(word: str) -> str:
    if not word.isalpha() or _is_known(word):
        return word
    if _is_known(plain := _DRAWN_OUT.sub(r"\1", word)):
        return plain
    if len(word) not in _FORGIVEN_LENGTHS:
        return word
    near = (meant for key in (word, *_shortened(word)) for meant in _forgiven().get(key, ()))
    return next((meant for meant in near if _one_slip(word, meant)), word)


def spelled(text: str) -> list[Token]:
    """The tokens of a text, as they would be written with care."""
    tokens: list[Token] = []
    for token in tokenise(text):
        first, *rest = _spellings().get(token.word) or [_corrected(token.word)]
        tokens.append(Token(first, token.gap))
        tokens.extend(Token(word, " ") for word in rest)
    return tokens
