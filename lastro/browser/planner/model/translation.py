"""From a model's reply to our contract."""

import re
from typing import Any, get_args

from pydantic import ValidationError

from data_contracts.browser import PageElement
from data_contracts.browser_plan import Action, Criterion, Role
from lastro.browser.planner.model.permissions import enforce
from lastro.browser.planner.model.turn import (
    Done,
    Proposal,
    ProposedStep,
    Reply,
    Turn,
    Verb,
    address,
    defused,
    worked,
)
from lastro.core.llm import InvalidReplyError
from lastro.core.masking import mask, printable, quote
from lastro.core.text import unaccented

# For each verb: its action, the parameter that takes its text, its fixed parameters, and its name for people.
_VERBS: dict[Verb, tuple[str, str | None, dict[str, Any], str, str]] = {
    "open": ("NAVIGATE", "url", {}, "Open", "Abrir"),
    "click": ("CLICK", None, {}, "Click", "Clicar em"),
    "click_and_confirm": ("CLICK", None, {"dialog": "accept"}, "Click and confirm", "Clicar e confirmar"),
    "type": ("TYPE", "text", {}, "Type", "Digitar"),
    "select": ("SELECT", "value", {}, "Select", "Selecionar"),
    "check": ("CHECK", None, {"checked": True}, "Check", "Marcar"),
    "uncheck": ("CHECK", None, {"checked": False}, "Uncheck", "Desmarcar"),
    "press": ("PRESS", "key", {}, "Press", "Pressionar"),
    "hover": ("HOVER", None, {}, "Hover over", "Passar o mouse em"),
    "scroll": ("SCROLL", "direction", {}, "Scroll", "Rolar"),
    "wait": ("WAIT", "text", {}, "Wait for", "Esperar"),
    "read": ("EXTRACT", None, {}, "Read", "Ler"),
    "download": ("DOWNLOAD", None, {}, "Download", "Baixar"),
    "upload": ("UPLOAD", "path", {}, "Upload", "Enviar"),
    "back": ("BACK", None, {}, "Go back", "Voltar"),
    "switch_tab": ("SWITCH_TAB", "tab", {}, "Switch to tab", "Ir para a aba"),
}
_LEAVES_PAGE = ("open", "back", "switch_tab")


def to_proposal(reply: Reply, turn: Turn) -> Proposal:
    for step in reply.steps:
        enforce(step, turn)
    if question := printable(mask(turn.cpfs.restore(reply.question or ""))).strip():
        return Proposal([], question=question[:500])
    try:
        actions = [_action(step, turn) for step in reply.steps]
        done = _criterion(reply.done, turn, has_steps=bool(actions)) if reply.done else None
        if not (actions or done):
            raise ValueError('give steps, "done" or a question')
    except ValueError as error:
        problem = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
        raise InvalidReplyError(problem.removeprefix("Value error, "), reply.model_dump_json()) from None
    left = False
    for position, (step, action) in enumerate(zip(reply.steps, actions, strict=True)):
        if left and action.params.selector:  # that number belongs to the page that was left
            return Proposal(actions[:position])
        left = left or step.do in _LEAVES_PAGE
    return Proposal(actions, done)


def _action(step: ProposedStep, turn: Turn) -> Action:
    name, parameter, fixed, english, portuguese = _VERBS[step.do]
    place, label, element = ({}, "", None) if step.do in _LEAVES_PAGE else _element(step.element, turn)
    params, shown = fixed | place, ""
    if parameter and step.text is not None and (step.text or step.do == "type"):
        text = turn.cpfs.restore(step.text)
        if step.do == "open":
            text = address(text)
        elif step.do == "select" and element:
            text = next((option for option in element.options if defused(option) == text), text)
        elif step.do == "wait":
            params, label = {}, ""
        params[parameter] = int(text) if step.do == "switch_tab" and text.isdecimal() else text
        role = element.role if element else str(step.element)
        hidden = re.search(r"password|senha", f"{role} {label}", re.IGNORECASE) and "{{secret:" not in text
        shown = '"***"' if hidden else quote(text, 200)
    joint = {"en": " in ", "pt": " em "}[turn.language]
    what = joint.join(filter(None, (shown, label)))
    description = f"{portuguese if turn.language == 'pt' else english} {what}".strip()
    return Action.model_validate({"action": f"BROWSER_{name}", "params": params, "description": description})


def _element(given: int | str | None, turn: Turn) -> tuple[dict[str, Any], str, PageElement | None]:
    """Its parameters, its name for people, and its entry in the snapshot."""
    if not (text := "" if given is None else str(given).strip()):
        return {}, "", None
    if number := re.fullmatch(r"\[?(-?[0-9]{1,9})\]?", text):
        if not 1 <= int(number[1]) <= len(turn.page.elements):
            raise ValueError(f"the list has no element {number[1]}")
        element = turn.page.elements[int(number[1]) - 1]
        label = quote(element.name, 100) if element.name else f"{element.role} {number[1]}"
        return {"selector": element.selector}, label, element
    parts = re.fullmatch(rf'({"|".join(get_args(Role))})\s*(?::\s*|(?="))(.+)', text)
    name = turn.cpfs.restore(parts[2] if parts else text).strip('"')
    return {"target": {"role": parts[1] if parts else None, "name": name}}, quote(name, 100), None


def _criterion(done: Done, turn: Turn, *, has_steps: bool) -> Criterion | None:
    """None if it could not tell whether the steps reached the goal: the model must look again after them."""
    expected = turn.cpfs.restore(done.shows).strip()
    telling = re.sub(r"^(https?\b)?\W*(www\b)?", "", expected) if done.where == "url" else expected
    if len(re.findall(r"[^\W_]", telling)) < 2 or "{{" in expected:
        raise ValueError('"done" must quote words that the page shows only when the goal is reached')
    now = " ".join(unaccented(getattr(turn.page, done.where)).split())
    if has_steps and " ".join(unaccented(mask(expected)).split()) in now:
        return None
    if not (has_steps or (turn.history and worked(turn.history[-1][1]))):
        raise ValueError('"done" cannot stand alone before any step, or after one that failed')
    return Criterion(subject=done.where, test="contains", expected=expected)
