"""One command to a browser session, checked."""

import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from data_contracts.base import loads
from data_contracts.browser_plan import ExecutorName, Plan
from lastro.browser import hosts
from lastro.browser.guard import Guard
from lastro.browser.settings import BrowserSettings
from lastro.core.errors import UnreadableError, UsageError
from lastro.core.masking import mask, quote, shortened
from lastro.core.settings import Settings, load
from lastro.core.text import open_text

DEFAULT_USER = "local"
MAX_PLAN_CHARS = 1_000_000
_LONGEST_ID = 200
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)  # as a chat model writes it


class InvalidPlanError(UsageError):
    pass


@dataclass(frozen=True, kw_only=True)
class Command:
    run_id: str
    user: str
    session: str
    is_named: bool
    allow: list[str]
    executor: ExecutorName | None
    headed: bool
    inline: bool
    settings: Settings
    browser_settings: BrowserSettings

    @property
    def folder(self) -> Path:
        return hosts.folder_of(self.settings, self.user, self.session)

    @property
    def files(self) -> Path:
        chosen = self.browser_settings.files
        return chosen.expanduser().resolve() if chosen else self.settings.folder("browser", "files")

    @property
    def downloads(self) -> Path:
        own = DEFAULT_USER if self.user == DEFAULT_USER else hosts.session_key(self.user, "")
        return self.files / "downloads" / own


def command(
    run_id: str,
    settings: Settings,
    *,
    user: str | None = None,
    session: str | None = None,
    allow: Sequence[str] | str | None = None,
    executor: ExecutorName | None = None,
    headed: bool = False,
    inline: bool = False,
    saved: Mapping[str, Any] | None = None,
) -> Command:
    """`saved` has a block's settings, which the environment's win over. Raises `UsageError`."""
    chosen = load(BrowserSettings)
    unset = BrowserSettings.model_fields.keys() - chosen.model_fields_set
    chosen = chosen.model_copy(update={k: v for k, v in (saved or {}).items() if k in unset and v})
    for name, value in (("user", user), ("session", session)):
        if value and not (isinstance(value, str) and value.isprintable() and len(value) <= _LONGEST_ID):
            raise UsageError(f"--{name}: write printable text of at most {_LONGEST_ID} characters")
    if executor and executor not in get_args(ExecutorName):
        raise UsageError(f"--executor: write one of {', '.join(get_args(ExecutorName))}")
    listed = [allow] if isinstance(allow, str) else allow or [chosen.allow]
    hosts_allowed = [host for each in listed for host in each.replace(",", " ").split()]
    Guard(hosts_allowed)
    return Command(
        run_id=run_id,
        user=user or DEFAULT_USER,
        session=session or f"once-{secrets.token_hex(6)}",
        is_named=bool(session),
        allow=hosts_allowed,
        executor=executor or None,
        headed=headed,
        inline=inline,
        settings=settings,
        browser_settings=chosen,
    )


def read_plan(path: Path) -> str:
    try:
        with open_text(path) as file:
            text = file.read(MAX_PLAN_CHARS + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except (UnreadableError, UnicodeError):
        raise UsageError(f"{path}: it is not a text file") from None
    return text


def checked_plan(given: object) -> Plan:
    """From a plan, its JSON or its JSON text; also from a list of actions, or one. No input is quoted."""
    if isinstance(given, str):
        if len(given) > MAX_PLAN_CHARS:
            raise InvalidPlanError(f"a plan has at most {MAX_PLAN_CHARS:,} characters")
        try:
            given = loads(fenced[1] if (fenced := _FENCED.fullmatch(given.strip())) else given)
        except ValueError as error:
            raise InvalidPlanError(f"it is not JSON: {error}") from None
        except RecursionError:
            raise InvalidPlanError("its JSON is nested too deeply") from None
    if isinstance(given, list) or (isinstance(given, dict) and "action" in given):
        given = {"actions": given if isinstance(given, list) else [given]}
    try:
        return Plan.model_validate(given)
    except ValidationError as error:
        problem = max(error.errors(), key=lambda each: (-_step_of(each["loc"]), len(each["loc"])))
        place = ".".join(shortened(str(part)) for part in problem["loc"] if "[" not in str(part))
        named = (
            f" {quote(problem['input'])}"
            if place.endswith(".action") and isinstance(problem["input"], str)
            else ""
        )
        reason = problem["msg"].removeprefix("Value error, ")
        raise InvalidPlanError(mask(f"{place or 'plan'}{named}: {reason}")) from None


def _step_of(place: tuple[int | str, ...]) -> int:
    return next((part for part in place if isinstance(part, int)), -1)
