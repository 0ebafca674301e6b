"""The little that a request's context and memory may give: an asset, and topics from a closed list."""

from collections.abc import Iterator

from data_contracts.research_plan import MAX_CONTEXT_CHARS, Ativo, RequisicaoPesquisa
from lastro.research.language.mentions import assets_of, read
from lastro.research.language.resources import table
from lastro.research.language.text import fold

_MOST_TOPICS = 3


def _strings_from_last(value: object) -> Iterator[str]:
    pending = [value]
    for _ in range(MAX_CONTEXT_CHARS):
        if not pending:
            return
        match pending.pop():
            case str(text):
                yield text
            case dict(mapping):
                pending.extend(mapping.values())
            case list(items) | tuple(items):
                pending.extend(items)


def private_text(request: RequisicaoPesquisa) -> str:
    """The latest part of the memory, then the context."""
    parts: list[str] = []
    room = MAX_CONTEXT_CHARS
    for text in _strings_from_last([request.memoria, request.contexto]):
        parts.append(text[-room:])
        if (room := room - len(text) - 1) <= 0:
            break
    return "\n".join(reversed(parts))


def last_asset(text: str) -> Ativo | None:
    terms = [term for term in read(text) if term.asset]
    return assets_of(reversed(terms))[0] if terms else None


def topics(text: str) -> list[str]:
    folded = " " + " ".join(fold(text).split())
    stems = table("words")["topics"]
    return [topic for topic in stems if any(f" {stem}" in folded for stem in stems[topic].split())][
        :_MOST_TOPICS
    ]
