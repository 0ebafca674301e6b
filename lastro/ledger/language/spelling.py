"""Misspellings put right, of the kinds that people make: by ear, and by thumb."""

import re
from collections.abc import Iterable, Iterator

_SHORTEST_BY_EAR = 4
_SHORTEST_WITH_A_SLIP = 5
_SHORTEST_WITH_A_WRONG_KEY = 7
_SHORTEST_WITH_TWO_FAULTS = 9
_LONGEST = 24
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_VOWELS = "aeiou"
_ENDINGS = "aeiousrml"
_HEARD_FOR_CEDILLA = re.compile(r"(?<=[a-z]{3})ss?(?=[aou])")
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEXT_KEYS = frozenset(
    pair
    for row in _KEYBOARD
    for at in range(len(row) - 1)
    for pair in (row[at : at + 2], row[at + 1] + row[at])
)
_ALIKE = frozenset({"ei", "ie", "ou", "uo", "mn", "nm", "lr", "rl"})
_SOUNDS = {
    "ch": "x", "sh": "x", "lh": "li", "ph": "f", "qu": "k", "ck": "k", "ei": "e", "ou": "o", "sc": "s",
    "xc": "s", "c": "s", "g": "j", "l": "u", "m": "n", "h": "", "z": "s", "y": "i", "w": "u",
}  # fmt: skip
_SPELT_MANY_WAYS = re.compile(
    r"[cslp]h|qu|ck|ei(?=[rjx])|ou(?=[^\n])|[sx]?c(?=[eiy])|g(?=[ei])|(?<=[aeio])l(?![aeiouhly])|m(?![aeiouy])"
    r"|(?<!n)h|[zyw]"
)
_REPEATED = re.compile(r"(.)\1+")


def _sound(text: str) -> str:
    """One spelling for all that sound alike in Brazil: `gazolina` and `gasolina`, `xopp` and `chop`."""
    heard = _SPELT_MANY_WAYS.sub(lambda found: _SOUNDS[found[0]], text)
    return _REPEATED.sub(r"\1", heard.replace("c", "k"))


def _with_a_letter_restored(typed: str) -> Iterator[str]:
    for at in range(1, len(typed)):
        head, tail = typed[:at], typed[at:]
        yield from [head + letter + tail for letter in _LETTERS]


def _with_letters_swapped(typed: str) -> Iterator[str]:
    for at in range(1, len(typed) - 1):
        yield typed[:at] + typed[at + 1] + typed[at] + typed[at + 2 :]


def _with_a_key_put_right(typed: str) -> Iterator[str]:
    """An ending that Portuguese words have is left alone: it is what tells a verb from its noun."""
    for at, letter in enumerate(typed[:-1] if typed[-1] in _ENDINGS else typed):
        head, tail = typed[:at], typed[at + 1 :]
        if at and (letter in "iun" or {letter + tail[:1], letter + head[-1]} & _NEXT_KEYS):
            yield head + tail
        for meant in _LETTERS:
            if letter + meant in _NEXT_KEYS or (at and letter + meant in _ALIKE):
                yield head + meant + tail


def _slips(typed: str) -> Iterator[str]:
    if len(typed) >= _SHORTEST_WITH_A_SLIP:
        yield _HEARD_FOR_CEDILLA.sub("c", typed)
        yield from _with_a_letter_restored(typed)
        yield from _with_letters_swapped(typed)
    if len(typed) >= _SHORTEST_WITH_A_WRONG_KEY:
        yield from _with_a_key_put_right(typed)
        if typed[-1] not in _VOWELS:
            yield from [typed + letter for letter in _LETTERS]


class Speller:
    """Corrects towards `words`, which are in lower case and unaccented. `ordinary` words are left alone."""

    def __init__(self, words: Iterable[str], ordinary: Iterable[str] = ()) -> None:
        self._words = frozenset(word for word in words if word.isalpha())
        self._ordinary = frozenset(ordinary)
        self._by_sound: dict[str, set[str]] = {}
        listed = list(self._words)
        for word, sound in zip(listed, _sound("\n".join(listed)).split("\n"), strict=False):
            self._by_sound.setdefault(sound, set()).add(word)

    def correct(self, word: str) -> str | None:
        """The word that was meant. None if it is short, ordinary, far from all, or as near to two."""
        meant = self.candidates(word)
        return meant[0] if len(meant) == 1 else None

    def candidates(self, word: str) -> list[str]:
        """The words that are nearest, in alphabetical order."""
        if word in self._words:
            return [word]
        if word in self._ordinary or not word.isalpha() or not _SHORTEST_BY_EAR <= len(word) <= _LONGEST:
            return []
        sound = _sound(word)
        found = self._by_sound.get(sound) or self._words.intersection(_slips(word))
        if not found and len(sound) >= _SHORTEST_WITH_TWO_FAULTS:
            near = (*_with_a_letter_restored(sound), *_with_letters_swapped(sound))
            found = {meant for key in self._by_sound.keys() & near for meant in self._by_sound[key]}
        return sorted(found)
