"""The phrases of `data/categories`, and where they stand in an entry. `words.toml` describes the files."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple, get_args

from data_contracts.ledger import CATEGORIES
from lastro.core.text import unaccented
from lastro.ledger.language.spelling import Speller
from lastro.ledger.model import Category

Role = Literal["things", "providers", "services", "places", "purposes", "owners", "hints", "also"]
Kind = Literal["stores", "unfiled", "vague", "people", "titles", "first_names", "occasions", "ordinary"]
Link = Literal["", "of", "at", "for", "with"]

_PLURALS = (
    ("s", ""), ("res", "r"), ("zes", "z"), ("ses", "s"), ("oes", "ao"), ("aes", "ao"), ("is", "l"),
    ("is", "il"), ("ns", "m"),
)  # fmt: skip
_DIMINUTIVES = (
    ("zinho", ""), ("zinha", ""), ("nzinho", "m"), ("nzinha", "m"), ("quinho", "co"), ("quinha", "ca"),
    ("guinho", "go"), ("guinha", "ga"), ("inho", "o"), ("inha", "a"), ("inho", "e"), ("inha", "e"),
    ("inho", "a"), ("inho", ""),
)  # fmt: skip
_SHORTEST_STEM = 3
_INFINITIVES = ("ar", "er", "ir")


class Sense(NamedTuple):
    category: Category
    role: Role


class Group(NamedTuple):
    """What the data says of a category or a subcategory, besides its phrases."""

    plausible: tuple[Decimal, Decimal] | None = None
    serves: frozenset[str] = frozenset()
    claims: frozenset[str] = frozenset()
    goes_with: frozenset[str] = frozenset()


@dataclass(slots=True)
class Phrase:
    """A node of the tree of words, which may be only the start of a phrase."""

    key: str
    senses: tuple[Sense, ...] = ()
    kind: Kind | None = None
    following: dict[str, "Phrase"] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        return bool(self.senses or self.kind)


class Piece(NamedTuple):
    """A phrase or a loose word of an entry, with the preposition and the "e" that stand just before it."""

    start: int
    end: int
    key: str
    senses: tuple[Sense, ...]
    kind: Kind | None
    link: Link
    listed: bool
    misspelt: bool = False
    common_noun: bool = False

    @property
    def is_strange(self) -> bool:
        return not self.senses and self.kind is None


class Vocabulary:
    def __init__(self, tables: Sequence[dict[str, Any]], words: dict[str, Any]) -> None:
        grammar = {name: text.split() for name, text in words["grammar"].items()}
        self.links: dict[str, Link] = {word: link for link in get_args(Link)[1:] for word in grammar[link]}
        self.conjunctions = frozenset(grammar["and"])
        self.determiners = frozenset(grammar["determiners"])
        self.before_common_nouns = frozenset(grammar["before_common_nouns"])
        self.unsaid = self.determiners.union(grammar["of"])
        self.grammar = self.determiners.union(self.links, self.conjunctions)
        self.root = Phrase("")
        self.words: set[str] = set()
        self.groups: dict[Category, Group] = {}
        self.names: dict[str, list[Category]] = {}
        for table in tables:
            for path, group in table.items():
                self._add_group(_category(path), group)
        self.name_words = frozenset(word for name in self.names for word in name.split())
        self.spellable = frozenset(self.words)
        for kind in get_args(Kind):
            for phrase in self._phrases(words["kinds"][kind]):
                phrase.kind = phrase.kind or kind
            if kind == "stores":
                self.spellable = frozenset(self.words)
        self.words |= self.grammar

    def _add_group(self, category: Category, group: dict[str, Any]) -> None:
        if unexpected := group.keys() - {*get_args(Role), *Group._fields, "names"}:
            raise ValueError(f"unknown keys in the vocabulary of {category}: {sorted(unexpected)}")
        low, high = group.get("plausible", (None, None))
        self.groups[category] = Group(
            None if low is None else (Decimal(low), Decimal(high)),
            *(frozenset(group.get(relation, ())) for relation in Group._fields[1:]),
        )
        own_name = "-".join(unaccented(category.subcategoria or category.categoria).split())
        for name in (own_name, *group.get("names", "").split()):
            key = " ".join(word for word in name.split("-") if word not in self.grammar)
            self.names.setdefault(key, []).append(category)
        for role in get_args(Role):
            sense = Sense(category, role)
            for phrase in self._phrases(group.get(role, "")):
                if sense not in phrase.senses:
                    phrase.senses += (sense,)

    def _phrases(self, text: str) -> Iterator[Phrase]:
        for written in text.split():
            for form in (
                (written.replace("*", "o"), written.replace("*", "a")) if "*" in written else (written,)
            ):
                words, node = form.split("-"), self.root
                for at, word in enumerate(words):
                    if 0 < at < len(words) - 1 and word in self.unsaid:
                        continue
                    if word not in node.following:
                        node.following[word] = Phrase(f"{node.key} {word}" if at else word)
                        self.words.add(word)
                    node = node.following[word]
                yield node


def _category(path: str) -> Category:
    name, _, subcategory = path.partition("/")
    for tipo, names in CATEGORIES.items():
        if name in names:
            return Category(tipo, name, subcategory or None)
    raise ValueError(f"the vocabulary names {name!r}, which is not a category")


@cache
def vocabulary() -> Vocabulary:
    folder = files("lastro.ledger.language") / "data" / "categories"
    paths = sorted((path for path in folder.iterdir() if path.name.endswith(".toml")), key=lambda p: p.name)
    tables = {path.name: tomllib.loads(path.read_text("utf-8")) for path in paths}
    words = tables.pop("words.toml")
    return Vocabulary(list(tables.values()), words)


@cache
def _speller() -> Speller:
    return Speller(vocabulary().spellable, vocabulary().words)


def _undone(word: str, endings: Sequence[tuple[str, str]]) -> list[str]:
    stems = (word.removesuffix(ending) + plain for ending, plain in endings if word.endswith(ending))
    return [stem for stem in stems if len(stem) >= _SHORTEST_STEM]


@lru_cache(maxsize=16384)
def forms(word: str) -> tuple[str, ...]:
    """The listed words that this one may be: itself, its singular, or else what it is a diminutive of."""
    known = vocabulary()
    found = [word, *_undone(word, _PLURALS)]
    if not any(form in known.root.following and known.root.following[form].is_whole for form in found):
        found += [stem for form in found for stem in _undone(form, _DIMINUTIVES)]
    return tuple(form for form in found if form in known.words)


@lru_cache(maxsize=16384)
def _corrected(word: str) -> tuple[str, ...]:
    """The forms of the word that was meant. Candidates that mean the same are no tie."""
    meant = _speller().candidates(word) or _speller().candidates(word.removesuffix("s"))
    phrases = vocabulary().root.following
    meanings = {phrases[one].senses if one in phrases else () for one in meant}
    return forms(meant[0]) if len(meanings) == 1 else ()


def _longest(node: Phrase, readings: Sequence[tuple[str, ...]], at: int) -> tuple[int, Phrase] | None:
    """The longest phrase that goes on from `node` with the word at `at`, and where it ends."""
    best = None
    while at < len(readings):
        for form in readings[at]:
            if child := node.following.get(form):
                found = _longest(child, readings, at + 1) if child.following else None
                found = found or ((at + 1, child) if child.is_whole else None)
                if found and (best is None or found[0] > best[0]):
                    best = found
        if not node.key or not readings[at] or readings[at][0] not in vocabulary().unsaid:
            break
        at += 1
    return best


def _phrase_at(readings: Sequence[tuple[str, ...]], at: int) -> tuple[int, Phrase | None]:
    """The phrase that starts here, unless its last word starts a longer one, as in "uma água de coco"."""
    root = vocabulary().root
    if root.following.keys().isdisjoint(readings[at]):
        return at + 1, None
    end, phrase = _longest(root, readings, at) or (at + 1, None)
    if end > at + 1 and (rival := _longest(root, readings, end - 1)) and rival[0] - (end - 1) > end - at:
        return _longest(root, readings[: end - 1], at) or (at + 1, None)
    return end, phrase


def pieces(words: Sequence[str]) -> list[Piece]:
    """The words as phrases, longest first from the left. Prepositions and articles become their links."""
    known = vocabulary()
    readings = [forms(word) or _corrected(word) for word in words]
    found: list[Piece] = []
    link: Link = ""
    listed, at = False, 0
    while at < len(words):
        word = words[at]
        end, phrase = _phrase_at(readings, at)
        link = known.links.get(word, link)
        if phrase:
            misspelt = not all(map(forms, words[at:end]))
            piece = Piece(at, end, phrase.key, phrase.senses, phrase.kind, link, listed, misspelt)
        elif word not in known.grammar:
            common_noun = at > 0 and words[at - 1] in known.before_common_nouns
            piece = Piece(at, end, word, (), None, link, listed, common_noun=common_noun)
        else:
            if word in known.conjunctions:
                link, listed = "", True
            at = end
            continue
        found.append(piece)
        is_a_purpose = link == "for" and not piece.senses and word.endswith(_INFINITIVES)
        link, listed, at = "for" if is_a_purpose else "", False, end
    return found
