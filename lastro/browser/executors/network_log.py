"""Turns Chromium's `Network.*` events into the journal's requests."""

from collections.abc import Mapping
from typing import Any

from lastro.browser.executors.driver import Journal, Request


class NetworkLog:
    """One serves all the tabs and frames of a browser, as a request may begin in one and end in another."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._open: dict[str, Request] = {}

    def record(self, method: str, params: Mapping[str, Any], *, top_frame: str | None) -> None:
        """`top_frame` is the id of the top frame of the event's tab. Other events are ignored."""
        if method == "Network.requestWillBeSent":
            if redirect := params.get("redirectResponse"):
                self._answer(params["requestId"], status=redirect["status"])
            self._begin(params, top_frame)
        elif method == "Network.responseReceived":
            self._answer(params["requestId"], status=params["response"]["status"])
        elif method == "Network.loadingFailed":
            self._answer(params["requestId"], error=params.get("errorText") or "net::ERR_FAILED")

    def _begin(self, params: Mapping[str, Any], top_frame: str | None) -> None:
        url, kind = params["request"]["url"], params.get("type", "other").lower()
        is_icon = kind == "other" and url.endswith("/favicon.ico")
        if url.startswith(("http:", "https:")) and kind != "preflight" and not is_icon:
            is_top = kind == "document" and top_frame is not None and params.get("frameId") == top_frame
            request = Request(params["request"]["method"], url, kind, is_top)
            self._open[params["requestId"]] = request
            self._journal.requests.append(request)

    def _answer(self, request_id: str, status: int | None = None, error: str | None = None) -> None:
        """The first answer stands: Chromium reports a download, or a 204, as aborted after its status."""
        if request := self._open.pop(request_id, None):
            request.status, request.error = status, error
