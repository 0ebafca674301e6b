"""The processes that hold sessions' browsers: finding them and ending them. Nothing here drives one."""

import hashlib
import json
import shutil
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from data_contracts.browser_plan import ExecutorName
from lastro.core.settings import Settings, write_private

_SECONDS_TO_DIE = 5


@dataclass(frozen=True)
class Card:
    """How to reach a host. `born` tells it from a later process with the same id."""

    pid: int
    born: float
    port: int
    token: str
    executor: ExecutorName

    def save(self, folder: Path) -> None:
        write_private(folder / "host.json", json.dumps(asdict(self)).encode())


def session_key(user: str, session: str) -> str:
    """Two users' sessions of one name have nothing in common."""
    return hashlib.sha256(json.dumps([user, session]).encode()).hexdigest()[:24]


def folder_of(settings: Settings, user: str, session: str) -> Path:
    return settings.folder("browser", "sessions") / session_key(user, session)


def running(folder: Path) -> Card | None:
    with suppress(OSError, ValueError, TypeError, psutil.Error):
        card = Card(**json.loads((folder / "host.json").read_bytes()))
        process = psutil.Process(card.pid)
        if abs(process.create_time() - card.born) < 2 and process.status() != psutil.STATUS_ZOMBIE:
            return card
    return None


def all_running(settings: Settings) -> set[str]:
    """Their keys."""
    return {folder.name for folder in settings.folder("browser", "sessions").glob("*/") if running(folder)}


def end(folder: Path, grace: float = 0) -> bool:
    """Ends a session's processes and deletes its profile. Returns whether it was running."""
    if not folder.exists():
        return False
    family = []
    if card := running(folder):
        with suppress(psutil.Error):
            host = psutil.Process(card.pid)
            family = [host, *host.children(recursive=True)]
            if _outlast([host], grace):
                host.terminate()
                _outlast([host], 2)
    kill(family)
    end_processes(folder)
    shutil.rmtree(folder, ignore_errors=True)
    return card is not None


def end_processes(folder: Path, spare: int | None = None) -> None:
    """Kills what a session started: the host and its browser are given its folder in their arguments."""
    found = []
    for process in psutil.process_iter(["cmdline"]):
        if process.pid == spare or any(_is_given(folder, each) for each in process.info["cmdline"] or []):
            with suppress(psutil.Error):
                found += [process, *process.children(recursive=True)]
    kill([process for process in found if process.pid != spare])


def _is_given(folder: Path, argument: str) -> bool:
    return f"--user-data-dir={folder}" in argument or f"--lastro-session={folder}" in argument


def with_descendants(processes: list[psutil.Process]) -> list[psutil.Process]:
    """These, and the descendants of the first."""
    with suppress(psutil.Error):
        return [*processes, *processes[0].children(recursive=True)]
    return processes


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    _outlast(processes, _SECONDS_TO_DIE)


def _outlast(processes: list[psutil.Process], seconds: float) -> bool:
    """Whether any is still running after this long. One that only waits for its parent has ended."""

    def runs(process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    deadline = time.monotonic() + seconds
    while (left := any(map(runs, processes))) and time.monotonic() < deadline:
        time.sleep(0.01)
    return left
