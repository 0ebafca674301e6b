"""Markdown for Prefect artifacts, which the server keeps and renders."""

import re
from collections.abc import Iterable, Sequence

from lastro.core.masking import mask, printable

_MARKUP = re.compile(r"[&<>\\`*\[\]|~@#]|\b_|_\b|:(?=//)|(?<=www)\.")


def escaped(text: str) -> str:
    """Outside text that stays text, with CPFs and secrets masked."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", printable(mask(text)))


def section(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """The lines of a titled table, or none if it has no rows."""
    body = [f"| {' | '.join(map(escaped, row))} |" for row in rows]
    head = ["", f"## {title}", "", f"| {' | '.join(columns)} |", "|---" * len(columns) + "|"]
    return head + body if body else []
