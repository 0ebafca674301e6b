"""Which words can be taken literally. Anything in quotes can; without them, only what cannot be an order."""

import re

from lastro.browser.planner.phrases import Phrase, UnreadError
from lastro.browser.planner.tokens import PLACEHOLDER, QUOTED
from lastro.browser.planner.vocabulary import NUMBERS, ORDINALS

MAX_NAME_WORDS = 8
_STRAY_QUOTE = re.compile("[\"`\u201c\u201d\u00ab\u00bb]|(?:^|\\s)['\u2018]")
_REFERENCE = "$THE ~ | $POINTER | $BELOW | shown | displayed | exibido | copied | copiado | whatever"
_DESCRIPTION = "mesmo | mesma | same | metade | half | dobro | $LABEL (do | da | of)"
_PUNCTUATION = re.compile(r"[,;.:/()\[\]]")
_ADDRESS = re.compile(r"(?<!\S)\S{1,200}(?:@|://)\S+")
_REPEATS_OR_HOUR = re.compile(r"(?<! em)(?<! de) [0-9]+x$| (?:as|at) [0-9]{1,2}(?:h|:[0-9]| ?[ap]m)")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")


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
    _refuse_if(not titled and bool(phrase.opening("$POINTER | $WITH $THE | (de | from) ~ ~")), phrase)
    _refuse_if(_runs_on(phrase) or bool(_REPEATS_OR_HOUR.search(phrase.key)), phrase)
    _refuse_if(
        phrase[1:].has("ate $THE | $IN (campo | lista | pasta) ~ | $OF campo ~ | (and | e) ~ (it | them)"),
        phrase,
    )
    _refuse_if(phrase[1:].has("$WHEN") and not phrase.has("$OF $WHEN"), phrase)
    _refuse_if(phrase.has("$IN # $UNIT | (and | e) ~ $THE | $IN $THE | (and | e) $THE ~"), phrase)
    _refuse_if(
        not titled and len(phrase) > 1 and phrase.has("$OF the | with the | (as | como) ~ | $BELOW"), phrase
    )
    return phrase.text.rstrip("!?") or phrase.text


def text_of(phrase: Phrase, *, closed: bool = False) -> str:
    """Text to type. It is `closed` when more of its command follows, so it cannot run into another one."""
    if labelled := phrase.match("[$THE] $TEXT [:] <text= § > | $THE $TEXT <text= ~ > | : <text>"):
        phrase = labelled["text"]
    if phrase.quoted:
        return phrase.text
    described = phrase.opening(_REFERENCE) and not (phrase.typed[0].isupper() and len(phrase) > 1)
    _refuse_if(bool(described) or (len(phrase) > 1 and bool(PLACEHOLDER.search(phrase.text))), phrase)
    _refuse_if(phrase.has("$IN [$THE] $ROLE | $IN the | # $UNIT") or phrase.has("$WHEN"), phrase)
    _refuse_if(phrase.fits("$BLANK") and not phrase.fits("branco"), phrase)
    if len(phrase) > 1:
        last = phrase[-1:]
        manner = last.key.endswith(("ly", "mente")) or last.fits("$ASIDE")  # "type Ana slowly"
        may_be_a_verb = not closed and phrase.has("$AND")
        _refuse_if(_is_plain(last) and (manner or may_be_a_verb), phrase)
        _refuse_if(phrase.has("$CHOICE | from the"), phrase)
        _refuse_if(_is_plain(phrase[:1]) and bool(phrase.opening(_DESCRIPTION)), phrase)
        _refuse_if(not closed and (_has_a_verb(phrase) or _says_where(phrase)), phrase)
    return query_of(phrase, closed=closed)


def query_of(phrase: Phrase, *, closed: bool = False) -> str:
    """Words to search for or to expect, which may well describe something."""
    if phrase.quoted:
        return phrase.text
    if len(phrase) > 1:
        _refuse_if(";" in phrase.typed or _spaced(phrase).has("$CONDITION"), phrase)
    _refuse_if(_spaced(phrase)[1:].has("$ORDER"), phrase)
    _refuse_if(phrase.has("; | $AND ($VERB | $GOAL)"), phrase)
    if not closed:
        _refuse_if(phrase.fits("<text> $PLEASE") or phrase[1:].has("$IN [$THE] $PLACE"), phrase)
        # "pão e leite" and "compra e venda de imóveis" are one text; a longer tail may be a command.
        _, *tails = phrase.split("$AND | .")
        _refuse_if(not all(tail.fits("~ [$OF ~]") for tail in tails), phrase)
    return phrase.text


def expected_of(phrase: Phrase, *, absent: bool) -> str:
    """Words to look for. A description is always `absent` from a page, so that check could not fail."""
    if absent and not phrase.quoted:
        _refuse_if(phrase.typed[:1].islower() and phrase.words[0].isalpha(), phrase)
        _refuse_if(len(phrase) > 1 and phrase.has("$CHOICE | $AND"), phrase)
    return query_of(phrase)


def names_of(phrase: Phrase) -> list[Phrase]:
    """The items of "a, b and c"."""
    items = list(phrase.split("$AND"))
    if not all(items):
        raise UnreadError
    last = items[-1]
    is_a_sentence = len(items) == 2 and items[0].typed.istitle() and last.typed.islower() and len(last) > 2
    return [phrase] if is_a_sentence and not last.has("$ROLE") else items  # "Li e aceito os termos"


def number_of(phrase: Phrase, *, whole: bool = False) -> float:
    """Where only a `whole` number makes sense, "1.500" and "1,500" are fifteen hundred."""
    if whole and _THOUSANDS.fullmatch(phrase.key):
        return float(re.sub("[.,]", "", phrase.key))
    return NUMBERS.get(phrase.key) or float(phrase.key.lstrip("#").replace(",", "."))


def place_of(phrase: Phrase) -> int:
    """From 1, or from -1 at the end."""
    return ORDINALS.get(phrase.key) or int("".join(filter(str.isdecimal, phrase.key)))


def _spaced(phrase: Phrase) -> Phrase:
    """Its words, also those that only punctuation parts: "Ana,clique", "(sem acento)"."""
    return Phrase.of(_PUNCTUATION.sub(" ", _ADDRESS.sub("_", phrase.typed)))


def _runs_on(phrase: Phrase) -> bool:
    """Another command follows with nothing to join them: "Ana clique em Salvar"."""
    return len(phrase) > 1 and _spaced(phrase)[1:].has("$ORDER ~ | $HIT")


def _is_plain(word: Phrase) -> bool:
    """Its case does not mark it as a name."""
    return word.typed.islower() or (word.source.isupper() and word.typed.isalpha())


def _has_a_verb(phrase: Phrase) -> bool:
    """As "Ana submit the form" has, and "contas a pagar" has not."""
    return any(
        _is_plain(phrase[at : at + 1])
        and phrase.opening("$VERB | $GOAL", at)
        and not phrase.opening("entre", at)
        and not phrase.opening("$THE | $OF | $TO | $IN | $WITH | ~ $OF", at - 1)
        for at in range(1, len(phrase))
    )


def _says_where(phrase: Phrase) -> bool:
    """As "200 para Ana" and "Ana in Billing" may, and "Pagamento em atraso" does not."""
    named = (
        at for at in range(1, len(phrase)) if phrase.opening("$IN ~", at) and _is_plain(phrase[at : at + 1])
    )
    return bool(phrase.opening("# ($IN | $TO | for)")) or any(
        phrase[at + 1 : at + 2].typed.istitle() for at in named
    )


def _refuse_if(doubtful: bool, phrase: Phrase) -> None:
    if doubtful or not phrase or QUOTED in phrase.words or _STRAY_QUOTE.search(phrase.typed):
        raise UnreadError
