"""The actions that only look, and the criteria of any action."""

from data_contracts.browser import Finding, PageSnapshot
from data_contracts.browser_steps import Check
from lastro.browser.executors import locating
from lastro.browser.executors.document import Document, Element
from lastro.browser.executors.driver import TOP, Deadline, PageGoneError
from lastro.browser.executors.scene import Scene
from lastro.browser.findings import StepError, against, in_favour
from lastro.browser.rules import criteria, values
from lastro.browser.rules.redaction import Redactor
from lastro.core.masking import mask

_MOST_ITEMS = 1000
_SNAPSHOT_CHARS, _SNAPSHOT_ELEMENTS = 4000, 150
_EXCERPT_CHARS = 120


def extract(scene: Scene) -> None:
    if not scene.step.query:
        text = scene.data["text"] = scene.page.text().strip()
    elif scene.params.all:
        found = scene.patiently(lambda: locating.matching(scene.page, scene.query))[:_MOST_ITEMS]
        read = (scene.page.on(element, "extract", scene.params.attribute) or {} for element in found)
        items = scene.data["items"] = [each["text"] for each in read if each.get("text")]
        scene.data["text"] = "\n".join(items)
        scene.own.append(
            in_favour("items_read", count=len(items))
            if items
            else against("nothing_read", element=scene.query.label)
        )
        return
    else:
        content = scene.page.on(
            scene.find(hidden_too=bool(scene.params.attribute)), "extract", scene.params.attribute
        )
        scene.data |= {name: value for name, value in (content or {}).items() if value is not None}
        text = scene.data.get("text", "")
        if scene.params.save_as and scene.element and scene.element.role == "password":
            text = scene.data["text"] = ""  # what was read is a mask
    if scene.params.word:
        text = scene.data["text"] = values.word_at(text, scene.params.word)
    what = scene.element.description if scene.element else "page"
    scene.own.append(in_favour("text_read", text=text) if text else against("nothing_read", element=what))


def screenshot(scene: Scene) -> None:
    state = scene.page.call(TOP, "state")
    scene.own.append(in_favour("screenshot_taken", title=state["title"], url=state["url"]))


def wait(scene: Scene) -> None:
    """What it waits for is among the step's checks. With none, it waits for the time, or for a quiet page."""
    if seconds := scene.params.seconds:
        scene.driver.pump(seconds)
        scene.own.append(in_favour("waited", seconds=f"{seconds:g}"))
    elif not scene.step.checks:
        with scene.watching() as watch:
            scene.acted = False
        if watch.state.get("ready") == "complete":
            scene.own.append(in_favour("page_loaded", title=watch.state["title"], url=watch.state["url"]))


def evaluate(page: Document, check: Check, acted_on: Element | None) -> Finding:
    try:
        holds, actual = _observe(page, check, acted_on)
    except (StepError, PageGoneError):
        return against("criterion_unknown", criterion=check.label)
    if holds != check.criterion.negate:
        return in_favour("criterion_met", criterion=check.label)
    return against("criterion_failed", criterion=check.label, actual=actual)


def await_all(
    page: Document, checks: list[Check], acted_on: Element | None, deadline: Deadline
) -> list[Finding]:
    found: list[Finding] = []

    def all_hold() -> bool:
        found[:] = [evaluate(page, check, acted_on) for check in checks]
        return all(finding.ok for finding in found)

    page.until(all_hold, deadline)
    return found


def _observe(page: Document, check: Check, acted_on: Element | None) -> tuple[bool, str]:
    criterion = check.criterion
    if criterion.subject in ("title", "url"):
        actual = page.call(TOP, "state")[criterion.subject]
        return criteria.holds(criterion, actual), f"'{actual}'"
    if criterion.subject == "text" and not check.query:
        return criteria.holds(criterion, text := page.text()), _excerpt(text)
    if criterion.subject == "element" and check.query and criterion.expected is None:
        try:
            return True, locating.matching(page, check.query)[0].description
        except StepError as error:
            if error.finding.code == "bad_selector":
                raise
            return False, "0"
    if not (element := locating.only(page, check.query) if check.query else acted_on):
        raise StepError("no_page")
    if not (content := page.on(element, "extract", None)):
        raise StepError("gone")
    return criteria.holds(criterion, content["text"]), _excerpt(content["text"])


def _excerpt(text: str) -> str:
    """Whole words, so that no secret is cut where redaction would miss it."""
    words = " ".join(text.split())
    return (
        f"'{words}'" if len(words) <= _EXCERPT_CHARS else f"'{words[:_EXCERPT_CHARS].rpartition(' ')[0]} …'"
    )


def snapshot(page: Document, redactor: Redactor) -> PageSnapshot:
    state, frames = page.call(TOP, "state"), list(page.in_frames("text"))
    elements = [element for frame, _ in frames for element in page.call(frame, "snapshot")][
        :_SNAPSHOT_ELEMENTS
    ]

    def safe(text: str) -> str:
        return mask(redactor.text(text))

    for element in elements:
        element.update(name=safe(element["name"]), options=[safe(option) for option in element["options"]])
        element["value"] = element["value"] and safe(element["value"])
    return PageSnapshot(
        url=safe(state["url"]),
        title=safe(state["title"]),
        text=safe("\n".join(answer["text"] for _, answer in frames))[:_SNAPSHOT_CHARS],
        elements=elements,
        tabs=[safe(tab.title or tab.url) for tab in page.driver.tabs()],
    )
