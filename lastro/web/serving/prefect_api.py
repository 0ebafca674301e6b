"""Prefect's REST API, with no import of Prefect and no retries, so that a start or a stop fails quickly."""

import ssl
from typing import Any

import httpx

from lastro.core.errors import RefusedError, UnavailableError
from lastro.core.masking import quote

_PAGE = 200


class PrefectApi:
    def __init__(self, url: str, *, password: str | None, key: str | None = None) -> None:
        self.url, self.password = url.rstrip("/"), password
        user, _, secret = (password or "").partition(":")
        is_plain = url.startswith("http:")
        self._client = httpx.Client(
            auth=(user, secret) if password else None,
            headers={"Authorization": f"Bearer {key}"} if key else None,
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain else True,
        )

    def call(self, method: str, path: str, body: object = None, *, seconds: float = 30) -> Any:
        try:
            reply = self._client.request(method, self.url + path, json=body, timeout=seconds)
            if reply.is_success:
                return reply.json() if reply.content else None
        except (httpx.HTTPError, httpx.InvalidURL, ValueError):
            raise UnavailableError("the Prefect server does not answer") from None
        kind = UnavailableError if reply.is_server_error else RefusedError
        raise kind(f"the Prefect server answers HTTP {reply.status_code} to {path}: {quote(reply.text, 200)}")

    def find(self, kind: str, *, seconds: float = 30, **filters: object) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        while True:
            body = filters | {"limit": _PAGE, "offset": len(found)}
            found += (page := self.call("POST", f"/{kind}/filter", body, seconds=seconds))
            if len(page) < _PAGE:
                return found
