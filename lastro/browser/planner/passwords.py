"""Takes passwords, PINs and tokens out of an instruction before anything plans or records it."""

import re
from collections.abc import Iterator
from itertools import count

from lastro.browser.planner.phrases import Phrase
from lastro.browser.planner.tokens import PLACEHOLDER, QUOTED

_SECRET = (
    "($PASSWORD | passwords | senhas | pwd | passwd | pass | pin | token | secret | segredo | otp | cvv | cvc"
    " | api key | apikey | access key | chave (de | da) (api | acesso) | codigo de (seguranca | acesso)"
    " | security code)"
)
_QUALIFIER = (
    "field | box | input | confirmation | code | again | atual | nova | antiga | novamente | $IN § "
    "| ($OF | for) [$THE | my | meu | minha] ~"
)
_LINK = "[$IS | $WITH | to | para | as | como | : | - | $TYPE] [:]"
_FIELD = f"($IN | as | como) [$THE | both] [campo | campos | field] [$OF] [~] [$OF] {_SECRET}"
_ENDS = "$AND | $THEN | $PLEASE | $IN | $TO | $OF | $WITH | $CONDITION | $ROLE | for | fields | . | ; | :"
_NOT_A_VALUE = f"{_ENDS} | $THE | $POINTER | $APPEARS | $VANISHES | $IS | $HOLDS | $NOT | or | ou"
# After these, "senha" is most likely part of a name on the page: "clique em Senha esquecida".
_READING = "$CLICK | $SEARCH | $VERIFY | $WAIT | $READ | $HOVER | $SCROLL"
_INLINE = re.compile(
    r"(?:(?<![a-z])(?:password|passwd|pwd|senha|pin|token|secret|api_?key)[=:]|(?P<url>://[^\s/:@]{1,200}:))"
    r"(?P<value>(?(url)[^\s/]{1,200}(?=@)|(?:\"[^\"]{1,200}\"|[^\s&]{0,500}[^\s&.,;])))",
    re.IGNORECASE,
)
_LOG_IN = "($LOG_IN | $ENTER) ($WITH | as | como) | (credentials | credenciais) [:]"
_USER_AND_SLASH = re.compile(r"[\w.@+-]{1,200}/(?=[^/])")
_LONGEST_VALUE = 8

Span = tuple[int, int]


def conceal(instruction: str) -> tuple[str, dict[str, str]]:
    """The instruction with `{{secret:TYPED_1}}`... in place of each secret, and the secrets by name."""
    taken = set(PLACEHOLDER.findall(instruction))
    free = (f"TYPED_{n}" for n in count(1) if f"{{{{secret:TYPED_{n}}}}}" not in taken)
    names: dict[str, str] = {}
    parts, done = [], 0
    for start, end in sorted([*_worded(Phrase.of(instruction)), *_inline(instruction)]):
        value = instruction[start:end]
        if start < done or not value or PLACEHOLDER.search(instruction, max(start - 9, 0), end):
            continue
        names[value] = names.get(value) or next(free)
        parts += [instruction[done:start], f"{{{{secret:{names[value]}}}}}"]
        done = end
    return "".join([*parts, instruction[done:]]), {name: value for value, name in names.items()}


def _inline(instruction: str) -> Iterator[Span]:
    for found in _INLINE.finditer(instruction):
        if instruction[max(found.start() - 2, 0) : found.start()] != "{{":
            start, end = found.span("value")
            quoted = len(found["value"]) > 2 and instruction[start] == instruction[end - 1] == '"'
            yield (start + 1, end - 1) if quoted else (start, end)


def _worded(phrase: Phrase) -> Iterator[Span]:
    reading = False
    start = None  # of the text that a verb of typing has introduced
    for at, word in enumerate(phrase.words):
        if at == 0 or phrase.opening("$AND | $THEN | $PLEASE | . | ;", at - 1):
            reading = bool(phrase.opening(_READING, at)) or (reading and not phrase.opening("$VERB", at))
        if start is not None and start < at <= start + _LONGEST_VALUE and _is_field(phrase, at):
            value = phrase[start:at].without(f"[$THE] ($TEXT | {_SECRET})")
            if not value.opening("$THE ~ | $POINTER ~"):
                yield _span(value)
            start = None
        if length := phrase.opening("$TYPE | $FILL | use | paste | cole", at):
            start = at + length if at != start else start
        elif start is not None and phrase.opening("(and | e | ,) ~ $IN", at):
            start = at + 1
        if length := phrase.opening(_LOG_IN, at):
            yield from _second_credential(phrase[at + length : at + length + 4])
        if length := phrase.opening(_SECRET, at) or int(word == QUOTED and _is_label(phrase[at : at + 1])):
            yield from _after(phrase, at + length, reading=reading, labelled=word == QUOTED)


def _second_credential(rest: Phrase) -> Iterator[Span]:
    """Of "ana/abc", "ana / abc" or "ana and abc"."""
    if rest.opening("~ (/ | and | e) ~") and not rest.opening(
        f"{_SECRET} | {_NOT_A_VALUE} | $VERB | $GOAL", 2
    ):
        yield _span(rest[2:3])
    elif rest and (user := _USER_AND_SLASH.match(rest[:1].typed)):
        yield rest.tokens[0].start + user.end(), rest.tokens[0].end


def _is_label(quotation: Phrase) -> bool:
    words = Phrase.of(quotation.text[:80])
    return len(words) <= 5 and words.has(_SECRET) and not PLACEHOLDER.search(quotation.text)


def _is_field(phrase: Phrase, at: int) -> bool:
    length = phrase.opening("($IN | as | como) [$THE] [campo | field] §", at)
    if length:
        return _is_label(phrase[at + length - 1 : at + length])
    length = phrase.opening(_FIELD, at)
    return bool(length) and not phrase[at : at + length].has("$AND")


def _after(phrase: Phrase, at: int, *, reading: bool, labelled: bool) -> Iterator[Span]:
    """The value that follows "senha", as in "a senha do banco é abc"."""
    at += phrase.opening(_QUALIFIER, at)
    link = phrase.opening(_LINK, at)
    if phrase.opening(", $TYPE", at):
        link = 2
    value = phrase[at + link : at + link + _LONGEST_VALUE]
    if not value or (labelled and not link):
        return
    plain = value.words[0].isalpha()
    if phrase.opening("e", at) and (plain or value.opening("~ $IN")):
        return  # "and", not an unaccented "é"
    if plain and (
        reading or value.opening(_NOT_A_VALUE) or (not link and value.opening("($VERB | $GOAL) ~"))
    ):
        return
    if value.opening(_ENDS):
        return
    length = 1
    while plain and length < len(value) and not value.opening(f"{_ENDS} | $VERB | $GOAL | §", length):
        length += 1
    yield _span(value[:length])


def _span(value: Phrase) -> Span:
    return value.tokens[0].start + value.quoted, value.tokens[-1].end - value.quoted
