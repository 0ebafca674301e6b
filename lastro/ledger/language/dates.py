"""Finds what a message says of time, and reads it as the past."""

import re
from calendar import monthrange
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import cache
from re import Match

from lastro.ledger.language.cues import CUES
from lastro.ledger.language.numbers import table
from lastro.ledger.language.tokens import Token, When, at

_MONTHS = table(
    "1 janeiro jan, 2 fevereiro fev, 3 marco mar, 4 abril abr, 5 maio mai, 6 junho jun, 7 julho jul,"
    "8 agosto ago, 9 setembro set, 10 outubro out, 11 novembro nov, 12 dezembro dez"
)
_WEEKDAYS = table(
    "0 segunda seg 2a, 1 terca ter 3a, 2 quarta qua 4a, 3 quinta qui 5a,"
    "4 sexta sex 6a, 5 sabado sab, 6 domingo dom"
)
_ORDINALS = table(
    "1 primeiro primeira um 1o, 2 segundo segunda, 3 terceiro terceira, 4 quarto quarta, 5 quinto, 6 sexto,"
    "7 setimo, 8 oitavo, 9 nono, 10 decimo, 20 vigesimo, 30 trigesimo, 1 uma"
)
_HOLIDAYS = {
    "vespera de natal": (12, 24),
    "natal": (12, 25),
    "reveillon": (12, 31),
    "ano novo": (1, 1),
    "dia do trabalho": (5, 1),
    "dia do trabalhador": (5, 1),
    "dia dos namorados": (6, 12),
    "dia das criancas": (10, 12),
}
_PARTS = {
    "DAY": r"(?P<day>\d\d?o?|(?:(?:decim|vigesim|trigesim)o )?(?:primeiro|segundo|terceiro)|um)",
    "MONTH": f"(?P<month>{'|'.join(_MONTHS)})",
    "FULLMONTH": f"(?P<month>{'|'.join(name for name in _MONTHS if len(name) > 3)})",
    "WEEKDAY": f"(?P<weekday>{'|'.join(_WEEKDAYS)})(?:(?<!sabado)(?<!domingo)(?<!sab)(?<!dom) (?:- )?feira)?",
    "YEAR": r"(?: (?:de|/) (?P<year>(?:19|20)\d\d)| (?P<lastyear>do ano passado))?",
    "LASTWEEK": r"(?:semana (?:passada|anterior)|(?:ultima|passada|anterior) semana)",
    "THIS": r"[dn]?es[st][ae]",
    "COUNT": r"(?P<count>\d{1,3}|uma?) (?P<unit>dias?|semanas?|mes|meses|anos?)",
    "HOLIDAY": f"(?P<holiday>{'|'.join(_HOLIDAYS)})",
}
_NOT_A_WEEKDAY_BEFORE = CUES["part"] | {
    "via",
    "mao",
    "vez",
    "dose",
    "metade",
    "parte",
    "serie",
    "compra",
    "que",
}
_DUE = frozenset({"ate", "vence", "vencia", "venceu", "vencimento", "vencida", "vencido", "vencendo"})
_FOR = frozenset({"pra", "para", "pro", "desde"})
_TRIGGERS = frozenset(
    {*_MONTHS, *_WEEKDAYS, "hoje", "ontem", "anteontem", "amanha", "dia", "dias", "semana", "semanas", "mes"}
    | {
        "meses",
        "ano",
        "anos",
        "natal",
        "reveillon",
        "momento",
        "fds",
        "findi",
        "feriado",
        "carnaval",
        "pascoa",
    }
    | {"tempo", "tempos", "tempinho", "noite", "recentemente", "daqui"}
)
_VAGUE, _IMPOSSIBLE, _AHEAD = (
    When(doubt="vago"),
    When(doubt="impossivel"),
    When(doubt="impossivel", ahead=True),
)

Reader = Callable[[Match[str], date], When | None]


def _ordinal(typed: str) -> int:
    return int(typed.rstrip("o")) if typed[0].isdigit() else sum(_ORDINALS[word] for word in typed.split())


def _months_back(today: date, count: int) -> date:
    year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
    return date(max(year, 1), month + 1, 1)


def _exact(year: int, month: int, day: int, today: date) -> When:
    if year < 100:
        year += 2000 if year <= today.year % 100 + 10 else 1900
    try:
        found = date(year, month, day)
    except ValueError:
        return _IMPOSSIBLE
    return When(found) if found <= today else _AHEAD


def _latest(month: int, day: int, today: date) -> When:
    days = (_exact(year, month, day, today).day for year in range(today.year, today.year - 9, -1))
    return next((When(found, assumed=True) for found in days if found), _IMPOSSIBLE)


def _days_numbered(day: int, today: date) -> Iterator[date]:
    for back in range(30):
        month = _months_back(today, back)
        if found := _exact(month.year, month.month, day, today).day:
            yield found


def _day_of_month(found: Match[str], today: date) -> When:
    weekday = _WEEKDAYS.get(found.groupdict().get("weekday", ""))
    days = (day for day in _days_numbered(_ordinal(found["day"]), today) if weekday in (None, day.weekday()))
    return next((When(day, assumed=True) for day in days), _IMPOSSIBLE)


def _year(found: Match[str], today: date) -> int | None:
    said = found.groupdict()
    return today.year - 1 if said.get("lastyear") else int(said["year"]) if said.get("year") else None


def _calendar(found: Match[str], today: date) -> When:
    day, month, year = (
        _ordinal(found["day"]),
        _MONTHS.get(found["month"]) or int(found["month"]),
        _year(found, today),
    )
    return _latest(month, day, today) if year is None else _exact(year, month, day, today)


def _day_of_a_near_month(found: Match[str], today: date) -> When:
    month = _months_back(today, 2 if "retrasado" in found[0] else 1 if "passado" in found[0] else 0)
    return _exact(month.year, month.month, _ordinal(found["day"]), today)


def _nth_weekday(found: Match[str], today: date) -> When:
    month = _MONTHS.get(found["month"], today.month)
    first = date(today.year - (month > today.month), month, 1)
    day = 1 + (_WEEKDAYS[found["weekday"]] - first.weekday()) % 7 + 7 * (_ORDINALS[found["nth"]] - 1)
    return _exact(first.year, month, day, today)


def _weekday_of_a_week(found: Match[str], today: date) -> When:
    weeks = 2 if "retrasad" in found[0] else 1 if re.search("passada|anterior|ultima", found[0]) else 0
    day = today + timedelta(_WEEKDAYS[found["weekday"]] - today.weekday() - 7 * weeks)
    return When(day, assumed=True) if day <= today else _AHEAD


def _weekday(found: Match[str], today: date) -> When | None:
    name, before, after = (
        found["weekday"],
        found.string[: found.start()].split(),
        found.string[found.end() :].split(),
    )
    is_bare = found[0] == name
    if is_bare and after and after[0] in _NOT_A_WEEKDAY_BEFORE - ({"que"} if name != "ter" else set()):
        return None
    if (
        is_bare
        and name in ("ter", "dom", "sex")
        and before
        and before[-1] not in ("na", "no", ",", "?", "foi")
    ):
        return (
            None if after or (name == "ter" and not before[-1].isdigit()) else _latest_weekday(name, today, 0)
        )
    if is_bare and name[0].isdigit() and after and before[-1:] != ["na"]:
        return None
    return _latest_weekday(name, today, 1 if re.search("passad|ultim", found[0]) else 0)


def _latest_weekday(name: str, today: date, at_least: int) -> When:
    back = (today.weekday() - _WEEKDAYS[name] - at_least) % 7 + at_least
    return When(today - timedelta(back), assumed=True, weekday=True)


def _ago(found: Match[str], today: date) -> When:
    count, unit = _ordinal(found["count"]), found["unit"][0]
    if unit in "ds":
        is_rough = re.search(r"\b(uns|umas|mais de|quase)\b", found[0])
        return When(today - timedelta(count * (7 if unit == "s" else 1)), "vago" if is_rough else None)
    month = _months_back(today, count * (12 if unit == "a" else 1))
    day = min(today.day, monthrange(month.year, month.month)[1])
    return When(month.replace(day=day) if unit == "m" else month, "vago")


def _period(found: Match[str], today: date) -> When:
    """The month that a bill is for, as in "de dezembro": the nearest of that name."""
    month, year = _MONTHS[found["month"]], _year(found, today)
    if year is None:
        ahead = (month - today.month) % 12
        year = _months_back(today, -ahead if ahead <= 3 else 12 - ahead).year
    return When(month=f"{year:04}-{month:02}")


def _near_period(found: Match[str], today: date) -> When:
    back = 1 if "passado" in found[0] else -1 if "vem" in found[0] else 0
    return When(month=f"{_months_back(today, back):%Y-%m}")


def _back(days: int) -> Reader:
    return lambda _, today: When(today - timedelta(days))


def _always(when: When) -> Reader:
    return lambda *_: when


_BARE: list[tuple[str, Reader]] = [
    (r"(?:dia )?DAY (?:de )?MONTH (?:de |, )?(?P<year>\d\d|\d{4})$", _calendar),
    (r"^(?:WEEKDAY )?(?:dia )?DAY de (?P<month>\d\d?)YEAR$", _calendar),
    (r"^MONTH DAY$", _calendar),
    (r"(?:^|(?<=foi )|(?<=era )|(?<=pra )|(?<=para ))(?:WEEKDAY |n?o )?DAY(?= [.!]$|$)", _day_of_month),
    (r"^ultimo dia$", _back(1)),
]
_RULES: list[tuple[str, str, Reader]] = [
    (
        "dia semana mes ano amanha daqui que proxima proximo",
        r"(?:depois de )?amanha|(?:semana|ano|(?<!do )mes|WEEKDAY) que vem|daqui (?:a )?(?:\S+ )?(?:dias?"
        r"|semanas?|mes|meses|pouco)"
        r"|proxim[oa] (?:semana|mes|ano|dia \d+|segunda|terca|quarta|quinta|sexta|sabado|domingo)",
        _always(_AHEAD),
    ),
    (
        "primeira segunda terceira",
        r"(?P<nth>primeira|segunda|terceira) WEEKDAY (?:de MONTH|THIS mes)",
        _nth_weekday,
    ),
    ("mes", r"dia DAY (?:do mes (?:passado|retrasado)|THIS mes)", _day_of_a_near_month),
    ("mes", r"mes (?:passado|retrasado) (?:, )?(?:no )?dia DAY", _day_of_a_near_month),
    ("MONTH", r"(?:dia )?DAY (?:de|/|-) MONTHYEAR", _calendar),
    ("MONTH", r"(?:dia |em |^)DAY MONTHYEAR(?= .*[\d#]|$)", _calendar),
    ("dia", r"dia DAY do (?P<month>\d\d?)YEAR", _calendar),
    ("semana", r"WEEKDAY (?:d?a LASTWEEK|da semana retrasada|THIS semana)", _weekday_of_a_week),
    ("semana", r"(?:LASTWEEK|semana retrasada|THIS semana) (?:, )?(?:n[ao] )?WEEKDAY", _weekday_of_a_week),
    ("retrasada retrasado", r"WEEKDAY retrasad[ao]", _weekday_of_a_week),
    (
        "ha faz fazem tem",
        r"(?:ha|faz|fazem|tem) (?:uns |umas |mais de |quase )?COUNT(?: atras)?(?: que)?",
        _ago,
    ),
    ("atras antes", r"(?:a )?(?:uns |umas )?COUNT (?:atras|antes de hoje)", _ago),
    ("ontem anteontem", r"anteontem|(?:dia )?antes? (?:de |- )?ontem", _back(2)),
    ("ontem noite", r"ontem|noite passada", _back(1)),
    ("hoje momento", r"hoje(?! em dia)|THIS momento", _back(0)),
    (
        "dia natal reveillon ano",
        r"(?:(?<=no )|(?<=na )|^)HOLIDAY",
        lambda f, today: _latest(*_HOLIDAYS[f["holiday"]], today),
    ),
    ("dia", r"(?<!por )(?<!bom )(?<!todo )dia (?!um )DAY", _day_of_month),
    ("WEEKDAY", r"(?:ultim[ao] )?WEEKDAY(?: passad[ao]| agora)?", _weekday),
    ("mes", r"(?:do|ref(?:erente)? ao) mes (?:passado|que vem)|des[st]e mes", _near_period),
    ("semana", r"LASTWEEK", lambda _, today: When(today - timedelta(today.weekday() + 7), "vago")),
    ("mes", r"mes (?:passado|anterior)", lambda _, today: When(_months_back(today, 1), "vago")),
    (
        "dia dias semana semanas mes meses ano fds findi feriado carnaval pascoa"
        " tempo tempos tempinho recentemente",
        r"(?:um )?dia desses|outro dia|n?ess?[et]s dias|(?:(?:ha|faz|tem) )?(?:uns |alguns |umas |algumas )?"
        r"(?:dias|semanas|meses|tempos?) atras|(?:ha|faz|tem) (?:uns |alguns |um |algum |umas )?(?:dias"
        r"|semanas|meses|tempo|tempinho)"
        r"|(?:semana|mes|ano) (?:retrasad[ao]|passado)|n?es[st][ae] (?:semana|mes|ano)|recentemente"
        r"|(?:no|n?es[st]e|ultimo|^) ?(?:fi(?:m|nal) de semana|fds|findi|feriado|carnaval)(?: passado)?"
        r"|na pascoa"
        r"|(?:comeco|inicio|fim|final|meio) d[aoe] (?:semana passada|mes|ano)|(?:comeco|inicio"
        r"|meio) da semana",
        _always(_VAGUE),
    ),
    ("MONTH", r"(?:em|(?:comeco|inicio|fim|final|meados) de) FULLMONTHYEAR", _always(_VAGUE)),
    ("MONTH", r"(?<!rio )(?:(?:do mes )?de|ref(?:erente)?(?: a| \.)?) MONTHYEAR", _period),
    ("MONTH", r"(?<!pro )(?<!do )(?<!o )(?<!de )FULLMONTHYEAR", _period),
]


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    expanded = re.sub("|".join(sorted(_PARTS, key=len, reverse=True)), lambda name: _PARTS[name[0]], pattern)
    return re.compile(rf"(?<!\S)(?:{expanded})(?!\S)")


@cache
def _keys(words: str) -> frozenset[str]:
    return frozenset({"MONTH": _MONTHS, "WEEKDAY": _WEEKDAYS}.get(words) or words.split())


def mark_dates(tokens: list[Token], today: date, *, bare: bool = False) -> list[Token]:
    """Makes one token of each time. With `bare`, the text should be a date, so "5" is a day."""
    if bare:
        for pattern, reader in _BARE:
            tokens = _apply(pattern, reader, tokens, today)
    words = {token.word for token in tokens}
    if not words.isdisjoint(_TRIGGERS):
        for keys, pattern, reader in _RULES:
            if not words.isdisjoint(_keys(keys)):
                tokens = _apply(pattern, reader, tokens, today)
    for index, token in enumerate(tokens):
        if token.kind == "figures" and not token.role:
            _read_figures(tokens, index, today, bare)
        if token.when and not bare:
            leads = {at(tokens, index - 1).word}
            if leads & {"o", "a", "no", "na", "em", "de"}:
                leads.add(at(tokens, index - 2).word)
            if leads & (_DUE | _FOR) and not token.when.month:
                token.role, token.when = "label", None
                token.tag(*(("plan",) if "ate" in leads else ()))
    return tokens


def _shown(tokens: list[Token], index: int) -> str:
    token = tokens[index]
    if token.role or (token.has("name") and token.word not in _SAID_IN_NAMES):
        return "?"
    if token.kind == "number":
        is_december = token.word == "dez" and at(tokens, index - 1).word in ("de", "/", "-")
        if is_december and at(tokens, index - 2).kind in ("number", "ordinal"):
            return "dez"
        return str(int(token.value)) if token.is_count else "#"
    if token.kind == "ordinal":
        return token.word[:-1] + ("a" if token.word[-1] in "aª" else "o")
    return token.word if token.word.strip() and " " not in token.word else ";"


_SAID_IN_NAMES = frozenset(
    {"de", "do", "da", "no", "na", "mes", "ontem", "hoje", "passado", "passada", *_MONTHS}
)


def _apply(pattern: str, reader: Reader, tokens: list[Token], today: date) -> list[Token]:
    line = " ".join(_shown(tokens, index) for index in range(len(tokens)))
    for found in reversed(list(_compiled(pattern).finditer(line))):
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
        when = _exact(year, month, day, today) if len(str(year)) != 3 else _IMPOSSIBLE
    elif len(parts[1]) == 4 and "/" in token.word and 1 <= numbers[0] <= 12 and numbers[1] >= 1900:
        when = When(month=f"{numbers[1]:04}-{numbers[0]:02}")
    elif _is_a_ratio(tokens, index, numbers, is_announced):
        token.role = "label"
        return
    elif max(map(len, parts)) > 2 or ("-" in token.word and not is_announced):
        token.kind, token.flaw, token.value = "number", "vago", token.value + numbers[0]
        return
    else:
        when = _latest(numbers[1], numbers[0], today)
    token.role, token.when = "date", when
    if before in ("dia", "data"):
        tokens[index - 1].role = "dropped"


def _is_a_ratio(tokens: list[Token], index: int, numbers: list[int], is_announced: bool) -> bool:
    if at(tokens, index - 1).word in CUES["part"] or at(tokens, index + 1).word in (
        "kg",
        "quilo",
        "litro",
        "l",
    ):
        return True
    if is_announced or numbers[0] > numbers[1]:
        return False
    is_a_fraction = tokens[index].word in ("1/2", "1/4", "3/4") and at(tokens, index + 1).kind == "word"
    return is_a_fraction or any(token.word in CUES["part"] for token in tokens[max(index - 5, 0) : index + 2])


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
