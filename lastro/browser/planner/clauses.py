"""Cuts an instruction into its commands."""

from collections.abc import Iterator
from dataclasses import replace

from lastro.browser.planner.phrases import Phrase

_JOINT = ", | . | ; | $THEN | and | e | &"
_FILLER = "$PLEASE | $THEN | and | e | , | . | ; | :"
_FIELD_FIRST = "$IN [$THE] ((campo | field) ~ [~] | ~ [~] field) , $TYPE"
# One command, though it has a joint and then a verb.
_UNBROKEN = (
    "($FIND | $SEARCH) (and | e) $CLICK | , (to | para) $FIND"
    " | (tree | arvore [de arquivos] | menu | menus | tabs | abas) (. | , | and | e) $FIND (and | e)"
    " | (and | e | ,) (login | pesquisa | busca | marca) (com | :) ~ [$AND] | (no | nao) [,] $THANKS"
)


def clauses_of(instruction: Phrase) -> Iterator[Phrase]:
    """A command ends at a line's end, or at a comma, stop or conjunction that is followed by a verb."""
    is_question = instruction.has("$ASKING")
    for clause in _cut(instruction):
        yield _trimmed(_unasked(clause) if is_question else clause)


def _cut(instruction: Phrase) -> Iterator[Phrase]:
    start = _skip(instruction, 0)
    while greeting := instruction.opening("$GREETING", start):
        start = _skip(instruction, start + greeting)
    at = unbroken = start
    while at < len(instruction):
        # "No campo Nome, digite" opens a command; in the middle of one, its comma ends it.
        whole = f"{_FIELD_FIRST} | {_UNBROKEN}" if at == start else _UNBROKEN
        unbroken = max(unbroken, at + instruction.opening(whole, at))
        if at < unbroken or not instruction.opening(_JOINT, at):
            at += 1
            continue
        after = _skip(instruction, at + (instruction.words[at] == "&"))
        if length := _put_off(instruction, at):
            after = at + length
        elif _ends_command(instruction, start, at, after):
            yield instruction[start:at]
            start = after
        at = max(after, at + 1)
    if start < len(instruction):
        yield instruction[start:]


def _put_off(instruction: Phrase, at: int) -> int:
    """The length of a "depois" that leads to nothing, and so belongs to its command: "Pagar depois"."""
    length = instruction.opening("$THEN", at)
    closes = at + length == len(instruction) or instruction.opening("$AND | . | ;", at + length)
    return length if closes and not instruction[at - 1 : at].quoted else 0


def _ends_command(instruction: Phrase, start: int, at: int, after: int) -> bool:
    joint = instruction[at:after]
    if after == len(instruction):
        return not joint.has("$THEN") and joint.words[-1] not in ("and", "e")
    if ";" in joint.words or joint.has("$THEN"):
        return True
    if joint.fits("and | e") and instruction.opening("$CLICK", start):
        if instruction.opening("em | no | na | on", after):
            return True
        if _is_alone(instruction, after) and instruction.words[after].endswith(("ar", "er", "ir")):
            is_infinitive = instruction.words[start].endswith("ar")
            if not is_infinitive and not instruction.opening("enter | $HIT", after):
                return False  # "clique em Salvar e voltar"
    if joint.fits("and | e | & | ,") and _is_a_label(instruction, start, after):
        return False
    return bool(instruction.opening(f"$GOAL | $VERB | {_FIELD_FIRST}", after))


def _is_a_label(instruction: Phrase, start: int, at: int) -> bool:
    """A verb with a capital in mid-sentence: "click Review and Submit", "… e Confirmar senha com x"."""
    if not instruction[at : at + 1].typed.istitle() or instruction.opening("enter", at):
        return False
    names_a_field = instruction.opening("$FILL", start) and instruction.opening("~ [~] (com | with)", at)
    is_an_order = instruction.opening("$FILL | $LOG_IN | $ENTER", at)
    return _is_alone(instruction, at) or bool(names_a_field and not is_an_order)


def _is_alone(instruction: Phrase, at: int) -> bool:
    return at + 1 == len(instruction) or bool(instruction.opening(_JOINT, at + 1))


def _skip(instruction: Phrase, at: int) -> int:
    """Past what only leads to the next command. "Next" and "e" may instead be items of a list."""
    while True:
        starts_sentence = at == 0 or instruction.words[at - 1] in (".", ";")
        if instruction.opening("(and | e) (and | e)", at):
            return at + 1
        if length := instruction.opening(_FILLER, at):
            at += length
        elif instruction.opening("$REQUEST [,] [$PLEASE] [,] [$THEN] ($VERB | $GOAL | $ADVERB | $IN)", at):
            at += instruction.opening("$REQUEST", at)
        elif instruction.opening("$ADVERB [,] ~" if starts_sentence else "$ADVERB $VERB", at):
            at += 1
        else:
            return at


def _unasked(clause: Phrase) -> Phrase:
    """Without the question mark of "could you type Ana?"."""
    if not clause.typed.endswith("?") or clause[-1:].typed.startswith("?"):
        return clause
    last = clause.tokens[-1]
    end = last.start + len(clause[-1:].typed.rstrip("?"))
    return Phrase(clause.source, (*clause.tokens[:-1], replace(last, end=end)))


def _trimmed(clause: Phrase) -> Phrase:
    """Without a closing "please", unless that may be part of a name or of a text to type."""
    if not (found := clause.match("<command> [,] <courtesy= $PLEASE >")):
        return clause
    command, last = found["command"], found["command"][-1:]
    ends_in_text = clause.opening("$FILL | $SET | $IN") or (clause.opening("$TYPE") and not clause.has("$IN"))
    may_be_text = ends_in_text and last.typed.isalpha() and last.typed.islower()
    is_a_reply = found["courtesy"].fits("$THANKS") and last.fits("no | nao | yes | sim | muito | many")
    return clause if may_be_text or is_a_reply else _trimmed(command)
