"""A credit system in a process of its own, which takes a set time to answer and little CPU."""

import asyncio
import multiprocessing
import socket
import sys
from contextlib import contextmanager

import orjson

from tests.support.services import api


class _Books:
    def __init__(self):
        self.keys, self.open = set(), set()
        self.counts = dict.fromkeys(("updates", "repeats", "overlaps", "cents"), 0)

    def enter(self, payloads):
        for payload in payloads:
            key, client = payload["idempotency_key"], payload["identificador_cliente"]
            self.counts["updates"] += 1
            self.counts["repeats"] += key in self.keys
            self.counts["overlaps"] += client in self.open
            self.counts["cents"] += round(payload["campos_atualizados"].get("saldo", 0) * 100)
            self.keys.add(key)
            self.open.add(client)


class _Connection(asyncio.Protocol):
    """POST takes updates. GET gives the counts since the last GET."""

    books = _Books()

    def __init__(self, delay):
        self.delay, self.unread = delay, b""

    def connection_made(self, transport):
        self.transport = transport
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def data_received(self, data):
        self.unread += data
        head, whole, body = self.unread.partition(b"\r\n\r\n")
        length = head.lower().partition(b"content-length:")[2].partition(b"\r")[0]
        if not whole or len(body) < int(length or 0):
            return
        self.unread = b""
        if head.startswith(b"GET"):
            self.answer(self.books.counts, [])
            _Connection.books = _Books()
            return
        sent = orjson.loads(body)
        payloads, reply = [sent], {"id": "1"}
        if batch := sent.get("lista_payloads_atualizacao"):
            items = [{"idempotency_key": each["idempotency_key"], "codigo_resposta": 200} for each in batch]
            payloads, reply = batch, {"respostas_api_por_evento": items}
        self.books.enter(payloads)
        asyncio.get_running_loop().call_later(self.delay, self.answer, reply, payloads)

    def answer(self, reply, payloads):
        self.books.open -= {payload["identificador_cliente"] for payload in payloads}
        body = orjson.dumps(reply)
        self.transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


def _serve(listener, delay):
    async def forever():
        loop = asyncio.get_running_loop()
        await (
            await loop.create_server(lambda: _Connection(delay), sock=listener, backlog=512)
        ).serve_forever()

    asyncio.run(forever())


@contextmanager
def receiver(delay):
    """Yields its URL."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.get_context("spawn").Process(target=_serve, args=(listener, delay))
        process.start()
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/updates"
            counts(url)
            yield url
        finally:
            process.kill()
            process.join()


def counts(url):
    return api.get(url).json()


def expect(url, updates, cents):
    """Ends the benchmark unless each update came once, and never two of a client at a time."""
    wanted = {"updates": updates, "repeats": 0, "overlaps": 0, "cents": cents}
    if (found := counts(url)) != wanted:
        sys.exit(f"the receiver got {found}, not {wanted}")
