"""The service's sockets, and its HTTP server."""

import errno
import os
import socket
import threading
from typing import Any

import uvicorn

from lastro.core.errors import UsageError

_MOST_CONNECTIONS = 1000
_SECONDS_OF_KEEP_ALIVE = 75  # longer than a proxy's or a client's, so that it is they who close


def listen(host: str, port: int, option: str) -> socket.socket:
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        listener = socket.create_server(address, family=family, backlog=_MOST_CONNECTIONS)
    except (socket.gaierror, UnicodeError):
        raise UsageError(f"--host: {host} is not an address or a known name") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UsageError(f"{option}: port {port} is in use; choose another") from None
        place = "--host" if error.errno == errno.EADDRNOTAVAIL else option
        raise UsageError(
            f"{place}: cannot listen on {host}:{port}: {os.strerror(error.errno or 0)}"
        ) from None
    # asyncio sets it only on sockets of its own making, and each reply would wait 40 ms without it.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    """As reached from this machine."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class HttpServer:
    """It runs in a thread, where uvicorn leaves signals alone. A path may hold a CPF, so none is logged."""

    def __init__(self, app: Any, listener: socket.socket) -> None:
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            backlog=_MOST_CONNECTIONS,
            limit_concurrency=_MOST_CONNECTIONS,
            timeout_keep_alive=_SECONDS_OF_KEEP_ALIVE,
        )
        self._server = uvicorn.Server(config)
        self.thread = threading.Thread(target=self._server.run, args=([listener],), name="http", daemon=True)
        self.thread.start()

    def close(self) -> None:
        """Takes no new connection. The thread ends when the open requests have been answered."""
        self._server.should_exit = True
