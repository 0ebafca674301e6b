"""Whether a message that could be anything is meant for the browser."""

import re

from data_contracts.browser_plan import MAX_INSTRUCTION_CHARS
from lastro.browser.planner.grammar import NotUnderstoodError, plan_instruction
from lastro.browser.planner.phrases import Phrase

_ONLY_ON_A_PAGE = "$CLICK | $DOUBLE_CLICK | $LOG_IN | $FILL | $HOVER | $UNCHECK | digite | digita | type"
_OPENING = "abra | abrir | acesse | acessar | visite | navegue | open | visit | navigate | browse"
_ADDRESS = re.compile(r"https?://\S|\bwww\.\w", re.IGNORECASE)


def is_a_command(text: str) -> bool:
    try:
        plan_instruction(text)
    except NotUnderstoodError:
        return False
    return True


def is_about_a_page(text: str) -> bool:
    """It starts with a verb that nothing else uses, or is a command with an address."""
    if len(text) > MAX_INSTRUCTION_CHARS:
        return False
    opening = Phrase.of(text).opening(f"{_ONLY_ON_A_PAGE} | {_OPENING}")
    return bool(opening) or (bool(_ADDRESS.search(text)) and is_a_command(text))
