"""How other processes with the same home find a running `lastro serve`."""

import hashlib
import json
import os.path
import platform
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from lastro.core.settings import Settings, variables, write_private

MARK = "STARTED_BY_LASTRO_SERVE"  # the variable that every process of a service inherits
_PREFIXES = ("LASTRO_", "BRAPI_", "TAVILY_", "SERPER_", "BCB_")
_OF_NO_FLOW = ("LASTRO_HOME", "LASTRO_API_TOKEN")
_SQLITE = "sqlite:///"


@dataclass(frozen=True)
class Serving:
    """`local_key` lets the user's own commands hand work over, and is new at each start."""

    url: str
    prefect_api_url: str
    local_key: str = field(repr=False)
    prefect_auth: str | None = field(default=None, repr=False)


def lock(settings: Settings) -> FileLock:
    """Held for as long as the service runs."""
    return FileLock(settings.folder() / "serve.lock", thread_local=False)


def home_mark(settings: Settings) -> str:
    """How the marks of this home's services start, and the version of the flows that they run."""
    return "serve-" + hashlib.sha256(os.fsencode(f"{platform.node()}:{settings.home}")).hexdigest()[:12]


def flow_version() -> str | None:
    """In a service's processes, what tells the runs that it cut off from other processes' runs."""
    return os.environ.get(MARK, "").partition(".")[0] or None


def announce(settings: Settings, serving: Serving | None) -> None:
    if serving:
        write_private(_record(settings), json.dumps(asdict(serving)).encode())
    else:
        _record(settings).unlink(missing_ok=True)


def find(settings: Settings) -> Serving | None:
    """None also if a killed service left its record, since its port may now be a stranger's."""
    try:
        found = Serving(**json.loads(_record(settings).read_bytes()))
        with lock(settings).acquire(blocking=False):
            return None
    except Timeout:
        return found
    except (OSError, ValueError, TypeError):
        return None


def _record(settings: Settings) -> Path:
    return settings.home / "serve.json"


def shared_variables(also: Collection[str] = ()) -> dict[str, str]:
    """The variables that decide what a flow does, with relative paths made absolute."""
    chosen = {
        name: value
        for name, value in variables().items()
        if name in also or (name.startswith(_PREFIXES) and name not in _OF_NO_FLOW)
    }
    for name, value in chosen.items():
        scheme = _SQLITE if value.startswith(_SQLITE) else ""
        if scheme or name.endswith(("_PATH", "_FILES")):
            chosen[name] = scheme + os.path.abspath(os.path.expanduser(value.removeprefix(scheme)))  # noqa: PTH100, PTH111
    return {"LASTRO_DATABASE_URL": ""} | chosen
