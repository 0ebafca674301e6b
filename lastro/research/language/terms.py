"""A text as a row of terms: cues, names of assets, and plain words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from data_contracts.research_plan import Ativo
from lastro.research.language.catalogue import Alias, aliases, from_pair, from_ticker
from lastro.research.language.lexicon import Phrase, longest_phrase
from lastro.research.language.resources import word_set
from lastro.research.language.spelling import spelled
from lastro.research.language.text import STOPS, Token

FEMININE = frozenset({"a", "da", "na", "pela", "minhas"})
MASCULINE = frozenset({"o", "do", "no", "pelo", "pro", "ao"})
OF = frozenset({"de", "do", "da", "dos", "das"})


@dataclass(slots=True)
class Term:
    """`group` and `sense` are a table and a key of the cues, or `plain` and the kind of word.

    `aliases` are what the term may name; `asset` is set once its neighbours say that it does.
    """

    text: str
    group: str
    sense: str
    tokens: Sequence[Token] = ()
    aliases: Sequence[Alias] = ()
    asset: Ativo | None = None


EDGE = Term("", "plain", "stop")


def term_at(terms: Sequence[Term], at: int) -> Term:
    return terms[at] if 0 <= at < len(terms) else EDGE


def may_name(term: Term) -> bool:
    """Whether the term is an asset, or would be one if a figure were asked for: "juros", "a bolsa"."""
    return bool(term.asset) or any(alias.mark == "#" for alias in term.aliases)


def words_of(terms: Iterable[Term]) -> list[str]:
    return [token.word for term in terms for token in term.tokens]


@cache
def _longest_names() -> dict[str, int]:
    """The most words in a name, by its first word."""
    sizes: dict[str, int] = {}
    for first, *rest in map(str.split, aliases()):
        sizes[first] = max(sizes.get(first, 0), len(rest) + 1)
    return sizes


def _name_at(words: Sequence[str], at: int) -> tuple[Sequence[Alias], int]:
    if found := from_ticker(words[at]):
        return [Alias(found, "=")], at + 1
    if len(words[at]) == 3 and at + 1 < len(words) and (found := from_pair(words[at], words[at + 1])):
        return [Alias(found, "")], at + 2
    for end in range(min(at + _longest_names().get(words[at], 0), len(words)), at, -1):
        if meanings := aliases().get(" ".join(words[at:end])):
            return meanings, end
    return (), at


def _phrase_at(words: Sequence[str], at: int) -> tuple[Phrase | None, int]:
    """The longest phrase that cuts no name in two: "da Caixa Seguridade" does not start with "da Caixa"."""
    phrase, end = longest_phrase(words, at)
    for inner in range(at + 1, end):
        meanings, name_end = _name_at(words, inner)
        if name_end > end and meanings[0].mark == "":
            return longest_phrase(words[:inner], at)
    return phrase, end


def _plain_sense(word: str) -> str:
    if word in STOPS:
        return "stop"
    if word.endswith("%"):
        return "percent"
    if word in word_set("words", "time"):
        return "time"
    if word in word_set("words", "filler"):
        return "filler"
    return "word" if word[0].isalpha() else "number"


def scan(text: str) -> list[Term]:
    tokens = spelled(text)
    words = [token.word for token in tokens]
    terms = []
    at = 0
    while at < len(words):
        phrase, phrase_end = _phrase_at(words, at)
        meanings, name_end = _name_at(words, at)
        # After an article, "vale" starts no idiom: "a vale quanto pagou".
        if meanings and meanings[0].mark == "?" and at and words[at - 1] in FEMININE and words[at] != "libra":
            phrase, phrase_end = None, at
        end = max(phrase_end, name_end, at + 1)
        group, sense = ("plain", _plain_sense(words[at]))
        if phrase and phrase_end == end:
            group, sense = phrase.group, phrase.sense
        elif end > at + 1:
            sense = "word"
        terms.append(
            Term(" ".join(words[at:end]), group, sense, tokens[at:end], meanings if name_end == end else ())
        )
        at = end
    return terms
