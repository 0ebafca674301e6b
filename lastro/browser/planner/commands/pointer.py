"""Commands for the mouse and the keyboard."""

from data_contracts.browser_plan import Target
from lastro.browser.planner.draft import Draft, Rules
from lastro.browser.planner.phrases import Phrase, Slots, UnreadError
from lastro.browser.planner.targets import element_of, target_of
from lastro.browser.planner.vocabulary import KEYS, MODIFIERS

RULES = Rules()
_SUBMITS = "$LOG_IN | $ENTER | $SEARCH | $SUBMIT | acessar | ok | go"


@RULES.on(
    "($PRESS | de) [$THE] [key | tecla] <key> [key] [$IN <target>]",
)
def _press(found: Slots, draft: Draft) -> None:
    key = _key(found["key"])
    if key == "Enter":
        draft.drop_implied()
    draft.add("BROWSER_PRESS", key=key, **(element_of(found["target"], "field") if "target" in found else {}))


@RULES.on("$DOUBLE_CLICK [$IN | sobre] <target>")
def _double_click(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_CLICK", clicks=2, **element_of(found["target"]))


@RULES.on("($CLICK | $PRESS) [$IN | sobre] <target>")
def _click(found: Slots, draft: Draft) -> None:
    if found["target"].fits("$IN") and found["target"].typed.islower():
        raise UnreadError
    element = element_of(found["target"])
    target = element.get("target")
    if target and (target.role == "submit" or Phrase.of(target.name or "").fits(_SUBMITS)):
        draft.drop_implied()
    draft.add("BROWSER_CLICK", **element)


@RULES.on("($OPEN | follow | siga) [$TO] <target>")
def _follow(found: Slots, draft: Draft) -> None:
    target = target_of(found["target"])
    if target.role not in ("link", "tab", "menuitem", "section") or found["target"].has("new | nova"):
        raise UnreadError
    draft.add("BROWSER_CLICK", target=target)


@RULES.on("$EXPAND <target>")
def _expand(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_CLICK", **element_of(found["target"], "section"))


@RULES.on("$FOCUS [$IN] <target>")
def _focus(found: Slots, draft: Draft) -> None:
    element = element_of(found["target"], "field")
    if "target" not in element or element["target"].role not in ("field", "search", "textarea"):
        raise UnreadError  # a click would do more than focus it
    draft.add("BROWSER_CLICK", **element)


@RULES.on("$HOVER [over | sobre | por cima $OF | em cima $OF | $IN] <target>")
def _hover(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_HOVER", **element_of(found["target"]))


@RULES.on("$CLOSE <target>")
def _close(found: Slots, draft: Draft) -> None:
    dialog = target_of(found["target"])
    if dialog.role != "dialog":
        raise UnreadError
    draft.add("BROWSER_CLICK", target=Target(role="button", name="Close", within=dialog))


def _key(phrase: Phrase) -> str:
    *held, last = (part.strip() for part in Phrase.of(phrase.text).key.split("+"))
    key = KEYS.get(last) or (last if held and len(last) == 1 else None)
    if not key or not all(each in MODIFIERS for each in held):
        raise UnreadError
    return "+".join([*(MODIFIERS[each] for each in held), key])
