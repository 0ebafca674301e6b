"""The little that a request's context and memory may give: an asset, and topics from a closed list."""

from collections.abc import Iterator

from data_contracts.research_plan import MAX_CONTEXT_CHARS, Ativo, RequisicaoPesquisa
from lastro.research.language.clauses import QUALITATIVE, Clause
from lastro.research.language.mentions import assets_of, read
from lastro.research.language.resources import table
from lastro.research.language.terms import may_name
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


def needs_an_asset(question: Clause) -> bool:
    """Whether the question leans on an earlier one: "e o P/L dela?", "por que caiu?", "e ontem?"."""
    if question.has("unknown") or any(map(may_name, question.terms)):
        return False
    if question.says("ela", "dela", "nela", "elas", "delas"):
        return not question.has("thing")
    if question.says("ele", "dele", "nele", "eles", "deles"):
        return not question.has("thing", "person", "authority")
    if question.has("word", "thing", "define", "authority") or question.says("brasil", "pregao"):
        return False
    if question.has("sector") or question.says("mercado"):
        return question.has("compare") or (question.has("view") and not question.has("sector"))
    if question.has("date"):
        return question.has("event", "metric")
    return question.has(*QUALITATIVE, "metric", "ask", "move", "judge", "fact", "compare", "time")


def last_asset(text: str) -> list[Ativo]:
    """The asset that the text names last, if it names any."""
    return assets_of(reversed(read(text)))[:1]


def topics(text: str) -> list[str]:
    folded = " " + " ".join(fold(text).split())
    stems = table("words")["topics"]
    return [topic for topic in stems if any(f" {stem}" in folded for stem in stems[topic].split())][
        :_MOST_TOPICS
    ]
