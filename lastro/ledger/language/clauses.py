"""Cuts a message into clauses, and judges whether each tells of something that the user really did."""

from dataclasses import dataclass, field
from itertools import pairwise

from data_contracts.ledger_reading import Recusa
from lastro.ledger.language.amounts import is_adjunct
from lastro.ledger.language.cues import ACTING, TRANSACTING
from lastro.ledger.language.roles import beside, separates
from lastro.ledger.language.tokens import Token, at

_STOPS = frozenset(".!?\n")
_JOINTS = {"e": "e", "&": "e", "mais": "+", "+": "+", "mas": "mas", "porem": "mas", "so que": "mas"}
_SOFT_CUES: dict[str, Recusa] = {
    "supposes": "hipotese",
    "plan": "plano",
    "others": "terceiro",
    "price": "conversa",
}
_DENIABLE = (*TRANSACTING, "to_do", "others", "expense", "income", "record")
_CHATTY_WORDS = 4


@dataclass(slots=True, eq=False)
class Clause:
    """`joint` is what led to it, and `lead` those tokens. `refusal` is why it is no entry."""

    joint: str
    lead: list[Token] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)
    is_asked: bool = False
    refusal: Recusa | None = None
    is_unsure: bool = False

    def has(self, *tags: str) -> bool:
        return any(not token.tags.isdisjoint(tags) for token in self.tokens)

    @property
    def amounts(self) -> list[Token]:
        return [token for token in self.tokens if token.role == "amount"]

    @property
    def has_content(self) -> bool:
        return any(_names_something(token) for token in self.tokens)

    @property
    def starts_with_amount(self) -> bool:
        first = next((token for token in self.tokens if token.role == "amount" or token.is_content), None)
        return first is not None and first.role == "amount"


def _names_something(token: Token) -> bool:
    return (token.is_content and not token.has("again")) or (token.role == "label" and token.has("name"))


def split(tokens: list[Token]) -> list[Clause]:
    clauses = [Clause("\n")]
    for index, token in enumerate(tokens):
        current = clauses[-1]
        if not separates(token) or _is_inside_a_clause(tokens, index, current):
            if token.has(*TRANSACTING) and current.amounts and _opens_a_clause(tokens, index, current):
                clauses.append(current := Clause(","))
            current.tokens.append(token)
            continue
        if current.tokens:
            clauses.append(current := Clause(","))
        current.lead.append(token)
        if token.word == "?" and len(clauses) > 1:
            clauses[-2].is_asked = True
        if token.word in _STOPS and current.joint != "\n":
            current.joint = "\n" if token.word == "\n" else "."
        elif current.joint == ",":
            current.joint = _JOINTS.get(token.word, ",")
    return [part for clause in clauses if clause.tokens for part in _one_price_each(clause)]


def _is_inside_a_clause(tokens: list[Token], index: int, clause: Clause) -> bool:
    token, after = tokens[index], beside(tokens, index, 1, "about")
    if token.word == "e" and after.role == "amount" and clause.has_content and not clause.amounts:
        if not clause.has(*ACTING) and not beside(tokens, tokens.index(after), 1, "link").is_content:
            token.tag("copula")
            return True
    if token.word == "+" and not clause.tokens and after.role == "amount":
        return clause.joint == "\n" or clause.lead[-1].word in ",;"
    is_glued = at(tokens, index - 1).end == token.start and at(tokens, index + 1).start == token.end
    if (
        token.word == "+"
        and at(tokens, index - 1).end == token.start
        and at(tokens, index - 1).kind == "word"
    ):
        return True
    if token.word in "./&" and (is_glued or len(at(tokens, index - 1).word) <= 3):
        return at(tokens, index - 1).kind == "word" and at(tokens, index + 1).word != ""
    return token.has("name")


def _opens_a_clause(tokens: list[Token], index: int, clause: Clause) -> bool:
    """Whether a verb starts a new statement with no comma: "gastei 20 de uber paguei 50 de luz"."""
    if (
        clause.has("supposes", "asks")
        or at(tokens, index - 1).has("no")
        or at(tokens, index - 1).word == "que"
    ):
        return False
    return any(token.role == "amount" for token in tokens[index + 1 : index + 5])


def _one_price_each(clause: Clause) -> list[Clause]:
    """Splits "uber 20 almoço 35" and "20 de uber 35 de almoço"."""
    tokens = clause.tokens
    prices = [
        index
        for index, token in enumerate(tokens)
        if token.role == "amount"
        and not is_adjunct(token)
        and not token.has("per_part", "per_unit", "is_surcharge")
    ]
    if len(prices) < 2:
        return [clause]
    if clause.starts_with_amount:
        cuts = prices[1:]
    else:
        cuts = [_after_its_details(tokens, first + 1, second) for first, second in pairwise(prices)]
    pieces = [tokens[start:end] for start, end in pairwise([0, *cuts, len(tokens)])]
    if not all(any(token.has("thing") for token in piece) for piece in pieces):
        return [clause]
    parts = [Clause("e", [], piece, clause.is_asked) for piece in pieces]
    parts[0].joint, parts[0].lead = clause.joint, clause.lead
    return parts


def _after_its_details(tokens: list[Token], start: int, end: int) -> int:
    details = ("payment", "instalments", "dropped")
    first = next(
        (index for index in range(start, end) if tokens[index].is_content or tokens[index].when), end
    )
    return max((index + 1 for index in range(start, first) if tokens[index].role in details), default=start)


def judge(clauses: list[Clause]) -> None:
    """Sets each clause's `refusal`, from its own words and then from its neighbours."""
    is_an_order = any(clause.has("record") for clause in clauses)
    for clause, following in zip(reversed(clauses), [None, *reversed(clauses)], strict=False):
        if following and following.is_asked and following.joint == "e" and following.amounts:
            clause.is_asked = True
        clause.refusal = _refusal(clause, is_an_order)
    for earlier, later in pairwise(clauses):
        _carry_forward(earlier, later)
    for earlier, later in reversed(list(pairwise(clauses))):
        _carry_back(earlier, later)


def _refusal(clause: Clause, is_an_order: bool) -> Recusa | None:
    words = [token for token in clause.tokens if token.kind != "mark" and not token.has("filler")]
    cues = [token for token in words if not token.role and (not token.has("thing") or token.has("supposes"))]
    if not words:
        return None
    first = words[0]
    deed = next((token for token in words if token.has(*TRANSACTING)), None)
    before_deed = [token for token in cues if deed is None or token.start < deed.start]
    if any(
        token.has("supposes") and token.word.startswith(("se ", "e se", "imagin", "sonh"))
        for token in before_deed
    ):
        return "hipotese"
    if first.word == "se" and not first.has("name"):
        return "hipotese"
    is_exclaimed = (
        first.word in ("como", "quando") and not clause.is_asked and clause.has(*ACTING) and clause.amounts
    )
    if any(token.has("asks") for token in before_deed) or (first.has("asks_first") and not is_exclaimed):
        return "plano" if first.word == "devo" and not clause.is_asked else "pergunta"
    if clause.is_asked and not is_an_order:
        return "pergunta"
    if _is_denied(clause.tokens) or any(token.has("undone") for token in before_deed):
        return "negacao"
    if any(token.has("request") for token in before_deed if token is first or not clause.amounts):
        return "conversa"
    if first.has("to_do") and not deed and not is_an_order:
        return "plano"
    clause.is_unsure = any(token.has("undone", "unsure") and not token.role for token in cues)
    return _soft_refusal(clause, cues, deed)


def _is_denied(tokens: list[Token]) -> bool:
    for index, token in enumerate(tokens):
        if token.has("no") and not token.role:
            if at(tokens, index - 1).has(*TRANSACTING):
                return True
            if any(other.has(*_DENIABLE) for other in tokens[index + 1 : index + 5]):
                is_a_remark = at(tokens, index - 1).word == "que" and any(
                    t.has(*TRANSACTING) for t in tokens[:index]
                )
                return not is_a_remark
            if beside(tokens, index, 1, "link", "filler").has(*ACTING, "came_to"):
                return True
    return False


def _soft_refusal(clause: Clause, cues: list[Token], deed: Token | None) -> Recusa | None:
    """Plans, wishes, other people and prices, all of which give way to a deed of the user's."""
    for token in cues:
        refusal = next((refusal for tag, refusal in _SOFT_CUES.items() if tag in token.tags), None)
        if refusal == "terceiro" and _pays_the_user(clause, token):
            token.tags = (token.tags - {"others"}) | {"earned"}
            return None
        if refusal and deed:
            clause.is_unsure |= token.start < deed.start or (refusal == "terceiro" and deed.has("arrived"))
        elif refusal == "terceiro" and clause.has("ours"):
            clause.is_unsure = True
        elif refusal:
            return refusal
    if deed or clause.has("did", "acted", "record"):
        return None
    if any(
        token.when and token.when.ahead and token.word[0].isalpha() and not token.word.startswith("dia")
        for token in clause.tokens
    ):
        return "plano"
    if any(token.role == "label" and token.has("plan") for token in clause.tokens):
        return "plano"
    return "conversa" if _quotes_a_price(clause.tokens) or clause.has("bill") else None


def _pays_the_user(clause: Clause, verb: Token) -> bool:
    if verb.word not in ("pagou", "pagaram"):
        return False
    words = {token.word for token in clause.tokens}
    is_a_payer = any(token.has("payer") and token.start < verb.start for token in clause.tokens)
    is_for_a_thing = words & {"meu", "minha"} and at(clause.tokens, clause.tokens.index(verb) + 1).has("link")
    return "devia" in words or "devendo" in words or (is_a_payer and not is_for_a_thing)


def _quotes_a_price(tokens: list[Token]) -> bool:
    for index, token in enumerate(tokens):
        if token.has("copula"):
            return True
        if token.has("is") and token.word != "e" and not token.role:
            following = beside(tokens, index, 1, "about", "filler")
            if following.role == "amount" or following.word in ("por", "a", "em"):
                return True
    return False


def _carry_forward(earlier: Clause, later: Clause) -> None:
    """ "Vou pagar 50 de luz e 30 de água" is all a plan, but "já paguei" makes a bill real."""
    if not earlier.refusal or later.refusal:
        return
    if later.has(*ACTING, "record", "expense"):
        is_only_a_verb = later.has(*TRANSACTING, "expense") and not later.amounts and not later.has_content
        if is_only_a_verb and earlier.refusal in ("conversa", "plano", "hipotese"):
            earlier.refusal, earlier.is_unsure = None, earlier.refusal != "conversa"
        elif earlier.refusal == "hipotese" and earlier.tokens[0].word.startswith(
            ("se", "e se", "imagin", "sonh")
        ):
            later.refusal = earlier.refusal
    elif later.joint in ("e", "+") or not later.has_content or not later.amounts:
        later.refusal = earlier.refusal
    elif later.joint == "," and (earlier.amounts or earlier.refusal in ("plano", "hipotese", "terceiro")):
        later.is_unsure = True
    elif earlier.refusal in ("plano", "hipotese") and not earlier.amounts:
        later.is_unsure = True


def _carry_back(earlier: Clause, later: Clause) -> None:
    """ "Luz 180, ainda não paguei" takes back what a verb would have made sure."""
    if earlier.refusal or not later.refusal or later.joint == "\n" and later.has_content:
        return
    if later.amounts and (earlier.amounts or earlier.has(*ACTING)):
        return
    is_done = earlier.has(*TRANSACTING, "expense", "record")
    is_about_another = later.has("thing")
    if not earlier.amounts and not earlier.has(*ACTING):
        earlier.refusal = later.refusal
    elif later.refusal == "terceiro":
        if later.has("others") and any(
            token.word.startswith(("pag", "banc", "por conta")) for token in later.tokens
        ):
            earlier.refusal = "terceiro" if not is_done or not earlier.has("spent") else None
            earlier.is_unsure = True
    elif later.refusal == "negacao" and not is_about_another:
        if later.has("undone") or any(
            token.word.startswith(("pag", "receb", "cai", "compr", "anot")) for token in later.tokens
        ):
            earlier.refusal, earlier.is_unsure = None if is_done else "negacao", True
    elif later.refusal == "pergunta" and (
        later.has(*TRANSACTING, "price") or is_done or earlier.has("came_to", *ACTING)
    ):
        return
    elif not is_done and not is_about_another and later.refusal != "conversa":
        if not earlier.has(*ACTING):
            is_about_paying = later.has("to_do") or later.refusal == "pergunta" or not later.has_content
            is_about_paying |= any(token.word.startswith(("venc", "pag")) for token in later.tokens)
            earlier.refusal, earlier.is_unsure = later.refusal if is_about_paying else None, True


def is_chatter(tokens: list[Token]) -> bool:
    """Whether it has many words that neither the cues nor the vocabulary know, and no verb of paying."""
    strange = sum(token.is_content and not token.tags for token in tokens)
    has_a_verb = any(token.has(*ACTING, "came_to", "expense", "income", "record") for token in tokens)
    return strange >= _CHATTY_WORDS and not has_a_verb
