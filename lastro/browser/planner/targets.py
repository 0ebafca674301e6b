"""From an element as a person names it to a `Target`."""

import re
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from data_contracts.browser_plan import Role, Target
from lastro.browser.planner.literals import name_of, place_of
from lastro.browser.planner.phrases import Phrase, Slots, UnreadError
from lastro.browser.planner.vocabulary import CONTAINERS, PLAIN_ROLES, ROLES

_LONGEST_NAME = 2_000
_SELECTOR = re.compile(r"[#.][A-Za-z_]\S*|[a-z]*\[[\w-]+[~^$*|]?=\S+\]")
_IN_ROW = "($IN | $OF) [$THE] (row | line | linha) [$OF | for | $WITH | $CONTAINING]"
_COUNTED_ROW = "$ORDINAL (row | linha) | (row | linha) [number | numero] #"
_NEAR = f"<inner> ({_IN_ROW} | next to | beside | near | (ao lado | perto) $OF) <near>"
_WITHIN = ("<inner> $IN <outer> $NAMED <name= § >", "<inner+> ($IN | $OF) <outer>")
_ANY = "(a | an | any | um | uma | qualquer) <kind> [widget | control | element | qualquer]"
_PLACE = "[<place= $ORDINAL >]"
_SHAPES = (
    f"{_PLACE} <role= $ROLE > [$BELOW]",
    f"{_PLACE} <role= $ROLE > $CONTAINING [$THE $TEXT] <contains>",
    f"{_PLACE} <role= $ROLE > $NAMED <name>",
    "<role= $ROLE > (number | numero) <number= # >",
    f"{_PLACE} <name> <after= $ROLE > [$BELOW]",
    f"{_PLACE} <role= $ROLE > [de | do | da | for] <name>",
    f"{_PLACE} [$TEXT | element | elemento] [$NAMED] <name= § >",
    "(folder [or file] | file [or folder] | pasta [ou arquivo] | arquivo [ou pasta]) [$NAMED] <name= § >",
)
_WORD = "[$THE] <place= $ORDINAL > (word | palavra) ($IN | $OF) <source>"
_CONTENT = "[$THE] (text | texto | content | conteudo | <value= value | valor >) ($OF | $IN) <source>"
_COLUMN = "[$THE] (<name> column | (column | coluna) <name>)"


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


def with_role(element: dict[str, Any], roles: dict[Role, Role]) -> dict[str, Any]:
    """For the words whose sense depends on the verb: a "box" that is checked is a checkbox."""
    if (target := element.get("target")) and target.role in roles:
        return {"target": target.model_copy(update={"role": roles[target.role]})}
    return element


def source_of(phrase: Phrase) -> dict[str, Any]:
    """The parameters that read "the text of the first table", "o valor de Total" or "the last word of…"."""
    if word := phrase.match(_WORD):
        return source_of(word["source"]) | {"word": place_of(word["place"])}
    content = phrase.match(_CONTENT) or {"source": phrase}
    if content["source"].has("(row | linha) #"):
        raise UnreadError  # its place, or a number that it shows?
    near = content["source"].match(_NEAR) or {"inner": content["source"]}
    column = near["inner"].match(_COLUMN)
    if column and "near" in near:
        return {"target": Target(role="value", name=name_of(column["name"]), near=name_of(near["near"]))}
    element = element_of(content["source"], "value" if "value" in content or "near" in near else None)
    if (target := element.get("target")) and not target.role and not content["source"].quoted:
        raise UnreadError  # "the price" describes something, and is not its text
    return element


def target_of(phrase: Phrase) -> Target:
    if phrase.has(_COUNTED_ROW) and not phrase.has("(last | ultima | penultima) (row | linha)"):
        raise UnreadError  # a table's heading is a row too, so the second row may be the first record
    if found := phrase.match(_NEAR):
        return _placed(found["inner"]).model_copy(update={"near": name_of(found["near"].without("$THE"))})
    return _placed(phrase)


def _placed(phrase: Phrase) -> Target:
    for found in filter(None, map(phrase.match, _WITHIN)):
        with suppress(UnreadError):
            inner, outer = _simple(found["inner"]), _simple(found["outer"])
            if outer.role in CONTAINERS and not ("name" in found and inner.name):
                name = name_of(found["name"]) if "name" in found else inner.name
                return inner.model_copy(update={"within": outer, "name": name})
    return _simple(phrase)


def _simple(phrase: Phrase) -> Target:
    if (whichever := phrase.match(_ANY)) and not phrase.opening("a $FEMININE"):
        kind = Phrase.of(whichever["kind"].text)
        if role := "textbox" if kind.fits("text | texto") else kind.kind_in(ROLES):
            return Target(role=role, index=1)
    if phrase.opening("a ~ ~") and phrase.words[-1] in ("item", "button", "link", "box"):
        raise UnreadError  # "a red button" is any of several
    bare = phrase if phrase.typed[:1] == "A" and not phrase.typed.isupper() else phrase.without("$THE")
    for found in filter(None, map(bare.match, _SHAPES)):
        if len(bare) < len(phrase) or not _is_a_name(found):
            with suppress(UnreadError):
                return _built(found)
    if len(bare) > 1 and bare.opening("$ORDINAL") and bare.typed[0].islower():
        raise UnreadError  # "the first result" is not the text of anything
    return Target(name=name_of(bare))


def _is_a_name(found: Slots) -> bool:
    """With no article before them, "Add item", "Tab #2" and "Menu" are an element's own text."""
    word = found.get("role") or found.get("after")
    if not word or "place" in found or ("name" in found and found["name"].quoted):
        return False
    if len(found) == 1:
        return word.typed.istitle()
    return word.kind_in(ROLES) not in PLAIN_ROLES and ("after" in found or word.typed.istitle())


def _built(found: Slots) -> Target:
    word = found.get("role") or found.get("after")
    role, place = word.kind_in(ROLES) if word else None, found.get("place") or found.get("number")
    name = found.get("name")
    if place and not place.fits("$ORDINAL") and not place.key.lstrip("#").isdecimal():
        raise UnreadError
    # The "Last name" field is not the last field called "name".
    if place and name and not name.quoted and place.fits("first | last | primeiro | ultimo"):
        start = place.tokens[0].start
        if "after" in found and (name.fits("name | nome") or place.typed.istitle()):
            return Target(role=role, name=name.source[start : name.tokens[-1].end])
    return Target(
        role=role,
        name=name_of(name) if name else None,
        contains=name_of(found["contains"]) if "contains" in found else None,
        index=place_of(place) if place else None,
    )
