"""Many questions at once, from a list or from a file."""

from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import TextIO

from data_contracts.base import loads
from data_contracts.research_plan import RequisicaoPesquisa
from lastro.core.errors import UnreadableError, UsageError
from lastro.core.text import fold, open_text

MAX_QUESTIONS = 2_000
MAX_LINE_CHARS = 200_000
_KEYS = {fold(name): name for name in RequisicaoPesquisa.model_fields}


def requests(given: object) -> list[dict[str, object]]:
    """Each item is a question or a request. Keys that are not a request's, such as labels, are left out."""
    items = given if isinstance(given, list | tuple) else [given]
    if len(items) > MAX_QUESTIONS:
        raise UsageError(f"a batch has at most {MAX_QUESTIONS:,} questions")
    return [_request(dict(item) if isinstance(item, RequisicaoPesquisa) else item) for item in items]


def _request(item: object) -> dict[str, object]:
    if not isinstance(item, Mapping):
        return {"objetivo": item}
    return {_KEYS[fold(str(key))]: value for key, value in item.items() if fold(str(key)) in _KEYS}


def read(path: Path) -> list[dict[str, object]]:
    """JSON Lines in any encoding that people save. A line that is not JSON is a question as it stands."""
    try:
        with open_text(path) as file:
            items = list(islice(_items(file, path), MAX_QUESTIONS + 1))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except (UnreadableError, UnicodeError):
        raise UsageError(f"{path}: it is not a text file; save it as JSON Lines") from None
    if not items:
        raise UsageError(f"{path}: it has no question")
    return requests(items)


def _items(file: TextIO, path: Path) -> Iterator[object]:
    for number, whole in enumerate(iter(lambda: file.readline(MAX_LINE_CHARS + 1), ""), 1):
        if len(whole) > MAX_LINE_CHARS:
            raise UsageError(f"{path}, line {number}: a line has at most {MAX_LINE_CHARS:,} characters")
        if not (line := whole.strip().strip("\ufeff\x1a")):
            continue
        try:
            item = loads(line) if line[0] in '{["' else line
        except (ValueError, RecursionError):
            if line[0] != '"':
                raise UsageError(
                    f"{path}, line {number}: broken JSON; write one request on each line"
                ) from None
            item = line
        yield from item if isinstance(item, list) else [item]
