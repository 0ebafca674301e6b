"""Commands that read the page, and those that qualify the step before them."""

from data_contracts.browser_plan import Criterion, Target
from lastro.browser.planner.draft import Draft, Rules
from lastro.browser.planner.literals import expected_of, name_of
from lastro.browser.planner.phrases import Slots, UnreadError
from lastro.browser.planner.targets import element_of, source_of
from lastro.browser.planner.vocabulary import TEXT_ROLES

RULES = Rules()
_THAT = "$VERIFY [that | if | whether | se | de que | que] [$THE]"
_TEST = "[<not= $NOT >] (<equals= $IS > [<isnt= not >] | $HOLDS | contain | include | show) [[$THE] $TEXT]"
_OF_PAGE = "[$OF [$THE] $PAGE]"
_KEPT = "[(as | como) <name= ~ >]"
_PLURALS = {
    "link": "links",
    "button": "buttons | botoes",
    "heading": "headings | titulos | cabecalhos",
    "row": "rows | linhas",
    "item": "items | itens",
    "table": "tables | tabelas",
}


@RULES.on("(confirm | confirme | confirmar)")
def _confirm(found: Slots, draft: Draft) -> None:
    if not draft.actions or draft.implied or draft.actions[-1].action == "BROWSER_TYPE":
        raise UnreadError  # after typing, it means a button or a key
    draft.amend(dialog="accept")


@RULES.on("($ACCEPT | <no= $DISMISS >) [$THE] $DIALOG [$WITH <text= § >]")
def _answer_dialog(found: Slots, draft: Draft) -> None:
    text = found["text"].text if "text" in found else None
    draft.amend(dialog="dismiss" if "no" in found else "accept", prompt_text=text)


@RULES.on(
    f"{_THAT} [$PAGE] <title= title | titulo > {_OF_PAGE} {_TEST} <expected>",
    f"{_THAT} [$PAGE] <url= url | address | endereco > {_OF_PAGE} {_TEST} <expected>",
    f"{_THAT} ([$PAGE] (text | texto) {_OF_PAGE} | $PAGE) [<not= $NOT >] ($HOLDS | contain | show)"
    " [[$THE] $TEXT] <expected>",
    f"{_THAT} [<not= $NOT >] $APPEARS ([$THE] $TEXT <expected> | <quoted= § >) [$IN [$THE] $PAGE]",
    f"{_THAT} ($TEXT <expected> | <quoted= § >) ([<not= $NOT >] $APPEARS | <gone= $VANISHES >) [$IN "
    "[$THE] $PAGE]",
)
def _expect(found: Slots, draft: Draft) -> None:
    expected = found.get("expected") or found["quoted"]
    is_literal = "url" in found and len(expected) == 1
    draft.expect(
        Criterion(
            subject="title" if "title" in found else "url" if "url" in found else "text",
            test="equals" if "equals" in found else "contains",
            expected=expected_of(expected, absent=_negated(found) and not is_literal),
            negate=_negated(found),
        )
    )


@RULES.on(
    f"{_THAT} <target> ([<not= $NOT >] $APPEARS | <gone= $VANISHES >) [$IN [$THE] $PAGE]",
    f"{_THAT} [<not= $NOT >] $APPEARS <target> [$IN [$THE] $PAGE]",
)
def _expect_element(found: Slots, draft: Draft) -> None:
    element = element_of(found["target"])
    if (target := element.get("target")) and not target.role:
        expected_of(found["target"], absent=_negated(found))
        draft.expect(Criterion(subject="text", expected=name_of(found["target"]), negate=_negated(found)))
    elif _negated(found) and target == Target(role="spinner"):
        raise UnreadError  # a sign of loading, and not the number field that we call so
    else:
        draft.expect(Criterion(subject="element", test="exists", negate=_negated(found), **element))


@RULES.on(f"{_THAT} [(value | valor) $OF] <target> {_TEST} <expected>")
def _expect_value(found: Slots, draft: Draft) -> None:
    element = element_of(found["target"])
    if "target" in element and element["target"].role not in TEXT_ROLES | {"select"}:
        raise UnreadError
    if found["expected"].fits(
        "not | empty | blank | vazio | filled | preenchido | valid | enabled | disabled"
    ):
        raise UnreadError
    draft.expect(
        Criterion(
            subject="value",
            test="equals" if "equals" in found else "contains",
            expected=expected_of(found["expected"], absent=_negated(found)),
            negate=_negated(found),
            **element,
        )
    )


@RULES.on(f"$READ [$THE] ([$PAGE] (text | texto | content | conteudo) {_OF_PAGE} | $PAGE) {_KEPT}")
def _read_page(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_EXTRACT", save_as=_kept(found))


@RULES.on(f"$READ [$THE] [$PAGE] (title | titulo) {_OF_PAGE} {_KEPT}")
def _read_title(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_EXTRACT", selector="head > title", save_as=_kept(found))


@RULES.on(f"$READ (all | todos | todas) [$THE] <kind= ~ > {_OF_PAGE}", f"$READ $THE <kind= ~ > {_OF_PAGE}")
def _read_all(found: Slots, draft: Draft) -> None:
    role = found["kind"].kind_in(_PLURALS)
    if not role:
        raise UnreadError
    draft.add("BROWSER_EXTRACT", target={"role": role}, all=True)


@RULES.on(
    f"$READ [$THE] (attribute | atributo) <attribute= ~ > $OF <target> {_KEPT}",
    f"$READ [$THE] <attribute= ~ > attribute $OF <target> {_KEPT}",
    f"$READ [$THE] <attribute= href | src > $OF <target> {_KEPT}",
)
def _read_attribute(found: Slots, draft: Draft) -> None:
    element = element_of(found["target"])
    draft.add("BROWSER_EXTRACT", attribute=found["attribute"].text, save_as=_kept(found), **element)


@RULES.on(f"$READ <source> {_KEPT}")
def _read(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_EXTRACT", save_as=_kept(found), **source_of(found["source"]))


def _negated(found: Slots) -> bool:
    return not {"not", "isnt", "gone"}.isdisjoint(found)


def _kept(found: Slots) -> str | None:
    if "name" in found and found["name"].fits("csv | json | pdf | excel | xlsx | planilha | imagem | image"):
        raise UnreadError  # a format, and not a name to keep it by
    return found["name"].text if "name" in found else None
