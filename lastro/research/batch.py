"""Many questions at once, from a list or from a file."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import TextIO

from data_contracts.base import loads
from data_contracts.research_plan import RequisicaoPesquisa
from lastro.core.errors import UnreadableError, UsageError
from lastro.core.text import fold, open_text

MAX_QUESTIONS = 2_000
MAX_LINE_CHARS = 200_000
MAX_LIST_CHARS = 20_000_000
_NO_QUESTION = re.compile(r"#+(\s|$)|//|```|$")  # a comment, a Markdown fence or an empty line
_OPENS_A_LIST = re.compile(r'\[\s*([{"]|$)')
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
    """JSON Lines or one JSON list, in any encoding that people save. A line of plain text is a question."""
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
        line, place = whole.strip().strip("\ufeff\x1a"), f"{path}, line {number}"
        if _OPENS_A_LIST.match(line) and (len(whole) > MAX_LINE_CHARS or not line.endswith("]")):
            if len(line := whole.lstrip("\ufeff \t") + file.read(MAX_LIST_CHARS)) > MAX_LIST_CHARS:
                raise UsageError(f"{place}: a list has at most {MAX_LIST_CHARS:,} characters")
        elif len(whole) > MAX_LINE_CHARS:
            raise UsageError(f"{place}: a line has at most {MAX_LINE_CHARS:,} characters")
        if not _NO_QUESTION.match(line):
            item = _parsed(line, place)
            yield from item if isinstance(item, list) else [item]


def _parsed(text: str, place: str) -> object:
    """A question may itself start with a quotation mark or a tag, as in "[urgente] dólar"."""
    try:
        return loads(text) if text[0] in '{["' else text
    except (ValueError, RecursionError, ArithmeticError):
        if text[0] == "{" or _OPENS_A_LIST.match(text):
            raise UsageError(f"{place}: broken JSON; write one request on each line") from None
        return text
