"""The move that a question takes for a fact."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from data_contracts.research_plan import Alegacao
from lastro.research.language.clauses import Clause
from lastro.research.language.terms import Term, term_at, words_of

OF_THE_QUOTE = frozenset(
    {
        "preco", "variacao", "abertura", "maxima", "minima", "fechamento", "valor_mercado",
        "faixa_52_semanas", "historico", "acumulado",
    }
)  # fmt: skip

_REACH = 6


def moves_a_price(clause: Clause) -> bool:
    """Whether what moves is a quote or a rate. In "o lucro caiu 10%" it is not."""
    return not any(term.group == "metric" and term.sense not in OF_THE_QUOTE for term in clause.terms) or any(
        term.group == "metric" and term.sense == "preco" and term.text != "valor" for term in clause.terms
    )


def _claim(terms: Sequence[Term], rise: bool) -> Alegacao:
    written = next((term.text for term in terms if term.sense == "percent"), None)
    size = Decimal(written.strip("+-%").replace(",", ".")) if written else None
    return Alegacao(
        texto=" ".join(words_of(terms)),
        direcao="alta" if rise else "queda",
        variacao_percentual=-size if size and not rise else size,
    )


def _with_its_size(terms: Sequence[Term], at: int) -> Sequence[Term]:
    """The move and the words up to its percentage. "Caiu para 15%" gives a level, not a size."""
    for end in range(at + 1, min(at + _REACH + 1, len(terms))):
        if terms[end].sense == "percent":
            return terms[at : end + 1]
        if terms[end].text in ("para", "a", "ate", "com") or terms[end].group in ("move", "shift", "why"):
            break
    if term_at(terms, at - 1).text == "de" and term_at(terms, at - 2).sense == "percent":
        return terms[at - 2 : at + 1]
    return terms[at : at + 1]


def _claims(clause: Clause, explained: bool) -> Iterator[Alegacao]:
    terms = clause.terms
    open_question = clause.has("ask", "compare") and not clause.has("why")
    for at, term in enumerate(terms):
        if term.sense == "percent" and term.text[0] in "+-":
            yield _claim([term], rise=term.text[0] == "+")
        elif term.group in ("move", "shift") and term_at(terms, at - 1).text != "nao":
            words = _with_its_size(terms, at)
            if len(words) > 1 or (not open_question and (explained or term.group == "move")):
                yield _claim(words, rise=term.sense == "alta")


def claim(clauses: Sequence[Clause], explained: bool) -> Alegacao | None:
    """The first move stated with a size, or else without. `explained` says that a cause is asked for."""
    claims = (found for clause in clauses if moves_a_price(clause) for found in _claims(clause, explained))
    return min(claims, key=lambda found: found.variacao_percentual is None, default=None)
