"""What the router hands to the reporter, and the result of a browser session's command."""

from typing import Any, Literal

from data_contracts.base import Count, Text, UtcTime
from data_contracts.browser_plan import ActionName, BrowserContract, ExecutorName, Plan

Status = Literal["verified", "unverified", "failed"]


class Finding(BrowserContract):
    """One observation for or against a step. Its `code` and `values` can be put in either language."""

    code: Text
    ok: bool
    values: dict[str, str] = {}


class Verification(BrowserContract):
    method: Text = "dom"
    verified: bool
    evidence: str
    findings: list[Finding] = []


class Screenshots(BrowserContract):
    before: Text | None = None
    after: Text | None = None


class EvidenceFile(BrowserContract):
    """`personal` says that the page showed a CPF."""

    kind: Literal["before", "after"]
    path: Text
    sha256: Text
    bytes: Count
    personal: bool = False


class ActionResult(BrowserContract):
    """`success` says that the action was carried out, and `verification` that it had its effect.

    A screenshot is a file's path, or on request a data URL.
    """

    success: bool
    action: ActionName | None = None
    executed_at: UtcTime | None = None
    execution_time: Count | None = None
    executor: ExecutorName | None = None
    result: dict[str, Any] = {}
    screenshot: Text | None = None
    screenshots: Screenshots = Screenshots()
    files: list[EvidenceFile] = []
    verification: Verification
    error: Text | None = None
    logs: list[str] = []


class SessionResult(BrowserContract):
    """A command's plan, the results of the steps that ran, and a report made from those results alone.

    `discarded` has a model's steps that failed without touching the page, and were planned again.
    """

    status: Status
    plan: Plan | None
    results: list[ActionResult]
    report: Text
    discarded: list[ActionResult] = []
    run_id: Text | None = None
    session_id: Text | None = None


class AuditRow(BrowserContract):
    """A row of `execution_audit_trail`: one step, or a command that ran none."""

    run_id: Text
    user_id: Text
    session_id: Text
    user_message: str
    step: Count | None
    action: ActionName | None
    success: bool | None
    verification: Verification | None
    screenshot: Text | None
    files: list[EvidenceFile]
    execution_time: Count | None
    executed_at: UtcTime
    status: Status | None
    executor_response: str | None


class OpenSession(BrowserContract):
    """A named session whose browser is running."""

    session_id: Text
    user_id: Text
    executor: ExecutorName
    url: str | None
    created_at: UtcTime
    last_used_at: UtcTime


class PageElement(BrowserContract):
    """`selector` finds it again for as long as the page stays loaded."""

    role: str
    name: str
    selector: Text
    value: str | None = None
    options: list[str] = []
    state: list[str] = []


class PageSnapshot(BrowserContract):
    """A page as a model may see it: with no password, secret or CPF."""

    url: str
    title: str
    text: str
    elements: list[PageElement]
    tabs: list[str] = []
