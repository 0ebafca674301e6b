"""Plans explicit commands in Portuguese and English. It accounts for the whole instruction, or asks."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from types import MappingProxyType

from pydantic import ValidationError

from data_contracts.browser_plan import MAX_ACTIONS, MAX_INSTRUCTION_CHARS, Plan
from lastro.browser.planner.clauses import clauses_of
from lastro.browser.planner.commands import checks, choices, continuations, copying, forms, pages, pointer
from lastro.browser.planner.draft import Draft
from lastro.browser.planner.languages import language_of
from lastro.browser.planner.phrases import Phrase, UnreadError
from lastro.browser.planner.questions import TOO_LONG, question_about
from lastro.core.errors import LastroError

_PARTS = (continuations, checks, pages, copying, choices, forms, pointer)
_RULES = [rule for part in _PARTS for rule in part.RULES]


class NotUnderstoodError(LastroError):
    """Its message is a question for the user, in the instruction's language."""


def plan_instruction(instruction: str, sites: Mapping[str, str] = MappingProxyType({})) -> Plan:
    """`sites` maps names to addresses, and wins over the well-known ones."""
    language = language_of(instruction)
    if len(instruction) > MAX_INSTRUCTION_CHARS:
        raise NotUnderstoodError(TOO_LONG[language])
    whole = Phrase.of(instruction)
    draft = Draft({Phrase.of(name).key: address for name, address in sites.items()})
    for clause in clauses_of(whole):
        longer = _with_clause(draft, clause)
        if longer is None or (draft.unfilled and longer.unfilled):
            raise NotUnderstoodError(question_about(clause, language))
        draft = longer
        if len(draft.actions) > MAX_ACTIONS:
            raise NotUnderstoodError(TOO_LONG[language])
    if not draft.actions or draft.must_paste or draft.unfilled:
        raise NotUnderstoodError(question_about(whole, language))
    return Plan(goal=instruction, actions=draft.actions, language=language)


def _with_clause(draft: Draft, clause: Phrase) -> Draft | None:
    for pattern, read in _RULES:
        if (found := clause.match(pattern)) is not None:
            attempt = replace(draft, actions=list(draft.actions))
            with suppress(UnreadError, ValidationError):
                read(found, attempt)
                return attempt
    return None
