"""Gives each number its role, so that only prices are left as amounts."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from lastro.ledger.language.cues import ACTING, EARNING, METHODS, NUMBERED, WORDS
from lastro.ledger.language.tokens import EDGE, Token, at

SEPARATORS = frozenset(",;.!?\n|/•")
_NOISE = frozenset(":-=()*_\"'~…")
_MEANS = METHODS | {"card"}
_MOST_OF_A_THING = 30
_LONGEST_CLAUSE = 25
_LEAST_BUS_LINE = 100
_LEAST_PART = 20
_SHARE_CLASSES = frozenset({3, 4, 5, 6, 11, 34})
_LEADS_A_PRICE = ACTING | METHODS | {"thing", "link", "joins", "expense", "income", "came_to", "is", "total"}


def separates(token: Token) -> bool:
    return not token.role and (token.word in SEPARATORS or "joins" in token.tags)


def beside(tokens: list[Token], index: int, step: int, *skipped: str) -> Token:
    """The next token one way, past stray marks and words with the `skipped` tags."""
    index += step
    while (token := at(tokens, index)) is not EDGE:
        if token.word not in _NOISE and (not token.has(*skipped) or separates(token)):
            break
        index += step
    return token


def mark_roles(tokens: list[Token], today: date) -> list[Token]:
    for index, token in enumerate(tokens):
        if token.role:
            continue
        if token.kind == "number":
            _by_neighbours(tokens, index)
        elif token.kind == "time":
            token.role = "dropped"
        elif token.kind == "ordinal":
            _ordinal(token)
        elif not token.tags.isdisjoint(_MEANS) and _is_a_method(tokens, index):
            token.role = "payment"
    for index, token in enumerate(tokens):
        if token.kind == "number" and not token.role:
            _by_clause(tokens, index, today)
    return tokens


def _ordinal(token: Token) -> None:
    if token.word[:-1] == "13":
        _thirteenth(token)
    else:
        token.role = "label"


def _thirteenth(token: Token) -> None:
    token.kind, token.word = "word", "decimo terceiro"
    token.tag("thing", "name")


def _is_a_method(tokens: list[Token], index: int) -> bool:
    token, before, after = tokens[index], at(tokens, index - 1), at(tokens, index + 1)
    if token.word == "dinheiro":
        is_a_sum = before.word in ("o", "meu", "um", "sem", "muito", "pouco")
        return not is_a_sum and after.word not in ("do", "da", "que")
    if token.word in WORDS["methods_only_after_a_link"]:
        return before.word in ("no", "com", "pelo", "via", "cartao") or before.kind == "number"
    if token.has("vale") and token.has("thing"):
        return not any(other.has("earned", "arrived") for other in tokens)
    return True


def _by_neighbours(tokens: list[Token], index: int) -> None:
    token, before, after = tokens[index], at(tokens, index - 1), at(tokens, index + 1)
    if after.word == "%" or (after.word, at(tokens, index + 2).word) == ("por", "cento"):
        token.role = "percent"
        after.role = "label"
    elif token.has("money") or token.flaw:
        return
    elif token.has("name") and (token.word != "99" or not token.has("fraction")) and not token.has("spelt"):
        token.role = "label"
    elif after.has("times") and token.is_count and _counts_times(tokens, index):
        return
    elif (before.word, after.word) == ("em", "meses") and token.is_count and not _sums_up_a_period(tokens):
        token.role, after.role = "instalments", "dropped"
    elif after.has("unit") and _is_a_measure(token, after, at(tokens, index + 2)):
        token.role = "quantity"
        token.tag("measure", *(("small",) if after.word in ("g", "gr", "gramas", "ml", "mg") else ()))
        after.role = "" if after.has("thing") else "label"
    elif not token.is_count:
        return
    elif before.word == "em" and _is_a_count_of_parts(tokens, index):
        token.role = "instalments"
        token.tag("bare")
    elif before.word in ("por", "entre", "pra", "em") and beside(tokens, index - 1, -1).has("divided"):
        token.role = "quantity"
        token.tag("sharers")
    elif before.word == "as" and token.value <= 24 and not after.is_content:
        token.role = "dropped"
    elif _is_a_multiplier(tokens, index):
        token.role, before.role = "quantity", "dropped"
        token.tag("multiplies")
    elif _is_a_ticker(tokens, index):
        token.role, before.role = "label", "label"
        before.tags = frozenset({"client"})
    elif _is_a_model(token, before) or _is_a_size(token, after):
        token.role = "label"
    elif before.has("part") and after.word == "de" and token.value <= at(tokens, index + 2).value <= 420:
        token.role = "label"
        if tokens[index + 2].is_count and _rival(tokens, index + 2):
            tokens[index + 2].role = "label"
    elif token.value == 13 and (
        after.word == "salario" or (before.word in ("meu", "o", "do") and _rival(tokens, index))
    ):
        _thirteenth(token)


def _is_a_multiplier(tokens: list[Token], index: int) -> bool:
    """The 3 of "cerveja 8 x 3"."""
    sign = at(tokens, index - 1)
    is_a_sign = sign.word == "x" and not sign.role
    return is_a_sign and tokens[index].value <= 12 and beside(tokens, index - 1, -1).kind == "number"


def _sums_up_a_period(tokens: list[Token]) -> bool:
    return any(token.word == "gastei" or token.has(*EARNING) for token in tokens)


def _is_a_measure(token: Token, unit: Token, following: Token) -> bool:
    """Tells "3 dias" and "2 litros" from "50 dia das mães" and "40 h&m"."""
    if unit.has("name") and unit.start != token.end and not unit.word.endswith("s"):
        return False
    is_singular_time = unit.word in WORDS["singular_times"]
    if is_singular_time and token.value > 2 and unit.word != "mega":
        return False
    return following.word != "&"


def _is_a_size(token: Token, after: Token) -> bool:
    return after.start == token.end and (
        after.word in ("k", "d", "p") or (after.word == '"' and token.value < 100)
    )


def _is_a_ticker(tokens: list[Token], index: int) -> bool:
    """Tells "VALE3" and "dividendos da PETZ3" from "cafe4"."""
    token, name = tokens[index], at(tokens, index - 1)
    if (
        name.end != token.start
        or name.kind != "word"
        or len(name.word) != 4
        or token.value not in _SHARE_CLASSES
    ):
        return False
    is_about_shares = any(other.has("market") for other in tokens)
    return is_about_shares or not name.has("thing", "expense", *ACTING)


def _is_a_model(token: Token, before: Token) -> bool:
    is_glued = before.kind == "word" and before.end == token.start and before.word != "x"
    if is_glued and len(before.word) <= 2 and not before.has("link", "expense", *ACTING, *METHODS):
        return True
    if is_glued and before.word in ("a", "c", "d", "e", "p"):
        return True
    if is_glued and not before.role and not before.has(*_LEADS_A_PRICE):
        return True
    return before.has("model") and token.value < 100


def _counts_times(tokens: list[Token], index: int) -> bool:
    """Reads "10x" as instalments, and "2x cerveja" or "fui 2 vezes" as a quantity."""
    token, before, unit = tokens[index], at(tokens, index - 1), tokens[index + 1]
    after = at(tokens, index + 2)
    is_glued = token.end == unit.start
    if unit.word in ("parcela", "prestacao", "vez") and token.value != 1:
        return False
    if unit.word == "x" and not is_glued and (after.word == "-" or after.is_content):
        return False
    if unit.word == "x" and not is_glued and after.is_count and after.value < min(token.value, Decimal(13)):
        return False
    unit.role = "dropped"
    if is_glued and after.is_content and before.word != "em" and before.kind != "number":
        unit.role = "label"
    is_announced = (
        before.word in ("em", "de") or before.has("in_parts", "divided") or before.role == "payment"
    )
    is_priced = after.word == "de" or after.kind == "number"
    paid_by_card = any(other.has("credito", "card", "in_parts") for other in tokens)
    counts_things = after.is_content and not after.has(*METHODS) and before.kind != "number"
    is_a_frequency = after.word in ("por", "na") and at(tokens, index + 3).word in ("semana", "dia")
    counts_visits = before.kind != "number" and any(
        other.word in WORDS["visits"] for other in clause_side(tokens, index, -1)
    )
    pays_old_parts = unit.has("part") and before.has("spent", "earned")
    is_a_round = (
        unit.word == "x" and after.kind == "number" and after.value < _LEAST_PART and not paid_by_card
    )
    if before.word == "de" and unit.has("part") and _names_one_part(at(tokens, index - 2)):
        token.role = "label"
    elif (pays_old_parts or is_a_round) and not is_announced:
        token.role = "quantity"
        token.tag("multiplies")
    elif is_announced or is_priced or unit.has("part"):
        token.role = "instalments"
        token.tag(*(("announced",) if before.word == "em" else ()))
    elif counts_things or is_a_frequency or after.has("each") or (counts_visits and not paid_by_card):
        token.role = "quantity"
    elif unit.word == "x" or paid_by_card or before.kind == "number":
        token.role = "instalments"
    else:
        token.role = "quantity"
    return True


def _names_one_part(token: Token) -> bool:
    """The "primeira" of "a primeira de 10 parcelas"."""
    return token.kind == "ordinal" or token.word in ("ultima", *NUMBERED["ordinals"])


def _is_a_count_of_parts(tokens: list[Token], index: int) -> bool:
    after = at(tokens, index + 1)
    if after.is_content or tokens[index].value > 72 or at(tokens, index - 2).has("came_to"):
        return False
    is_priced = after.word == "de" and at(tokens, index + 2).kind == "number"
    return is_priced or any(token.has("in_parts", "divided", "credito", "card") for token in tokens)


def clause_side(tokens: list[Token], index: int, step: int) -> Iterator[Token]:
    for place in range(index + step, index + step * _LONGEST_CLAUSE, step):
        if (token := at(tokens, place)) is EDGE or separates(token):
            return
        yield token


def is_open(token: Token) -> bool:
    return token.kind == "number" and token.role in ("", "amount")


def _rival(tokens: list[Token], index: int) -> Token | None:
    """Another figure that may be this entry's price: in its clause, or alone in a later one."""
    ahead = list(clause_side(tokens, index, 1))
    for token in (*ahead, *clause_side(tokens, index, -1)):
        if is_open(token):
            return token
    following = index + len(ahead) + 1
    if at(tokens, following).word == "\n":
        return None
    clause = list(clause_side(tokens, following, 1))
    return None if any(token.is_content for token in clause) else next(filter(is_open, clause), None)


def _by_clause(tokens: list[Token], index: int, today: date) -> None:
    token, before, after = tokens[index], beside(tokens, index, -1), at(tokens, index + 1)
    token.role = "amount"
    if not token.is_count:
        return
    rival = _rival(tokens, index)
    is_a_year = token.word.isdigit() and today.year - 15 <= token.value <= today.year + 1
    if token.word == "99" and _is_the_ride_app(tokens, index, rival):
        token.role = "label"
        token.tag("thing", "name")
    elif _is_plainly_a_label(tokens, index, is_a_year) or (rival and _ends_a_name(token, before)):
        token.role = "label"
    elif rival and (before.has("index", "model", "part") or (is_a_year and before.is_content)):
        token.role = "label" if not (after.is_content and before.has("thing")) else "amount"
    elif rival and before.word in ("pra", "para") and token.value <= 12:
        token.role = "quantity"
    elif after.word == "por" and before.word != "de" and is_open(at(tokens, index + 2)):
        token.role = "amount" if token.value > 60 or at(tokens, index + 2).value < 5 else "quantity"
    elif _may_be_counted(after) and _is_a_quantity(tokens, index, rival):
        token.role = "quantity"


def _may_be_counted(noun: Token) -> bool:
    return (noun.is_content and not noun.has("expense")) or noun.word == "boletos"


def _ends_a_name(token: Token, before: Token) -> bool:
    return before.end == token.start and before.is_content and token.value <= 11 and not before.has("thing")


def _is_plainly_a_label(tokens: list[Token], index: int, is_a_year: bool) -> bool:
    """Whether it is no price even with no other in sight: "o IPVA de 2026", "do apto 302", "a parcela 3"."""
    before = at(tokens, index - 1)
    if is_a_year and beside(tokens, index, -1, "link").has("annual"):
        return True
    if before.word == "final" and len(tokens[index].word) == 4 and at(tokens, index - 2).word != "valor":
        return any(token.role == "payment" or token.has("bank") for token in tokens)
    if _is_a_number_of_something(tokens, index):
        return True
    is_an_address = before.has("address") and at(tokens, index - 2).word in ("do", "da", "o", "seu", "meu")
    return is_an_address or (before.has("part") and tokens[index].value <= 12)


def _is_a_number_of_something(tokens: list[Token], index: int) -> bool:
    """Whether it is a bus line, a mark or a code: "o ônibus 474", "nota 10", "meu voo é o 3345"."""
    token, before, lead = tokens[index], at(tokens, index - 1), at(tokens, index - 2)
    if before.has("route"):
        return token.value >= _LEAST_BUS_LINE and lead.word in ("o", "a", "no", "na")
    if before.word == "o":
        return lead.has("is") and token.word != "99"
    is_a_mark = before.word in ("tirei", "fiz") and at(tokens, index + 2).word in WORDS["marked_work"]
    return is_a_mark or (before.word == "nota" and token.value <= 10)


def _is_the_ride_app(tokens: list[Token], index: int, rival: Token | None) -> bool:
    before = at(tokens, index - 1)
    if before.word in ("um", "no", "na", "pelo", "pela", "app"):
        return True
    if not rival:
        return before.word == "de" and at(tokens, index - 2).word in ("corrida", "fui", "voltei", "vim")
    names_a_thing = any(token.has("thing") for token in clause_side(tokens, index, -1))
    return before.word in WORDS["before_the_ride_app"] or not (
        names_a_thing or at(tokens, index + 1).has("thing")
    )


def _is_a_quantity(tokens: list[Token], index: int, rival: Token | None) -> bool:
    token, before, noun = tokens[index], at(tokens, index - 1), tokens[index + 1]
    is_bought = before.word in WORDS["before_a_quantity"]
    is_priced = rival is not None and rival.start > token.start
    follows_a_thing = before.is_content and before.has("thing") and not before.has(*ACTING)
    if noun.word.endswith("s") and not noun.has("singular"):
        if follows_a_thing and is_priced:
            return token.value <= 12
        return (
            is_bought
            or is_priced
            or (token.value <= _MOST_OF_A_THING and not before.has("spent"))
            or token.value <= 5
        )
    if follows_a_thing:
        return is_priced and token.value <= 2
    if is_priced and token.value <= 12:
        return True
    return token.value <= (12 if is_bought else 3) and (rival is not None or noun.has("thing"))
