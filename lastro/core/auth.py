"""Ways to prove who we are to an HTTP service."""

import base64
import json
import ssl
import threading
import time
from pathlib import Path

import httpx

from lastro.core.errors import RefusedError, SourceError, UnavailableError
from lastro.core.http import HttpClient, usual_tls, with_parameters
from lastro.core.masking import register_secret


def basic(user: str, password: str) -> str:
    """The value of an `Authorization` header."""
    return f"Basic {register_secret(base64.b64encode(f'{user}:{password}'.encode()).decode())}"


class HeaderAuth:
    def __init__(self, name: str, value: str) -> None:
        if not (value.isascii() and value.isprintable()):
            raise RefusedError("o segredo tem caracteres que não cabem em um cabeçalho HTTP")
        self._name, self._value = name, value

    def sign(self, request: httpx.Request) -> None:
        request.headers[self._name] = self._value

    def renew(self, refused: httpx.Request) -> bool:
        return False


class QueryAuth:
    def __init__(self, name: str, value: str) -> None:
        self._name, self._value = name, value

    def sign(self, request: httpx.Request) -> None:
        request.url = with_parameters(request.url, {self._name: self._value})

    def renew(self, refused: httpx.Request) -> bool:
        return False


class ClientCredentials:
    """OAuth2 client credentials. The token is renewed when it expires, and once after a 401."""

    def __init__(self, client: HttpClient, url: str, client_id: str, secret: str, scope: str | None) -> None:
        self._client, self._url, self._id, self._secret = client, url, client_id, secret
        self._form = {"grant_type": "client_credentials"} | ({"scope": scope} if scope else {})
        self._token, self._expires = "", 0.0
        self._renewing = threading.Lock()

    def sign(self, request: httpx.Request) -> None:
        with self._renewing:
            try:
                if time.monotonic() >= self._expires:
                    self._fetch_token()
            except UnavailableError as error:
                message = f"token OAuth2: {error}"
                raise UnavailableError(message, retry_after=error.retry_after, reached=False) from None
            except SourceError as error:
                raise RefusedError(f"token OAuth2: {error}") from None
            request.headers["Authorization"] = f"Bearer {self._token}"

    def renew(self, refused: httpx.Request) -> bool:
        with self._renewing:
            if refused.headers["Authorization"] == f"Bearer {self._token}":  # else another thread has
                self._expires = 0.0
        return True

    def _fetch_token(self) -> None:
        header = {"Authorization": basic(self._id, self._secret)}
        reply = self._client.request("POST", self._url, data=self._form, headers=header)
        if reply.status in (httpx.codes.BAD_REQUEST, httpx.codes.UNAUTHORIZED):
            # Some servers take the credentials only in the form.
            form = self._form | {"client_id": self._id, "client_secret": self._secret}
            reply = self._client.request("POST", self._url, data=form)
        try:
            grant = json.loads(reply.raise_for_status().body)
            self._token = register_secret(grant["access_token"].encode("ascii").decode())
            self._expires = time.monotonic() + 0.9 * float(grant.get("expires_in") or 3600)
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
            raise RefusedError("a resposta não traz um access_token") from None


def tls_context(
    *, ca: Path | None, certificate: Path | None, key: Path | None, password: str
) -> ssl.SSLContext:
    """Trusts `ca` in place of the usual authorities, and presents a PEM client certificate."""
    try:
        if not (ca or certificate):
            return usual_tls()
        context = ssl.create_default_context(cafile=ca) if ca else httpx.create_ssl_context()
        if certificate:
            context.load_cert_chain(certificate, key, password)
    except (OSError, ValueError) as error:
        names = ", ".join(path.name for path in (ca, certificate, key) if path)
        raise RefusedError(f"certificado ilegível ({names}): {error}") from None
    return context
