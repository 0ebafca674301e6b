"""How a message's figures bear on each other: cents, ranges, retractions, parts and totals."""

from decimal import Decimal

from lastro.ledger.language.cues import ACTING
from lastro.ledger.language.roles import beside, clause_side, is_open, separates
from lastro.ledger.language.tokens import EDGE, Token, at

_A_LARGE_PART = 500
_CENT = Decimal("0.01")
_QUALIFIERS = ("total", "down", "discount", "change", "extra", "surcharge", "share", "aside", "tendered")


def mark_relations(tokens: list[Token]) -> list[Token]:
    if sum(token.role == "amount" for token in tokens) > 1:
        tokens = _join_pairs(tokens)
    _retract(tokens)
    for index, token in enumerate(tokens):
        if token.role == "amount":
            _qualify(tokens, index)
    return tokens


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
    before, after = list(clause_side(tokens, index - 2, -1)), list(clause_side(tokens, index, 1))
    if any(token.role == "quantity" for token in before) or any(map(is_open, after)):
        return False
    if any(token.is_content for token in after) and any(token.is_content or token.when for token in before):
        return False
    if beside(tokens, index, 1).when and any(token.when for token in before):
        return False
    following = index + len(after) + 1
    pairs_with_a_list = at(tokens, following).word == "e" and not any(
        map(is_open, tokens[following : following + 8])
    )
    if pairs_with_a_list and not reais.has("money"):
        return False
    earlier = tokens[: index - 2 - len(before)]
    if any(token.has("thing") or token.role == "quantity" for token in earlier[-4:]):
        is_a_list = any(token.word == "e" or token.role == "quantity" for token in earlier[-4:])
        if is_a_list and not any(map(is_open, earlier[-4:])):
            return False
    return reais.has("money", "spelt") or (cents.value >= 50 and cents.value % 10 in (0, 5, 9))


def _retract(tokens: list[Token]) -> None:
    """Drops what is denied ("não foi no crédito") or taken back ("40, ops, 45")."""
    stated = ("amount", "date", "payment", "instalments")
    for index, token in enumerate(tokens):
        if token.tags.isdisjoint(("no", "retraction")) or token.role:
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
    if new.is_content and (tokens[index].has("no") or any(map(is_open, tokens[index:]))):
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
    is_a_rate = _is_a_unit_price(tokens, index)
    if token.value.as_tuple().exponent == -3 and not token.value % _CENT and not is_a_rate:
        token.flaw = token.flaw or "ambiguo"  # "1,200" may have an English comma
    if token.has("may_be_two") and _is_between_two_things(tokens, index):
        token.flaw = token.flaw or "ambiguo"
    if beside(tokens, index, -1).has("about"):
        token.tag("is_rough")
    count = _count_before(tokens, index)
    if count.role == "instalments" and not after.has("total"):
        may_be_the_total = before.word != "de" and (count.has("announced") or token.value >= _A_LARGE_PART)
        token.tag("per_part", *(("unsure",) if may_be_the_total else ()))
    elif after.has("each", "monthly") and _follows_instalments(tokens[max(index - 6, 0) : index]):
        token.tag("per_part")
    elif lead.has("each") or count.has("multiplies") or is_a_rate:
        token.tag("per_unit")
    elif before.word == "de" and _is_marked_down(tokens, index):
        token.tag("is_aside")
    if after.has("monthly") or (lead.has("part") and not lead.role):
        token.tag("is_monthly")
    if before.word == "menos" and not before.has("name"):
        token.tag("is_discount", "subtracted")
    for cue in (lead.tags | trail.tags).intersection(_QUALIFIERS):
        if cue == "discount" and _is_after_the_discount(tokens, index, lead):
            continue
        leads = lead.has(cue) and not lead.has("claimed")
        if leads or (
            trail.has(cue) and cue not in ("aside", "tendered") and _is_its_own(tokens, index, trail)
        ):
            token.tag(f"is_{cue}")
            trail.tag(*(() if leads else ("claimed",)))


def _is_after_the_discount(tokens: list[Token], index: int, cue: Token) -> bool:
    """Whether it is the only amount, and so what was paid: "ipva com desconto 1.150"."""
    if not cue.has("discount") or at(tokens, index - 1).word == "de":
        return False
    is_alone = sum(token.role == "amount" for token in tokens) == 1
    return is_alone and beside(tokens, tokens.index(cue), -1).word in ("com", "c")


def _is_a_unit_price(tokens: list[Token], index: int) -> bool:
    """As in "22 cada", "8 x 3" and "6 cervejas a 8"."""
    if beside(tokens, index, 1).has("each") or beside(tokens, index, 2).has("multiplies"):
        return True
    is_a_rate = beside(tokens, index, -1, "about").word == "a"
    return is_a_rate and any(other.role == "quantity" for other in clause_side(tokens, index, -1))


def _is_between_two_things(tokens: list[Token], index: int) -> bool:
    """Whether each may have a share of it: "aluguel mil e duzentos de condomínio"."""
    before = beside(tokens, index, -1, "came_to")
    follows_a_thing = before.has("thing") and not before.has("place", *ACTING)
    return follows_a_thing and at(tokens, index + 1).word == "de" and at(tokens, index + 2).has("thing")


def _follows_instalments(before: list[Token]) -> bool:
    roles = {token.role for token in before}
    return "instalments" in roles and "quantity" not in roles


def _is_marked_down(tokens: list[Token], index: int) -> bool:
    """Whether it is the old price in "de 200 saiu por 150"."""
    for later, token in enumerate(tokens[index + 1 : index + 6], index + 1):
        if token.word == "por":
            return at(tokens, later + 1).role == "amount"
        if token.is_content or token.role:
            break
    return False


def _is_its_own(tokens: list[Token], index: int, cue: Token) -> bool:
    """Whether the cue is of "10 de frete", and not of the next amount as in "50 com frete de 10"."""
    link = at(tokens, index + 1)
    if link is cue and cue.has("all") and beside(tokens, index + 1, 1, "link").role in ("date", "payment"):
        return sum(token.role == "amount" for token in tokens) < 3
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
