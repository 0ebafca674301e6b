"""The Prefect server's process. It listens on a socket that the service holds, across restarts too."""

import gc
import os
import socket
import sys
from importlib.util import find_spec
from pathlib import Path

from lastro.core import imports
from lastro.core.settings import variable
from lastro.web.serving.family import Child, when_orphaned

_SECONDS_OF_KEEP_ALIVE = 75
_TUNING = {
    # In memory, a restart would forget a lease and keep its slot taken for ever.
    "CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
    "DEPLOYMENTS_CONCURRENCY_SLOT_WAIT_SECONDS": "5",
    "UI_API_URL": "/api",  # so that it works as localhost, or through a tunnel, with no CORS
    "UI_SHOW_PROMOTIONAL_CONTENT": "false",
}


def start(listener: socket.socket, password: str) -> Child:
    host, port = listener.getsockname()
    defaults = _TUNING | {"API_CORS_ALLOWED_ORIGINS": f"http://{host}:{port}"}
    package = find_spec("prefect")
    if not (package and package.origin and os.access(Path(package.origin).with_name("server"), os.W_OK)):
        defaults["UI_STATIC_DIRECTORY"] = str(Path(os.environ["PREFECT_HOME"]) / "ui")
    variables = {
        f"PREFECT_SERVER_{name}": variable(f"PREFECT_SERVER_{name}") or value
        for name, value in defaults.items()
    }
    variables |= {
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
        "PY_KEY_VALUE_DISABLE_BEARTYPE": "true",  # type checks inside one of the server's libraries
    }
    descriptor = listener.fileno()
    return Child("prefect_server", [str(descriptor)], variables=variables, sockets=[descriptor])


def _serve(listener: socket.socket) -> None:
    gc.disable()  # a quarter of the start would go to looking for garbage among classes
    with imports.quickly():
        import uvicorn
        from filelock import FileLock
        from prefect.server.api.server import create_app
        from prefect.settings import get_current_settings

        from lastro.web.serving.prefect_database import make_writers_wait

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            # A command's temporary server may be migrating the same database.
            with FileLock(get_current_settings().home / "startup.lock"):
                await super().startup(sockets)
            gc.freeze()
            gc.set_threshold(20_000)
            gc.enable()

    make_writers_wait()
    config = uvicorn.Config(
        create_app(),
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=_SECONDS_OF_KEEP_ALIVE,
        timeout_graceful_shutdown=1,
    )
    Server(config).run([listener])


if __name__ == "__main__":
    when_orphaned()
    _serve(socket.socket(fileno=int(sys.argv[1])))
