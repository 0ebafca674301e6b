"""The reporter: words for a person, made from the results alone."""

from collections.abc import Sequence

from data_contracts.browser import ActionResult, Finding, Status
from data_contracts.browser_plan import Language
from lastro.browser.findings import phrase, said

_ADVICE = {
    "next_name_it": ("not_found", "not_found_but", "ambiguous", "hidden"),
    "next_uncover": ("covered",),
    "next_allow": ("host_not_allowed", "private_address"),
    "next_accept": ("dialog_dismissed",),
    "next_look": ("browser_died", "browser_hung", "page_unreadable"),
}


def status(results: Sequence[ActionResult], total: int, *, finished: bool) -> Status:
    if not results or not all(result.success for result in results):
        return "failed"
    complete = finished and len(results) == total and all(result.verification.verified for result in results)
    return "verified" if complete else "unverified"


def report(
    results: Sequence[ActionResult],
    total: int,
    language: Language,
    *,
    obstacle: Finding | str | None = None,
    discarded: int = 0,
    named_session: bool = False,
) -> str:
    """`obstacle` is what stopped the command outside any step: a refusal, or a question for the user."""
    outcome = status(results, total, finished=obstacle is None)
    stopped = bool(results) and not results[-1].verification.verified
    headline = outcome if stopped or outcome == "verified" else "unfinished" if results else "nothing_run"
    lines = [phrase(headline, language, count=len(results), step=len(results), total=total)]
    for number, result in enumerate(results, 1):
        findings = result.verification.findings
        what = " ".join([phrase(str(result.action), language), result.result.get("element") or ""]).strip()
        lines.append(f"{number}. {'✓' if result.verification.verified else '✗'} {what}")
        lines += [f"   - {said(finding, language)}" for finding in findings]
    if obstacle:
        lines.append(obstacle if isinstance(obstacle, str) else said(obstacle, language))
    if results and total > len(results):
        lines.append(phrase("not_run", language, count=total - len(results)))
    if discarded:
        lines.append(phrase("replanned", language, count=discarded))
    if results and results[-1].files:
        lines.append(phrase("screenshot", language, path=results[-1].files[-1].path))
    if not isinstance(obstacle, str):
        cause = results[-1].verification.findings[0] if stopped else obstacle
        lines.append(
            phrase("next", language, advice=phrase(_advice(outcome, cause, named_session), language))
        )
    return "\n".join(lines)


def _advice(outcome: Status, cause: Finding | None, named_session: bool) -> str:
    if cause is None:
        return "next_go_on" if named_session else "next_name_a_session"
    usual = "next_look" if outcome == "unverified" else "next_fix"
    return next((advice for advice, codes in _ADVICE.items() if cause.code in codes), usual)
