"""The next steps towards an open goal: a model proposes them, and rules decide what it may propose."""

from collections.abc import Collection, Mapping

from data_contracts.browser import PageSnapshot
from data_contracts.browser_plan import Language
from lastro.browser.planner.model.permissions import sites_in
from lastro.browser.planner.model.prompts import ROOM, prompt
from lastro.browser.planner.model.translation import to_proposal
from lastro.browser.planner.model.turn import (
    Cpfs,
    History,
    Proposal,
    Reply,
    Turn,
)
from lastro.core.llm import InvalidReplyError, Message, Model, TooLargeError


def propose(
    model: Model,
    goal: str,
    language: Language,
    page: PageSnapshot,
    history: History,
    *,
    sites: Mapping[str, str],
    secrets: Collection[str],
) -> Proposal:
    """Raises a `SourceError` unless the whole proposal is valid and allowed."""
    turn = Turn(goal, language, page, history, sites_in(goal, sites), secrets, Cpfs(goal))
    try:
        return _ask(model, turn, prompt(turn, ROOM))
    except TooLargeError:
        return _ask(model, turn, prompt(turn, ROOM // 5))


def _ask(model: Model, turn: Turn, messages: list[Message]) -> Proposal:
    try:
        return to_proposal(model.ask(messages, Reply), turn)
    except InvalidReplyError as error:
        repair = f"That reply is not valid: {error.problem}. Reply again, corrected."
        messages = [
            *messages,
            {"role": "assistant", "content": turn.cpfs.hide(error.text)[:2000] or "{}"},
            {"role": "user", "content": turn.cpfs.hide(repair)},
        ]
    return to_proposal(model.ask(messages, Reply), turn)
