"""The harness's side of the fork server, and of each run's process."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from pathlib import Path

import psutil

from tests.support.services import background

PATIENCE = 180  # seconds of silence that make a hang
_THEIRS = ("LASTRO_", "PREFECT_")


@contextmanager
def fork_server(prefect_url=None, imports=()):
    """Yields a function that starts a job, and returns its `Process`."""
    with tempfile.TemporaryDirectory(prefix="lastro-faults-") as folder:
        yield from _fork_server(Path(folder), prefect_url, imports)


def _fork_server(folder, prefect_url, imports):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(_THEIRS)} | {
        "LASTRO_HOME": str(folder / "home"),
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "PYTHONHASHSEED": "0",
        "OPENBLAS_NUM_THREADS": "1",
    }
    ours, theirs = socket.socketpair()
    command = [sys.executable, "-m", "tests.faults.worker", str(theirs.fileno()), *imports]
    if prefect_url:
        environment["PREFECT_API_URL"] = prefect_url
        command += ["flows.credit"]
    log = folder / "runs.log"

    def start(job):
        channel, far_end = Pipe()
        try:
            with far_end:
                socket.send_fds(ours, [b"."], [far_end.fileno()])
            channel.send(job)
            return Process(channel)
        except (EOFError, ConnectionError):
            raise RuntimeError(f"the fork server has died:\n{log.read_text()[-3000:]}") from None

    options = {"env": environment, "cwd": folder, "pass_fds": [theirs.fileno()], "stdin": subprocess.DEVNULL}
    with background(command, log, **options), ours:
        theirs.close()
        yield start


class Process:
    """`ending` becomes `result`, `error` (one of Lastro's), `killed`, `crash` or `hang`."""

    def __init__(self, channel):
        self._channel, self.pid = channel, channel.recv()
        self.ending = self.output = self.calls = None
        self.killed = False
        self.stalled = threading.Event()  # it waits for a lock, or has ended

    def follow(self, on_point):
        """Returns when the process ends. It stands still at each point until `on_point` returns."""
        with self._channel, suppress(EOFError, ConnectionError):
            try:
                while self._channel.poll(PATIENCE):
                    kind, *content = self._channel.recv()
                    if kind != "point":
                        self.ending, (self.output, self.calls) = kind, content
                        break
                    if content[1] == "waiting":
                        self.stalled.set()
                    on_point(*content)
                    self._channel.send(None)
                else:
                    self.kill()
                    self.ending, self.output = "hang", f"silent for {PATIENCE} s"
            finally:
                if not self.ending:
                    self.ending, self.output = ("killed", "") if self.killed else ("crash", "it vanished")
                self.stalled.set()

    def kill(self):
        """Returns whether it was running, once it is not."""
        if self.ending or self.killed:
            return False
        self.killed = True
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self.pid)
            process.send_signal(signal.SIGKILL)
            process.wait(PATIENCE)
            return True
        return False
