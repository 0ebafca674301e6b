"""A question cut into clauses."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from data_contracts.research_plan import TipoInformacao
from lastro.research.language.terms import OF, Term, term_at

QUALITATIVE = ("why", "opinion", "news", "context")

_CONJUNCTIONS = frozenset(
    {
        "e",
        "mas",
        "tambem",
        "alem",
        "e ai",
        "aproveitando",
        "junto com",
        "juntamente com",
        "bem como",
        "assim como",
    }
)
_CONTINUATIONS = OF | {"no", "na", "nos", "nas", "em", "pro", "para", "com", "sobre", "pelo", "pela"}
_QUESTION_WORDS = frozenset({"qual", "quais", "como", "quando", "onde", "quem", "que", "por que", "quanto"})
_RECENT = 8


@dataclass(slots=True)
class Clause:
    """`opener` and `closer` are the stops or conjunctions around the clause. An `aside` asks for nothing."""

    opener: str = ""
    terms: list[Term] = field(default_factory=list)
    kinds: set[TipoInformacao] = field(default_factory=set)
    closer: str = ""
    aside: bool = False

    def first(self, *tags: str) -> int | None:
        """The place of the first term of any of these groups or senses."""
        places = (at for at, term in enumerate(self.terms) if term.group in tags or term.sense in tags)
        return next(places, None)

    def has(self, *tags: str) -> bool:
        return self.first(*tags) is not None

    def before(self, *tags: str) -> "Clause":
        """The part of the clause before the first term of these groups or senses."""
        return Clause(self.opener, self.terms[: self.first(*tags)])

    def says(self, *texts: str) -> bool:
        return any(term.text in texts for term in self.terms)


def _changes_kind(recent: Clause, next_item: Clause) -> bool:
    """Whether a list goes on to another kind of thing: "preciso do EBITDA e do nome do presidente"."""
    if next_item.has("office") or (next_item.has("fact", "news") and recent.has("metric")):
        return True
    if recent.has("office") or recent.before(*QUALITATIVE).says(
        "preciso", "precisar", "gostaria", "necessito"
    ):
        return next_item.has("metric", "fact", *QUALITATIVE)
    return False


def _is_a_joint(terms: Sequence[Term], at: int, recent: Clause) -> bool:
    """Whether a stop or a conjunction stands here, between two clauses."""
    term, before, after = terms[at], term_at(terms, at - 1), term_at(terms, at + 1)
    if term.sense == "stop":
        return True
    if term.text not in _CONJUNCTIONS or (term.text == "e" and before.text in _QUESTION_WORDS):
        return False
    if after.text in _CONTINUATIONS:
        asks = term_at(terms, at + 2).text.partition(" ")[0] in _QUESTION_WORDS
        return (
            asks or term.text == "alem" or _changes_kind(recent, Clause(terms=list(terms[at + 2 : at + 4])))
        )
    if after.sense in ("time", "number") and before.sense in ("time", "number"):
        return False
    # "O que dizem da dívida e o lucro da Vale" lists two subjects of one opinion.
    following = term_at(terms, at + 2) if after.text in ("o", "a", "os", "as") else after
    return not (before.group == following.group == "metric" and recent.has(*QUALITATIVE))


def _asks_anew(terms: Sequence[Term], at: int, recent: Clause) -> bool:
    """Whether a second question starts here with no stop before it: "qual o dy quais os riscos"."""
    term = terms[at]
    starts = term.text.startswith(("qual", "quais", "onde fica", "quem e", "quanto esta", "quando sera"))
    if not starts or term.group == "why" or term.asset or term_at(terms, at - 1).sense == "filler":
        return False
    return recent.has("metric", "ask", "office", *QUALITATIVE)


def split(terms: Sequence[Term]) -> list[Clause]:
    """The clauses, without their greetings."""
    clauses = [Clause()]
    for at, term in enumerate(terms):
        recent = Clause(terms=clauses[-1].terms[-_RECENT:])
        if _is_a_joint(terms, at, recent):
            clauses[-1].closer = term.text
            clauses.append(Clause(term.text))
        elif _asks_anew(terms, at, recent):
            clauses.append(Clause(",", [term]))
        elif term.sense != "greeting":
            clauses[-1].terms.append(term)
    return [clause for clause in clauses if clause.terms]
