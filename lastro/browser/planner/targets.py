"""From an element as a person names it to a `Target`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from data_contracts.browser_plan import Role, Target
from lastro.browser.planner.literals import name_of
from lastro.browser.planner.phrases import Phrase, Slots, UnreadError
from lastro.browser.planner.vocabulary import CONTAINERS, ORDINALS, PLAIN_ROLES, ROLES

_LONGEST_NAME = 2_000
_SELECTOR = re.compile(r"[#.][A-Za-z_][^\s]*|[a-z]*\[[\w-]+[~^$*|]?=\S+\]")
_NEAR = (
    "<inner> (($IN | $OF) [$THE] (row | line | linha) [$OF | for | $WITH | $CONTAINING] | next to | "
    "beside | near"
    " | (ao lado | perto) $OF) <near>"
)
_WITHIN = "<inner+> ($IN | $OF) <outer>"
_WITHIN_THEN_NAMED = "<inner> $IN <outer> $NAMED <name= § >"
_SHAPES = (
    "[<place= $ORDINAL >] <role= $ROLE >",
    "[<place= $ORDINAL >] <role= $ROLE > $CONTAINING [$THE $TEXT] <contains>",
    "[<place= $ORDINAL >] <role= $ROLE > $NAMED <name>",
    "<role= $ROLE > (number | numero) <number= # >",
    "[<place= $ORDINAL >] <name> <after= $ROLE >",
    "[<place= $ORDINAL >] <role= $ROLE > [de | do | da | for] <name>",
    "[<place= $ORDINAL >] [$TEXT | element | elemento] [$NAMED] <name= § >",
)


def parse_target(text: str) -> Target:
    """What cannot be read is taken whole, as a name."""
    if len(text) <= _LONGEST_NAME:
        with suppress(UnreadError, ValidationError):
            return target_of(Phrase.of(text))
    return Target(name=text[:_LONGEST_NAME] or " ")


def element_of(phrase: Phrase, role: Role | None = None) -> dict[str, Any]:
    """The `selector` or the `target` of an action. `role` stands when the phrase states none."""
    if stated := phrase.match("[$THE] (css selector | selector | seletor css) <css= ~ >"):
        return {"selector": stated["css"].text}
    bare = phrase.without("[$THE] [element | elemento | field | campo | button | botao | seletor]")
    if len(bare) == 1 and _SELECTOR.fullmatch(bare.typed):
        return {"selector": bare.typed}
    target = target_of(phrase)
    return {"target": target.model_copy(update={"role": target.role or role})}


def target_of(phrase: Phrase) -> Target:
    if found := phrase.match(_NEAR):
        return _placed(found["inner"]).model_copy(update={"near": name_of(found["near"].without("$THE"))})
    return _placed(phrase)


def _placed(phrase: Phrase) -> Target:
    for pattern in (_WITHIN_THEN_NAMED, _WITHIN):
        with suppress(UnreadError):
            if (found := phrase.match(pattern)) and (outer := _container(found["outer"])):
                inner = _simple(found["inner"])
                if "name" in found and inner.name:
                    continue
                name = name_of(found["name"]) if "name" in found else inner.name
                return inner.model_copy(update={"within": outer, "name": name})
    return _simple(phrase)


def _container(phrase: Phrase) -> Target | None:
    outer = _simple(phrase)
    return outer if outer.role in CONTAINERS else None


def _simple(phrase: Phrase) -> Target:
    bare = phrase if phrase.typed[:1] == "A" and not phrase.typed.isupper() else phrase.without("$THE")
    for found in _readings(bare, introduced=len(bare) < len(phrase)):
        with suppress(UnreadError):
            return _built(found)
    if len(bare) > 1 and bare.opening("$ORDINAL") and bare.typed[0].islower():
        raise UnreadError  # "the first result" is not the text of anything
    return Target(name=name_of(bare))


def _readings(phrase: Phrase, *, introduced: bool) -> Iterator[Slots]:
    for shape in _SHAPES:
        if not (found := phrase.match(shape)):
            continue
        word, name = found.get("role") or found.get("after"), found.get("name")
        if (
            word
            and name
            and not (introduced or name.quoted or "place" in found or _role(word) in PLAIN_ROLES)
        ) and ("after" in found or (word.typed.istitle() and not name.typed.istitle())):
            continue  # "Add item" and "Tab #2" are names
        if word and not name and word.typed.istitle() and len(found) == 1:
            continue  # so is "Menu"
        yield found


def _built(found: Slots) -> Target:
    word = found.get("role") or found.get("after")
    index = ORDINALS[found["place"].key] if "place" in found else None
    if "number" in found:
        if not found["number"].key.lstrip("#").isdecimal():
            raise UnreadError
        index = int(found["number"].key.lstrip("#"))
    return Target(
        role=_role(word) if word else None,
        name=name_of(found["name"]) if "name" in found else None,
        contains=name_of(found["contains"]) if "contains" in found else None,
        index=index,
    )


def _role(word: Phrase) -> Role:
    return next(role for role, wording in ROLES.items() if word.fits(wording))
