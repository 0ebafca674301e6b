"""The processes that a service starts, directly or not. Each inherits its mark, however it detaches."""

import logging
import os
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import IO

import psutil

from lastro.browser import hosts
from lastro.core import serving
from lastro.core.settings import Settings
from lastro.web.serving.logs import CHILDREN

_LONGEST_LINE = 2**16


def new_mark(settings: Settings) -> str:
    return f"{serving.home_mark(settings)}.{secrets.token_hex(4)}"


def end_marked(settings: Settings, mark: str, *, spare: Collection[int] = ()) -> None:
    """Kills every process whose mark starts with `mark`, and deletes the profiles of its browsers."""
    spared = {os.getpid(), *(parent.pid for parent in psutil.Process().parents()), *spare}
    sessions = {folder: hosts.running(folder) for folder in settings.home.glob("browser/sessions/*/")}
    found: dict[int, psutil.Process] = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.pid not in spared and process.environ().get(serving.MARK, "").startswith(mark):
                # Chromium overwrites its environment, so it is found through its parent.
                found |= {each.pid: each for each in hosts.with_descendants([process])}
    hosts.kill(list(found.values()))
    for folder, card in sessions.items():
        if card and card.pid in found:
            hosts.end(folder)


def when_orphaned(last_act: Callable[[], object] = lambda: None) -> None:
    """In a `Child`: ends this process as soon as the service is gone, which closes its standard input."""

    def watch() -> None:
        try:
            os.read(0, 1)
            last_act()
        finally:
            os._exit(1)

    threading.Thread(target=watch, name="parent watch", daemon=True).start()


class Child:
    """A module of this package, run in a session of its own so that Ctrl-C reaches only the service."""

    def __init__(
        self,
        module: str,
        arguments: Sequence[str],
        *,
        variables: Mapping[str, str],
        sockets: Sequence[int] = (),
    ) -> None:
        self._command = [sys.executable, "-m", f"{__package__}.{module}", *arguments]
        # With the working folder on the path, a user's `tasks.py` would hide ours.
        self._variables = {**os.environ, **variables, "PYTHONSAFEPATH": "1", "PYTHONUNBUFFERED": "1"}
        self._sockets, self._log = sockets, logging.getLogger(f"{CHILDREN}.{module}")
        self.start()

    def start(self) -> None:
        self.started_at = time.monotonic()
        self.process = subprocess.Popen(
            self._command,
            env=self._variables,
            pass_fds=self._sockets,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        threading.Thread(target=self._copy_to_log, args=(self.process.stdout,), daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self.process.poll() is None

    def wait_or_kill(self, seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(max(seconds, 0))
        self.process.kill()
        self.process.wait()

    def _copy_to_log(self, output: IO[bytes]) -> None:
        with output:
            while line := output.readline(_LONGEST_LINE):
                self._log.info(line.decode(errors="replace").rstrip())
