"""Cuts an instruction into its commands."""

from collections.abc import Iterator

from lastro.browser.planner.phrases import Phrase

_JOINT = ", | . | ; | $THEN | and | e | &"
_FILLER = "$OPENER | , | . | ; | :"
_PREFACE = "$IN [$THE] (campo | field) ~ [~] , $TYPE | $IN [$THE] ~ [~] field , $TYPE"


def clauses_of(instruction: Phrase) -> Iterator[Phrase]:
    """A command ends at a line's end, or at a comma, stop or conjunction that is followed by a verb."""
    start = at = _skip(instruction, 0)
    while at < len(instruction):
        if not instruction.opening(_JOINT, at):
            at += max(instruction.opening(_PREFACE, at) if at == start else 1, 1)
            continue
        after = _skip(instruction, at + (instruction.words[at] == "&"))
        joint = instruction[at:after]
        ends = after == len(instruction) and not joint.fits("(and | e) ~")
        if ends or ";" in joint.words or _starts_command(instruction, after, joint):
            yield _trimmed(instruction[start:at])
            start = after
        at = max(after, at + 1)
    if start < len(instruction):
        yield _trimmed(instruction[start:])


def _starts_command(instruction: Phrase, at: int, joint: Phrase) -> bool:
    if instruction.opening(_PREFACE, at) or joint.has("$THEN"):
        return True
    if joint.fits("and | e") and instruction.opening("$GOAL | $VERB", at):
        # In "click Save and add another" the verb may belong to the name: that too is asked about.
        return not instruction.opening("(login | pesquisa | busca | marca) ($WITH | :)", at)
    return bool(instruction.opening("$GOAL | $VERB", at))


def _skip(instruction: Phrase, at: int) -> int:
    while length := instruction.opening(_FILLER, at):
        at += length
    return at


def _trimmed(clause: Phrase) -> Phrase:
    found = clause.match("<command> [,] $PLEASE")
    # In "type thank you" and "type yes please" the courtesy may be the text.
    if found and (
        found["command"].words[-1] == "§" or not clause.opening("$TYPE | $FILL") or clause.has("$IN")
    ):
        return found["command"]
    return clause
