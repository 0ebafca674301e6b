"""The router's guards: from a planned action to a step that a browser may be given."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from data_contracts.browser_plan import Action, ActionName, Criterion, Language, Role, Target
from data_contracts.browser_steps import Check, Query, Step
from lastro.browser.command import Command
from lastro.browser.findings import StepError
from lastro.browser.guard import Guard, literal
from lastro.browser.planner.targets import parse_target
from lastro.browser.rules import criteria
from lastro.browser.rules.values import key_name
from lastro.core.masking import register_secret
from lastro.core.settings import variable

PLACEHOLDER = re.compile(r"\{\{\s*(secret|value):\s*([\w-]{1,64})\s*\}\}")
_USUAL_SECONDS = 10
_SECONDS: dict[ActionName, float] = {
    "BROWSER_NAVIGATE": 30,
    "BROWSER_BACK": 30,
    "BROWSER_WAIT": 30,
    "BROWSER_DOWNLOAD": 60,
    "BROWSER_UPLOAD": 60,
}
_USUAL_ROLES: dict[ActionName, Role] = {
    "BROWSER_TYPE": "field",
    "BROWSER_SELECT": "select",
    "BROWSER_CHECK": "choice",
    "BROWSER_UPLOAD": "file",
}


@dataclass(frozen=True)
class Secret:
    """`host` is the only one on whose pages it may be typed."""

    value: str
    host: str | None = None


class Vault:
    """Secrets by name: those given in the instruction, then the environment's, then `saved` ones."""

    def __init__(self, saved: Callable[[str], Secret | None] = lambda name: None) -> None:
        self._saved = saved
        self.known: dict[str, Secret] = {}

    def keep(self, name: str, secret: Secret) -> None:
        register_secret(secret.value)
        self.known[name] = secret

    def get(self, name: str) -> Secret:
        if name not in self.known:
            key = f"LASTRO_BROWSER_SECRET_{name.upper().replace('-', '_')}"
            if not (secret := Secret(value) if (value := variable(key)) else self._saved(name)):
                raise StepError("no_secret", name=name, variable=key)
            self.keep(name, secret)
        return self.known[name]


def prepare(
    action: Action, command: Command, vault: Vault, values: Mapping[str, str], language: Language
) -> tuple[Step, list[str]]:
    """The step, and the criteria that cannot be evaluated. Raises `StepError` if it must not run."""
    context, params = action.context, action.params
    if context and (
        context.user_id not in (None, command.user) or context.session_id not in (None, command.session)
    ):
        raise StepError("other_owner")
    hosts: dict[str, str] = {}

    def filled(text: str, *, typed: bool = False) -> str:
        def fill(found: re.Match[str]) -> str:
            kind, name = found.groups()
            if kind == "value":
                if name not in values:
                    raise StepError("no_value", name=name)
                return values[name]
            # What the user wrote in clear, such as a token in an address, goes back where it was.
            if not (typed or (name.startswith("TYPED_") and name in vault.known)):
                raise StepError("secret_outside_text")
            hosts.update({name: host} if (host := vault.get(name).host) else {})
            return vault.get(name).value

        return PLACEHOLDER.sub(fill, text)

    changes: dict[str, object] = {}
    if params.text:
        changes["text"] = filled(params.text, typed=action.action == "BROWSER_TYPE")
    if params.value:
        changes["value"] = (
            filled(params.value) if isinstance(params.value, str) else list(map(filled, params.value))
        )
    if params.url and action.action != "BROWSER_WAIT":
        changes["url"] = _guarded(filled(params.url), command)
    if params.key and not key_name(params.key):
        raise StepError("bad_key", key=params.key)
    action = action.model_copy(update={"params": params.model_copy(update=changes)})
    checks, unknown = _checks(action)
    step = Step(
        action=action,
        query=_own_query(action),
        checks=checks,
        language=language,
        seconds=params.timeout / 1000 if params.timeout else _SECONDS.get(action.action, _USUAL_SECONDS),
        secrets=[secret.value for secret in vault.known.values()],
        secret_hosts=hosts,
        uploads=[
            str(_upload(path, command))
            for path in ([params.path] if isinstance(params.path, str) else params.path or [])
        ],
        download_folder=str(command.downloads),
    )
    return step, unknown


def _guarded(url: str, command: Command) -> str:
    """An address with no scheme gets one. A session that is open already judges by its own list."""
    url = url.strip()
    if bare := re.match(r"([\w-]+(\.[\w-]+)+|localhost)(:\d+)?(?=[/?#]|$)", url):
        url = f"{'http' if bare[3] or literal(bare[1]) or bare[1] == 'localhost' else 'https'}://{url}"
    refusal = Guard(command.allow).refusal_of(url)
    if refusal and (command.allow or refusal.code == "bad_scheme" or not command.folder.exists()):
        raise StepError(refusal.code, host=f"{refusal.host}:{refusal.port}" if refusal.port else refusal.host)
    return url


def _upload(name: str, command: Command) -> Path:
    """Links are followed first. Another user's downloads are not this user's to send."""
    try:
        path = (command.files / name).resolve()
        others = path.is_relative_to(command.downloads.parent) and not path.is_relative_to(command.downloads)
        if path.is_relative_to(command.files) and path.is_file() and not others:
            return path
    except (OSError, ValueError):
        pass
    raise StepError("outside_folder", path=name, folder=command.files)


def _own_query(action: Action) -> Query | None:
    params, role = action.params, _USUAL_ROLES.get(action.action)
    if action.action == "BROWSER_WAIT":
        return None
    if not (params.selector or params.target):
        return _query(None, Target(role=role), None) if role and role != "select" else None
    return _query(params.selector, params.target, role)


def _query(selector: str | None, target: Target | str | None, usual: Role | None) -> Query | None:
    """A text is first a whole name, then a description. A target with no role is first of the usual one."""
    if not target:
        return Query(label=f'"{selector}"', selector=selector) if selector else None
    readings = [Target(name=target), parse_target(target)] if isinstance(target, str) else [target]
    likely = [reading.model_copy(update={"role": reading.role or usual}) for reading in readings]
    label = f'"{target}"' if isinstance(target, str) else _label(target)
    return Query(label=label, targets=list(dict.fromkeys(likely + readings)))


def _label(target: Target) -> str:
    named = target.name or target.contains
    parts = [
        target.role,
        named and f'"{named}"',
        target.index and f"#{target.index}",
        target.near and f"({target.near})",
    ]
    own = " ".join(str(part) for part in parts if part)
    return f"{_label(target.within)} > {own}" if target.within else own


def _checks(action: Action) -> tuple[list[Check], list[str]]:
    params, given = action.params, list(action.verification.criteria if action.verification else [])
    if action.action == "BROWSER_WAIT":
        gone = params.state == "hidden"
        if params.selector or params.target:
            element = {"selector": params.selector, "target": params.target, "expected": params.text}
            given.append(Criterion.model_validate({"subject": "element", "negate": gone} | element))
        elif params.text:
            given.append(Criterion(subject="text", expected=params.text, negate=gone))
        given += [Criterion(subject="url", expected=params.url, negate=gone)] if params.url else []
    checks, unknown = [], []
    for each in given:
        criterion = criteria.parse_criterion(each) if isinstance(each, str) else each
        query = _query(criterion.selector, criterion.target, None) if criterion else None
        label = each if isinstance(each, str) else criteria.label(each, query.label if query else None)
        if criterion and criteria.can_be_evaluated(criterion):
            checks.append(Check(label=label, criterion=criterion, query=query))
        else:
            unknown.append(label)
    return checks, unknown
