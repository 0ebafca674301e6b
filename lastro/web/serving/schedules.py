"""Turns a schedule on when what it works on is saved, and off when that is gone."""

import logging
import threading
from collections.abc import Callable, Mapping

from blocks.saved import Defaults, load_defaults
from blocks.schedules import saved_sources, watched_questions
from lastro.web.serving.prefect_api import PrefectApi

WAITING = "nothing-saved"
NEEDS: dict[str, Callable[[Defaults], object]] = {
    "credit-hourly": saved_sources,
    "research-watchlist": watched_questions,
}
_SECONDS_BETWEEN_LOOKS = 5
_log = logging.getLogger("lastro.serve")


def follow_what_is_saved(api: PrefectApi, deployments: Mapping[str, str], stopping: threading.Event) -> None:
    known: dict[str, bool] = {}
    complaint = None
    while not stopping.is_set():
        try:
            defaults = load_defaults()
            for name in NEEDS.keys() & deployments.keys():
                if (is_saved := bool(NEEDS[name](defaults))) != known.get(name):
                    _switch(api, deployments[name], is_saved=is_saved)
                    known[name] = is_saved
            complaint = None
        except Exception as error:
            if complaint != (complaint := str(error)) and not stopping.is_set():
                _log.warning("The schedules cannot be checked: %s", complaint)
        stopping.wait(_SECONDS_BETWEEN_LOOKS)


def _switch(api: PrefectApi, key: str, *, is_saved: bool) -> None:
    """The tag tells a schedule that waits from one that the user paused, which is left paused."""
    deployment = api.call("GET", f"/deployments/{key}")
    if is_saved == (WAITING in deployment["tags"]):
        for schedule in deployment["schedules"]:
            api.call("PATCH", f"/deployments/{key}/schedules/{schedule['id']}", {"active": is_saved})
        api.call("PATCH", f"/deployments/{key}", {"tags": sorted(set(deployment["tags"]) ^ {WAITING})})
        _log.info("The schedule of %s is now %s", deployment["name"], "on" if is_saved else "off")
