"""Where alerts go: to Prefect as events, and to every notification block named `lastro-alerts`."""

import inspect
import uuid
from functools import partial

import prefect.blocks.notifications  # noqa: F401  # `Block` finds only the types that were imported
from prefect.blocks.abstract import NotificationBlock
from prefect.blocks.core import Block
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import BlockDocument
from prefect.events import Event
from prefect.utilities.asyncutils import run_coro_as_sync

from data_contracts.base import iso
from data_contracts.service_health import Alerta
from lastro.core.errors import UsageError
from lastro.service.alert_rules import TITLES
from lastro.service.episodes import Send

BLOCK_NAME = "lastro-alerts"
# Slack and Teams read these as links and mentions, and a file's name is outside text.
_INERT = str.maketrans("<>[]", "‹›()")  # noqa: RUF001


def emit(client: SyncPrefectClient, alert: Alerta) -> None:
    """`emit_event` would hide a failure. The id is the episode's, so the server drops a second copy."""
    event = Event(
        id=uuid.uuid5(uuid.NAMESPACE_URL, f"lastro:{alert.tipo}:{alert.assunto}:{iso(alert.inicio)}"),
        event=f"lastro.alert.{alert.tipo}",
        resource={"prefect.resource.id": f"lastro.alert.{alert.id}", "prefect.resource.name": alert.assunto},
        payload=alert.model_dump(mode="json", exclude={"notificado_em"}),
    )
    client.request("POST", "/events", json=[event.model_dump(mode="json")])


def channels(client: SyncPrefectClient) -> dict[str, Send]:
    """By the slug of the block's type."""
    query = {
        "block_documents": {"name": {"any_": [BLOCK_NAME]}},
        "block_schemas": {"block_capabilities": {"all_": ["notify"]}},
        "include_secrets": True,
    }
    documents = client.request("POST", "/block_documents/filter", json=query).json()
    return {d["block_type"]["slug"]: partial(_notify, BlockDocument.model_validate(d)) for d in documents}


def _notify(document: BlockDocument, alert: Alerta) -> None:
    block = Block._from_block_document(document)
    if not isinstance(block, NotificationBlock):
        raise UsageError(f"{BLOCK_NAME} is not a notification block")
    body = alert.mensagem + (f" Encerrado em {alert.fim:%d/%m/%Y %H:%M} UTC." if alert.fim else "")
    with block.raise_on_failure():
        sent = block.notify(body.translate(_INERT), f"Lastro: {TITLES[alert.tipo]}")
        if inspect.iscoroutine(sent):
            run_coro_as_sync(sent)
