"""Commands that fill in a form."""

from typing import Any

from data_contracts.browser_plan import Target
from lastro.browser.planner.draft import Draft, Rules
from lastro.browser.planner.literals import name_of, names_of, text_of
from lastro.browser.planner.phrases import Phrase, Slots, UnreadError
from lastro.browser.planner.sites import address_of
from lastro.browser.planner.targets import element_of, target_of

RULES = Rules()
_USER_FIELD = Target(role="textbox")
_PASSWORD_FIELD = Target(role="password")
_CREDENTIALS = "[$THE] [$USER] [:] <user> [$AND] [$WITH] [$THE] $PASSWORD [:] <password= ~ >"
_FIELDS = "$IN [$THE] ([text] fields | form | campos [de texto] | formulario)"
_CHOICES = "[$THE] (option | options | opcao | opcoes | value | valor)"


@RULES.on(f"($LOG_IN | $ENTER | $OPEN) [[$TO | $IN] <site>] ($WITH | as | como) {_CREDENTIALS}")
def _log_in(found: Slots, draft: Draft) -> None:
    if "site" in found:
        draft.add("BROWSER_NAVIGATE", url=address_of(found["site"], draft.sites))
    _credentials(found, draft)
    draft.add("BROWSER_CLICK", target=Target(role="submit"))
    draft.implied = True


@RULES.on(f"($TYPE | $FILL) [$THE] $USER [:] <user= ~ > $AND [$THE] $PASSWORD [:] <password= ~ > [{_FIELDS}]")
def _credentials(found: Slots, draft: Draft) -> None:
    if len(found["user"]) > 1 or found["user"].fits("$USER | $POINTER"):
        raise UnreadError
    draft.add("BROWSER_TYPE", target=_USER_FIELD, text=text_of(found["user"]))
    draft.add("BROWSER_TYPE", target=_PASSWORD_FIELD, text=text_of(found["password"]))


@RULES.on("$TYPE [$THE] $PASSWORD [:] <password= ~ >", "$TYPE $THE $USER [:] <user= ~ >")
def _credential(found: Slots, draft: Draft) -> None:
    ((kind, value),) = found.items()
    draft.add("BROWSER_TYPE", target=_USER_FIELD if kind == "user" else _PASSWORD_FIELD, text=text_of(value))


@RULES.on("$FILL [[$THE] (form | formulario) [$WITH]] [:] <pairs>", "$SET <pairs>")
def _fill(found: Slots, draft: Draft) -> None:
    for pair in _pairs(found["pairs"], "<field> ($WITH | : | = | to | para | as | como) <text>"):
        draft.add("BROWSER_TYPE", text=text_of(pair["text"]), **_field(pair["field"]))


@RULES.on(
    "$IN <field> [,] $TYPE <text>",
    "$TYPE $IN <field> (: | $THE $TEXT) <text>",
    "$TYPE $IN <field> <text= § >",
)
def _type_after_field(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_TYPE", text=text_of(found["text"]), **_field(found["field"]))


@RULES.on("($TYPE [in] | $FILL [$WITH]) <pairs>")
def _type_into(found: Slots, draft: Draft) -> None:
    shapes = (
        "<text= [[$THE] $TEXT] § > ($IN | as | como | for) <field>",
        "<text+> $IN <field= [$THE] [$ORDINAL] $ROLE [~] [~] [~] [~] >",
        "<text+> $IN <field= the ~ [~] [~] [~] [~] >",
        "<text+> $IN <field>",
    )
    for pair in _pairs(found["pairs"], *shapes):
        text, field = pair["text"], pair["field"]
        loose = not text.has("§") and len(text) > 1 and not text.typed.istitle()
        if loose and not field.has("$ROLE | §") and not field.fits("$THE ~"):
            raise UnreadError  # "digite eu moro em Recife" may be all text
        text = text.without("$THE ($PASSWORD | $USER)")
        draft.add("BROWSER_TYPE", text=text_of(text, closed=True), **_field(field))


@RULES.on("$TYPE [in] <text>")
def _type(found: Slots, draft: Draft) -> None:
    if found["text"].has("$IN | as | como"):
        raise UnreadError
    draft.add("BROWSER_TYPE", text=text_of(found["text"]))


@RULES.on("$CLEAR <field>")
def _clear(found: Slots, draft: Draft) -> None:
    if not found["field"].has("$ROLE"):
        raise UnreadError  # "clear the cart"
    draft.add("BROWSER_TYPE", text="", **_field(found["field"]))


@RULES.on(
    "($CHECK | <off= $UNCHECK >) <targets>",
    "$SELECT <targets= [$THE] [~] [~] [~] (checkbox | radio [button]) >",
)
def _check(found: Slots, draft: Draft) -> None:
    if found["targets"].opening("that | if | whether | out"):
        raise UnreadError
    for item in names_of(found["targets"].without("[$THE] (checkboxes | options | opcoes | caixas)")):
        element = element_of(item, "choice")
        if target := element.get("target"):
            role = {"field": "checkbox", "option": "choice"}.get(target.role, target.role)
            if role not in ("checkbox", "radio", "choice"):
                raise UnreadError
            element = {"target": target.model_copy(update={"role": role})}
        draft.add("BROWSER_CHECK", checked="off" not in found, **element)


@RULES.on(
    "$SELECT <values+> ($IN | from | as | como) <list>", "$SELECT <values> $OF <list= [$THE] $ROLE [~] [~] >"
)
def _select_from(found: Slots, draft: Draft) -> None:
    element = element_of(found["list"], "select")
    if (target := element.get("target")) and target.role in ("field", "menuitem"):
        element = {"target": target.model_copy(update={"role": "select"})}
    draft.add("BROWSER_SELECT", value=_values(found["values"]), **element)


@RULES.on("$SELECT <values>")
def _select(found: Slots, draft: Draft) -> None:
    values = found["values"]
    if values.opening("$THE ~ | $ROLE ~") and not values.opening(_CHOICES):
        target = target_of(values)
        if target.role in ("checkbox", "radio"):
            draft.add("BROWSER_CHECK", target=target, checked=True)
            return
        if target.role in ("tab", "link", "button", "menuitem"):
            draft.add("BROWSER_CLICK", target=target)
            return
    draft.add("BROWSER_SELECT", value=_values(values))


@RULES.on("$SUBMIT [[$THE] (form | formulario)]")
def _submit(found: Slots, draft: Draft) -> None:
    draft.drop_implied()
    draft.add("BROWSER_CLICK", target=Target(role="submit"))


def _values(phrase: Phrase) -> str | list[str]:
    named = phrase.match("the <name> option")
    items = names_of(named["name"] if named else phrase.without(_CHOICES))
    if any(item.opening("($THE | $ORDINAL) ~") and item.typed[0].islower() for item in items):
        raise UnreadError
    values = [name_of(item) for item in items]
    return values if len(values) > 1 else values[0]


def _field(phrase: Phrase) -> dict[str, Any]:
    element = element_of(phrase, "field")
    if (target := element.get("target")) and target.role not in ("field", "search", "textarea", "slider"):
        raise UnreadError
    return element


def _pairs(phrase: Phrase, *shapes: str) -> list[Slots]:
    """The fields and texts of "Nome com Ana e Cidade com Recife", or of one pair whose text has an "e"."""

    def read(part: Phrase) -> Slots | None:
        return next(filter(None, map(part.match, shapes)), None)

    pairs = [read(part) for part in phrase.split("$AND")]
    if all(pairs):
        return list(filter(None, pairs))
    whole = read(phrase)
    if not whole or sum(map(bool, pairs)) > 1:
        raise UnreadError
    return [whole]
