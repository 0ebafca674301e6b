"""Many questions at once, from a list or from a file."""

from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path

from data_contracts.research_plan import RequisicaoPesquisa
from lastro.core import json_lines
from lastro.core.errors import UsageError
from lastro.core.text import fold

MAX_QUESTIONS = 2_000
_KEYS = {fold(name): name for name in RequisicaoPesquisa.model_fields}


def requests(given: object) -> list[dict[str, object]]:
    """Each item is a question or a request. Keys that are not a request's, such as labels, are left out."""
    items = [given]
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping | RequisicaoPesquisa):
        items = list(islice(given, MAX_QUESTIONS + 1))
    if len(items) > MAX_QUESTIONS:
        raise UsageError(f"a batch has at most {MAX_QUESTIONS:,} questions")
    return [_request(dict(item) if isinstance(item, RequisicaoPesquisa) else item) for item in items]


def _request(item: object) -> dict[str, object]:
    if not isinstance(item, Mapping):
        return {"objetivo": item}
    return {_KEYS[fold(str(key))]: value for key, value in item.items() if fold(str(key)) in _KEYS}


def read(path: Path) -> list[dict[str, object]]:
    """A line of plain text is a question."""
    if not (found := requests(item for _, item in json_lines.items(path))):
        raise UsageError(f"{path}: it has no question")
    return found
