"""Commands about the page as a whole: opening, searching, scrolling, waiting, tabs and files."""

from data_contracts.browser_plan import Target
from lastro.browser.planner.draft import Draft, Rules
from lastro.browser.planner.literals import expected_of, name_of, names_of, number_of, place_of, query_of
from lastro.browser.planner.phrases import Phrase, Slots, UnreadError
from lastro.browser.planner.sites import address_of, url_of
from lastro.browser.planner.targets import element_of

RULES = Rules()
_TAB = "(browser tab | tab | window | aba | guia | janela)"
_SHOT = "(screenshot | screen shot | print | printscreen | captura de tela | captura | foto)"
_WHOLE = "<whole= (whole | full | entire) $PAGE | $PAGE (inteira | toda | completa) >"
_UNTIL = "$WAIT [for | until | till | ate que | ate | que | por | pelo | pela]"
_FOR = "(for | por | <article= pelo | pela > | sobre)"
_LABELLED = "[$THE] ($LABEL | button | botao | link | campo) ~"
_WAYS = {
    "down": "down | baixo",
    "up": "up | cima",
    "top": "top | topo | inicio | comeco",
    "bottom": "bottom | end | fim | final | rodape",
}
_WAY = f"[$TO] [$THE] <way= {' | '.join(_WAYS.values())} >"
_PIXELS = "[by | em] <amount= # > (px | pixels)"


@RULES.on("$BACK [[$TO] [$THE] (previous $PAGE | $PAGE anterior) | (a | one | uma) $PAGE]")
def _back(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_BACK")


@RULES.on(
    f"($SWITCH | $BACK | go | va | ir) [back] $TO [$THE] (<new= new | nova | other | outra > {_TAB} "
    f"| {_TAB} nova)",
    f"($SWITCH | $BACK | go | va | ir) [back] $TO [$THE] <place= $ORDINAL > {_TAB}",
    f"($SWITCH | $BACK | go | va | ir) [back] $TO [$THE] {_TAB} [number | numero] <number= # >",
    f"$SWITCH [back] $TO [$THE] {_TAB} [$NAMED | $OF] <name>",
    f"$SWITCH [back] $TO [$THE] <name> {_TAB}",
    f"$SWITCH (tab | tabs | de {_TAB})",
)
def _switch_tab(found: Slots, draft: Draft) -> None:
    if "name" in found:
        if found["name"].fits("next | previous | anterior | seguinte | proxima"):
            raise UnreadError
        draft.add("BROWSER_SWITCH_TAB", tab=name_of(found["name"]))
    elif "number" in found:
        draft.add("BROWSER_SWITCH_TAB", tab=number_of(found["number"]))
    else:
        draft.add("BROWSER_SWITCH_TAB", tab=place_of(found["place"]) if "place" in found else None)


@RULES.on("($OPEN | $ENTER | $BACK) [$TO | $IN] <site>")
def _open(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_NAVIGATE", url=address_of(found["site"], draft.sites))


@RULES.on(
    f"$SEARCH [$IN] <site> {_FOR} <query>",
    f"$SEARCH [{_FOR}] <query+> $IN <site>",
    "$SEARCH $IN <site= [$THE] ~ > [:] <query>",
    f"$SEARCH [{_FOR}] <query> $IN <box= [$THE] (search | campo | caixa | barra) ~ [~] >",
    f"$SEARCH [<lead= {_FOR} >] [:] <query>",
)
def _search(found: Slots, draft: Draft) -> None:
    query = found["query"]
    if query.fits(f"{_FOR} | $POINTER") or query.has("$IN [$THE] ($SITE | $ROLE)"):
        raise UnreadError
    if ("article" in found or query.opening("$THE")) and query.opening(_LABELLED):
        raise UnreadError  # "pelo CPF 123" may mean the number alone, or a field
    if found.keys() == {"query"} and query.has("for"):
        raise UnreadError  # "search Clients for Ana" names a place that we do not know
    if "site" in found:
        _open(found, draft)
    box = element_of(found["box"]) if "box" in found else {"target": Target(role="search")}
    draft.add("BROWSER_TYPE", text=query_of(query), **box)
    draft.add("BROWSER_PRESS", key="Enter")
    draft.implied = "search"


@RULES.on(
    f"$SCROLL [[$THE] $PAGE] [down | up] {_WAY} [$OF [$THE] $PAGE] [{_PIXELS}]",
    f"$SCROLL [[$THE] $PAGE] {_PIXELS} {_WAY}",
    f"$SCROLL [down | up] {_WAY} ($OF | $IN) <inside>",
    f"$SCROLL <inside> {_WAY} [{_PIXELS}]",
    "$SCROLL [[$THE] $PAGE]",
)
def _scroll(found: Slots, draft: Draft) -> None:
    way = found["way"].kind_in(_WAYS) if "way" in found else "down"
    amount = number_of(found["amount"], whole=True) if "amount" in found else None
    inside = element_of(found["inside"]) if "inside" in found else {}
    if (target := inside.get("target")) and not (target.role or found["inside"].quoted):
        raise UnreadError  # "scroll slowly down"
    draft.add("BROWSER_SCROLL", direction=way, amount=amount, **inside)


@RULES.on("$SCROLL [[$THE] $PAGE] [down | up] $TO <target>")
def _scroll_to(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_SCROLL", **element_of(found["target"]))


@RULES.on(
    "$WAIT [for | por] <count= $NUMBER > (s | sec | secs | second | seconds | seg | segundo | segundos"
    " | <thousandths= ms | milliseconds | milissegundos > | <minutes= minute | minuto >)"
)
def _pause(found: Slots, draft: Draft) -> None:
    unit = 0.001 if "thousandths" in found else 60 if "minutes" in found else 1
    draft.add("BROWSER_WAIT", seconds=number_of(found["count"], whole="thousandths" in found) * unit)


@RULES.on("$WAIT [for | por] <count= ~ >")
def _short_pause(found: Slots, draft: Draft) -> None:
    digits = found["count"].key.removesuffix("s")
    if digits == found["count"].key or not digits.isdecimal():
        raise UnreadError
    draft.add("BROWSER_WAIT", seconds=float(digits))


@RULES.on(f"{_UNTIL} [$THE] $PAGE [to] (load | loads | carregar | carregue)", "$WAIT [carregar]")
def _wait_for_page(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_WAIT")


@RULES.on(f"{_UNTIL} [$THE] url [to] ($HOLDS | contain | conter) <url>")
def _wait_for_url(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_WAIT", url=query_of(found["url"]))


@RULES.on(
    f"{_UNTIL} ($APPEARS | <gone= $VANISHES >) <what>",
    f"{_UNTIL} <what> [to] [$APPEARS | <gone= $VANISHES >]",
)
def _wait_for(found: Slots, draft: Draft) -> None:
    state = "hidden" if "gone" in found else None
    if text := found["what"].match("[$THE] $TEXT <text>"):
        expected_of(text["text"], absent="gone" in found)
        draft.add("BROWSER_WAIT", text=name_of(text["text"]), state=state)
        return
    element = element_of(found["what"])
    target = element.get("target")
    if "gone" in found and target == Target(role="spinner"):
        raise UnreadError  # a sign of loading, and not the number field that we call so
    if target and target == Target(name=target.name or " "):
        if not found["what"].quoted and not found["what"].typed[0].isupper():
            raise UnreadError  # "the results" describes something, and is not its text
        expected_of(found["what"], absent="gone" in found)
        element = {"text": target.name}
    draft.add("BROWSER_WAIT", state=state, **element)


@RULES.on(
    f"[$CAPTURE] [a | um | uma] [<full= full-page | full page >] {_SHOT} [[$OF] [$THE] ({_WHOLE} | $PAGE)]",
    f"(capture | captura | capturar | printe) [$THE] ({_WHOLE} | $PAGE)",
)
def _screenshot(found: Slots, draft: Draft) -> None:
    draft.add("BROWSER_SCREENSHOT", full_page=True if found else None)


@RULES.on(
    "$DOWNLOAD [$THE] [file | arquivo] (by clicking [on] | clicando $IN | pelo) <target>",
    "$DOWNLOAD [$OF] [[$THE] (file | arquivo) [$OF | $IN]] <target>",
)
def _download(found: Slots, draft: Draft) -> None:
    if found["target"].fits("[$THE] (file | arquivo)") and found["target"].typed.islower():
        raise UnreadError
    items = list(found["target"].split("$AND"))
    for item in items if all(map(_is_a_file, items)) else [found["target"]]:
        url = url_of(item)
        draft.add("BROWSER_DOWNLOAD", **({"url": url} if url else element_of(item)))


def _is_a_file(item: Phrase) -> bool:
    return item.quoted or (len(item) == 1 and "." in item.text)


@RULES.on(
    "$UPLOAD [$OF] [[$THE] (file | files | arquivo | arquivos)] <paths> [($IN | $TO) <target>]",
    "($SUBMIT | carregue | carregar) [$THE] (file | files | arquivo | arquivos) <paths> [($IN | "
    "$TO) <target>]",
)
def _upload(found: Slots, draft: Draft) -> None:
    items = [item.without("$THE") for item in names_of(found["paths"])]
    if not all(map(_is_a_file, items)):
        raise UnreadError
    paths = [item.text for item in items]
    element = element_of(found["target"], "file") if "target" in found else {}
    if (target := element.get("target")) and target.role == "field":
        element = {"target": target.model_copy(update={"role": "file"})}
    draft.add("BROWSER_UPLOAD", path=paths if len(paths) > 1 else paths[0], **element)
