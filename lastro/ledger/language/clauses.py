"""Cuts a message into clauses, each with one price at most."""

from dataclasses import dataclass, field
from itertools import pairwise

from data_contracts.ledger_reading import Recusa
from lastro.ledger.language.amounts import is_adjunct
from lastro.ledger.language.cues import ACTING, TRANSACTING
from lastro.ledger.language.roles import beside, separates
from lastro.ledger.language.tokens import Token, at

_STOPS = frozenset(".!?\n")
_JOINTS = {"e": "e", "&": "e", "mais": "+", "+": "+", "mas": "mas", "porem": "mas", "so que": "mas"}


@dataclass(slots=True, eq=False)
class Clause:
    """`joint` is what led to it, and `lead` those tokens. `refusal` is why it is no entry."""

    joint: str
    lead: list[Token] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)
    is_asked: bool = False
    refusal: Recusa | None = None
    is_unsure: bool = False
    tags: set[str] = field(default_factory=set)
    amounts: list[Token] = field(default_factory=list)
    has_content: bool = False

    def add(self, token: Token) -> None:
        self.tokens.append(token)
        self.tags |= token.tags
        self.has_content = self.has_content or _names_something(token)
        if token.role == "amount":
            self.amounts.append(token)

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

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
            if current.amounts and _opens_a_clause(tokens, index, current):
                clauses.append(current := Clause(","))
            current.add(token)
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
    if after.word == "de":
        after = beside(tokens, tokens.index(after), 1, "about")
    is_a_subject = clause.has_content and not clause.amounts and not clause.has(*ACTING)
    is_equated = token.word == "e" and after.role == "amount" and is_a_subject
    if is_equated and not beside(tokens, tokens.index(after), 1, "link").is_content:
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
    if tokens[index].has("breakdown") or (tokens[index].word == ":" and clause.has("total")):
        return True
    if tokens[index].word == "(":
        return not any(token.role for token in tokens[index:])
    if not tokens[index].has(*TRANSACTING):
        return False
    if (
        clause.has("supposes", "asks")
        or at(tokens, index - 1).has("no")
        or at(tokens, index - 1).word == "que"
    ):
        return False
    return any(token.role == "amount" for token in tokens[index + 1 : index + 5])


def _one_price_each(clause: Clause) -> list[Clause]:
    """Splits "uber 20 almoço 35" and "20 de uber 35 de almoço"."""
    if len(clause.amounts) < 2:
        return [clause]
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
    if any(token.word == "que" for token in tokens[prices[0] : prices[-1]]):
        return [clause]
    if clause.starts_with_amount:
        cuts = prices[1:]
    else:
        cuts = [_after_its_details(tokens, first + 1, second) for first, second in pairwise(prices)]
    pieces = [tokens[start:end] for start, end in pairwise([0, *cuts, len(tokens)])]
    if not all(any(token.has("thing") for token in piece) for piece in pieces):
        return [clause]
    parts = [Clause("e", is_asked=clause.is_asked) for _ in pieces]
    for part, piece in zip(parts, pieces, strict=True):
        for token in piece:
            part.add(token)
    parts[0].joint, parts[0].lead = clause.joint, clause.lead
    return parts


def _after_its_details(tokens: list[Token], start: int, end: int) -> int:
    details = ("payment", "instalments", "dropped")
    first = next(
        (index for index in range(start, end) if tokens[index].is_content or tokens[index].when), end
    )
    return max((index + 1 for index in range(start, first) if tokens[index].role in details), default=start)
