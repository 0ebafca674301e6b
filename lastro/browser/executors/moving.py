"""The actions that move between pages and tabs, or within a page."""

from contextlib import suppress

from lastro.browser.executors.driver import TOP, NavigationError, PageGoneError
from lastro.browser.executors.scene import Scene
from lastro.browser.findings import StepError, against, in_favour
from lastro.core.text import unaccented


def navigate(scene: Scene, *, needs_file: bool = False) -> None:
    url, error = scene.params.url or "", None
    with scene.watching(needs_file=needs_file) as watch:
        try:
            scene.driver.navigate(url, scene.step.seconds)
        except NavigationError as raised:
            error = str(raised)
            watch.give_up()
    pages = [request for request in scene.requests if request.is_page]
    if refused := next((request for request in pages if request.guard), None):
        scene.acted = refused is not pages[0]
        raise StepError(refused.guard or "", host=refused.url.split("/")[2])
    if (
        error
        and not any((request.status or 0) >= 400 for request in pages)
        and not scene.driver.journal.dialogs
    ):
        raise StepError("navigation_failed", url=url, error=error)
    scene.requests, scene.notices = pages, []
    if not (scene.effects or error or scene.driver.journal.downloads) and watch.state.get("url") == url:
        scene.own.append(in_favour("page_loaded", title=watch.state["title"], url=url))
    elif not (scene.effects or error or scene.driver.journal.downloads):
        raise StepError("navigation_failed", url=url, error="no page came")


def back(scene: Scene) -> None:
    if scene.page.call(TOP, "state")["history"] < 2:
        raise StepError("no_history")
    with scene.watching(needs_effect=True) as watch:
        scene.driver.back()
    if watch.state.get("url") == "about:blank":
        with suppress(PageGoneError):
            scene.driver.evaluate(TOP, "history.forward()")
        raise StepError("no_history")
    if not any(finding.code in ("page_loaded", "url_changed") for finding in scene.effects):
        raise StepError("no_history")


def switch_tab(scene: Scene) -> None:
    """By number from 1, or from -1 at the end; by part of its title or address; else to the newest."""
    wanted = scene.params.tab
    wanted = int(wanted) if isinstance(wanted, str) and wanted.lstrip("-").isdecimal() else wanted

    def choose() -> int:
        tabs = scene.driver.tabs()
        if isinstance(wanted, str):
            found = [n for n, tab in enumerate(tabs) if unaccented(wanted) == unaccented(tab.title)]
            found = found or [
                n for n, t in enumerate(tabs) if unaccented(wanted) in unaccented(f"{t.title} {t.url}")
            ]
        elif wanted is None:
            found = [len(tabs) - 1] if len(tabs) > 1 else []
        else:
            found = [wanted - 1 if wanted > 0 else len(tabs) + wanted] if 0 < abs(wanted) <= len(tabs) else []
        if len(found) != 1:
            listed = "; ".join(f"{n}) {tab.title or tab.url}" for n, tab in enumerate(tabs, 1))
            raise StepError("no_tab", tab=wanted or -1, tabs=listed)
        scene.driver.activate(tabs[found[0]].id)
        return found[0] + 1

    number = scene.patiently(choose)
    state = scene.patiently(lambda: scene.page.call(TOP, "state"))
    scene.own.append(in_favour("tab_current", tab=number, title=state["title"], url=state["url"]))


def scroll(scene: Scene) -> None:
    element = scene.find() if scene.step.query else None
    direction = scene.params.direction or (None if element and not scene.params.amount else "down")
    moved = {}
    with scene.watching(element):
        moved = scene.page.call(
            element.frame if element else TOP,
            "scroll",
            element and element.number,
            direction,
            scene.params.amount,
        )
    if not moved:
        raise StepError("page_unreadable", reason="it was replaced while scrolling")
    scene.data["scrollTop"] = moved["to"]
    if element and not direction:
        seen = in_favour("in_view", element=element.description)
        scene.own.append(seen if moved["inView"] else against("hidden", element=element.description))
    elif moved["from"] != moved["to"]:
        scene.own.append(in_favour("scrolled", start=moved["from"], end=moved["to"]))
    else:
        there = direction in ("top", "bottom")
        scene.own.append(in_favour("already_there", end=moved["to"]) if there else against("did_not_scroll"))
