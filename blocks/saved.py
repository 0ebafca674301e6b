"""Loads blocks that may not exist."""

from typing import Any, TypeVar, cast

from prefect import get_client
from prefect.blocks.core import Block
from prefect.exceptions import ObjectNotFound

B = TypeVar("B", bound=Block)
Defaults = dict[str, dict[str, Any]]


def load_if_saved(kind: type[B], name: str) -> B | None:
    try:
        return cast(B, kind.load(name, _sync=True))  # type: ignore[call-arg]
    except ValueError as error:
        if isinstance(error.__cause__, ObjectNotFound):
            return None
        raise


def load_defaults() -> Defaults:
    """The fields of every block named `default`, by the slug of its type, in one request to the server."""
    query = {"block_documents": {"name": {"any_": ["default"]}}, "include_secrets": True}
    with get_client(sync_client=True) as client:
        documents = client.request("POST", "/block_documents/filter", json=query).json()
    return {document["block_type"]["slug"]: document["data"] for document in documents}
