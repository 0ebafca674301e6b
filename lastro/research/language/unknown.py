"""Names that the table lacks, where a question puts a company or a fund."""

import re
from collections.abc import Sequence

from lastro.research.language.spelling import is_ordinary
from lastro.research.language.terms import FEMININE, MASCULINE, OF, Term, term_at

_MOST_WORDS = 3
_JOINS = frozenset({"e", "ou", "com", "vs", "x", ","})
_NAMED = ("name", "code", "unknown")
_NAME = re.compile(r"[a-z][a-z0-9&]{2,29}")
_PORTUGUESE = re.compile(
    r".{3,}(?:mente|[aei]ndo|cao|coes|dades?|mentos?|agem|ou|aram|eram|avam?|ados?|adas?|idos?|idas?|ve[il]s?|inh[oa]s?|os[oa]s?)"
)
_OPTION = re.compile(r"[a-z]{5}\d{2,4}")


def _is_strange(term: Term) -> bool:
    if (term.group, term.sense) != ("plain", "word") or not _NAME.fullmatch(term.text):
        return False
    known = is_ordinary(term.text) or is_ordinary(term.text.removesuffix("s"))
    return not known and not _PORTUGUESE.fullmatch(term.text) and not _OPTION.fullmatch(term.text)


def _may_own(figure: Term, article: Term) -> bool:
    """A company takes the feminine article, so "o preço do tomate" names none."""
    return article.text == "da" or (article.text in ("do", "de") and figure.text not in ("preco", "valor"))


def _is_a_place_for_a_name(terms: Sequence[Term], start: int, end: int) -> bool:
    before, head, after = term_at(terms, start - 1), term_at(terms, start - 2), term_at(terms, end)
    if after.asset:  # "o lucro da gigante Petrobras"
        return False
    ends_here = after.sense in ("stop", "time", "fresh", "greeting") or after.text in _JOINS
    acts = after.group == "move" or after.sense in ("figure", "dividendos", "fechamento")
    if before.sense == "holding":
        return not head.asset and (head.text in OF | FEMININE | MASCULINE or head.group == "metric")
    if before.text in _JOINS - {","}:
        return head.sense in _NAMED and ends_here
    if before.text not in OF | {"a", "o"}:
        named_later = any(term.asset for term in terms[end : end + 4])
        return acts and not named_later if before.sense == "stop" else before.text == "cotacao" and ends_here
    if head.text in _JOINS and term_at(terms, start - 3).sense in _NAMED:
        return before.text in ("a", "da", "de") and (ends_here or acts)
    if before.text in OF:
        return head.sense == "holding" or (head.group == "metric" and _may_own(head, before))
    return before.text == "a" and (head.group == "ask" or acts)


def mark_unknown_names(terms: Sequence[Term]) -> None:
    """Gives the sense `unknown` to each word of such a name."""
    start = 0
    while start < len(terms):
        end = start
        while _is_strange(term_at(terms, end)):
            end += 1
        if 0 < end - start <= _MOST_WORDS and _is_a_place_for_a_name(terms, start, end):
            for term in terms[start:end]:
                term.sense = "unknown"
        start = max(end, start + 1)


def unknown_names(terms: Sequence[Term]) -> list[str]:
    runs = "".join(f" {term.text}" if term.sense == "unknown" else "," for term in terms)
    return [name.strip() for name in runs.split(",") if name]
