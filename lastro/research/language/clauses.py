"""A question cut into clauses, and the kinds of information that each asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from data_contracts.research_plan import TipoInformacao
from lastro.research.language.catalogue import LISTED
from lastro.research.language.terms import OF, Term, term_at

_QUALITATIVE = ("why", "opinion", "news", "context")
_CUES = (*_QUALITATIVE, "metric", "ask", "move", "judge", "fact")
_CONJUNCTIONS = frozenset({"e", "mas", "tambem", "alem", "e ai", "aproveitando"})
_CONTINUATIONS = OF | {"no", "na", "nos", "nas", "em", "pro", "para", "com", "sobre", "pelo", "pela"}
_QUESTION_WORDS = frozenset({"qual", "quais", "como", "quando", "onde", "quem", "que", "por que", "quanto"})


@dataclass(slots=True)
class Clause:
    """`opener` is the stop or the conjunction before the clause."""

    opener: str = ""
    terms: list[Term] = field(default_factory=list)
    kinds: set[TipoInformacao] = field(default_factory=set)

    def first(self, *tags: str) -> int | None:
        """The place of the first term of any of these groups or senses."""
        places = (at for at, term in enumerate(self.terms) if term.group in tags or term.sense in tags)
        return next(places, None)

    def has(self, *tags: str) -> bool:
        return self.first(*tags) is not None

    def before(self, *tags: str) -> "Clause":
        """The part of the clause before the first term of these groups or senses."""
        return Clause(self.opener, self.terms[: self.first(*tags)])


def _opens_a_clause(terms: Sequence[Term], at: int, clause: Clause) -> bool:
    term, before, after = terms[at], term_at(terms, at - 1), term_at(terms, at + 1)
    if term.sense == "stop":
        return True
    if term.text not in _CONJUNCTIONS or before.text in _QUESTION_WORDS or after.text in _CONTINUATIONS:
        return False
    if after.sense in ("time", "number") and before.sense in ("time", "number"):
        return False
    # "o que dizem da dívida e o lucro da Vale" lists two subjects of one opinion.
    following = term_at(terms, at + 2) if after.sense == "filler" and len(after.text) < 3 else after
    listing = before.group == following.group == "metric"
    return not (listing and any(term.group in _QUALITATIVE for term in clause.terms[-8:]))


def split(terms: Sequence[Term]) -> list[Clause]:
    clauses = [Clause()]
    for at, term in enumerate(terms):
        if _opens_a_clause(terms, at, clauses[-1]):
            clauses.append(Clause(term.text))
            continue
        if term.group == "judge" and term.text.startswith("e ") and clauses[-1].has("why"):
            term.group = "plain"
        clauses[-1].terms.append(term)
    return [clause for clause in clauses if clause.terms]


def may_name(term: Term) -> bool:
    """Whether the term is an asset, or would be one if a figure were asked for: "juros", "a bolsa"."""
    return bool(term.asset) or any(alias.mark == "#" for alias in term.aliases)


def _is_qualitative(clause: Clause) -> bool:
    if clause.before("date", "define", "office").has("why", "opinion", "news", "impact", "risk"):
        return not (clause.has("define") and not clause.has("opinion", "news", "context"))
    if clause.has("date", "define", "office"):
        return clause.has("why", "forecast", "impact", "risk") or (
            clause.has("define") and clause.has("view")
        )
    if clause.has("judge"):
        return True
    return clause.has("topic", "event") and not clause.before("topic", "event").has("metric", "ask")


def _is_factual(clause: Clause, qualitative: bool) -> bool:
    if qualitative:
        return clause.before(*_QUALITATIVE).has("office") and not clause.has("impact", "view")
    if clause.has("date") and clause.has("maxima", "minima", "move") and not clause.has("office"):
        return False
    return clause.has("date", "define", "office") or (clause.has("person") and not clause.has("metric"))


def _states_a_move(clause: Clause) -> bool:
    if clause.has("percent") and clause.has("move", "shift", "variacao"):
        return not clause.before("move", "shift", "variacao").has("impact", "forecast", "topic")
    if clause.has("impact", "forecast") or clause.before("move", "shift").has("context", "date"):
        return False
    if clause.has("why"):
        return clause.has("move", "shift") and not clause.has("date")
    return clause.before("opinion", "news").has("move")


def _is_numeric(clause: Clause) -> bool:
    head = clause.before(*_QUALITATIVE, "date", "define", "office")
    if any(term.group == "ask" and term.sense == "figure" for term in head.terms) or _states_a_move(clause):
        return True
    if clause.has("impact", "forecast", "define"):
        return False
    if "factual" in clause.kinds:
        return head.has("metric") and not clause.has("date")
    if head.has("metric") or (head.has("ask") and not clause.kinds):
        return True
    if clause.has("judge") and not clause.has("why", "context"):
        unlisted = any(term.asset and term.asset.tipo not in LISTED for term in head.terms)
        return clause.has("metric") or head.has("price") or unlisted
    return not clause.kinds and clause.has("metric", "ask", "shift")


def _is_about_a_thing(clause: Clause) -> bool:
    """Whether the figure is that of something with no code: "o preço do petróleo"."""
    return clause.has("thing") and not any(map(may_name, clause.before("thing").terms))


def _classify(clause: Clause, has_subject: bool) -> None:
    qualitative = _is_qualitative(clause)
    if qualitative:
        clause.kinds.add("qualitativa")
    if _is_factual(clause, qualitative):
        clause.kinds.add("factual")
    if not _is_numeric(clause):
        return
    if _is_about_a_thing(clause):
        if not qualitative and clause.has("metric", "ask"):
            clause.kinds.add("factual")
        if clause.has("asset") and clause.has("compare"):
            clause.kinds.add("numerica")
    elif has_subject or (not qualitative and clause.has("metric")):
        clause.kinds.add("numerica")


def _is_bare(clause: Clause) -> bool:
    """Whether the clause only names assets: "qual a selic hoje"."""
    others = (term for term in clause.terms if not may_name(term))
    return any(map(may_name, clause.terms)) and not any(
        term.sense in ("word", "thing") or term.group in (*_CUES, "sector") for term in others
    )


def _asks_by_naming(clause: Clause, previous: Clause | None, following: Clause | None) -> bool:
    """Whether a clause with no cue, beside others that have one, asks for the figure of what it names."""
    if not _is_bare(clause):
        return False
    if clause.terms[0].text in ("qual", "como") or clause.has("percent"):
        return True
    if previous and "qualitativa" in previous.kinds and clause.opener == "e" and may_name(previous.terms[-1]):
        return clause.has("fresh") or any(term.text in ("atual", "hoje") for term in clause.terms)
    if following and following.has("impact", "forecast") and following.opener != "e":
        return False
    unlisted = any(may_name(term) and not (term.asset and term.asset.tipo in LISTED) for term in clause.terms)
    beside_a_fact = bool(previous and previous.kinds == {"factual"} and not may_name(previous.terms[-1]))
    leads = not previous and bool(following and following.opener == "e" and following.kinds)
    return clause.has("time", "fresh") or (unlisted and (leads or beside_a_fact))


def _default(whole: Clause, has_subject: bool) -> TipoInformacao:
    """The kind of a question that has no cue."""
    words = {term.text for term in whole.terms}
    if whole.has("detail", "thing"):
        return "factual"
    if has_subject and not whole.has("word", "sector", "group"):
        return "numerica"
    if any(term.sense == "code" or (term.asset and term.asset.tipo not in LISTED) for term in whole.terms):
        return "numerica"
    if whole.has("move", "shift", "group") or ("como" in words and (has_subject or whole.has("sector"))):
        return "qualitativa"
    if "mercado" in words or (whole.has("asset", "sector") and not words & {"qual", "quais", "tem", "e"}):
        return "qualitativa"
    return "factual"


def classify(clauses: Sequence[Clause], has_subject: bool) -> None:
    """Sets the kinds of each clause. At least one clause gets a kind."""
    for clause in clauses:
        _classify(clause, has_subject)
    if not any(clause.kinds for clause in clauses):
        kind = _default(Clause(terms=[term for clause in clauses for term in clause.terms]), has_subject)
        for clause in clauses:
            clause.kinds.add(kind)
    for at, clause in enumerate(clauses):
        previous = clauses[at - 1] if at else None
        following = clauses[at + 1] if at + 1 < len(clauses) else None
        if clause.kinds:
            continue
        if _asks_by_naming(clause, previous, following):
            clause.kinds.add("numerica")
        elif clause.has("detail") and clause.opener == "e" and not clause.has("compare"):
            clause.kinds.add("factual")


def attach(clauses: Sequence[Clause]) -> None:
    """A clause that asks for nothing belongs with the one before it, or else with the first that asks."""
    kinds = next((clause.kinds for clause in clauses if clause.kinds), set())
    for clause in clauses:
        kinds = clause.kinds = clause.kinds or set(kinds)
