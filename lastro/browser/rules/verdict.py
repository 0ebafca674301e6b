"""From what was observed of a step to whether it is verified."""

from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from data_contracts.browser import Finding, Verification
from data_contracts.browser_plan import Action
from data_contracts.browser_steps import Observation, SeenRequest
from lastro.browser.findings import against, in_favour, said
from lastro.browser.rules import signs

_NEED_AN_EFFECT = ("BROWSER_CLICK", "BROWSER_PRESS")
_OF_CLICKS = ("script_error", "field_refused")
_OUTCOMES = ("request_ok", "page_loaded", "url_changed", "tab_opened", "downloaded")
_SENDS_NOTHING = ("BROWSER_TYPE", "BROWSER_HOVER", "BROWSER_SCROLL")


def judge(action: Action, seen: Observation, unknown_criteria: Sequence[str]) -> list[Finding]:
    if seen.failure:
        return [seen.failure]
    effects = [f for f in seen.effects if f.code not in _OF_CLICKS or action.action in _NEED_AN_EFFECT]
    effects += [*_requests(action, seen), *_dialogs(action, seen), *_notices(action, seen)]
    effects += [in_favour("downloaded", name=f.name, size=f.size, sha256=f.sha256) for f in seen.files]
    if not seen.came_true:
        effects += _turned_away(seen)
    if seen.came_true or any(f.code in _OUTCOMES for f in effects):  # then it was some other handler's
        effects = [finding for finding in effects if finding.code != "script_error"]
    if seen.came_true or any(notice.tone == "success" for notice in seen.notices):
        effects = [finding for finding in effects if finding.code != "form_returned"]
    if action.action in _NEED_AN_EFFECT and not (effects or seen.own or seen.came_true):
        effects.append(against("no_effect", element=seen.element or action.params.key))
    if action.action == "BROWSER_TYPE":  # the value that was read back says more
        effects = [finding for finding in effects if finding.code != "page_changed"]
    found = [*seen.own, *effects, *seen.checked]
    found += [against("criterion_unknown", criterion=sentence) for sentence in unknown_criteria]
    return found + ([] if "after" in seen.screenshots else [against("no_screenshot")])


def verification(findings: Sequence[Finding]) -> Verification:
    """It takes something in favour, and nothing against. What is against comes first."""
    ordered = sorted({said(f, "en"): f for f in findings}.values(), key=lambda finding: finding.ok)
    return Verification(
        verified=bool(ordered) and ordered[0].ok,
        evidence="; ".join(said(finding, "en") for finding in ordered),
        findings=ordered,
    )


def _requests(action: Action, seen: Observation) -> Iterator[Finding]:
    """A write that fails always counts against; a read, unless it only fetched suggestions or more rows."""
    for request in seen.requests:
        optional = action.action in _SENDS_NOTHING and request.method == "GET" and not request.is_page
        aborted = "ERR_ABORTED" in (request.error or "") and (request.method == "GET" or seen.files)
        if aborted or (optional and not request.guard):
            continue
        if (finding := _of_request(request)).ok and not (
            request.caused and request.status not in range(300, 400)
        ):
            continue
        if (
            finding.ok
            and request.is_page
            and request.method == "GET"
            and request.url == seen.url.partition("#")[0]
        ):
            continue  # the page itself is the evidence
        if not optional:
            yield finding


def _turned_away(seen: Observation) -> Iterator[Finding]:
    """A write that is redirected to a sign-in page was not done, though every answer is a good one."""
    for position, request in enumerate(seen.requests):
        if request.method == "GET" or request.status not in range(300, 400):
            continue
        end = next((r for r in seen.requests[position + 1 :] if signs.is_sign_in(r.url)), None)
        stayed = end and end.method == "GET" and end.status not in range(300, 400)
        if end and stayed and not signs.may_end_at_sign_in(request.url, seen.element or ""):
            yield against("sent_to_sign_in", method=request.method, url=request.url, to=end.url)


def _of_request(request: SeenRequest) -> Finding:
    what = {"method": request.method, "url": request.url}
    if request.guard:
        return against(request.guard, host=urlsplit(request.url).netloc)
    if request.status is None:
        return (
            against("request_broken", error=request.error, **what)
            if request.error
            else against("request_unanswered", **what)
        )
    if request.status >= 400:
        return against("request_failed", status=request.status, **what)
    if request.refusal:
        return against("request_refused", body=request.refusal, **what)
    return in_favour("request_ok", status=request.status, **what)


def _dialogs(action: Action, seen: Observation) -> Iterator[Finding]:
    if action.params.dialog and not seen.dialogs:
        yield against("no_dialog")
    for dialog in seen.dialogs:
        if dialog.kind == "alert" and signs.says_trouble(dialog.message):
            yield against("error_shown", text=dialog.message)
        elif dialog.accepted:
            yield in_favour("dialog_accepted", message=dialog.message)
        elif action.params.dialog == "dismiss":
            yield in_favour("dialog_declined", message=dialog.message)
        else:
            yield against("dialog_dismissed", message=dialog.message or dialog.kind)


def _notices(action: Action, seen: Observation) -> Iterator[Finding]:
    """An error does not count against a plan that expects it, nor against typing into an unfinished form."""
    shown = 0
    for notice in seen.notices:
        if signs.is_under_way(notice):
            continue
        if (
            signs.is_trouble(notice)
            and not _is_expected(notice.text, seen)
            and action.action not in _SENDS_NOTHING
        ):
            yield against("error_shown", text=notice.text)
        elif (shown := shown + 1) <= 3:
            yield in_favour("text_appeared", text=notice.text)


def _is_expected(error: str, seen: Observation) -> bool:
    """A plan that expects "Saved" does not expect "Not saved"."""
    return any(
        text.casefold() in error.casefold() and signs.says_trouble(text) >= signs.says_trouble(error)
        for text in filter(None, seen.came_true)
    )
