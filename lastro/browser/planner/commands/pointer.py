"""Commands for the mouse and the keyboard."""

import re

from data_contracts.browser_plan import Criterion, Target
from lastro.browser.planner.draft import Draft, Implied, Rules
from lastro.browser.planner.literals import name_of, names_of
from lastro.browser.planner.phrases import Phrase, Slots, UnreadError
from lastro.browser.planner.targets import element_of, target_of, with_role
from lastro.browser.planner.vocabulary import KEYS, MODIFIERS, TEXT_ROLES

RULES = Rules()
# The buttons that send each kind of form.
_SUBMITS: dict[Implied | None, str] = {
    "login": "$LOG_IN | $ENTER | acessar",
    "search": "$SEARCH",
    None: "$SUBMIT | ok | go",
}
_PATH_MARK = re.compile(r"->|[>\u2192\u00bb]")
_HIDING_PLACES = (
    "[$THE] (tabs | sections | menu | menus | [file] tree | abas | secoes | arvore [de arquivos])"
)
_LOOK_THROUGH = (
    "(($SWITCH | $EXPAND | $OPEN | look | percorra) [between | through | in | entre | pelas | pelos | pela]"
    f" {_HIDING_PLACES} [$BELOW] [,] (to | para | . | , | and | e))"
)


@RULES.on("($PRESS | (de | da | dar) [um]) [$THE] [key | tecla] <key> [key] [$IN <target>]", "<key= enter >")
def _press(found: Slots, draft: Draft) -> None:
    key, field = _key(found["key"]), found.get("target")
    if field and field.has("row | linha"):
        raise UnreadError  # "press Delete in the row of Ana" is a button
    if key == "Enter" and not field:
        draft.drop_implied()
    elif key == "Enter" and field and field.has("$PASSWORD | $SEARCH"):
        draft.drop_implied("login" if field.has("$PASSWORD") else "search")
    draft.add("BROWSER_PRESS", key=key, **(element_of(found["target"], "field") if "target" in found else {}))


@RULES.on("$PRESS <keys>")
def _press_each(found: Slots, draft: Draft) -> None:
    for key in names_of(found["keys"]):
        _press({"key": key}, draft)


@RULES.on("($CLICK | $SELECT | $OPEN) [$IN | $TO] [[$THE] menu] <path>")
def _follow_path(found: Slots, draft: Draft) -> None:
    typed = found["path"].typed
    if found["path"].quoted or not _PATH_MARK.search(typed):
        raise UnreadError
    if found["path"][1:].has("$ORDER ~ | $HIT"):
        raise UnreadError
    *parents, last = (name_of(Phrase.of(part)) for part in _PATH_MARK.split(typed))
    draft.add("BROWSER_CLICK", target=Target(name=last), via=parents)


@RULES.on(f"[{_LOOK_THROUGH}] ($FIND | $SEARCH) (and | e) $CLICK [$IN] <target>")
def _find_and_click(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_CLICK", reveal=True, **element_of(found["target"]))


@RULES.on("$DOUBLE_CLICK <target>")
def _double_click(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_CLICK", clicks=2, **element_of(_object(found["target"])))


@RULES.on("($CLICK | $PRESS) <target>")
def click(found: Slots, draft: Draft) -> None:
    element = element_of(_object(found["target"]))
    if (target := element.get("target")) and not (target.near or target.within):
        for form, names in _SUBMITS.items():
            if target.role == "submit" or Phrase.of(target.name or "").fits(names):
                draft.drop_implied(form)
    draft.add("BROWSER_CLICK", **element)
    draft.verb = "click"


def _object(phrase: Phrase) -> Phrase:
    """Less its preposition, unless a capital makes that a part of the name: "click In progress"."""
    if phrase.fits("$IN") and phrase.typed.islower():
        raise UnreadError
    is_all_titled = phrase.source.istitle()
    return phrase if phrase[:1].typed.istitle() and not is_all_titled else phrase.without("$IN | sobre")


@RULES.on(
    "($EXPAND | <closed= $COLLAPSE >) <target>",
    "$OPEN <target= [$THE] (secao ~ [~] [~] | ~ [~] [~] section) >",
)
def _expand(found: Slots, draft: Draft) -> None:
    element = with_role(element_of(found["target"], "section"), {"menuitem": "section", "item": "section"})
    draft.add("BROWSER_CLICK", expanded="closed" not in found, **element)


@RULES.on("($OPEN | follow | siga) [$TO] <target>")
def _follow(found: Slots, draft: Draft) -> None:
    target = target_of(found["target"])
    if target.role not in ("link", "tab", "menuitem") or found["target"].has("new | nova"):
        raise UnreadError
    draft.add("BROWSER_CLICK", target=target)


@RULES.on("$FOCUS [$IN] <target>")
def _focus(found: Slots, draft: Draft) -> None:
    element = element_of(found["target"], "field")
    if "target" not in element or element["target"].role not in TEXT_ROLES:
        raise UnreadError  # a click would do more than focus it
    draft.add("BROWSER_CLICK", **element)


@RULES.on("$HOVER [over | sobre | por cima $OF | em cima $OF | $IN] <target>")
def _hover(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_HOVER", **element_of(found["target"]))


@RULES.on("$CLOSE <dialog> [(by clicking [on] | clicando $IN) <button>]")
def _close(found: Slots, draft: Draft) -> None:
    if (dialog := target_of(found["dialog"])).role != "dialog":
        raise UnreadError
    button = target_of(found["button"]) if "button" in found else Target(role="button", name="Close")
    draft.add("BROWSER_CLICK", target=button.model_copy(update={"within": dialog}))
    draft.expect(Criterion(subject="element", test="exists", target=dialog, negate=True))


def _key(phrase: Phrase) -> str:
    *held, last = map(Phrase.of, phrase.text.split("+"))
    is_letter = bool(held) and len(last.key) == 1
    names = [*(each.kind_in(MODIFIERS) for each in held), last.key if is_letter else last.kind_in(KEYS)]
    if not all(names):
        raise UnreadError
    return "+".join(filter(None, names))
