"""Stand-ins for a source's API and for a credit system, served on loopback."""

import json
import selectors
import socket
import struct
import threading
from collections import defaultdict
from collections.abc import Iterable
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from data_contracts.credit_sources import Api
from lastro.core.retry import RetryPolicy
from lastro.core.spool import Spool
from lastro.credit import raw
from lastro.credit.connections import connect
from lastro.credit.reading.api import ApiReader

DROP = object()  # close the connection without an answer


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes
    raw_query: str = ""

    def json(self):
        return json.loads(self.body, parse_float=Decimal)


@dataclass
class Response:
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Wire:
    """A reply as raw bytes, status line included, sent a piece at a time before the connection closes."""

    pieces: Iterable[bytes]
    reset: bool = False  # end with a TCP reset


def in_turn(*answers):
    """An `answer` that gives each of `answers` once, then the last for ever. A callable one is called."""
    left = list(answers)

    def answer(request):
        given = left.pop(0) if len(left) > 1 else left[0]
        return given(request) if callable(given) else given

    return answer


@contextmanager
def serving(answer, tls=None):
    """Yields a server with its `url` and its `requests`. `answer` gives JSON, a Response, a Wire or DROP."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        wbufsize = -1
        disable_nagle_algorithm = True

        def respond(self):
            parts = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            request = Request(
                self.command, parts.path, dict(parse_qsl(parts.query)), headers, body, parts.query
            )
            server.requests.append(request)
            if (response := answer(request)) is DROP:
                self.close_connection = True
                return
            if isinstance(response, Wire):
                self.close_connection = True
                for piece in response.pieces:
                    self.connection.sendall(piece)
                if response.reset:
                    self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    self.connection.close()
                return
            response = response if isinstance(response, Response) else Response(response)
            content = (
                response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
            )
            self.send_response(response.status)
            for name, value in ({"Content-Length": len(content)} | response.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = respond  # noqa: N815

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128
        timeout = 0

        def handle_error(self, request, client_address):
            pass  # a client that hangs up is part of several tests

    server = Server(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.requests = []
    server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
    with server, _accepting(server):
        yield server


@contextmanager
def _accepting(server):
    """`serve_forever` polls for its end. This sleeps until there is a connection or the block ends."""
    ended, end = socket.socketpair()

    def accept():
        with selectors.DefaultSelector() as selector:
            for each in (server, ended):
                selector.register(each, selectors.EVENT_READ)
            while all(key.fileobj is server for key, _ in selector.select()):
                server.handle_request()

    thread = threading.Thread(target=accept, daemon=True)
    thread.start()
    try:
        yield
    finally:
        end.close()
        thread.join()
        ended.close()


class EventsApi:
    """Serves the `rows` whose cursor is in the asked window, `size` at a time."""

    def __init__(self, rows=(), size=2, style="links.next", cursor="updated_at"):
        self.rows, self.size, self.style, self.cursor = list(rows), size, style, cursor

    def window(self, query):
        start, end = (datetime.fromisoformat(query[name]) for name in ("from", "to"))
        stamps = (row.get(self.cursor) for row in self.rows)
        return [
            row
            for row, stamp in zip(self.rows, stamps, strict=True)
            if stamp is None or start <= datetime.fromisoformat(stamp) <= end
        ]

    def __call__(self, request):
        query, rows = request.query, self.window(request.query)
        start = int(query.get("offset") or query.get("cursor") or (int(query.get("page", 1)) - 1) * self.size)
        end = start + self.size
        page, more = {"data": rows[start:end]}, end < len(rows)
        link = f"{request.path}?{urlencode(query | {'offset': end})}" if more else None
        match self.style:
            case "links.next":
                return page | {"links": {"next": f"http://{request.headers['host']}{link}"} if link else {}}
            case "next":
                return page | {"next": link}
            case "header":
                return Response(page["data"], headers={"Link": f'<{link}>; rel="next"'} if link else {})
            case "cursor":
                return page | {"next_cursor": str(end) if more else None}
        return page


class CreditSystem:
    """Sums what it is sent, once per key. `fault(payload)` may give a status to refuse a payload with."""

    def __init__(self, fault=lambda payload: None):
        self.fault = fault
        self.payloads = {}
        self.balances = defaultdict(Decimal)
        self.lock = threading.Lock()

    def apply(self, payload):
        key = payload["idempotency_key"]
        with self.lock:
            if status := self.fault(payload):
                return status
            if key not in self.payloads:
                self.payloads[key] = payload
                self.balances[payload["identificador_cliente"]] += payload["campos_atualizados"].get(
                    "saldo", 0
                )
            return 200 if self.payloads[key] == payload else 422

    def changes(self, client, field="saldo"):
        applied = (p for p in self.payloads.values() if p["identificador_cliente"] == client)
        return [payload["campos_atualizados"].get(field) for payload in applied]

    def __call__(self, request):
        body = request.json()
        if "lista_payloads_atualizacao" not in body:
            assert request.headers["idempotency-key"] == body["idempotency_key"]
            return Response({"id": f"rec-{len(self.payloads)}"}, self.apply(body))
        statuses = {
            payload["idempotency_key"]: self.apply(payload) for payload in body["lista_payloads_atualizacao"]
        }
        items = [
            {
                "idempotency_key": key,
                "status_execucao": "sucesso" if code == 200 else "falha",
                "codigo_resposta": code,
            }
            for key, code in statuses.items()
        ]
        return {"respostas_api_por_evento": items}


def read_api(server, path="/eventos", saved=None, **api):
    """The rows that a source with these `api` keys gets from `server`, with no store and no back-off."""
    settings, rows = Api(**api), Spool(Path.cwd())
    start, end = datetime(2025, 12, 1, 0, 0, 0, 5, UTC), datetime(2025, 12, 2, 0, 0, 0, 5, UTC)
    with connect(server.url + path, settings, Path.cwd(), saved or {}) as client:
        reader = ApiReader(client, settings, RetryPolicy(attempts=3, first_wait=0), batch_rows=3)
        reader.read(server.url + path, start, end, rows)
    return [raw.restore(row) for table in rows.tables() for row in raw.cells(table)]
