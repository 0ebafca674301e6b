"""A plan in the making, and the table of rules that add to it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from data_contracts.browser_plan import Action, ActionName, Criterion, Expectation, Params
from lastro.browser.planner.phrases import Slots, UnreadError

Implied = Literal["search", "login"]


@dataclass
class Draft:
    """`implied` says that the last step submits a search or a login, which the next command may spell out.

    `verb` is that of the last command, if the next may leave it out. A form that is `unfilled` was announced
    and has had no field yet.

    `copied` is the placeholder of what was last copied. No clipboard is used, so it `must_paste` somewhere.
    """

    sites: Mapping[str, str]
    actions: list[Action] = field(default_factory=list)
    implied: Implied | None = None
    verb: Literal["click", "fill"] | None = None
    unfilled: bool = False
    copied: str | None = None
    must_paste: bool = False

    def add(self, action: ActionName, **params: Any) -> None:
        self.actions.append(Action(action=action, params=Params(**params)))
        self.implied = self.verb = None

    def copy(self, **params: Any) -> None:
        name = f"copied_{len(self.actions) + 1}"
        self.add("BROWSER_EXTRACT", save_as=name, **params)
        self.copied, self.must_paste = f"{{{{value:{name}}}}}", True

    def drop_implied(self, only: Implied | None = None) -> None:
        if self.implied and only in (None, self.implied):
            self.actions.pop()

    def amend(self, **params: Any) -> None:
        """Gives more parameters to the step before."""
        if not self.actions or any(getattr(self.actions[-1].params, name) for name in params):
            raise UnreadError
        last = self.actions[-1]
        self.actions[-1] = Action(**{**dict(last), "params": Params(**{**dict(last.params), **params})})
        self.implied = None

    def expect(self, criterion: Criterion) -> None:
        if not self.actions:
            self.add("BROWSER_WAIT")
        last = self.actions[-1]
        criteria = [*(last.verification.criteria if last.verification else []), criterion]
        self.actions[-1] = last.model_copy(update={"verification": Expectation(criteria=criteria)})
        self.implied = self.verb = None


Reader = Callable[[Slots, Draft], None]


class Rules(list[tuple[str, Reader]]):
    """Patterns in the order in which they are tried, each with the function that turns it into steps."""

    def on(self, *patterns: str) -> Callable[[Reader], Reader]:
        def register(reader: Reader) -> Reader:
            self.extend((pattern, reader) for pattern in patterns)
            return reader

        return register
