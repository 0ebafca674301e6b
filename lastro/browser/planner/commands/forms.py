"""Commands that type into a form and send it."""

from typing import Any

from data_contracts.browser_plan import Target
from lastro.browser.planner.draft import Draft, Rules
from lastro.browser.planner.literals import names_of, text_of
from lastro.browser.planner.phrases import Phrase, Slots, UnreadError
from lastro.browser.planner.sites import address_of
from lastro.browser.planner.targets import element_of
from lastro.browser.planner.tokens import PLACEHOLDER
from lastro.browser.planner.vocabulary import TEXT_ROLES

RULES = Rules()
_USER_FIELD = Target(role="username")
_PASSWORD_FIELD = Target(role="password")
_AND_PASSWORD = "[$AND] [$WITH] [$THE] $PASSWORD [:] <password= ~ >"
_FIELDS = "([text | password] (fields | boxes) | campos [de (texto | senha)])"
_CASE = (
    "(in | em | com) [all] [letras] (<upper= upper case | uppercase | capital | capitals | maiusculas"
    " | caixa alta > | <lower= lower case | lowercase | minusculas | caixa baixa >) [letters]"
)
_TEXT_THEN_FIELD = (
    "<text= [[$THE] $TEXT] § > ($IN | as | como | for) <field>",
    "<text+> $IN <field= [$THE] [$ORDINAL] $ROLE [~] [~] [~] [~] >",
    "<text+> $IN <field= the ~ [~] [~] [~] [~] >",
    "<text= ~ [am | pm] > (as | como) <field= [$THE] ~ [~] >",
    "<text= ~ > for <field= [$THE] ($USER | $PASSWORD) >",
    "<text+> $IN <field>",
)


@RULES.on(
    "($LOG_IN | $ENTER | $OPEN) [[$TO | $IN] <site>] ($WITH | as | como)"
    f" [$THE] [$USER] [:] <user= ~ > {_AND_PASSWORD}",
    "($LOG_IN | $ENTER) [[$TO | $IN] <site>] ($WITH | as | como) <user= ~ > / <password= ~ >",
)
def _log_in(found: Slots, draft: Draft) -> None:
    if "site" in found:
        draft.add("BROWSER_NAVIGATE", url=address_of(found["site"], draft.sites))
    _credentials(found, draft)
    draft.add("BROWSER_CLICK", target=Target(role="submit"))
    draft.implied = "login"


@RULES.on(
    f"($TYPE | $FILL) [$THE] $USER [:] <user= ~ > {_AND_PASSWORD} [$IN [$THE] ({_FIELDS} | form | "
    "formulario)]",
    "$TYPE [$THE] $PASSWORD [:] <password= ~ >",
    "$TYPE $THE (username | user | usuario | login) [:] <user= ~ >",
)
def _credentials(found: Slots, draft: Draft) -> None:
    for kind, field in (("user", _USER_FIELD), ("password", _PASSWORD_FIELD)):
        if kind in found:
            if found[kind].fits("$USER | $PASSWORD | $BELOW | $ROLE"):
                raise UnreadError
            draft.add("BROWSER_TYPE", target=field, text=text_of(found[kind]))


@RULES.on(f"$TYPE [$THE $PASSWORD] <text> ($IN (both | ambos os) | nos dois) <fields= {_FIELDS} >")
def _type_twice(found: Slots, draft: Draft) -> None:
    role = "password" if found["fields"].has("$PASSWORD") else "field"
    for index in (1, 2):
        draft.add("BROWSER_TYPE", target=Target(role=role, index=index, among=2), text=text_of(found["text"]))


@RULES.on(f"$TYPE <text> {_CASE} [$IN <field>]", f"$TYPE <text= § > $IN <field> {_CASE}")
def _type_in_case(found: Slots, draft: Draft) -> None:
    if PLACEHOLDER.search(text := text_of(found["text"], closed=True)):
        raise UnreadError
    field = field_of(found["field"]) if "field" in found else {}
    draft.add("BROWSER_TYPE", text=text.upper() if "upper" in found else text.lower(), **field)


@RULES.on("$FILL [[$THE] (form | formulario) [$WITH]] [:] <pairs>", "$SET <pairs>")
def fill(found: Slots, draft: Draft) -> None:
    shapes = ("<field> ($WITH | : | =) <text>", "<field> (to | para | as | como) <text>")
    for pair in pairs_of(found["pairs"], *shapes):
        text, field = pair["text"], pair["field"]
        link = found["pairs"].source[field.tokens[-1].end : text.tokens[0].start]
        holds_a_pair = text[1:].has("~ (: | =)") or Phrase.of(link).key in text.words[2:]
        if holds_a_pair or field.fits("<name> (de | from) #"):  # "Ana Cidade com Recife", "Valor de 1 para 2"
            raise UnreadError
        draft.add("BROWSER_TYPE", text=text_of(text), **field_of(field))
    draft.verb, draft.unfilled = "fill", False


@RULES.on(
    "$IN <field> [,] $TYPE <text>",
    "$TYPE $IN <field> (: | $THE $TEXT) <text>",
    "$TYPE $IN <field> <text= § >",
)
def _type_after_field(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_TYPE", text=text_of(found["text"]), **field_of(found["field"]))


@RULES.on("($TYPE [in] | $FILL [$WITH]) <pairs>")
def _type_into(found: Slots, draft: Draft) -> None:
    for pair in pairs_of(found["pairs"], *_TEXT_THEN_FIELD):
        text, field = pair["text"].without("$THE ($PASSWORD | $USER)"), pair["field"]
        loose = not text.has("§") and len(text) > 1 and not text.typed.istitle()
        if loose and not field.has("$ROLE | §") and not field.opening("$THE ~"):
            raise UnreadError  # "digite eu moro em Recife" may be all text
        draft.add("BROWSER_TYPE", text=text_of(text, closed=True), **field_of(field))


@RULES.on("$TYPE [in] <text>")
def _type(found: Slots, draft: Draft) -> None:
    text = found["text"]
    if text.has("$IN | as | como | sobre") or (text.opening("($LABEL | $TO) ~") and not text.has("§")):
        raise UnreadError
    draft.add("BROWSER_TYPE", text=text_of(text))


@RULES.on("($TYPE | $FILL) $THE <field= ~ [~] > <text= § >")
def _type_named(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_TYPE", text=found["text"].text, **field_of(found["field"]))


@RULES.on("$CLEAR [$THE] (campos | fields) <names>", "$CLEAR [$THE] <names> fields")
def _clear_each(found: Slots, draft: Draft) -> None:
    names = names_of(found["names"])
    if len(names) == 1:
        raise UnreadError  # "clear the address fields"
    for name in names:
        draft.add("BROWSER_TYPE", text="", **field_of(name))


@RULES.on("$CLEAR <field>", "(apague | apaga | apagar) <field= [$THE] campo ~ [~] [~] >")
def _clear(found: Slots, draft: Draft) -> None:
    if not found["field"].has("$ROLE"):
        raise UnreadError  # "clear the cart"
    draft.add("BROWSER_TYPE", text="", **field_of(found["field"]))


@RULES.on("$SUBMIT [[$THE] (form | formulario)]")
def _submit(found: Slots, draft: Draft) -> None:
    draft.drop_implied()
    draft.add("BROWSER_CLICK", target=Target(role="submit"))


def field_of(phrase: Phrase) -> dict[str, Any]:
    if phrase.has("campos ~ | ~ fields") or (phrase.opening("(de | from) ~") and phrase.typed[0].islower()):
        raise UnreadError  # several fields, or "mude de Ana para Bia"
    element = element_of(phrase, "field")
    if (target := element.get("target")) and target.role not in TEXT_ROLES | {"slider", "spinner"}:
        raise UnreadError
    return element


def pairs_of(phrase: Phrase, *shapes: str) -> list[Slots]:
    """The fields and texts of "Nome com Ana e Cidade com Recife", or of one pair whose text has an "e"."""

    def read(part: Phrase) -> Slots | None:
        return next(filter(None, map(part.match, shapes)), None)

    parts: list[Phrase] = []
    for part in phrase.split("$AND"):
        if parts and part.fits("#") and (last := read(parts[-1])) and _ends(parts[-1], last["text"]):
            parts[-1] = phrase.between(parts[-1], part)  # "Rua das Flores, 123"
        else:
            parts.append(part)
    pairs = [read(part) for part in parts]
    if all(pairs):
        return list(filter(None, pairs))
    whole = read(phrase)
    if not whole or sum(map(bool, pairs)) > 1:
        raise UnreadError
    return [whole]


def _ends(phrase: Phrase, part: Phrase) -> bool:
    return phrase.tokens[-1] == part.tokens[-1]
