"""The actions of the mouse and of single keys."""

from lastro.browser.executors import moving
from lastro.browser.executors.document import Element
from lastro.browser.executors.driver import TOP, Frame
from lastro.browser.executors.scene import Scene
from lastro.browser.findings import StepError, against, in_favour
from lastro.browser.rules.values import key_name

_SCROLLING_KEYS = ("PageUp", "PageDown", "Home", "End", "Space", "ArrowUp", "ArrowDown")


def click(scene: Scene) -> None:
    reached = scene.reach()
    is_field = scene.field(reached.element)["takesText"]
    _check_fields(scene, reached.element)
    watch = scene.click(reached, count=scene.params.clicks or 1, needs_effect=not is_field)
    if watch.changed("holdsFocus"):
        scene.own.append(in_favour("focused", element=watch.changed("focus")))
    elif watch.changed("scrolled") and not (scene.effects or watch.state.get("url", "").endswith("#")):
        scene.own.append(in_favour("page_changed", what="scroll"))


def _check_fields(scene: Scene, element: Element) -> None:
    """So that a form is not sent without a text that an earlier step reported as typed."""
    if emptied := scene.page.on(element, "emptied"):
        raise StepError("value_lost", element=emptied)


def hover(scene: Scene) -> None:
    reached = scene.reach()
    with scene.watching(reached.element, hovers=True):
        scene.driver.move(reached.x, reached.y)
    over = scene.page.on(reached.element, "isHovered")
    scene.own.append(
        (in_favour if over else against)("hovering" if over else "gone", element=reached.element.description)
    )


def press(scene: Scene) -> None:
    if not (key := key_name(scene.params.key or "")):
        raise StepError("bad_key", key=scene.params.key)
    element = scene.element = scene.reach().element if scene.step.query else _focused(scene, TOP)
    if element and not scene.page.on(element, "focus", False) and scene.step.query:
        raise StepError("no_focus", element=element.description)
    if element:
        _check_fields(scene, element)
    with scene.watching(element, needs_effect=not key.endswith("Tab")) as watch:
        scene.driver.press(key)
    scene.data["key"] = key
    if (
        key.endswith(("Tab", "ArrowUp", "ArrowDown"))
        and watch.changed("focusMoved")
        and watch.changed("focus")
    ):
        scene.own.append(in_favour("focused", element=watch.changed("focus")))
    elif key in _SCROLLING_KEYS and watch.changed("scrolled"):
        scene.own.append(in_favour("page_changed", what="scroll"))
    elif key != "Enter" and watch.changed("selectionMoved"):
        scene.own.append(in_favour("page_changed", what="selection"))


def _focused(scene: Scene, frame: Frame) -> Element | None:
    if not (found := scene.page.call(frame, "focused")):
        return None
    return (
        _focused(scene, (*frame, found["number"]))
        if found["isFrame"]
        else Element(frame, found["number"], found["description"])
    )


def download(scene: Scene) -> None:
    if scene.params.url:
        moving.navigate(scene, needs_file=True)
    else:
        scene.click(scene.reach(), needs_file=True)
    if not scene.driver.journal.downloads:
        scene.own.append(against("no_download"))
