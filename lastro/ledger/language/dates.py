"""Finds what a message says of time."""

import re
from datetime import date, timedelta

from lastro.ledger.language.cues import CUES, WORDS
from lastro.ledger.language.date_phrases import (
    BARE,
    IMPOSSIBLE,
    MONTHS,
    RULES,
    TRIGGERS,
    Reader,
    compiled,
    exact,
    keys,
    latest,
)
from lastro.ledger.language.tokens import Token, When, at

_RECENT_DAYS = 60
_SHOE_SIZES = range(17, 48)
_IN_ADVANCE = frozenset({"comprei", "adiantado", "adiantei", "antecipado", "antecipei"})
_SETTLING = frozenset({"paguei", "comprei", "recebi", "quitei", "acertei", "caiu"})
_FOR = frozenset({"pra", "para", "pro", "desde"})


def mark_dates(tokens: list[Token], today: date, *, bare: bool = False, amends: bool = False) -> list[Token]:
    """Makes one token of each time.

    With `bare`, the text should be a date, so "5" is a day. With `amends`, "pra ontem" is the new day.
    """
    if bare:
        for pattern, reader in BARE:
            tokens = _apply(pattern, reader, tokens, today)
    words = {token.word for token in tokens}
    if not words.isdisjoint(TRIGGERS):
        for triggers, pattern, reader in RULES:
            if not words.isdisjoint(keys(triggers)):
                tokens = _apply(pattern, reader, tokens, today)
    for index, token in enumerate(tokens):
        if token.kind == "figures" and not token.role:
            _read_figures(tokens, index, today, bare)
        if _may_be_a_name(token, at(tokens, index - 1), today):
            token.when = token.when and token.when._replace(doubt="proposto")
        if token.when and not token.when.month and not amends and _describes_the_thing(tokens, index):
            if token.when.ahead:
                token.role, token.when = "label", None
            else:
                token.when = token.when._replace(doubt=token.when.doubt or "proposto")
        if token.when and not (bare or amends):
            leads = {at(tokens, index - 1).word}
            if leads & {"o", "a", "no", "na", "em", "de"}:
                leads.add(at(tokens, index - 2).word)
            if leads & (WORDS["due"] | _FOR) and not token.when.month:
                token.role, token.when = "label", None
                token.tag(*(("plan",) if "ate" in leads else ()))
    if not amends:
        _leave_the_dates_of_things(tokens, words)
    return tokens


def _may_be_a_name(token: Token, before: Token, today: date) -> bool:
    """Whether a day long past may be a street or a shop: "bar 7 de setembro"."""
    if not (token.when and token.when.day and token.when.assumed and " de " in token.word):
        return False
    is_placed = before.has("place") or before.word in ("na", "rua", "avenida", "av", "praca")
    return is_placed and not token.word.startswith("dia") and (today - token.when.day).days > _RECENT_DAYS


def _describes_the_thing(tokens: list[Token], index: int) -> bool:
    """Whether the day is that of another verb: "paguei o bolo que encomendei sexta"."""
    for that in range(index - 2, max(index - 5, 0), -1):
        if tokens[that].word == "que":
            between = tokens[that + 1 : index]
            is_unbroken = all(token.kind == "word" and token.word not in WORDS["due"] for token in between)
            return is_unbroken and any(token.word in _SETTLING for token in tokens[: that - 1])
    return False


def _leave_the_dates_of_things(tokens: list[Token], words: set[str]) -> None:
    """In "paguei hoje o almoço de ontem" or "comprei o ingresso de sábado", the last day is the thing's."""
    days = [index for index, token in enumerate(tokens) if token.when and not token.when.month]
    of_things = [
        index for index in days if at(tokens, index - 1).word in ("de", "do") and index - 2 not in days
    ]
    for token in (tokens[index] for index in of_things):
        when = token.when or When()
        is_ahead = (when.ahead and "paguei" in words) or (
            (when.ahead or when.assumed) and not words.isdisjoint(_IN_ADVANCE)
        )
        has_one_price = sum(other.kind == "number" for other in tokens) == 1
        if is_ahead or (has_one_price and len(of_things) < len(days)):
            token.role, token.when = "label", None


def _shown(tokens: list[Token], index: int) -> str:
    token = tokens[index]
    if token.role or (token.has("name") and token.word not in _SAID_IN_NAMES):
        return "?"
    if token.kind == "number":
        is_december = token.word == "dez" and at(tokens, index - 1).word in ("de", "/", "-")
        if is_december and at(tokens, index - 2).kind in ("number", "ordinal"):
            return "dez"
        return str(int(token.value)) if token.is_count else "#"
    return token.word if token.word.strip() and " " not in token.word else ";"


_SAID_IN_NAMES = frozenset(
    {"de", "do", "da", "no", "na", "mes", "ontem", "hoje", "passado", "passada", *MONTHS}
)


def _apply(pattern: str, reader: Reader, tokens: list[Token], today: date) -> list[Token]:
    line = " ".join(_shown(tokens, index) for index in range(len(tokens)))
    for found in reversed(list(compiled(pattern).finditer(line))):
        if when := reader(found, today):
            first = line.count(" ", 0, found.start())
            last = first + found[0].count(" ")
            merged = Token(found[0], "word", tokens[first].start, tokens[last].end, role="date", when=when)
            tokens = [*tokens[:first], merged, *tokens[last + 1 :]]
    return tokens


def _read_figures(tokens: list[Token], index: int, today: date, bare: bool) -> None:
    """Reads "28/02", "2026-03-01" and "03/2026", and tells them from "parcela 3/10", "1/2 kg" and "40-50"."""
    token, before = tokens[index], at(tokens, index - 1).word
    parts = re.split(r"[-/.]", token.word)
    numbers = [int(part) for part in parts]
    is_announced = bare or before in ("dia", "em", "data") or any(part[0] == "0" for part in parts)
    if len(parts) == 3:
        year, month, day = numbers if len(parts[0]) == 4 else numbers[::-1]
        when = exact(year, month, day, today) if len(str(year)) != 3 else IMPOSSIBLE
    elif len(parts[1]) == 4 and "/" in token.word and 1 <= numbers[0] <= 12 and numbers[1] >= 1900:
        when = When(month=f"{numbers[1]:04}-{numbers[0]:02}")
    elif _is_a_ratio(tokens, index, numbers, is_announced):
        token.role = "label"
        return
    elif max(map(len, parts)) > 2 or ("-" in token.word and not is_announced):
        token.kind, token.flaw, token.value = "number", "vago", token.value + numbers[0]
        return
    else:
        when = latest(numbers[1], numbers[0], today)
        if not is_announced and _may_be_a_part(tokens, index, numbers) and when.day:
            when = when._replace(doubt="proposto")
    token.role, token.when = "date", when
    if before in ("dia", "data"):
        tokens[index - 1].role = "dropped"


def _may_be_a_part(tokens: list[Token], index: int, numbers: list[int]) -> bool:
    """As in "2/12 do notebook"."""
    return numbers[0] <= numbers[1] and at(tokens, index + 1).word in ("do", "da")


def _is_a_ratio(tokens: list[Token], index: int, numbers: list[int], is_announced: bool) -> bool:
    is_a_measure = at(tokens, index + 1).word in ("kg", "quilo", "litro", "l")
    if is_a_measure or at(tokens, index - 1).word in CUES["part"]:
        return True
    if is_announced or numbers[0] > numbers[1]:
        return False
    if numbers[0] in _SHOE_SIZES and numbers[1] == numbers[0] + 1:
        return True
    is_a_fraction = tokens[index].word in ("1/2", "1/4", "3/4") and at(tokens, index + 1).kind == "word"
    return is_a_fraction or any(token.word in CUES["part"] for token in tokens[max(index - 5, 0) : index + 2])


def day_named(tokens: list[Token]) -> date | None:
    days = (token.when.day for token in tokens if token.when and not token.when.doubt)
    return next(filter(None, days), None)


def within(when: When, period: tuple[date, date]) -> When:
    """A bare day or weekday as one of the period's: "dia 5", said of "mês passado"."""
    if not when.day or not (when.weekday or when.day_of_month):
        return when
    first, last = period
    days = [first + timedelta(count) for count in range((last - first).days + 1)]
    if when.weekday:
        days = [day for day in days if day.weekday() == when.day.weekday()]
    else:
        days = [day for day in days if day.day == when.day.day]
    if len(days) == 1:
        return When(days[0], weekday=when.weekday)
    return When(doubt="vago" if days else "ambiguo", period=period)


def settle(times: list[When]) -> When | None:
    """The one day that several statements agree on. A date with the wrong weekday is only proposed."""
    times = [when for when in times if not when.month]
    days = [when for when in times if not when.doubt]
    if broken := [when for when in times if when.doubt == "impossivel"]:
        return broken[0]
    if not days:
        return times[0] if times else None
    best = min(days, key=lambda when: (when.weekday, when.assumed))
    if any(when.day != best.day for when in days if best.weekday or not when.weekday):
        return When(doubt="ambiguo")
    weekdays = {when.day.weekday() for when in days if when.day}
    return best if len(weekdays) == 1 else best._replace(doubt="proposto")
