"""A Prefect server for one command. It loads in its own process while the command loads in this one."""

import atexit
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from lastro.core import prefect_env, progress
from lastro.core.errors import LastroError
from lastro.core.masking import quote

_SECONDS_TO_STOP = 20
_LEAN = {
    "PREFECT_SERVER_UI_ENABLED": "false",
    # Saving a block registers its type. Prefect's memo would tell later servers that all were registered.
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    "PY_KEY_VALUE_DISABLE_BEARTYPE": "true",  # type checks inside one of the server's libraries
}
# A server that stops stores one last batch, so that must hold all the tasks of a run with many sources.
_ONE_BATCH = {"PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "1000"}


class TemporaryServer:
    """Make it once Prefect's environment is set. It stops with this process, however that ends."""

    def __init__(self) -> None:
        self._is_first = not Path(os.environ["PREFECT_HOME"], "prefect.db").expanduser().exists()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._said: SimpleQueue[str | None] = SimpleQueue()
        self._url: str | None = None
        self.password = prefect_env.password()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "lastro.web.serving.prefect_temporary"],
            env=_LEAN | dict(os.environ) | _ONE_BATCH | {"PREFECT_SERVER_API_AUTH_STRING": self.password},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            start_new_session=True,  # after Ctrl-C it still has the run's end to record
        )
        threading.Thread(target=self._listen, name="temporary server", daemon=True).start()
        atexit.register(self._stop)  # Prefect sends its last logs and events before any such hook

    def address(self, seconds: float) -> str:
        """The API's address, once it answers."""
        if not self._url:
            progress.report(
                "Create Prefect's database, once" if self._is_first else "Start a temporary Prefect server"
            )
            try:
                self._url = self._said.get(timeout=seconds)
            except Empty:
                raise _not_started(f"it took more than {seconds} s") from None
        if not self._url:
            self._errors.seek(0)
            raise _not_started(_cause(self._errors.read().decode(errors="replace")))
        return self._url

    def _listen(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            if line.startswith(b"http://127.0.0.1:"):
                self._said.put(line.decode().strip())
        self._said.put(None)

    def _stop(self) -> None:
        """One that has not answered yet may be migrating. It is left to finish that and stop by itself."""
        assert self._process.stdin
        self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_STOP if self._url else 0.5)
        if self._url:
            self._process.kill()


def _cause(errors: str) -> str:
    """The last exception that a log names."""
    named = [line for line in errors.splitlines() if line.partition(": ")[0].endswith(("Error", "Exception"))]
    return quote(named[-1], 300) if named else "its process ended"


def _not_started(cause: str) -> LastroError:
    return LastroError(f"the temporary Prefect server did not start, so nothing was run: {cause}")
