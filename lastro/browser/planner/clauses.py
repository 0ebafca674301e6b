"""Cuts an instruction into its commands."""

from collections.abc import Iterator

from lastro.browser.planner.phrases import Phrase

_JOINT = ", | . | ; | $THEN | and | e | &"
_FILLER = "$OPENER | , | . | ; | :"
_FIELD_FIRST = "$IN [$THE] ((campo | field) ~ [~] | ~ [~] field) , $TYPE"
# One command, though it has a joint and then a verb.
_UNBROKEN = (
    "($FIND | $SEARCH) (and | e) $CLICK | , (to | para) $FIND"
    " | (tree | arvore [de arquivos] | menu | menus | tabs | abas) (. | , | and | e) $FIND (and | e)"
    " | (and | e | ,) (login | pesquisa | busca | marca) (com | :) ~ [$AND]"
)


def clauses_of(instruction: Phrase) -> Iterator[Phrase]:
    """A command ends at a line's end, or at a comma, stop or conjunction that is followed by a verb."""
    start = at = unbroken = _skip(instruction, 0)
    while at < len(instruction):
        # "No campo Nome, digite" opens a command; in the middle of one, its comma ends it.
        whole = f"{_FIELD_FIRST} | {_UNBROKEN}" if at == start else _UNBROKEN
        unbroken = max(unbroken, at + instruction.opening(whole, at))
        if at < unbroken or not instruction.opening(_JOINT, at):
            at += 1
            continue
        after = _skip(instruction, at + (instruction.words[at] == "&"))
        joint = instruction[at:after]
        is_last = after == len(instruction) and joint.words[-1] not in ("and", "e")
        is_firm = is_last or ";" in joint.words or joint.has("$THEN")
        if is_firm or instruction.opening(f"$GOAL | $VERB | {_FIELD_FIRST}", after):
            yield _trimmed(instruction[start:at])
            start = after
        at = max(after, at + 1)
    if start < len(instruction):
        yield _trimmed(instruction[start:])


def _skip(instruction: Phrase, at: int) -> int:
    """Past what only leads to the next command. "Next" and "e" may instead be items of a list."""
    while True:
        starts_sentence = at == 0 or instruction.words[at - 1] in (".", ";")
        if instruction.opening("(and | e) (and | e)", at):
            return at + 1
        if length := instruction.opening(_FILLER, at):
            at += length
        elif instruction.opening("$ADVERB [,] ~" if starts_sentence else "$ADVERB $VERB", at):
            at += 1
        else:
            return at


def _trimmed(clause: Phrase) -> Phrase:
    """Without a closing "please", unless that may be part of a text to type."""
    if not (found := clause.match("<command> [,] $PLEASE")):
        return clause
    may_be_text = clause.opening("$TYPE | $FILL") and not clause.has("$IN | §")
    return clause if may_be_text else found["command"]
