"""JSON in which money is exact, in both directions, and replies that show progress."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.routing import APIRoute

from data_contracts.base import Contract, dumps, loads
from data_contracts.service import Erro
from lastro.core.errors import UsageError
from lastro.core.progress import Listener
from lastro.web import errors
from lastro.web.service import Service

_SECONDS_BETWEEN_PINGS = 15
_running: set[asyncio.Task[None]] = set()


class Json(Response):
    """Return one from every route: FastAPI's own encoder would write money as a string or a float."""

    media_type = "application/json"

    def render(self, content: object) -> bytes:
        return dumps(content)


def document(content: bytes) -> Any:
    """It also refuses what could not be stored or written back: deep nesting, and broken characters."""
    try:
        parsed = loads(content)
        dumps(parsed)
    except json.JSONDecodeError as error:
        raise UsageError(f"body: not JSON, at line {error.lineno}, column {error.colno}") from None
    except UnicodeDecodeError:
        raise UsageError("body: not UTF-8 text") from None
    except (RecursionError, ValueError, TypeError, ArithmeticError):
        raise UsageError("body: nested too deeply, or holds a number or text that is not valid") from None
    return parsed


class _ExactRoute(APIRoute):
    """A declared body is JSON whatever its Content-Type, since `curl -d` sends another."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def exactly(request: Request) -> Response:
            if not self.body_field:
                return await handle(request)
            headers = [pair for pair in request.scope["headers"] if pair[0] != b"content-type"]
            headers.append((b"content-type", b"application/json"))
            parsed = Request(request.scope | {"headers": headers}, request.receive)  # type: ignore[operator]
            parsed._json = document(await parsed.body())
            return await handle(parsed)

        return exactly


def new_router(prefix: str = "/api") -> APIRouter:
    return APIRouter(prefix=prefix, route_class=_ExactRoute, responses={"4XX": {"model": Erro}})


async def answer(
    request: Request,
    service: Service,
    work: Callable[[Listener], Awaitable[Contract]],
    *,
    stream: bool = False,
) -> Response:
    """The work's reply, with its flow run in a header. On request, server-sent events instead."""
    wants_events = "text/event-stream" in request.headers.get("accept", "")
    if stream or wants_events or request.query_params.get("stream") in ("true", "1"):
        return StreamingResponse(_events(service, work), media_type="text/event-stream")
    heard: dict[str, Any] = {}
    reply = await work(heard.__setitem__)
    url = service.run_url(heard.get("run"))
    return Json(reply, headers={"X-Flow-Run": url} if url else None)


async def _events(service: Service, work: Callable[[Listener], Awaitable[Contract]]) -> AsyncIterator[bytes]:
    """`run`, any others, and last `result` or `error`. The work goes on if the caller hangs up."""
    loop, events = asyncio.get_running_loop(), asyncio.Queue[tuple[str, Any]]()

    def hear(event: str, value: Any) -> None:
        shown = {"flow_run": value, "url": service.run_url(value)} if event == "run" else value
        if not loop.is_closed():
            loop.call_soon_threadsafe(events.put_nowait, (event, shown))

    async def finish() -> None:
        try:
            hear("result", await work(hear))
        except Exception as error:
            status, body = errors.explain(error)
            hear("error", body.model_dump() | {"status": status})

    _running.add(task := asyncio.create_task(finish()))
    task.add_done_callback(_running.discard)
    event = ""
    while event not in ("result", "error"):
        try:
            event, value = await asyncio.wait_for(events.get(), _SECONDS_BETWEEN_PINGS)
            yield b"event: %b\ndata: %b\n\n" % (event.encode(), dumps(value))
        except TimeoutError:
            yield b": ping\n\n"
