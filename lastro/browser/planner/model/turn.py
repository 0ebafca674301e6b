"""One turn with a model: what it is given, and the small form in which it may answer."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from data_contracts.browser import ActionResult, PageSnapshot
from data_contracts.browser_plan import Action, Criterion, Language
from lastro.browser.planner.phrases import Phrase
from lastro.browser.planner.sites import url_of
from lastro.core.masking import mask

History = Sequence[tuple[Action, ActionResult]]


@dataclass(frozen=True)
class Proposal:
    """`done` confirms the goal once the actions have run. A `question` comes with neither."""

    actions: list[Action]
    done: Criterion | None = None
    question: str | None = None


class Cpfs:
    """Swaps the goal's CPFs for placeholders and back."""

    _CPF = re.compile(r"(?<![0-9])[0-9]{3}[. ]?[0-9]{3}[. ]?[0-9]{3}[-./ ]?[0-9]{2}(?![0-9])")

    def __init__(self, goal: str) -> None:
        found = dict.fromkeys(self._CPF.findall(goal))
        self._names = {cpf: f"{{{{cpf:{number}}}}}" for number, cpf in enumerate(found, 1)}

    def hide(self, text: str) -> str:
        """Any other CPF, and any known secret, is masked."""
        return mask(self._CPF.sub(lambda found: self._names.get(found[0], found[0]), text))

    def restore(self, text: str) -> str:
        for cpf, name in self._names.items():
            text = text.replace(name, cpf)
        return text


@dataclass(frozen=True)
class Turn:
    goal: str
    language: Language
    page: PageSnapshot
    history: History
    sites: Mapping[str, str]
    secrets: Collection[str]
    cpfs: Cpfs


Verb = Literal[
    "open",
    "click",
    "click_and_confirm",
    "type",
    "select",
    "check",
    "uncheck",
    "press",
    "hover",
    "scroll",
    "wait",
    "read",
    "download",
    "upload",
    "back",
    "switch_tab",
]
_MOST_STEPS = 6


class _Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ProposedStep(_Closed):
    do: Verb
    element: int | str | None = None
    text: str | None = None


class Done(_Closed):
    where: Literal["text", "title", "url"]
    shows: str


class Reply(_Closed):
    steps: list[ProposedStep] = Field(default=[], max_length=_MOST_STEPS)
    done: Done | None = None
    question: str | None = None


def address(text: str) -> str:
    """With the scheme that the grammar would give it."""
    return url_of(Phrase.of(text.strip())) or text.strip()


def defused(text: str) -> str:
    return text.replace("<", "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}")


def worked(result: ActionResult) -> bool:
    return result.success and result.verification.verified
