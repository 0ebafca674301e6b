"""Keeps a Prefect server on SQLite from answering 503 under load."""

from contextlib import AbstractAsyncContextManager
from typing import Any

from prefect.server.database.configurations import AioSqliteConfiguration
from prefect.server.database.dependencies import set_database_config
from prefect.settings import get_current_settings
from sqlalchemy.ext.asyncio import AsyncSession


class _WaitingItsTurn(AioSqliteConfiguration):
    """SQLite fails a transaction that reads and then writes after another has. One that locks first waits."""

    def begin_transaction(  # type: ignore[override]
        self, session: AsyncSession, with_for_update: bool = False
    ) -> AbstractAsyncContextManager[Any]:
        return super().begin_transaction(session, with_for_update=True)


def make_writers_wait() -> None:
    configured = get_current_settings().server.database.connection_url
    if configured and (url := configured.get_secret_value()).startswith("sqlite"):
        set_database_config(_WaitingItsTurn(connection_url=url))
