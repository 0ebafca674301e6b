"""What the router hands to a session's browser, and what it gets back."""

from typing import Any, Literal

from data_contracts.base import Count, Text
from data_contracts.browser import Finding
from data_contracts.browser_plan import Action, BrowserContract, Criterion, Language, Target


class Query(BrowserContract):
    """A selector, or readings of one target, of which the first that matches counts."""

    label: Text
    selector: Text | None = None
    targets: list[Target] = []


class Check(BrowserContract):
    label: Text
    criterion: Criterion
    query: Query | None = None


class Step(BrowserContract):
    """An action that has passed the guards, with its secrets and values filled in."""

    action: Action
    query: Query | None = None
    checks: list[Check] = []
    language: Language = "pt"
    seconds: float
    secrets: list[str] = []
    secret_hosts: dict[str, Text] = {}
    uploads: list[Text] = []
    download_folder: Text


class SeenRequest(BrowserContract):
    """`caused` is true when the request was traced to the action. `refusal` is an error in a 2xx body."""

    method: Text
    url: str
    is_page: bool
    caused: bool
    status: int | None = None
    error: str | None = None
    refusal: str | None = None
    guard: Text | None = None


class SeenDialog(BrowserContract):
    kind: Text
    message: str
    accepted: bool


class Notice(BrowserContract):
    """`words` is the part of `text` that may be a message: not a table, a panel, or what was typed."""

    text: str
    words: str | None = None
    tone: Literal["error", "success"] | None = None


class SavedFile(BrowserContract):
    name: Text
    path: Text
    size: Count
    sha256: Text


class Observation(BrowserContract):
    """All that was seen of one step, with no secret in it. It holds no verdict.

    `acted` is false only if the page surely got no input. `own` are the action's own checks, and `checked`
    its criteria. Screenshots are PNGs in base64.
    """

    acted: bool
    failure: Finding | None = None
    element: str | None = None
    url: str = ""
    title: str = ""
    status: int | None = None
    tab: Count = 0
    data: dict[str, Any] = {}
    own: list[Finding] = []
    checked: list[Finding] = []
    came_true: list[str] = []
    effects: list[Finding] = []
    notices: list[Notice] = []
    requests: list[SeenRequest] = []
    dialogs: list[SeenDialog] = []
    files: list[SavedFile] = []
    typed_secret: bool = False
    screenshots: dict[Literal["before", "after"], str] = {}
    personal: bool = False
