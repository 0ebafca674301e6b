"""Loads a block that may not exist."""

from typing import TypeVar, cast

from prefect.blocks.core import Block
from prefect.exceptions import ObjectNotFound

B = TypeVar("B", bound=Block)


def load_if_saved(kind: type[B], name: str) -> B | None:
    try:
        return cast(B, kind.load(name, _sync=True))  # type: ignore[call-arg]
    except ValueError as error:
        if isinstance(error.__cause__, ObjectNotFound):
            return None
        raise
