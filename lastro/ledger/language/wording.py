"""An entry's words: those that tell its category, and those that describe it."""

from lastro.ledger.language.cues import TRANSACTING
from lastro.ledger.language.roles import separates
from lastro.ledger.language.tokens import Token, at

MAX_DESCRIPTION_CHARACTERS = 200
_UNSPOKEN = ("filler", "record", "and_some", "retraction", "unsure", "each", "at_once", "in_parts", "monthly")
_OPENING_MARKS = frozenset("§=@<\"'([{*_#`")
_LOOSE_MARKS = frozenset(":-,;.!?|/•~…+\n")


def _is_the_payer_bank(tokens: list[Token], index: int) -> bool:
    """The "nubank" of "uber 20 no nubank"."""
    if "bank" not in tokens[index].tags or "name" in tokens[index].tags:
        return False
    leads = (at(tokens, index - 1), at(tokens, index - 2))
    return leads[0].word in ("no", "pelo") or any(lead.role == "payment" for lead in leads)


def words_of(tokens: list[Token]) -> list[str]:
    """What the vocabulary is shown: no amount, date or payment, nor the prepositions that led to them."""
    words: list[str] = []
    for index, token in enumerate(tokens):
        if token.role == "label" and token.has("name", "thing"):
            words.append(token.word)
        elif token.role or _is_the_payer_bank(tokens, index):
            before = at(tokens, index - 1)
            if token.role != "quantity" and before.has("link") and not before.has("name") and words:
                words.pop()
        elif token.kind == "word" and (token.tags.isdisjoint(_UNSPOKEN) or token.has("name", *TRANSACTING)):
            words += token.word.split()
        elif token.word in ("+", "&") and not token.has("name") and words:
            words.append("e")
    return words


def describe(text: str, tokens: list[Token]) -> str:
    """The entry as typed, less its amount, date, payment and filler."""
    runs: list[list[Token]] = [[]]
    for index, token in enumerate(tokens):
        if _is_descriptive(token) and not _is_the_payer_bank(tokens, index):
            runs[-1].append(token)
        elif runs[-1]:
            runs.append([])
    kept: list[str] = []
    for run in runs:
        while run and _is_loose(run[-1]):
            run.pop()
        while run and _is_loose(run[0]) and not (kept and run[0].has("link") and not separates(run[0])):
            if run[0].word in "+-" and len(run) > 1 and run[0].end == run[1].start:
                break
            run.pop(0)
        if run and (
            kept
            or len(runs) < 3
            or any(token.kind != "mark" for token in run)
            or run[0].word in _OPENING_MARKS
        ):
            kept.append(text[run[0].start : run[-1].end])
    return tidy(" ".join(kept)) if any(map(str.isalnum, "".join(kept))) else ""


def tidy(description: str) -> str:
    """On one line, with nothing invisible, and short."""
    visible = "".join(c if c.isprintable() or c == "\u200d" else " " for c in description)
    return " ".join(visible.split())[:MAX_DESCRIPTION_CHARACTERS].rstrip()


def _is_descriptive(token: Token) -> bool:
    if token.role:
        is_a_period = token.when is not None and token.when.month is not None
        return is_a_period or token.role == "label" or (token.role == "quantity" and not token.has("sharers"))
    if token.has("expense", "income", "bill", "divided") and not token.has("name", "thing"):
        return token.has("bill")
    return token.is_content or token.kind == "mark" or token.has("link", "joins", "no", "is")


def _is_loose(token: Token) -> bool:
    return not token.role and (
        token.word in _LOOSE_MARKS
        or ((token.has("link", "joins", "is") and not token.has("thing")) or token.has("link"))
    )
