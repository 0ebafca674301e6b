"""Keeps the calls to an endpoint within its monthly quota, and spreads them over the month."""

import hashlib
import uuid
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import httpx

from data_contracts.credit_mapping import DEFAULT_ZONE
from lastro.core.database import writing
from lastro.core.errors import RefusedError, UnavailableError
from lastro.core.http import HttpClient, Reply
from lastro.core.settings import Settings
from lastro.core.times import now
from lastro.credit.store import quotas

_ZONE = ZoneInfo(DEFAULT_ZONE)
_LOCKED_FOR = timedelta(hours=24)
_OVERLOADED = {429: "o banco limitou o ritmo das chamadas", 529: "o banco está acima do seu limite global"}


class NoQuotaError(RefusedError):
    """The call was not made."""


def month_of(moment: datetime) -> tuple[datetime, datetime]:
    first = moment.astimezone(_ZONE).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    return first, (first + timedelta(days=32)).replace(day=1)


def turn_of(call: int, quota: int, moment: datetime, *, spread: bool) -> datetime:
    """When the month's nth call may be made. A few are free at once, and the rest come due evenly."""
    first, following = month_of(moment)
    at_once = min(quota, max(2, quota // 10)) if spread else quota
    if call > quota:
        return following
    return first + (following - first) * max(0, call - at_once) / (quota - at_once + 1)


class Meter:
    """A client for one read of one endpoint. A call is counted before it is made, so no crash hides it."""

    def __init__(self, client: HttpClient, settings: Settings, quota: int | None, *, spread: bool) -> None:
        self._client, self._settings, self._quota, self._spread = client, settings, quota, spread
        self._first: httpx.URL | None = None
        self.last_status: int | None = None

    def request(self, method: str, url: httpx.URL) -> Reply:
        first = self._first = self._first or url
        endpoint = hashlib.sha256(f"{first.netloc!r}{first.path.rstrip('/')}".encode()).hexdigest()[:32]
        month = f"{month_of(moment := now())[0]:%Y-%m}"
        counts = url == first or "pagination-key" not in url.params
        if counts:
            self._take(endpoint, month, moment, starts=url == first)
        status = None
        try:
            reply = self._client.request(method, url, headers={"x-fapi-interaction-id": str(uuid.uuid4())})
            self.last_status = status = reply.status
        except (UnavailableError, RefusedError) as error:
            status = None if isinstance(error, UnavailableError) and error.reached else 0
            raise
        finally:
            if counts and status is not None and not httpx.codes.is_success(status):
                with writing(self._settings) as connection:
                    quotas.add(connection, endpoint, month, -1)
        if reply.status == httpx.codes.LOCKED:
            with writing(self._settings) as connection:
                quotas.lock(connection, endpoint, month, moment + _LOCKED_FOR)
            raise RefusedError(f"o banco dá a cota mensal por esgotada ({reply.describe()})")
        if cause := _OVERLOADED.get(reply.status):
            raise UnavailableError(f"{cause} ({reply.describe()})", retry_after=reply.retry_after)
        return reply

    def _take(self, endpoint: str, month: str, moment: datetime, *, starts: bool) -> None:
        """Later pages are never held back, or a long list could not be read at all."""
        with writing(self._settings) as connection:
            call, locked_until = quotas.add(connection, endpoint, month, 1)
            if not starts:
                return
            if locked_until and moment < locked_until:
                raise NoQuotaError(f"o banco deu a cota mensal por esgotada; {_next_call(locked_until)}")
            if not self._quota:
                return
            turn = turn_of(call, self._quota, moment, spread=self._spread and self.last_status is None)
            if moment < turn:
                raise NoQuotaError(f"{call - 1} de {self._quota} chamadas do mês usadas; {_next_call(turn)}")


def _next_call(moment: datetime) -> str:
    return f"a próxima pode ser feita em {moment.astimezone(_ZONE):%d/%m/%Y %H:%M}"
