"""Which words can be taken literally. Anything in quotes can; without them, only what cannot be an order."""

import re

from lastro.browser.planner.phrases import Phrase, UnreadError
from lastro.browser.planner.tokens import PLACEHOLDER, QUOTED
from lastro.browser.planner.vocabulary import NUMBERS, ORDINALS

MAX_NAME_WORDS = 8
_STRAY_QUOTE = re.compile("[\"`\u201c\u201d\u00ab\u00bb]|(?:^|\\s)['\u2018]")
_REFERENCE = (
    "$THE ~ | $POINTER | $BELOW | shown | displayed | exibido | copied | copiado | whatever"
    " | today | tomorrow | yesterday | hoje | amanha | ontem"
)


def name_of(phrase: Phrase) -> str:
    """The text of an element or of an option."""
    if phrase.quoted and phrase.text.strip():
        return phrase.text
    _refuse_if(len(phrase) > MAX_NAME_WORDS or phrase.has(", | ; | . ~ | :"), phrase)
    _refuse_if(phrase[-1:].fits("$THE") and phrase[-1:].typed.islower(), phrase)
    # "Não aceito" and "Select all" start as names do; "the cheapest" and "Save if it is there" do not.
    titled = phrase.typed[0].isupper() and not phrase.typed.isupper()
    rest = phrase[1:] if titled or (len(phrase) == 1 and phrase.typed[0].isupper()) else phrase
    if titled and len(rest) == 1 and rest.fits("all | tudo | todos | todas | again | novamente"):
        return phrase.text
    _refuse_if(rest.has("$CONDITION | $CHOICE") and not phrase.fits("nao"), phrase)
    _refuse_if(not titled and bool(phrase.opening("$POINTER")), phrase)
    _refuse_if(phrase.has("$IN # $UNIT | (and | e) ~ $THE | $IN $THE | (and | e) $THE ~"), phrase)
    _refuse_if(not titled and len(phrase) > 1 and phrase.has("$OF the | with the | as ~ | $BELOW"), phrase)
    return phrase.text.rstrip("!?") or phrase.text


def text_of(phrase: Phrase, *, closed: bool = False) -> str:
    """Text to type. It is `closed` when more of its command follows, so it cannot run into another one."""
    if labelled := phrase.match("[$THE] $TEXT [:] <text= § > | $THE $TEXT <text= ~ > | : <text>"):
        phrase = labelled["text"]
    if phrase.quoted:
        return phrase.text
    described = phrase.opening(_REFERENCE) and not (phrase.typed[0].isupper() and len(phrase) > 1)
    _refuse_if(bool(described) or (len(phrase) > 1 and bool(PLACEHOLDER.search(phrase.text))), phrase)
    _refuse_if(phrase.has("$IN [$THE] $ROLE | $IN the | # $UNIT") or phrase.fits("nothing | nada"), phrase)
    if len(phrase) > 1:
        last = phrase[-1:]
        manner = last.typed.islower() and last.key.endswith(("ly", "mente"))  # "type Ana slowly"
        may_be_a_verb = not closed and last.typed.islower() and phrase.has("$AND")
        _refuse_if(manner or may_be_a_verb or phrase.has("$CHOICE | today's"), phrase)
    return query_of(phrase, closed=closed)


def query_of(phrase: Phrase, *, closed: bool = False) -> str:
    """Words to search for or to expect, which may well describe something."""
    if phrase.quoted:
        return phrase.text
    _refuse_if(phrase.has(";") or (len(phrase) > 1 and phrase.has("$CONDITION")), phrase)
    if not closed:
        # "pão e leite" and "compra e venda de imóveis" are one text; a longer tail may be a command.
        _, *tails = phrase.split("$AND | .")
        _refuse_if(not all(tail.fits("~ [$OF ~]") for tail in tails), phrase)
    return phrase.text


def names_of(phrase: Phrase) -> list[Phrase]:
    """The items of "a, b and c"."""
    items = list(phrase.split("$AND"))
    if not all(items):
        raise UnreadError
    return items


def number_of(phrase: Phrase) -> float:
    return NUMBERS.get(phrase.key) or float(phrase.key.lstrip("#").replace(",", "."))


def place_of(phrase: Phrase) -> int:
    """From 1, or from -1 at the end."""
    return ORDINALS.get(phrase.key) or int("".join(filter(str.isdecimal, phrase.key)))


def _refuse_if(doubtful: bool, phrase: Phrase) -> None:
    if doubtful or not phrase or QUOTED in phrase.words or _STRAY_QUOTE.search(phrase.typed):
        raise UnreadError
