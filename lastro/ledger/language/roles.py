"""Gives each number its role, so that only prices are left as amounts."""

from collections.abc import Iterator
from datetime import date

from lastro.ledger.language.cues import ACTING, METHODS
from lastro.ledger.language.tokens import EDGE, Token, at

SEPARATORS = frozenset(",;.!?\n|/•")
_NOISE = frozenset(":-=()*_\"'~…")
_MOST_OF_A_THING = 30
_RIDE_APP_AFTER = frozenset({"um", "o", "no", "na", "do", "da", "pelo", "pela", "de", "app", "taxi"})
_BUYING = frozenset({"comprei", "compramos", "vendi", "pedi", "tomei", "comi", "bebi", "peguei"})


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
        elif token.has(*METHODS, "card") and _is_a_method(tokens, index):
            token.role = "payment"
    for index, token in enumerate(tokens):
        if token.kind == "number" and not token.role:
            _by_clause(tokens, index, today)
    tokens = _join_pairs(tokens)
    _retract(tokens)
    for index, token in enumerate(tokens):
        if token.role == "amount":
            _qualify(tokens, index)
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
        return before.word not in ("o", "meu", "um") and after.word not in ("do", "da", "que")
    if token.word in ("ticket", "tiquete", "doc", "va", "cc", "master", "visa"):
        return before.word in ("no", "com", "pelo", "via", "cartao") or before.kind == "number"
    if token.has("vale") and token.has("thing"):
        return not any(other.has("earned", "arrived") for other in tokens)
    return True


def _by_neighbours(tokens: list[Token], index: int) -> None:
    token, before, after = tokens[index], at(tokens, index - 1), at(tokens, index + 1)
    if after.word == "%" or (after.word, at(tokens, index + 2).word) == ("por", "cento"):
        token.role = "percent"
    elif token.has("money") or token.flaw:
        return
    elif token.has("name") and (token.word != "99" or not token.has("fraction")) and not token.has("spelt"):
        token.role = "label"
    elif after.has("times") and token.is_count and _counts_times(tokens, index):
        return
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
    elif before.word == "x" and before.end == token.start and beside(tokens, index - 1, -1).kind == "number":
        token.role, before.role = "quantity", "dropped"
        token.tag("multiplies")
    elif _is_a_model(token, before):
        token.role = "label"
    elif before.has("part") and after.word == "de" and token.value <= at(tokens, index + 2).value <= 420:
        token.role = "label"
        if tokens[index + 2].is_count and _rival(tokens, index + 2):
            tokens[index + 2].role = "label"
    elif token.value == 13 and (after.word == "salario" or before.word in ("meu", "o", "do")):
        if after.word == "salario" or _rival(tokens, index):
            _thirteenth(token)


def _is_a_measure(token: Token, unit: Token, following: Token) -> bool:
    """Tells "3 dias" and "2 litros" from "50 dia das mães" and "40 h&m"."""
    if unit.has("name") and unit.start != token.end and not unit.word.endswith("s"):
        return False
    is_singular_time = unit.word in (
        "dia",
        "semana",
        "mes",
        "ano",
        "noite",
        "diaria",
        "hora",
        "pacote",
        "mega",
    )
    if is_singular_time and token.value > 2 and unit.word != "mega":
        return False
    return following.word != "&"


def _is_a_model(token: Token, before: Token) -> bool:
    is_glued = before.kind == "word" and before.end == token.start
    if is_glued and len(before.word) <= 2 and not before.has("link", "expense", *ACTING, *METHODS):
        return True
    if is_glued and before.word in ("a", "c", "d", "e", "p"):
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
    if unit.word == "x" and not is_glued and after.is_count and after.value < min(token.value, 13):
        return False
    unit.role = "dropped"
    is_announced = (
        before.word in ("em", "de") or before.has("in_parts", "divided") or before.role == "payment"
    )
    is_priced = after.word == "de" or after.kind == "number"
    if unit.has("part") and before.has("spent", "earned") and not is_announced:
        token.role = "quantity"
        token.tag("multiplies")
    elif is_announced or is_priced or unit.has("part"):
        token.role = "instalments"
        token.tag(*(("announced",) if before.word == "em" else ()))
    elif after.is_content and not after.has(*METHODS) and before.kind != "number":
        token.role = "quantity"
    elif after.word in ("por", "na") and at(tokens, index + 3).word in ("semana", "dia") or after.has("each"):
        token.role = "quantity"
    else:
        paid_by_card = any(other.has("credito", "card", "in_parts") for other in tokens)
        token.role = (
            "instalments" if unit.word == "x" or paid_by_card or before.kind == "number" else "quantity"
        )
    return True


def _is_a_count_of_parts(tokens: list[Token], index: int) -> bool:
    after = at(tokens, index + 1)
    if after.is_content or tokens[index].value > 72 or at(tokens, index - 2).has("came_to"):
        return False
    is_priced = after.word == "de" and at(tokens, index + 2).kind == "number"
    return is_priced or any(token.has("in_parts", "divided", "credito", "card") for token in tokens)


def _clause_side(tokens: list[Token], index: int, step: int) -> Iterator[Token]:
    index += step
    while (token := at(tokens, index)) is not EDGE and not separates(token):
        yield token
        index += step


def _is_open(token: Token) -> bool:
    return token.kind == "number" and token.role in ("", "amount")


def _rival(tokens: list[Token], index: int) -> Token | None:
    """Another figure that may be this entry's price: in its clause, or alone in a later one."""
    ahead = list(_clause_side(tokens, index, 1))
    for token in (*ahead, *_clause_side(tokens, index, -1)):
        if _is_open(token):
            return token
    following = index + len(ahead) + 1
    if at(tokens, following).word == "\n":
        return None
    clause = list(_clause_side(tokens, following, 1))
    return None if any(token.is_content for token in clause) else next(filter(_is_open, clause), None)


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
    elif rival and (before.has("index", "model", "part") or (is_a_year and before.is_content)):
        token.role = "label" if not (after.is_content and before.has("thing")) else "amount"
    elif after.is_content and not after.has("expense") and _is_a_quantity(tokens, index, rival):
        token.role = "quantity"


def _is_the_ride_app(tokens: list[Token], index: int, rival: Token | None) -> bool:
    before = at(tokens, index - 1)
    if before.word in ("um", "no", "na", "pelo", "pela", "app"):
        return True
    if not rival:
        return before.word == "de" and at(tokens, index - 2).word in ("corrida", "fui", "voltei", "vim")
    names_a_thing = any(token.has("thing") for token in _clause_side(tokens, index, -1))
    return before.word in _RIDE_APP_AFTER or not (names_a_thing or at(tokens, index + 1).has("thing"))


def _is_a_quantity(tokens: list[Token], index: int, rival: Token | None) -> bool:
    token, before, noun = tokens[index], at(tokens, index - 1), tokens[index + 1]
    is_bought = before.word in _BUYING
    is_priced = rival is not None and rival.start > token.start
    follows_a_thing = before.is_content and before.has("thing")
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


def _join_pairs(tokens: list[Token]) -> list[Token]:
    """Reads "12 e 50" as reais and cents, and "entre 40 e 50" or "40 ou 50" as a range."""
    joined: list[Token] = []
    for index, token in enumerate(tokens):
        first, link = at(joined, len(joined) - 2), at(joined, len(joined) - 1).word
        if token.role == first.role == "amount":
            opening = at(joined, len(joined) - 3)
            is_range = link in ("ou", "ate") or (link == "e" and opening.word == "entre")
            is_range |= (
                link in ("a", "-", ",")
                and not at(tokens, index + 1).has("each")
                and (opening.has("about") or (link == "a" and first.value < token.value))
            )
            if is_range:
                first.flaw = first.flaw or "vago"
            elif link in ("e", "com") and _are_cents(tokens, index, first):
                first.value += token.value / 100
                first.tag("fraction")
            else:
                joined.append(token)
                continue
            first.end = token.end
            first.tags |= token.tags & {"foreign"}
            joined.pop()
        else:
            joined.append(token)
    return joined


def _are_cents(tokens: list[Token], index: int, reais: Token) -> bool:
    cents = tokens[index]
    if reais.has("fraction") or cents.has("fraction") or cents.flaw or not 5 <= cents.value < 100:
        return False
    if cents.has("money") and (reais.has("money") or not cents.has("spelt")):
        return False
    before, after = list(_clause_side(tokens, index - 2, -1)), list(_clause_side(tokens, index, 1))
    if any(token.role == "quantity" for token in before) or any(map(_is_open, after)):
        return False
    if any(token.is_content for token in after) and any(token.is_content or token.when for token in before):
        return False
    if beside(tokens, index, 1).when and any(token.when for token in before):
        return False
    earlier = tokens[: index - 2 - len(before)]
    if any(token.has("thing") or token.role == "quantity" for token in earlier[-4:]):
        is_a_list = any(token.word == "e" or token.role == "quantity" for token in earlier[-4:])
        if is_a_list and not any(map(_is_open, earlier[-4:])):
            return False
    return reais.has("money", "spelt") or (cents.value >= 50 and cents.value % 10 in (0, 5, 9))


def _retract(tokens: list[Token]) -> None:
    """Drops what is denied ("não foi no crédito") or taken back ("40, ops, 45")."""
    stated = ("amount", "date", "payment", "instalments")
    for index, token in enumerate(tokens):
        if not token.has("no", "retraction") or token.role:
            continue
        subject = beside(tokens, index, 1, "came_to", "is", "link")
        if token.word == "nao" and subject.role in stated and not subject.has("spent"):
            token.role = subject.role = "dropped"
            token.tag("denial")
        elif token.has("retraction") or at(tokens, index + 1).word == ",":
            _take_back(tokens, index)


def _take_back(tokens: list[Token], index: int) -> None:
    said = (token for token in tokens[index + 1 : index + 8] if token.role or token.is_content)
    new = next(said, EDGE)
    if new.is_content and (tokens[index].has("no") or any(map(_is_open, tokens[index:]))):
        return
    for old in reversed(tokens[:index]):
        if new is not EDGE and old.role == new.role and old.is_content == new.is_content:
            old.role = tokens[index].role = "dropped"
            for between in tokens[index - 1 : tokens.index(new)]:
                between.role = "dropped" if separates(between) else between.role
            return


def _qualify(tokens: list[Token], index: int) -> None:
    """Tags an amount with what it is of: a part, a unit, the total, a tip, the change."""
    token, before, after = tokens[index], beside(tokens, index, -1, "about"), beside(tokens, index, 1)
    lead = beside(tokens, index, -1, "about", "link", "came_to", "is", "filler")
    trail = beside(tokens, index, 1, "link")
    if after.has("and_some") or before.has("bound"):
        token.flaw = token.flaw or "vago"
    count = _count_before(tokens, index)
    if count.role == "instalments" and not after.has("total"):
        token.tag("per_part", *(("unsure",) if count.has("announced") and before.word != "de" else ()))
    elif (
        after.has("each")
        or lead.has("each")
        or count.has("multiplies")
        or beside(tokens, index, 2).has("multiplies")
    ):
        token.tag("per_unit")
    elif before.word == "a" and any(other.role == "quantity" for other in _clause_side(tokens, index, -1)):
        token.tag("per_unit")
    elif before.word == "de" and after.word == "por" and at(tokens, index + 2).role == "amount":
        token.tag("is_aside")
    if after.has("monthly") or (lead.has("part") and not lead.role):
        token.tag("is_monthly")
    if before.word == "menos":
        token.tag("is_discount", "subtracted")
    for cue in ("total", "down", "discount", "change", "extra", "surcharge", "share", "aside", "tendered"):
        leads = lead.has(cue) and not lead.has("claimed")
        if leads or (
            trail.has(cue) and cue not in ("aside", "tendered") and _is_its_own(tokens, index, trail)
        ):
            token.tag(f"is_{cue}")
            trail.tag(*(() if leads else ("claimed",)))


def _is_its_own(tokens: list[Token], index: int, cue: Token) -> bool:
    """Whether the cue is of "10 de frete", and not of the next amount as in "50 com frete de 10"."""
    link = at(tokens, index + 1)
    if link is cue:
        return beside(tokens, tokens.index(cue), 1, "link", "came_to").role != "amount"
    return link.word in ("de", "do", "da", "pro", "no", "na", "em")


def _count_before(tokens: list[Token], index: int) -> Token:
    for token in reversed(tokens[max(index - 5, 0) : index]):
        if token.role in ("instalments", "quantity"):
            return token
        is_passed = token.word in ("de", "sem juros", "iguais", "fixas", "mensais") or token.has("times")
        if not (is_passed or token.role == "payment" or token.word == "no"):
            break
        if token.role == "payment" and tokens[index - 1].word != "de":
            break
    return EDGE
