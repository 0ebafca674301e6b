"""From what was observed of a step to whether it is verified."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from data_contracts.browser import Finding, Verification
from data_contracts.browser_plan import Action
from data_contracts.browser_steps import Notice, Observation, SeenRequest
from lastro.browser.findings import against, in_favour, said
from lastro.core.text import unaccented

_NEED_AN_EFFECT = ("BROWSER_CLICK", "BROWSER_PRESS")
_SENDS_NOTHING = ("BROWSER_TYPE", "BROWSER_HOVER", "BROWSER_SCROLL")
_TROUBLE = re.compile(
    r"(?<!no )(?<!sem )(?<!\b0 )(?<!nenhum )\b(errors?|erros?|failed|failure|falha|falhou|invalid[oa]?s?"
    r"|incorret[oa]s?|incorrect|denied|negad[oa]|recusad[oa]|declined|rejected|rejeitad[oa]|unable to"
    r"|could ?n.?.t|nao foi possivel|nao (foi|pode ser) salv[oa]|not saved|already (exists|taken|in use)"
    r"|ja (existe|cadastrad[oa])|is required|(e|campo) obrigatorio|try again|tente novamente|went wrong"
    r"|deu errado|insuficiente|insufficient)\b"
)
_LONGEST_MESSAGE = 160


def is_trouble(notice: Notice) -> bool:
    """By its markup or, if it is short enough to be a message and is not marked a success, by its words."""
    if notice.tone:
        return notice.tone == "error"
    return len(notice.text) <= _LONGEST_MESSAGE and bool(_TROUBLE.search(unaccented(notice.text)))


def judge(action: Action, seen: Observation, unknown_criteria: Sequence[str]) -> list[Finding]:
    if seen.failure:
        return [seen.failure]
    effects = [*seen.effects, *_requests(action, seen), *_dialogs(action, seen), *_notices(action, seen)]
    effects += [in_favour("downloaded", name=f.name, size=f.size, sha256=f.sha256) for f in seen.files]
    if seen.came_true or any(notice.tone == "success" for notice in seen.notices):
        effects = [finding for finding in effects if finding.code != "form_returned"]
    if action.action in _NEED_AN_EFFECT and not (effects or seen.own or seen.came_true):
        effects.append(against("no_effect", element=seen.element or action.params.key))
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
    for dialog in seen.dialogs:
        if dialog.kind == "alert" and is_trouble(Notice(text=dialog.message)):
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
        expected = any(text.casefold() in notice.text.casefold() for text in seen.came_true if text)
        if is_trouble(notice) and not expected and action.action not in _SENDS_NOTHING:
            yield against("error_shown", text=notice.text)
        elif (shown := shown + 1) <= 3:
            yield in_favour("text_appeared", text=notice.text)
