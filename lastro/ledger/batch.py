"""The messages of a file, for `parse`."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from lastro.core import json_lines
from lastro.core.errors import UsageError
from lastro.core.text import fold

MAX_MESSAGES = 1_000_000
_KEYS = ("texto", "queryoriginal")


def texts(path: Path) -> list[str]:
    """The whole file is checked first, so that a broken one gives no results at all."""
    found = [_text(item, place) for place, item in islice(json_lines.items(path), MAX_MESSAGES + 1)]
    if len(found) > MAX_MESSAGES:
        raise UsageError(f"{path}: a batch has at most {MAX_MESSAGES:,} messages")
    return found


def _text(item: object, place: str) -> str:
    if isinstance(item, Mapping):
        item = next((value for key, value in item.items() if fold(key) in _KEYS), None)
    if not isinstance(item, str):
        raise UsageError(f'{place}: "texto" is missing, or is not a string')
    return item
