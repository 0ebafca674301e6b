"""Commands that take text from the page and type it elsewhere."""

from lastro.browser.planner.commands.forms import field_of
from lastro.browser.planner.draft import Draft, Rules
from lastro.browser.planner.phrases import Slots, UnreadError
from lastro.browser.planner.targets import source_of

RULES = Rules()
_PART = "$THE ($ORDINAL (word | palavra) | text | texto | content | conteudo | value | valor) ($OF | $IN)"


@RULES.on(
    f"$TYPE <source= {_PART} ~ [~] [~] [~] [~] [~] [~] [~] [~] > (into | in | em | no | na) <field>",
    "$COPY <source+> (into | to | para) <field>",
)
def _copy_into(found: Slots, draft: Draft) -> None:
    _copy(found, draft)
    _paste(found, draft)


@RULES.on("$COPY <source>", "$FIND <source= $THE $ORDINAL (word | palavra) ~ ~ [~] [~] [~] [~] >")
def _copy(found: Slots, draft: Draft) -> None:
    draft.copy(**source_of(found["source"]))


@RULES.on("($PASTE [$IT] | $TYPE $IT) $IN <field>")
def _paste(found: Slots, draft: Draft) -> None:
    if not draft.copied:
        raise UnreadError
    draft.add("BROWSER_TYPE", text=draft.copied, **field_of(found["field"]))
    draft.must_paste = False
