"""The text of a web search, made from the clauses that it should answer."""

from collections.abc import Sequence

from data_contracts.research_plan import Ativo, TipoInformacao
from lastro.research.language.clauses import Clause
from lastro.research.language.terms import Term
from lastro.research.language.text import STOPS, fold, tokenise

MAX_QUERY_CHARS = 380

_MAX_WORD_CHARS = 40
_MOST_NAMES = 5
_WHEN_EMPTY = "mercado financeiro"


def _written(term: Term) -> str:
    return "".join(token.gap + token.word[:_MAX_WORD_CHARS] for token in term.tokens)


def _weight(term: Term) -> int:
    """Lower is more telling."""
    if term.asset or term.sense == "unknown":
        return 0
    if term.group != "plain" and term.sense != "idiom":
        return 1
    return 3 if term.sense in ("filler", "idiom") else 2


def _pieces(clauses: Sequence[Clause]) -> list[tuple[str, int]]:
    pieces: list[tuple[str, int]] = []
    for clause in clauses:
        if pieces and clause.opener == "e":
            pieces.append((" e", 3))
        pieces += [(_written(term), _weight(term)) for term in clause.terms]
    return pieces


def _fitted(pieces: list[tuple[str, int]], room: int) -> str:
    """All the pieces if they fit, or else the most telling, once each and in their order."""
    if sum(len(text) for text, _ in pieces) > room:
        unique = list(dict(pieces).items())
        kept = set()
        for text, weight in sorted(unique, key=lambda piece: piece[1]):
            if weight < 3 and len(text) <= room:
                kept.add(text)
                room -= len(text)
        pieces = [piece for piece in unique if piece[0] in kept]
    return "".join(text for text, _ in pieces).lstrip(" /-")


def _missing_names(text: str, clauses: Sequence[Clause], assets: Sequence[Ativo]) -> list[str]:
    """The names of the clauses' own assets, or of the question's if they have none, that the text lacks."""
    own = {term.asset.nome or term.asset.codigo for clause in clauses for term in clause.terms if term.asset}
    names = [found.nome or found.codigo for found in assets]
    wanted = [name for name in names if name in own] or names
    folded = dict.fromkeys(map(fold, wanted))
    return [name for name in folded if f" {name} " not in f" {text} "][:_MOST_NAMES]


def search_text(
    clauses: Sequence[Clause],
    kind: TipoInformacao,
    assets: Sequence[Ativo],
    extras: Sequence[str],
) -> str:
    """`extras` are words to add at the end, unless the text has them."""
    chosen = [clause for clause in clauses if kind in clause.kinds] or clauses
    pieces = _pieces(chosen)
    whole = "".join(text for text, _ in pieces)
    tail = ""
    for extra in (*_missing_names(whole, chosen, assets), *extras):
        words = "".join(token.gap + token.word for token in tokenise(extra) if token.word not in STOPS)
        if f"{words} " not in f"{whole}{tail} " and len(tail + words) <= MAX_QUERY_CHARS // 2:
            tail += words
    return (_fitted(pieces, MAX_QUERY_CHARS - len(tail)) + tail).strip() or _WHEN_EMPTY
