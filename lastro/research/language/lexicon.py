"""The phrases of the vocabulary, and the longest of them at a place in a text."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from lastro.research.language.resources import table

_LONGEST_STEM = 14


class Slot(NamedTuple):
    words: frozenset[str]
    stems: tuple[str, ...]
    endings: tuple[str, ...]
    optional: bool


class Phrase(NamedTuple):
    slots: tuple[Slot, ...]
    group: str
    sense: str


@cache
def _slot(text: str) -> Slot:
    sets = table("cues")["sets"]
    options = [
        word
        for option in text.removesuffix("?").split("|")
        for word in (sets[option[1:]].split("|") if option.startswith("@") else [option])
    ]
    return Slot(
        frozenset(word for word in options if "*" not in word),
        tuple(word[:-1] for word in options if word.endswith("*")),
        tuple(word[1:] for word in options if word.startswith("*")),
        text.endswith("?"),
    )


def _phrases() -> Iterator[Phrase]:
    for group, senses in table("cues").items():
        for sense, text in senses.items() if group != "sets" else ():
            for phrase in text.split(","):
                slots = tuple(map(_slot, phrase.split()))
                while slots[0].optional:
                    yield Phrase((slots[0]._replace(optional=False), *slots[1:]), group, sense)
                    slots = slots[1:]
                yield Phrase(slots, group, sense)


@cache
def _index() -> dict[str, list[Phrase]]:
    """The phrases by their first word, or by their first stem and a star."""
    index: dict[str, list[Phrase]] = {}
    for phrase in _phrases():
        for key in (*phrase.slots[0].words, *(f"{stem}*" for stem in phrase.slots[0].stems)):
            index.setdefault(key, []).append(phrase)
    return index


@cache
def cue_words() -> frozenset[str]:
    slots = {slot for phrases in _index().values() for phrase in phrases for slot in phrase.slots}
    return frozenset(word for slot in slots for word in slot.words)


@lru_cache(maxsize=4096)
def starting_with(word: str) -> tuple[Phrase, ...]:
    keys = [word, *(f"{word[:size]}*" for size in range(min(len(word), _LONGEST_STEM), 1, -1))]
    return tuple(phrase for key in keys for phrase in _index().get(key, ()))


def _end(slots: tuple[Slot, ...], words: Sequence[str], at: int) -> int:
    """Where these slots end when they start at `at`, or 0 if they do not fit."""
    if not slots:
        return at
    slot = slots[0]
    word = words[at] if at < len(words) else ""
    fits = word in slot.words or word.startswith(slot.stems) or word.endswith(slot.endings)
    end = _end(slots[1:], words, at + 1) if fits else 0
    return end or (_end(slots[1:], words, at) if slot.optional else 0)


def longest_phrase(words: Sequence[str], at: int) -> tuple[Phrase | None, int]:
    """The longest phrase that starts at `at`, and where it ends."""
    best, best_end = None, at
    for phrase in starting_with(words[at]):
        if (end := _end(phrase.slots[1:], words, at + 1)) > best_end:
            best, best_end = phrase, end
    return best, best_end
