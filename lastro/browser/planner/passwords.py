"""Takes passwords, PINs and tokens out of an instruction before anything plans or records it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from data_contracts.browser_plan import MAX_INSTRUCTION_CHARS
from lastro.browser.planner.phrases import Phrase
from lastro.browser.planner.tokens import PLACEHOLDER, QUOTED

_SECRET = (
    "($PASSWORD | passwords | senhas | pwd | pw | psw | passwd | pass | pin | token | secret | segredo | otp"
    " | cvv | cvc | codigo (2fa | mfa) | (2fa | mfa) code | verification code"
    " | codigo de (verificacao | autenticacao)"
    " | api key | apikey | access key | chave (de | da) (api | acesso) | codigo de (seguranca | acesso)"
    " | security code)"
)
_QUALIFIER = (
    "field | box | input | confirmation | code | again | atual | nova | antiga | novamente | $IN § "
    "| ($OF | for) [$THE | my | meu | minha] ~"
)
_LINK = "[$IS | $WITH | to | para | as | como | : | - | $TYPE] [:]"
_BREAK = "$AND | $THEN | . | ;"
_ENDS = "$AND | $THEN | $PLEASE | $IN | $TO | $OF | $WITH | $CONDITION | $ROLE | for | fields | . | ; | :"
_NOT_A_VALUE = f"{_ENDS} | $THE | $POINTER | $APPEARS | $VANISHES | $IS | $HOLDS | $NOT | or | ou"
# After these, "senha" is most likely part of a name on the page: "clique em Senha esquecida".
_READING = "$CLICK | $SEARCH | $VERIFY | $WAIT | $READ | $HOVER | $SCROLL"
_NAMING = f"{_READING} | $SELECT | $CHECK | $DOWNLOAD | $OPEN | $ROLE"
_INLINE = re.compile(
    r"(?:(?<![a-z])(?:password|passwd|pwd|senha|pin|token|secret|api_?key)[=:]|(?P<url>://[^\s/:@]{1,200}:))"
    r"(?P<value>(?(url)[^\s/]{1,200}(?=@)|(?:\"[^\"]{1,200}\"|[^\s&]{0,500}[^\s&.,;])))",
    re.IGNORECASE,
)
_LOG_IN = (
    f"($LOG_IN | $ENTER) [($IN | $TO) [$THE] ~] ($WITH | as | como) | (credentials | credenciais) [:]"
    f" | $USER (and | e | /) [$THE] {_SECRET} ($WITH | :)"
)
_USER_AND_SLASH = re.compile(r"[\w.@+-]{1,200}[/:](?=[^/])")
_SELECTOR = re.compile(r"(?:[#.]|[a-z]*\[)\S{0,80}?(?:passw|pass\b|senha|pwd)")
_ADDRESS_OR_FILE = re.compile(r"^#[a-z]|://|\.[a-z]{2,}(?:[/:]|$)|^localhost")
_LONGEST_VALUE = 16
_LONGEST_LABEL = 8

Span = tuple[int, int]


def conceal(instruction: str) -> tuple[str, dict[str, str]]:
    """The instruction with `{{secret:TYPED_1}}`... in place of each secret, and the secrets by name.

    One that is too long to plan is cut, and stays too long.
    """
    if len(instruction) > MAX_INSTRUCTION_CHARS:
        cut, secrets = conceal(instruction[:MAX_INSTRUCTION_CHARS])
        return cut.ljust(MAX_INSTRUCTION_CHARS + 1), secrets
    taken = set(PLACEHOLDER.findall(instruction))
    free = (f"TYPED_{n}" for n in count(1) if f"{{{{secret:TYPED_{n}}}}}" not in taken)
    names: dict[str, str] = {}
    parts, done = [], 0
    phrase = _with_selectors_as_words(Phrase.of(instruction))
    spans = [*_worded(phrase), *_by_place(phrase), *_by_look(phrase), *_inline(instruction)]
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        value = instruction[start:end]
        if start < done or not value or PLACEHOLDER.search(instruction, max(start - 9, 0), end):
            continue
        names[value] = names.get(value) or next(free)
        parts += [instruction[done:start], f"{{{{secret:{names[value]}}}}}"]
        done = end
    return "".join([*parts, instruction[done:]]), {name: value for value, name in names.items()}


def _with_selectors_as_words(phrase: Phrase) -> Phrase:
    tokens = (replace(each, word="senha") if _SELECTOR.match(each.word) else each for each in phrase.tokens)
    return Phrase(phrase.source, tuple(tokens))


def _by_look(phrase: Phrase) -> Iterator[Span]:
    """Whatever the wording, what looks like a password near a word about one is taken for one."""
    for at in range(len(phrase)):
        word = phrase[at : at + 1]
        if _looks_secret(word.text) and not phrase[max(at - 3, 0) : at].has(_NAMING):
            nearby = phrase[max(at - _LONGEST_LABEL, 0) : at + _LONGEST_LABEL]
            is_user = phrase[at - 1 : at].fits("$USER") or "/" in word.text
            is_user |= bool(phrase.opening(f"~ [$AND] [$WITH] [$THE] {_SECRET}", at))
            if nearby.has(f"{_SECRET} | $LOG_IN | $ENTER") and not is_user:
                yield _span(word)


def _looks_secret(text: str) -> bool:
    if not 6 <= len(text) <= 200 or re.search(r"[\s=:]", text) or _ADDRESS_OR_FILE.search(text):
        return False
    return all(re.search(kind, text) for kind in ("[a-z]", "[0-9]", r"[!@#$%&*]|.[A-Z]"))


def _by_place(phrase: Phrase) -> Iterator[Span]:
    """The wordings in which a secret does not come right after its word."""
    for at in range(len(phrase)):
        if phrase.opening(f"~ ((eh | is) $THE | (eh | is | e) [$THE] (my | minha | meu)) {_SECRET}", at):
            if not phrase.opening(f"$USER | {_NOT_A_VALUE} | what | qual", at):
                yield _span(phrase[at : at + 1])
        elif length := phrase.opening(_SECRET, at):
            yield from _further_on(phrase[at + length : at + length + _LONGEST_LABEL + _LONGEST_VALUE])


def _further_on(rest: Phrase) -> Iterator[Span]:
    if rest.opening("(de | from) ~ (para | to) ~") and not rest.opening("de (acesso | login | usuario)"):
        yield from (_span(rest[1:2]), _span(rest[3:4]))
    # "Click the Password field and type abc", unless another field is named.
    if length := rest.opening(f"[field | box] ({_BREAK}) [and | e] [$THEN] $TYPE"):
        value = next(rest[length:].split(_BREAK))
        if value and not value.has(f"$IN | as | como | {_SECRET}") and not value.opening("$THE ~"):
            yield _span(value)
    # Alone on the next line, or after an "é" with no accent.
    if length := rest.opening("[:] ; | e"):
        value = next(rest[length:].split(_BREAK))
        if len(value) == 1 and not value.fits(f"{_NOT_A_VALUE} | $VERB | $GOAL | $USER | {_SECRET}"):
            yield _span(value)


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
    """Of "ana/abc", "ana:abc", "ana / abc" or "ana and abc"."""
    if (
        rest.opening("~ (/ | and | e | , | :) ~")
        and not rest.opening(f"$USER | {_SECRET}")
        and not rest.opening(f"{_SECRET} | {_NOT_A_VALUE} | $VERB | $GOAL", 2)
    ):
        yield _span(rest[2:3])
    elif rest and not rest.opening(_SECRET) and (user := _USER_AND_SLASH.match(rest[:1].typed)):
        yield rest.tokens[0].start + user.end(), rest.tokens[0].end


def _is_label(quotation: Phrase) -> bool:
    words = Phrase.of(quotation.text[:80])
    return len(words) <= 5 and words.has(_SECRET) and not PLACEHOLDER.search(quotation.text)


def _is_field(phrase: Phrase, at: int) -> bool:
    """A secret's field is named from here on: "no campo Repita a nova senha"."""
    length = phrase.opening("$IN | as | como | for", at)
    label = next(phrase[at + length : at + length + _LONGEST_LABEL].split(f"{_BREAK} | $IN | $WITH"))
    quotations = (label[n : n + 1] for n, word in enumerate(label.words) if word == QUOTED)
    return bool(length) and (label.has(_SECRET) or any(map(_is_label, quotations)))


def _rest_of_label(phrase: Phrase, at: int) -> int:
    """How many words after "senha" still name its field: "do cartão de crédito com 1234"."""
    words = next(phrase[at : at + _LONGEST_LABEL].split(f"{_BREAK} | $ORDER"))
    if words.opening("$OF | for") or words.typed.startswith("("):
        label = next(words.split("$WITH | : | = | eh | is | to | para"))
        if len(label) < len(words):
            return len(label)
    return phrase.opening(_QUALIFIER, at)


def _after(phrase: Phrase, at: int, *, reading: bool, labelled: bool) -> Iterator[Span]:
    """The value that follows "senha", as in "a senha do banco é abc"."""
    at += _rest_of_label(phrase, at)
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
