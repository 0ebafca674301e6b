"""What the goal allows. These rules read the user's words alone, so that no page can widen them."""

import re
from collections.abc import Mapping

from lastro.browser.guard import endpoint
from lastro.browser.planner.model.turn import (
    ProposedStep,
    Turn,
    address,
)
from lastro.core.errors import RefusedError
from lastro.core.masking import quote
from lastro.core.text import unaccented

_PLACEHOLDER = re.compile(r"\{\{\s*(?:secret|value|cpf)\b[^{}]*\}*", re.IGNORECASE)
_ADDRESS = re.compile(
    r"https?://[^\s\"'<>,;()“”]+"
    r"|(?<![\w@./-])(?:localhost|[\w-]+(?:\.[\w-]+)+)(?::[0-9]+)?(?![\w.-]*@)(?:/\S*)?",
    re.IGNORECASE,
)
_DIALOG = r"(?:dialog\w*|confirmation|confirmacao|alert\w*|prompt|pop-?up|warning|aviso|pergunta|question)"
_ACCEPTS = re.compile(
    r"\b(?:accept(?:ing)?|confirm(?:ing|e|a|ar|ando)?|aceit(?:e|a|ar|ando))"
    rf"(?:(?: \w+){{0,3}} (?:{_DIALOG}|deletion|removal|exclusao|remocao|cancel\w+)\b"
    r"|(?: it| that)?(?: ?[.,;!]| ?$| (?:if|when|and|then|se|quando|e)\b))"
    rf"|\b(?:ok|yes|sim)\b(?: \w+){{1,3}} {_DIALOG}\b"
)
_UPLOADS = re.compile(
    r"\b(?:upload\w*|attach\w*|send|import\w*|anex\w+|envi(?:e|a|ar)|sub(?:a|ir)|carreg\w+|mand(?:e|a|ar))\b"
)
_DENIAL = re.compile(r"\b(?:not|don.?t|never|without|nor|nao|nunca|jamais|sem|nem)\b(?: \w+){0,3} $")
_VIOLATIONS = {
    "placeholder": ("use {}, which the goal does not give", "usar {}, que o pedido não fornece"),
    "secret": ("use {} other than by typing it", "usar {} sem ser para digitá-lo"),
    "host": ("open {}, whose host the goal does not name", "abrir {}, cujo host o pedido não cita"),
    "dialog": (
        "accept a dialog, and the goal does not say to confirm it",
        "aceitar um diálogo, e o pedido não manda confirmá-lo",
    ),
    "upload": ("upload {}, which the goal does not ask for", "enviar o arquivo {}, sem que o pedido mande"),
}


def enforce(step: ProposedStep, turn: Turn) -> None:
    if violation := _violation(step, turn):
        english, portuguese = (form.format(quote(violation[1], 120)) for form in _VIOLATIONS[violation[0]])
        if turn.language == "pt":
            raise ForbiddenError(f"o modelo propôs {portuguese}; nada dessa proposta foi executado")
        raise ForbiddenError(f"the model proposed to {english}; nothing of that proposal was run")


def _violation(step: ProposedStep, turn: Turn) -> tuple[str, str] | None:
    text, element = turn.cpfs.restore(step.text or ""), turn.cpfs.restore(str(step.element or ""))
    given = {f"{{{{secret:{name}}}}}" for name in turn.secrets}
    for placeholder in _PLACEHOLDER.findall(f"{text}\n{element}"):
        if placeholder not in given:
            return "placeholder", placeholder
        if step.do != "type" or placeholder in element:
            return "secret", placeholder
    if step.do == "open" and text and _host(address(text)) not in _allowed_hosts(turn):
        return "host", text
    if step.do == "click_and_confirm" and not _says(turn.goal, _ACCEPTS):
        return "dialog", ""
    if step.do == "upload" and text:
        named = re.search(rf"(?<![^\s\"'“(]){re.escape(text)}(?![\w/-]|\.\w)", turn.goal)
        return None if named and _says(turn.goal, _UPLOADS) else ("upload", text)
    return None


def _says(goal: str, order: re.Pattern[str]) -> bool:
    """Outside quotation marks, and nowhere denied."""
    plain = " ".join(re.sub(r'"[^"]*"|“[^”]*”', " x ", unaccented(goal)).split())
    found = list(order.finditer(plain))
    return bool(found) and not any(_DENIAL.search(plain[: each.start()]) for each in found)


def sites_in(goal: str, sites: Mapping[str, str]) -> dict[str, str]:
    plain = unaccented(goal)
    return {
        name: address(url)
        for name, url in sites.items()
        if re.search(rf"(?<![\w@.]){re.escape(unaccented(name))}(?![\w@]|\.\w)", plain)
    }


def _allowed_hosts(turn: Turn) -> set[tuple[str, int | None]]:
    written = (address(found.rstrip(".!?:")) for found in _ADDRESS.findall(turn.goal))
    return {host for url in (*written, *turn.sites.values(), turn.page.url) if (host := _host(url))}


def _host(url: str) -> tuple[str, int | None] | None:
    """With or without "www.", and on either of the web's usual ports, it is the same site."""
    if not (url.lower().startswith(("http://", "https://")) and (place := endpoint(url))):
        return None
    return place[0].removeprefix("www."), None if place[1] in (80, 443) else place[1]


class ForbiddenError(RefusedError):
    """The model proposed what the user's goal does not allow."""
