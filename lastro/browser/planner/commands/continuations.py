"""Commands that leave out the verb of the one before: a form's lines, and "clique em A e depois em B"."""

from lastro.browser.planner.commands.forms import fill
from lastro.browser.planner.commands.pointer import click
from lastro.browser.planner.draft import Draft, Rules
from lastro.browser.planner.phrases import Slots, UnreadError
from lastro.browser.planner.targets import target_of

RULES = Rules()


@RULES.on("$FILL [$THE] (form | formulario | fields | campos) [$WITH] [:]", "$FILL :")
def _announce_form(found: Slots, draft: Draft) -> None:
    draft.verb, draft.unfilled, draft.implied = "fill", True, None


@RULES.on("<pairs>")
def _fill_more(found: Slots, draft: Draft) -> None:
    line = found["pairs"]
    if draft.verb != "fill" or line.opening("$ORDER | $TYPE | $FILL | $IN"):
        raise UnreadError
    is_a_pair = line.has(": | =") or (not line.typed[0].islower() and line.has("$WITH"))
    if not is_a_pair or (line.opening("$VERB | $GOAL") and not line.opening("~ :")):
        raise UnreadError
    fill(found, draft)


@RULES.on("(em | no | na | on) <target>")
def _click_more(found: Slots, draft: Draft) -> None:
    if draft.verb != "click" or found["target"].has("$TYPE | $FILL"):
        raise UnreadError
    target = target_of(found["target"])
    is_named = not target.role and not found["target"].typed[0].islower()
    if not is_named and target.role not in ("button", "link", "tab", "menuitem"):
        raise UnreadError  # "na linha de Ana" says where, not what
    click(found, draft)
