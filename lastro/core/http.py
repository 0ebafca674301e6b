"""The one HTTP client: a deadline, a size limit, a rate limit, and no httpx error past it."""

import logging
import ssl
import threading
import time
import zlib
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from types import TracebackType
from typing import Any, Self

import httpx

from lastro.core.errors import RefusedError, UnavailableError, UnreadableError
from lastro.core.masking import quote
from lastro.core.times import in_utc, now

MAX_RESPONSE_BYTES = 32 * 2**20
_TRANSIENT = {408, 409, 425, 429}

logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs URLs, which may hold a key


def is_transient(status: int) -> bool:
    return status in _TRANSIENT or status >= 500


def same_origin(first: str | httpx.URL, second: str | httpx.URL) -> bool:
    a, b = httpx.URL(first), httpx.URL(second)
    return (a.scheme, a.host, a.port) == (b.scheme, b.host, b.port)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes
    next_link: str | None

    @property
    def retry_after(self) -> float | None:
        value = self.headers.get("retry-after", "").strip()
        try:
            if value[:1].isdigit():
                return float(value)
            return max(0.0, (in_utc(parsedate_to_datetime(value), "UTC") - now()).total_seconds())
        except ValueError:
            return None

    def describe(self) -> str:
        excerpt = self.body[:1024].decode(errors="replace").strip()
        return f"HTTP {self.status}" + (f": {quote(excerpt, 160)}" if excerpt else "")

    def raise_for_status(self) -> Self:
        if is_transient(self.status):
            raise UnavailableError(self.describe(), retry_after=self.retry_after)
        if not 200 <= self.status < 300:
            raise RefusedError(self.describe())
        return self


class HttpClient:
    """Talks to one origin, from any number of threads, and follows no redirect by itself.

    A URL elsewhere is refused, which keeps the credentials from following a link to another host.
    """

    def __init__(
        self,
        origin: str,
        *,
        timeout: float,
        tls: ssl.SSLContext | None = None,
        auth: httpx.Auth | None = None,
        headers: dict[str, str] | None = None,
        per_second: float | None = None,
    ) -> None:
        self._origin = origin
        self._timeout = timeout
        self._interval = 1 / per_second if per_second else 0.0
        self._next_turn = 0.0
        self._turns = threading.Lock()
        self._client = httpx.Client(
            auth=auth,
            verify=tls or True,
            timeout=timeout,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=64),
            headers={"User-Agent": "lastro", "Accept": "application/json", "Accept-Encoding": "gzip"},
        )
        self._client.headers.update(headers or {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._client.close()

    def pause(self, seconds: float) -> None:
        """Holds back every thread's next request."""
        with self._turns:
            self._next_turn = max(self._next_turn, time.monotonic() + seconds)

    def request(self, method: str, url: str | httpx.URL, **options: Any) -> Reply:
        """One attempt. Any status is a `Reply`; no reply at all is a `SourceError`."""
        try:
            if not same_origin(url, self._origin):
                other = httpx.URL(url).netloc.decode()
                raise RefusedError(f"o link leva a outro host ({other}) e não foi seguido")
            self._wait_for_turn()
            deadline = time.monotonic() + self._timeout
            with self._client.stream(method, url, **options) as response:
                link = response.links.get("next", {}).get("url")
                return Reply(response.status_code, response.headers, _read(response, deadline), link)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout) as error:
            raise UnavailableError(f"sem conexão: {error}", reached=False) from None
        except httpx.TimeoutException:
            raise UnavailableError(f"sem resposta completa em {self._timeout:g} s (timeout)") from None
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError) as error:
            raise RefusedError(f"requisição inválida ({type(error).__name__})") from None
        except (httpx.HTTPError, ssl.SSLError, zlib.error) as error:
            raise UnavailableError(f"conexão interrompida: {error}") from None

    def _wait_for_turn(self) -> None:
        with self._turns:
            turn = max(self._next_turn, time.monotonic())
            self._next_turn = turn + self._interval
        if (wait := turn - time.monotonic()) > 0:
            time.sleep(wait)


def _read(response: httpx.Response, deadline: float) -> bytes:
    """The body, inflated here because httpx would expand a compressed chunk without bound."""
    compressed = response.headers.get("content-encoding", "").lower() in ("gzip", "deflate")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    announced = response.headers.get("content-length", "")
    too_large = UnreadableError(f"a resposta passa do limite de {MAX_RESPONSE_BYTES // 2**20} MiB")
    if announced.isdecimal() and int(announced) > MAX_RESPONSE_BYTES:
        raise too_large
    body = bytearray()
    for chunk in response.iter_raw():
        body += inflater.decompress(chunk, MAX_RESPONSE_BYTES + 1 - len(body)) if compressed else chunk
        if len(body) > MAX_RESPONSE_BYTES:
            raise too_large
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("deadline")
    return bytes(body)
