"""Small batch files: JSON Lines, one JSON list or plain lines, in any encoding that people save."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from data_contracts.base import loads
from lastro.core.errors import UnreadableError, UsageError
from lastro.core.text import open_text

MAX_LINE_CHARS = 200_000
MAX_LIST_CHARS = 20_000_000
_NO_ITEM = re.compile(r"#+(\s|$)|//|```|$")  # a comment, a Markdown fence or an empty line
_OPENS_A_LIST = re.compile(r'\[\s*([{"]|$)')


def items(path: Path) -> Iterator[tuple[str, object]]:
    """Each item, after its place in the file. A line of plain text is a string."""
    try:
        with open_text(path) as file:
            yield from _items(file, path)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except (UnreadableError, UnicodeError):
        raise UsageError(f"{path}: it is not a text file; save it as JSON Lines") from None


def _items(file: TextIO, path: Path) -> Iterator[tuple[str, object]]:
    for number, whole in enumerate(iter(lambda: file.readline(MAX_LINE_CHARS + 1), ""), 1):
        line, place = whole.strip().strip("\ufeff\x1a"), f"{path}, line {number}"
        if _OPENS_A_LIST.match(line) and (len(whole) > MAX_LINE_CHARS or not line.endswith("]")):
            if len(line := whole.lstrip("\ufeff \t") + file.read(MAX_LIST_CHARS)) > MAX_LIST_CHARS:
                raise UsageError(f"{place}: a list has at most {MAX_LIST_CHARS:,} characters")
        elif len(whole) > MAX_LINE_CHARS:
            raise UsageError(f"{place}: a line has at most {MAX_LINE_CHARS:,} characters")
        if _NO_ITEM.match(line):
            continue
        if isinstance(item := _parsed(line, place), list):
            yield from ((f"{place}, item {count}", each) for count, each in enumerate(item, 1))
        else:
            yield place, item


def _parsed(text: str, place: str) -> object:
    """Plain text may itself start with a quotation mark or a tag, as in "[urgente] dólar"."""
    try:
        return loads(text) if text[0] in '{["' else text
    except (ValueError, RecursionError, ArithmeticError):
        if text[0] == "{" or _OPENS_A_LIST.match(text):
            raise UsageError(f"{place}: broken JSON; write one request on each line") from None
        return text
