"""The process of a command's temporary Prefect server.

It prints its API's address once it answers, and stops when its standard input closes.
"""

import os
import socket
import threading
from typing import TYPE_CHECKING

from lastro.core import imports

if TYPE_CHECKING:
    from fastapi import FastAPI

# FastAPI builds each group of routes when a request is first matched against it.
_USED_BY_A_RUN = ("/flows", "/flow_runs", "/logs", "/block_documents", "/artifacts", "/admin", "/events")


def _serve() -> None:
    has_the_database, is_dismissed = threading.Lock(), threading.Event()

    def watch() -> None:
        os.read(0, 1)
        is_dismissed.set()
        with has_the_database:  # a migration is never cut short
            os._exit(0)

    threading.Thread(target=watch, name="parent watch", daemon=True).start()
    with imports.quickly():
        from prefect.settings import get_current_settings

        settings = get_current_settings()
        if settings.api.url or not settings.server.ephemeral.enabled:
            return

        import uvicorn
        from filelock import FileLock
        from prefect.server.api.server import create_app

        from lastro.web.serving.prefect_database import make_writers_wait

        make_writers_wait()
        app = create_app(ephemeral=True)
        _put_used_routes_first(app.api_app)  # type: ignore[attr-defined]

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            # Servers that start together would race to migrate the database.
            with FileLock(settings.home / "startup.lock"):
                has_the_database.acquire()
                await super().startup(sockets)
            if self.started and not is_dismissed.is_set():
                port = self.servers[0].sockets[0].getsockname()[1]
                print(f"http://127.0.0.1:{port}{settings.server.api.base_path or '/api'}", flush=True)

        async def on_tick(self, counter: int) -> bool:
            return is_dismissed.is_set() or await super().on_tick(counter)

    config = uvicorn.Config(
        app,
        host="127.0.0.1",
        port=0,
        lifespan="on",
        log_level="error",
        access_log=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=1,
    )
    Server(config).run()
    os._exit(0)  # everything is stored, and the command is waiting


def _put_used_routes_first(api: "FastAPI") -> None:
    def is_spare(route: object) -> bool:
        group = getattr(route, "original_router", None)
        return group is not None and group.prefix not in _USED_BY_A_RUN

    api.router.routes.sort(key=is_spare)


if __name__ == "__main__":
    _serve()
