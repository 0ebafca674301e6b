"""The words of `data/cues.toml` and `data/lists.toml`, by name and by phrase."""

import tomllib
from collections import defaultdict
from itertools import product
from pathlib import Path

_DATA, _LISTS = (
    tomllib.loads((Path(__file__).parent / "data" / name).read_text(encoding="utf-8"))
    for name in ("cues.toml", "lists.toml")
)


def _phrases(entries: str) -> frozenset[str]:
    choices = ([slot.split("|") for slot in entry.split("_")] for entry in entries.split())
    return frozenset(" ".join(words) for slots in choices for words in product(*slots))


def _numbered(rows: str) -> dict[str, int]:
    return {word: int(number) for number, *words in map(str.split, rows.split(",")) for word in words}


def _by_phrase() -> dict[str, frozenset[str]]:
    names = defaultdict(set)
    for name, phrases in CUES.items():
        for phrase in phrases:
            names[phrase].add(name)
    return {phrase: frozenset(found) for phrase, found in names.items()}


CUES = {name: _phrases(entries) for name, entries in _DATA["cues"].items()}
WORDS = {name: _phrases(entries) for name, entries in _LISTS["words"].items()}
NUMBERED = {name: _numbered(rows) for name, rows in _LISTS["numbered"].items()}
TAGS = _by_phrase()
OPENINGS = frozenset(
    " ".join(words[:length]) for words in map(str.split, TAGS) for length in range(1, len(words))
)
SPELLINGS = {
    variant: word
    for word, *variants in map(str.split, _DATA["spellings"]["words"].split(","))
    for variant in variants
}

SPENDING = frozenset({"spent", "spent_on", "fined"})
EARNING = frozenset({"earned", "earned_by", "arrived"})
TRANSACTING = SPENDING | EARNING | {"saved"}
ACTING = TRANSACTING | {"did", "acted"}
METHODS = frozenset({"pix", "credito", "debito", "dinheiro", "boleto", "transferencia", "vale"})
