"""Sends one call, and is back by its deadline whatever the network does."""

import threading
from concurrent.futures import Future
from functools import lru_cache

from lastro.core.errors import RefusedError, SourceError, TimedOutError, UnavailableError
from lastro.core.http import HttpClient, Reply
from lastro.research.clients.replies import missing_key
from lastro.research.model import Call, CallError, Fault
from lastro.research.services import Service

_FAULTS = {UnavailableError: Fault.DOWN, RefusedError: Fault.BAD_REQUEST}


def check_key(service: Service) -> None:
    if service.source == "serper" and not service.key:
        raise missing_key(service)


def send(service: Service, call: Call, timeout: float) -> Reply:
    """The request has its own thread, since no timeout reaches a name lookup that hangs."""
    outcome: Future[Reply] = Future()

    def request() -> None:
        try:
            outcome.set_result(
                _client(service.base_url).request(
                    "GET" if call.body is None else "POST",
                    service.base_url + call.path,
                    params=call.query or None,
                    json=call.body,
                    headers=_headers(service),
                    timeout=timeout,
                )
            )
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=request, daemon=True).start()
    try:
        return outcome.result(timeout)
    except (TimeoutError, TimedOutError):
        raise CallError(Fault.TIMEOUT, f"timeout: sem resposta completa em {timeout:.1f} s") from None
    except SourceError as error:
        raise CallError(_FAULTS.get(type(error), Fault.UNREADABLE), str(error)) from None


def _headers(service: Service) -> dict[str, str]:
    if not service.key:
        return {"X-Tavily-Access-Mode": "keyless"} if service.source == "tavily" else {}
    if service.source == "serper":
        return {"X-API-KEY": service.key}
    return {"Authorization": f"Bearer {service.key}"}


@lru_cache(maxsize=16)
def _client(origin: str) -> HttpClient:
    """Kept, so that a warm process reuses its connections."""
    return HttpClient(origin, timeout=60)
