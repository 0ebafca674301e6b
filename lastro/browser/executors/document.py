"""The current tab, as our page script shows it."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from lastro.browser.executors.driver import (
    SCRIPT,
    TOP,
    Deadline,
    Driver,
    Frame,
    PageGoneError,
    Request,
    page_script,
)

T = TypeVar("T")
POLL_SECONDS = 0.015
_ABSENT = "lastro: not installed"
_DEEPEST_FRAME = 4


@dataclass(frozen=True)
class Element:
    frame: Frame
    number: int
    description: str
    role: str | None = None


class Document:
    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self._loading: list[Request] = []

    def call(self, frame: Frame, method: str, *arguments: object) -> Any:
        if self.is_loading:
            raise PageGoneError("the server has not answered the page's request")
        expression = f"{SCRIPT} ? {SCRIPT}.{method}(...{json.dumps(arguments)}) : {json.dumps(_ABSENT)}"
        if (value := self.driver.evaluate(frame, expression)) == _ABSENT:
            self.driver.evaluate(frame, page_script())
            value = self.driver.evaluate(frame, expression)
        return value

    def on(self, element: Element, method: str, *arguments: object) -> Any:
        return self.call(element.frame, method, element.number, *arguments)

    def in_frames(self, method: str, *arguments: object, frame: Frame = TOP) -> Iterator[tuple[Frame, Any]]:
        """The answer of each visible frame, for a method that lists its own `frames`."""
        answer = self.call(frame, method, *arguments)
        yield frame, answer
        for number in answer.get("frames", []) if len(frame) < _DEEPEST_FRAME else []:
            with suppress(PageGoneError):
                yield from self.in_frames(method, *arguments, frame=(*frame, number))

    def text(self) -> str:
        return "\n".join(answer["text"] for _, answer in self.in_frames("text"))

    def state(self) -> dict[str, Any] | None:
        """None between two documents."""
        try:
            return dict(self.call(TOP, "state"))
        except PageGoneError:
            return None

    @property
    def is_loading(self) -> bool:
        """Chromium holds every call to a page back while its next document is awaited."""
        latest = [request for request in self._loading + self.driver.journal.requests if request.is_top][-1:]
        return any(request.status is None and request.error is None for request in latest)

    def forget_journal(self) -> None:
        self._loading = [
            request for request in self._loading + self.driver.journal.requests if request.is_top
        ][-1:]
        self.driver.journal.clear()

    def until(self, found: Callable[[], T | None], deadline: Deadline) -> T | None:
        """The first true value that it gives, through any navigation; else its last, or None."""
        while True:
            value = None
            with suppress(PageGoneError):
                value = found()
            if value or not deadline.left:
                return value
            self.driver.pump(min(0.2, POLL_SECONDS + deadline.elapsed / 10))
